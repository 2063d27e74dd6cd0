package confirm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/book"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

const (
	// fewOrders are cheaper to read one by one than by search, whose calls come back at one in three minutes.
	fewOrders = 20
	// runPages is all that a run may search, so that the reconciliation finds its search calls unspent.
	runPages = 10
	// clockSkew is how far the marketplace's clock may be from ours.
	clockSkew = 5 * time.Minute
)

// A search pages through orders as the rate limit allows. Absence from one proves nothing.
type search struct {
	// listing is set if it is one of the order book's, which keeps its own query and place.
	listing *book.Kind
	query   market.Search
	shipped bool
	// began is when its first page was asked for.
	began  time.Time
	pages  int
	tokens map[string]bool
	// finished is set after its last page, and endless once its pages repeat.
	finished, endless bool
}

func (s *search) over() bool { return s.finished || s.endless }

func unshippedSince(updated time.Time) *search {
	return &search{query: market.Search{UpdatedAfter: updated, Statuses: []feed.OrderStatus{feed.Unshipped, feed.PartiallyShipped}}}
}

// searches is what one command has searched.
type searches struct {
	// main is a reconciliation's search of all the unshipped orders. Any other is only a cheaper way to read many.
	main, other *search
	// unshippedAt and shippedAt are when the last search of each kind began. What it lacked, another would lack too.
	unshippedAt, shippedAt time.Time
	finishedUnshipped      bool
	pages                  int
}

// searchesLeft is how many pages can be had before the command ends.
func (l *Lane) searchesLeft() int { return l.market.Allowance(market.SearchOrders, l.settings.Stop) }

// searchIsScarce reports whether a page of a search is worth many reads by number. Where those come in batches, it is not.
func (l *Lane) searchIsScarce() bool { return l.terms.ReadsPerCall == 1 }

// chooseSearch returns the search whose next page should be read now, or nil. The mutex is held.
func (l *Lane) chooseSearch(reads []task, now time.Time) *search {
	s, pages := &l.searches, l.market.Allowance(market.SearchOrders, now)
	switch {
	case !l.routes.free(bySearch, now) || pages == 0:
		return nil
	case l.loop.held && s.main == nil: // A reconciliation's own search would have to read the same pages again.
		return nil
	case s.main != nil && !s.main.over():
		return s.main
	case !l.searchIsScarce():
		return nil
	case s.main == nil && (s.pages >= runPages || l.routes.all[bySearch].health.Failures > 0):
		return nil
	// The next reconciliation, or another try at this one, must be able to search the unshipped orders at once.
	case s.main != nil && pages <= min(s.main.pages+1, runPages):
		return nil
	}
	few := fewOrders
	if l.routes.all[byNumber].health.Failures > 0 && (s.main == nil || l.audit.byBook) {
		few = 0
	}
	var unshipped, shipped []time.Time
	// all counts the reads that a search may spare, and open those of them whose orders may be unshipped.
	all, open, preReads := 0, 0, 0
	for i := range reads {
		t := &reads[i]
		switch {
		case t.rank == lastResort, t.rank == auditing && !l.audit.auditing:
			continue
		case t.preRead && len(l.booked.changes) > 0:
			preReads++
			continue
		case t.rank != auditing:
			open++
		}
		all++
		switch newUnshipped, newShipped := s.unshippedAt.Before(t.after), s.shippedAt.Before(t.after); {
		case newUnshipped && t.rank != auditing && (!t.shipped || !newShipped):
			unshipped = append(unshipped, t.since)
		case newShipped:
			shipped = append(shipped, t.since)
		}
	}
	switch going := s.other != nil && !s.other.over(); {
	case going && (open > few || s.other.shipped && all > few):
		return s.other
	case len(unshipped) > few:
		return unshippedSince(now.Add(-book.OpenAge))
	case len(shipped) > few:
		// A few stragglers are cheaper by number than the pages that it would take to reach them.
		slices.SortFunc(shipped, time.Time.Compare)
		return &search{shipped: true, query: market.Search{UpdatedAfter: shipped[few/2].Add(-clockSkew), Statuses: []feed.OrderStatus{feed.Shipped}}}
	case preReads > few && s.main == nil:
		return l.nextChanges(now)
	}
	return nil
}

// searchComesFirst reports whether orders should not be read by number yet, because a page that may hold them is on its way.
func (l *Lane) searchComesFirst(p *plan, now time.Time) bool {
	r := &l.routes.all[bySearch]
	return l.searchIsScarce() && r.health.Failures == 0 && (p.search != nil || r.busy && now.Sub(r.busySince) < tick)
}

// readPage reads a search's next page into the ledger.
func (l *Lane) readPage(ctx context.Context, s *search) error {
	var (
		page  book.Page
		fatal error
	)
	failure := l.call(ctx, bySearch, order.CallLimit, "search the orders", func(ctx context.Context) (err error) {
		if page, err = l.askPage(ctx, s); ledger.IsFailure(err) {
			fatal, err = err, nil
		}
		return err
	})
	if fatal != nil || failure != nil && !errors.Is(failure, book.ErrEndlessPages) {
		return fatal
	}
	// The page is recorded first, so that nobody takes the search for finished before its orders are in the ledger.
	err := l.observe(page.Orders, page.Asked)
	if s.listing == nil {
		err = cmp.Or(err, l.keep(page.Orders, page.Asked))
	} else if err == nil && l.audit != nil && page.Completes(l.started) { // A sync may have read some of its pages.
		err = l.loadBookReads()
	}
	l.locked(func() { l.notePage(s, page, failure != nil) })
	return err
}

func (l *Lane) askPage(ctx context.Context, s *search) (page book.Page, err error) {
	if err := l.book.RecallSpending(); err != nil { // A sync may be searching too, and what is recorded below replaces its count.
		return page, err
	}
	if s.listing != nil {
		return l.book.ReadPage(ctx, *s.listing)
	}
	page.Asked = time.Now()
	page.Began = cmp.Or(s.began, page.Asked)
	if page.Page, err = l.market.Search(ctx, s.query); err == nil && s.tokens[page.Next] {
		err = book.ErrEndlessPages
	}
	return page, cmp.Or(l.book.RecordSpending(), err)
}

// notePage moves a search on. The mutex is held.
func (l *Lane) notePage(s *search, page book.Page, endless bool) {
	all := &l.searches
	if s.pages == 0 {
		s.began, s.tokens = page.Asked, map[string]bool{}
	}
	s.pages, all.pages = s.pages+1, all.pages+1
	s.query.Token, s.tokens[page.Next], s.finished, s.endless = page.Next, true, page.Completes(l.started), endless
	switch {
	case s.listing != nil: // It lists only what has changed, so another search may still find much.
	case s.shipped:
		if all.shippedAt = s.began; s.finished && l.booked.inUse {
			l.facts.ShippedListedSince = s.query.UpdatedAfter
		}
	default:
		all.unshippedAt, all.finishedUnshipped = s.began, s.finished
	}
	if s == all.main {
		for _, id := range order.IDsOf(l.account, page.Unreadable) {
			l.audit.scope[id], l.audit.unread[id] = true, page.Asked
		}
	} else if s.listing == nil {
		all.other = s
	}
}
