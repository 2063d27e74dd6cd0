package ledger

import (
	"slices"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

const amazon = order.FirstAccount

func copyOf(number string, status feed.OrderStatus, deadline time.Time) []feed.Order {
	return []feed.Order{{Number: number, Status: status, Deadline: deadline}}
}

func (s *shop) bookStates() []string {
	return rowsOf(direct(s.t, s.location), `SELECT order_number, state FROM book`)
}

func TestTheNewestReadingWinsAndAReportNeverOpensAnOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		check(t, s.SaveReadings(amazon, copyOf(first, feed.Cancelled, evening), evening))
		check(t, s.SaveReadings(amazon, copyOf(first, feed.Unshipped, evening), evening.Add(-time.Minute)))
		for _, status := range []feed.OrderStatus{feed.Unshipped, feed.Shipped, feed.Unshipped} {
			check(t, s.SaveReported(evening, amazon, slices.Concat(copyOf(first, status, time.Time{}), copyOf(second, status, time.Time{}))))
		}
		expect(t, "the book", s.bookStates(), []string{first + "|closed", second + "|shipped"})
		shipped := must(s.ReportedShipped([]string{first, second, third}))
		expect(t, "reported as shipped", len(shipped) == 1 && shipped[second].Equal(evening), true)

		check(t, s.SaveReadings(amazon, copyOf(second, feed.Unshipped, evening), s.tick()))
		expect(t, "reported, once a reading differs", len(must(s.ReportedShipped([]string{second}))), 0)
	})
}

func TestTheBookListsOpenOrdersOfWhichNothingHasLeft(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		due := evening.Add(time.Hour)
		check(t, s.SaveReadings(amazon, slices.Concat(copyOf(first, feed.Unshipped, due), copyOf(second, feed.PartiallyShipped, due)), evening))
		check(t, s.SaveReported(evening, amazon, copyOf(third, feed.Unshipped, time.Time{})))
		check(t, s.SaveReadings("ebay", copyOf(first, feed.Unshipped, due), evening))
		s.play(second, boxA.leaves)

		open, unread, err := s.CountOpen(amazon)
		check(t, err)
		expect(t, "open and unread", []int{open, unread}, []int{2, 1})
		expect(t, "due or undated", []int{len(must(s.OpenUnrecorded(amazon, evening))), len(must(s.OpenUnrecorded(amazon, due)))}, []int{1, 2})
		expect(t, "partly shipped", must(s.OpenPartlyShipped(amazon, due)), []string{second})
		expect(t, "confirmed early", len(must(s.OpenConfirmedBefore(amazon, evening, due))), 0)
		expect(t, "size", must(s.SizeOfBook(amazon, 9)), 3)
		expect(t, "due", must(s.CountDueUnrecorded(amazon, evening, due)), map[int64]int{due.UnixMilli(): 1})
		expect(t, "doubtful", must(s.DoubtfulCopies(amazon, evening, time.Time{}, 9)), []string{third})
		expect(t, "doubtful once overdue", must(s.DoubtfulCopies(amazon, due.Add(time.Minute), time.Time{}, 9)), []string{third, first})
		expect(t, "unaudited", []int{must(s.CountUnaudited(amazon, noon, 9)), must(s.CountUnaudited("ebay", noon, 9))}, []int{1, 0})
	})
}

func TestChangesToASyncKeepEachOthersParts(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		check(t, s.ChangeSync(amazon, func(state *Sync) { state.Open.Token = "page 2" }))
		check(t, s.another().ChangeSync(amazon, func(state *Sync) { state.Report.ID = "17" }))
		state := must(s.Sync(amazon))
		expect(t, "token and report", []string{state.Open.Token, state.Report.ID}, []string{"page 2", "17"})
	})
}

func TestPruningTheBookKeepsOpenOrdersAndDeadlines(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		check(t, s.SaveReported(evening, amazon, slices.Concat(copyOf(first, feed.Shipped, time.Time{}), copyOf(second, feed.Unshipped, time.Time{}))))
		check(t, s.SaveReadings(amazon, copyOf(third, feed.Shipped, evening), evening))
		check(t, s.PruneBook(s.tick()))
		expect(t, "the book", s.bookStates(), []string{second + "|open", third + "|shipped"})
		must(s.Prune(s.tick()))
		expect(t, "the book, once history is pruned", s.bookStates(), []string{second + "|open"})
	})
}

// A report that is being saved holds many rows, and a pruning that waited for one of them could deadlock with it.
func TestPruningPassesOverACopyThatIsBeingWritten(t *testing.T) {
	s := openShop(t, postgresSchema(t))
	check(t, s.SaveReported(evening, amazon, slices.Concat(copyOf(first, feed.Shipped, time.Time{}), copyOf(second, feed.Shipped, time.Time{}))))
	writing := must(direct(t, s.location).Begin())
	defer func() { check(t, writing.Rollback()) }()
	must(writing.Exec(`UPDATE book SET state = state WHERE order_number = $1`, first))
	check(t, s.PruneBook(s.tick()))
	expect(t, "the book", s.bookStates(), []string{first + "|shipped"})
}
