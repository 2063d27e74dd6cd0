package ledger

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

func TestTheDatabaseRefusesImpossibleRows(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.play(first, boxA.leaves, boxB.leaves)
		for statement, rule := range map[string]string{
			`UPDATE parcel SET state = 'lost'`:                      "check",
			`UPDATE parcel SET state = 'sent'`:                      "check",
			`UPDATE parcel SET attempt_id = 'feed'`:                 "check",
			`UPDATE parcel SET state = 'closed'`:                    "check",
			`UPDATE parcel SET closure = 'replaced'`:                "check",
			`UPDATE parcel SET state = 'confirmed'`:                 "check",
			`UPDATE parcel SET state = 'refused'`:                   "check",
			`UPDATE parcel SET identity = 'A'`:                      "unique",
			`INSERT INTO manifest VALUES ('none', '[]')`:            "foreign key",
			`INSERT INTO unreadable VALUES ('none', '', '', '', 0)`: "foreign key",
		} {
			if _, err := s.db.Exec(statement); err == nil || !strings.Contains(strings.ToLower(err.Error()), rule+" constraint") {
				t.Errorf("%s: %v", statement, err)
			}
		}
	})
}

func TestACommitIsAllOrNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.play(first, boxA.leaves)
		s.play(second, boxA.leaves)
		before := s.everyRow()
		err := s.Update(s.tick(), []string{first, second}, func(o *order.Order) {
			if refuse("A1")(o); o.Number == second {
				o.Parcel("A1").State = "lost"
			}
		}, func(o *order.Order) { t.Errorf("%s is said to be committed", o.Number) })
		if !IsFailure(err) {
			t.Errorf("got %v", err)
		}
		expect(t, "rows", s.everyRow(), before)
	})
}

func TestAStaleWriteIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		// One was read before the parcel existed, and the other before it was confirmed.
		stale := []*order.Order{s.play(first), s.play(first, boxA.leaves)}
		s.play(first, send, accept("A1"))
		before := s.everyRow()
		for _, o := range stale {
			boxA.leaves(o)
			refuse("A1")(o)
			if err := s.write(func(c conn) error { return s.save(c, s.now, []*order.Order{o}) }); !errors.Is(err, errStale) {
				t.Errorf("got %v", err)
			}
		}
		expect(t, "rows", s.everyRow(), before)
	})
}

func TestMoreOrdersThanOneCommitHoldsAreEachChangedOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		numbers := numbered(ordersPerCommit + batchRows + 1)
		var committed []string
		check(t, s.Update(s.now, slices.Concat(numbers, numbers[:3]), boxA.leaves, func(o *order.Order) { committed = append(committed, o.Number) }))
		expect(t, "each is committed once, in order", slices.Equal(committed, numbers), true)
		check(t, s.View(s.now, numbers, dismiss))
		expect(t, "after a view", must(s.CountUnsettled()), map[order.State]int{order.Owed: len(numbers)})
	})
}

func TestOrdersAreFoundByStateTroubleNumberAndDay(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		a := NewAttempt(s.now, order.FirstAccount, false)
		s.play(first, boxA.leaves, sendIn(a))
		s.play(second, bForA.leaves, refuse("B1"))
		s.play(third, box{number: "C1", otherChannel: true}.leaves)
		set := func(numbers []string, err error) []string {
			return slices.Compact(slices.Sorted(slices.Values(must(numbers, err))))
		}
		expect(t, "sent", set(s.OrdersIn(order.Sent)), []string{first})
		expect(t, "awaiting", set(s.Awaiting(a, 9)), []string{first})
		expect(t, "in trouble", set(s.OrdersInTrouble(order.FirstAccount)), []string{second})
		expect(t, "unsettled", set(s.UnsettledOrders(order.FirstAccount)), []string{first, second})
		expect(t, "tracked", set(s.OrdersTracked(" a-1")), []string{first, second})
		expect(t, "left today", set(s.OrdersDespatched(order.FirstAccount, noon, midnight)), []string{first, second})
		expect(t, "left before", set(s.OrdersDespatched(order.FirstAccount, noon.AddDate(0, 0, -1), noon)), nil)
	})
}

func TestOnlyParcelsWithNothingLeftToFollowAreListedAsSettled(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		a := boxA.leaves
		stories := []struct {
			steps   []step
			settled []string
		}{
			{nil, nil},
			{[]step{a}, nil},
			{[]step{a, send}, nil},
			{[]step{a, send, refuse("A1")}, nil},
			{[]step{a, boxB.leaves, send, accept("A1")}, []string{"A1", "B1"}},
			{[]step{a, dismiss}, []string{"A1"}},
			{[]step{a, send, dismiss}, nil},
			{[]step{a, voids("A1")}, []string{"A1"}},
			{[]step{a, send, accept("A1"), bForA.leaves}, nil},
			{[]step{a, bForA.leaves, send, accept("B1")}, []string{"B1"}},
		}
		numbers, want := numbered(batchRows+len(stories)/2), map[order.Key]bool{}
		for i, number := range numbers[len(numbers)-len(stories):] { // These straddle two queries.
			s.play(number, stories[i].steps...)
			for _, identity := range stories[i].settled {
				want[order.Key{OrderID: number, Identity: identity}] = true
			}
		}
		s.play(first, a, send, accept("A1"))
		expect(t, "settled", must(s.SettledParcels(numbers)), want)
		expect(t, "of no orders", len(must(s.SettledParcels(nil))), 0)
	})
}

func TestOwedOrdersAreListedOnceEachAsTheyWereRecorded(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.play(third, boxA.leaves)
		s.now = s.now.Add(time.Minute)
		s.play(first, boxA.leaves)
		s.now = s.now.Add(time.Minute)
		s.play(third, box{number: "B1"}.leaves)
		expect(t, "owed", must(s.OrdersIn(order.Owed)), []string{third, first})
	})
}

func TestHostileTextStaysText(t *testing.T) {
	const quotes = `'); DROP TABLE parcel; -- "$1" \`
	const hostile = "\x00\xff\x1b" + quotes
	onBoth(t, func(t *testing.T, s *shop) {
		isSafe := func(what, text string) {
			t.Helper()
			if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b") || !strings.Contains(text, quotes) || utf8.RuneCountInString(text) > 2*maxReason {
				t.Errorf("%s is %.200q", what, text)
			}
		}
		long := hostile + strings.Repeat("é", 5000)
		b := box{number: hostile, carrier: hostile, items: []feed.Item{{SKU: hostile}}}
		identity := b.record(first).Identity()
		o := s.play(first, b.leaves, func(o *order.Order) { o.Refuse(identity, "", long) })
		isSafe("the carrier", o.Parcels[0].Shipping.Name)
		isSafe("the reason", o.Parcels[0].Reason)
		isSafe("the history", must(s.History(o))[1].Detail)
		isSafe("the order's problem", must(s.Problem(first)).Detail)
		expect(t, "found by its number", must(s.OrdersTracked(o.Parcels[0].TrackingNumber)), []string{first})

		s.play(second, boxA.leaves, read(feed.Shipped, hostile))
		isSafe("the marketplace's number", must(s.Problem(second)).Detail)

		check(t, s.SaveAttempt(&Attempt{ID: "feed", Doubt: long}))
		isSafe("the doubt", must(s.OpenAttempts())[0].Doubt)

		kept := Unreadable{ID: UnreadableID(long), Body: []byte(long), Attributes: map[string]string{quotes: "\x00"}, Reason: long}
		must(s.KeepUnreadable(s.now, []Unreadable{kept, {ID: UnreadableID("")}}))
		isSafe("the message's problem", must(s.Problem(kept.ID)).Detail)
		kept.Reason = ""
		expect(t, "the kept message", must(s.Unreadable(kept.ID)), kept)
	})
}

func TestAnAttemptKeepsItsManifestAndItsProblemUntilItIsClosed(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		a, keys := NewAttempt(s.now, order.FirstAccount, false), []order.Key{{OrderID: second, Identity: "B1"}, {OrderID: first, Identity: "A1"}}
		a.FeedID = "5012"
		check(t, s.SaveUpload(a, "document", keys))
		check(t, s.Raise(s.now, Problem{ID: a.ProblemID(), Kind: FeedStuck}))
		next := s.another()
		expect(t, "open", must(next.OpenAttempts()), []Attempt{*a})
		expect(t, "manifest", must(next.Manifest(a)), keys)

		check(t, next.CloseAttempt(s.tick(), a))
		expect(t, "open", must(s.OpenAttempts()), nil)
		expect(t, "manifest", must(s.Manifest(a)), nil)
		expect(t, "problems", s.openProblemIDs(), nil)
		expect(t, "our feeds", must(s.OwnFeeds(evening)), []string{"5012"})
	})
}
