package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/report"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

func TestAnOrderIsFoundByAnyNumberThatItHasHad(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		at := s.At("2026-07-10 12:00")
		const seventeenDigits = "15501234567890123" // as long as an order number without its hyphens
		number := s.Orders(1, rt.Leaves(at, feed.Parcel{TrackingNumber: "OLD1"}), rt.Accepted(at.Add(time.Hour), "OLD1"),
			rt.Leaves(at.Add(2*time.Hour), feed.Parcel{TrackingNumber: seventeenDigits, Replaces: "OLD1"}), rt.Refused(at.Add(3*time.Hour), seventeenDigits, "no"))[0]
		s.Due(at, 2, "", noon, evening)
		find := func(query string) []report.Order {
			found, err := report.FindOrders(s.Ledger, s.Config, at, query, "")
			s.Must(err)
			return found
		}

		for _, query := range []string{number, " " + strings.ReplaceAll(number, "-", "–"), strings.ReplaceAll(number, "-", ""), "old-1", seventeenDigits} {
			if found := find(query); len(found) != 1 || found[0].Number != number {
				t.Errorf("%q finds %+v", query, found)
			}
		}
		for _, query := range []string{"", " - ", "OLD", "%", "203-9999999-9999999", "a\x00\xffb"} {
			same(t, query, len(find(query)), 0)
		}
		same(t, "orders that share a number", len(find(rt.Tracking)), 2)

		order := find(number)[0]
		var history []string
		for _, e := range order.History {
			history = append(history, e.At.Format("15:04 ")+e.Parcel+" "+e.What)
		}
		same(t, "history", history, []string{"12:00 OLD1 recorded", "13:00 OLD1 confirmed", "14:00 " + seventeenDigits + " recorded",
			"14:00 OLD1 closed", "15:00 " + seventeenDigits + " refused", "15:00  needs a person"})
		same(t, "the old number", order.Parcels[0].ReplacedBy, seventeenDigits)
		same(t, "the problem", order.Problem.Detail, "no; carrier: Royal Mail")
	})
}

func TestAnUnreadableMessageIsFoundByTheNumbersInIt(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		now, body := time.Now(), `{"ref": "203-1234567-1234567", "label": "ab 1234 5678 5gb"}`
		_, release, err := s.Ledger.Lock(t.Context(), "test", time.Now())
		s.Must(err)
		defer release()
		_, err = s.Ledger.KeepUnreadable(now, []ledger.Unreadable{{ID: ledger.UnreadableID(body), Body: []byte(body), Reason: "it has no order number"}})
		s.Must(err)
		s.Must(s.Ledger.Raise(now, ledger.Problem{ID: "row-1", Kind: ledger.BadRecord, Detail: "row 7, of order 1001-A, has no date"}))
		for typed, want := range map[string]int{
			"203-1234567-1234567": 1, "#20312345671234567,": 1, "AB123456785GB": 1, ledger.UnreadableID(body): 1, "bq:1001-a": 1,
			"203-1234567-123456": 0, "203": 0, "001-A": 0, "": 0, ".*.*": 0,
		} {
			found, err := report.FindProblems(s.Ledger, s.Config, typed)
			s.Must(err)
			same(t, typed, len(found), want)
		}
	})
}
