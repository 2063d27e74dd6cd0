package confirm

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/book"
	"github.com/despatchfeed/despatch/internal/plain"
)

// largeBook is how many open orders make it worth a reconciliation's while to trust the book, and search only what has changed.
const largeBook = 500

// expectedFor is how long a count of the orders that are due and have not left is used.
const expectedFor = 5 * time.Minute

// bookUse is what a lane has of its account's order book.
type bookUse struct {
	// inUse is set if the book has been synced. The lane then keeps it too.
	inUse bool
	// changes has the listings that a run has yet to finish before its copies are as good as fresh. It is empty if the run should search as if there were no book.
	changes []*search
	// expected counts, by their deadline in Unix milliseconds, the open orders of which nothing has left, as of expectedAt.
	expected   map[int64]int
	expectedAt time.Time
}

// openBook learns how the book stands, and what other commands have spent of the search allowance.
func (l *Lane) openBook() error {
	state, err := l.book.State()
	if l.booked.inUse = state.InUse(); err == nil && l.booked.inUse && l.searchIsScarce() {
		var size int
		size, err = l.ledger.SizeOfBook(l.account, book.BusyBook)
		// A listing of shipped orders that is far behind would only use up the run's pages.
		if state.Shipped.Token == "" && time.Since(state.Shipped.Through) < 6*time.Hour {
			l.booked.changes = []*search{listingOf(book.OpenChanges), listingOf(book.OtherChanges)}
		} else if size >= book.BusyBook { // No search could read them all afresh either.
			l.booked.changes = []*search{listingOf(book.OpenChanges)}
		}
	}
	return cmp.Or(err, l.book.RecallSpending())
}

func listingOf(kind book.Kind) *search { return &search{listing: &kind} }

// nextChanges is the listing of which a run should read a page before its feed, or nil. The mutex is held.
func (l *Lane) nextChanges(now time.Time) *search {
	if i := slices.IndexFunc(l.booked.changes, func(s *search) bool { return !s.over() }); i >= 0 && l.book.MaySearch(now, 0) {
		return l.booked.changes[i]
	}
	return nil
}

// hasAskedForChanges is [order.Facts.BookCurrent]. The mutex is held.
func (l *Lane) hasAskedForChanges(now time.Time) bool {
	return len(l.booked.changes) > 0 && l.booked.changes[0].finished && (l.nextChanges(now) == nil || l.searches.pages >= runPages)
}

// countExpected keeps [bookUse.expected] fairly fresh while it can matter, which is while parcels wait for a feed. The mutex is held.
func (l *Lane) countExpected(now time.Time) (err error) {
	if b := &l.booked; b.inUse && l.feeds != nil && len(l.orders) > 0 && now.Sub(b.expectedAt) >= expectedFor {
		b.expected, err = l.ledger.CountDueUnrecorded(l.account, now, now.Add(24*time.Hour))
		b.expectedAt = now
	}
	return err
}

// loadBookReads takes from the book the orders that may be due and unconfirmed, which a search of the changes alone would not show.
func (l *Lane) loadBookReads() error {
	if !l.audit.byBook {
		return nil
	}
	return l.withBookReads(func(reads map[string]bool) { l.audit.bookReads = reads })
}

// withBookReads finds those orders, each marked with whether it is known to be due, and hands them over with the mutex held.
func (l *Lane) withBookReads(use func(reads map[string]bool)) error {
	a := l.audit
	open, openErr := l.ledger.OpenUnrecorded(l.account, a.judgedBy.unknown)
	partly, partlyErr := l.ledger.OpenPartlyShipped(l.account, a.judgedBy.unknown)
	early, earlyErr := l.ledger.OpenConfirmedBefore(l.account, a.night.From, a.judgedBy.unknown)
	l.locked(func() {
		reads := map[string]bool{}
		for _, o := range open {
			switch {
			case a.scope[o.ID] || a.judged[o.ID]:
			case o.ReadAt.IsZero():
				reads[o.ID] = false
			case !o.Deadline.IsZero() && !o.Deadline.After(a.judgedBy.of(o.Marketplace)):
				reads[o.ID] = true
			}
		}
		for _, id := range slices.Concat(partly, early) {
			if !a.scope[id] && !a.judged[id] {
				reads[id] = true
			}
		}
		use(reads)
	})
	return cmp.Or(openErr, partlyErr, earlyErr)
}

// Unsearched says which orders may be due with nothing sent, and were not read.
func (l *Lane) Unsearched() (causes []string) {
	var due []string
	undated := 0
	count := func(reads map[string]bool) {
		for id, known := range reads {
			if known {
				due = append(due, id)
			} else if l.audit.byBook {
				undated++
			}
		}
	}
	searched := l.Searched()
	if searched || l.audit.byBook {
		l.locked(func() { count(l.audit.bookReads) })
	} else {
		// The book can name what the search would have found. The cause below stands even if the ledger fails.
		_ = l.withBookReads(count)
	}
	if !searched {
		causes = append(causes, l.Of("the search of unshipped orders was not finished, so an order that is due may have been missed"))
	}
	if slices.Sort(due); len(due) > 0 {
		causes = append(causes, "due by the order book, with no record that they left, and not read in time: "+NameOrders(due))
	}
	if undated > 0 {
		causes = append(causes, l.Of("the rate limits did not allow the deadline of "+plain.Count(undated, "open order")+" to be read, and some of those may be due"))
	}
	return causes
}
