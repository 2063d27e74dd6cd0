package web_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

func TestASearchIgnoresWhatComesWithACopiedNumber(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		id := s.Due(time.Now(), 1, "", time.Hour, 0)[0]
		for _, typed := range []string{"#" + id, id + ",", "\u200b" + id[:5] + "\u200b" + id[5:] + "\ufeff", "(#" + id + ").", "“" + rt.Tracking + "”;"} {
			want(t, s.ask("GET /order?q="+url.QueryEscape(typed)), 200, "<h1>"+id+"</h1>")
		}
	})
}

func TestASearchFindsTheUnreadableMessageThatNamesTheOrder(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		body := "shipped 203-1234567-1234567 today"
		_, release, err := s.Ledger.Lock(t.Context(), "test", time.Now())
		s.Must(err)
		defer release()
		_, err = s.Ledger.KeepUnreadable(time.Now(), []ledger.Unreadable{{ID: ledger.UnreadableID(body), Body: []byte(body), Reason: "it is not JSON"}})
		s.Must(err)
		s.withUsers(t, "")
		want(t, s.askAsSam("GET /order?q=203-1234567-1234567"), 200, "it is not JSON", "message?id="+ledger.UnreadableID(body))
		want(t, s.askAsSam("GET /order?q=203-1234567-7654321"), 404, "No such order")
	})
}

func TestAnOrderTellsOneStory(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		now := time.Now()
		read := rt.Read(now.Add(-time.Hour), feed.Order{Status: feed.Unshipped, Deadline: now.Add(time.Hour), Items: []feed.OrderItem{
			{ID: "11111111111111", SKU: "MUG", Ordered: 2, Remaining: 2}, {ID: "22222222222222", SKU: "JUG", Ordered: 1, Remaining: 1}}})
		confirm := func(items ...feed.Item) string {
			return s.Orders(1, rt.Leaves(now.Add(-time.Hour), feed.Parcel{TrackingNumber: "A", Items: items}), read, rt.Accepted(now, "A"))[0]
		}
		whole, half := confirm(), confirm(feed.Item{SKU: "MUG", Quantity: 2})
		tells := func(id, never string, texts ...string) {
			t.Helper()
			reply := s.ask("GET /order?q=" + id)
			want(t, reply, 200, texts...)
			if heading, _, _ := strings.Cut(reply.Body.String(), "</section>"); strings.Contains(heading, never) || strings.Contains(heading, "unshipped") {
				t.Errorf("it contradicts itself:\n%s", heading)
			}
		}
		tells(whole, "To leave", "Confirmed on time", "accepted the confirmation on Tue 10 Nov 2026 22:12", "https://sellercentral.amazon.co.uk/")
		tells(half, "Confirmed on time", "Part of it is confirmed, and the rest has yet to leave", "1 x JUG", "in 1h 00m")
		tells(s.Orders(1, rt.Leaves(now, feed.Parcel{TrackingNumber: "A"}))[0], "late rate", "Not confirmed yet, and its deadline is not known")
		time.Sleep(2 * time.Hour)
		tells(half, "Confirmed on time", "nothing says that the rest has left")
	})
}
