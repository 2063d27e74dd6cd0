package confirm

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

const (
	// fewOrders are cheaper to read one by one than by search, whose calls come back at one in three minutes.
	fewOrders = 20
	// runPages is all that a run may search, so that the reconciliation finds its search calls unspent.
	runPages = 10
	// unshippedAge is far past the week after which Amazon cancels an unconfirmed order, to take in long handling times.
	unshippedAge = 90 * 24 * time.Hour
	// clockSkew is how far the marketplace's clock may be from ours.
	clockSkew = 5 * time.Minute
)

var errEndlessPages = errors.New("the marketplace keeps returning the same page")

// A search pages through orders as the rate limit allows. Absence from one proves nothing.
type search struct {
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
	if l.routes.all[byNumber].health.Failures > 0 && s.main == nil {
		few = 0
	}
	var unshipped, shipped []time.Time
	wanted := 0
	for i := range reads {
		t := &reads[i]
		if t.rank == auditing && !l.audit.auditing {
			continue
		}
		wanted++
		switch newUnshipped, newShipped := s.unshippedAt.Before(t.after), s.shippedAt.Before(t.after); {
		case newUnshipped && t.rank != auditing && (!t.shipped || !newShipped):
			unshipped = append(unshipped, t.since)
		case newShipped:
			shipped = append(shipped, t.since)
		}
	}
	switch {
	case s.other != nil && !s.other.over() && wanted > few:
		return s.other
	case len(unshipped) > few:
		return unshippedSince(now.Add(-unshippedAge))
	case len(shipped) > few:
		// A few stragglers are cheaper by number than the pages that it would take to reach them.
		slices.SortFunc(shipped, time.Time.Compare)
		return &search{shipped: true, query: market.Search{UpdatedAfter: shipped[few/2].Add(-clockSkew), Statuses: []feed.OrderStatus{feed.Shipped}}}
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
	var page market.Page
	asked := time.Now()
	failure := l.call(ctx, bySearch, order.CallLimit, "search the orders", func(ctx context.Context) (err error) {
		if page, err = l.market.Search(ctx, s.query); err == nil && s.tokens[page.Next] {
			err = errEndlessPages
		}
		return err
	})
	if failure != nil && !errors.Is(failure, errEndlessPages) {
		return nil
	}
	// The page is recorded first, so that nobody takes the search for finished before its orders are in the ledger.
	err := l.observe(page.Orders, asked)
	l.locked(func() {
		all := &l.searches
		if s.pages == 0 {
			s.began, s.tokens = asked, map[string]bool{}
		}
		s.pages, all.pages = s.pages+1, all.pages+1
		s.query.Token, s.tokens[page.Next], s.finished, s.endless = page.Next, true, page.Next == "", failure != nil
		if s.shipped {
			all.shippedAt = s.began
		} else {
			all.unshippedAt, all.finishedUnshipped = s.began, s.finished
		}
		if s != all.main {
			all.other = s
			return
		}
		for _, id := range order.IDsOf(l.account, page.Unreadable) {
			l.audit.scope[id], l.audit.unread[id] = true, asked
		}
	})
	return err
}
