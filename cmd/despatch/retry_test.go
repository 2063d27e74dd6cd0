package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/cluster/loopback"
)

func TestRetryShowsWhatItWillSendAndAsksFirst(t *testing.T) {
	s := enterShop(t, "")
	number := s.Sell()
	args := []string{"retry", number, "--carrier=dpd", "--tracking=" + loopback.Tracking(number)}
	expectLedgerUntouched(t, s, func() {
		for _, answer := range []string{"", "\n", "n\n", "yes please\n"} {
			expectPhrases(t, answering(t, answer, 2, args...), "as UNSHIPPED", loopback.Tracking(number), "Send it? [y/N]", "nothing was sent or recorded")
		}
		expectPhrases(t, answering(t, "y\n", 2, "retry", number), "nothing says that order "+number+" left")
		expectPhrases(t, answering(t, "y\n", 2, "retry", "203-9999999-9999999", "--carrier=DPD", "--tracking=1"), "check the number")
	})
	s.ExpectNothingSent(number)

	expectPhrases(t, answering(t, " Y \r\n", 0, args...), "Done: 1 parcel settled")
	expectPhrases(t, answering(t, "", 0, args...), "There was nothing to send")
	s.ExpectConfirmedOnce(number)
}

func TestARefusedOrderCanBeDismissedAndThenRetried(t *testing.T) {
	s := enterShop(t, "")
	numbers := s.Despatch(2)
	refused := numbers[1]
	s.Market.SetQuirks(refused, ordersim.Quirks{Refuse: "no such carrier"})
	out, _ := expectExit(t, 3, "run")
	expectPhrases(t, out, "(refused)", "no such carrier", "despatch retry "+refused, "1 confirmed", "2 received = 1 deleted + 1 dead-lettered + 0 released")
	s.ExpectConfirmedOnce(numbers[0])
	expectJSON(t, 3, fmt.Sprintf(`{"outcome": "needs_person", "problems": [{"id": %q, "kind": "refused"}]}`, refused), "retry", refused, "--yes")

	// One wrong name stops them all.
	expectLedgerUntouched(t, s, func() { expectExit(t, 2, "dismiss", refused, "message-000000000000") })
	t.Setenv("DESPATCH_AMAZON_CLIENT_SECRET", "")
	expectJSON(t, 0, fmt.Sprintf(`{"outcome": "finished", "dismissed": [%q], "unsent": 1, "already_sent": 0}`, refused), "dismiss", refused)
	expectJSON(t, 0, `{"problems": []}`, "status")

	t.Setenv("DESPATCH_AMAZON_CLIENT_SECRET", amazonsim.ClientSecret)
	s.Market.SetQuirks(refused, ordersim.Quirks{})
	expectJSON(t, 0, fmt.Sprintf(`{"outcome": "finished", "handed_over": false, "problems": [], "parcels": [{"order_number": %q, "carrier": "UPS"}]}`, refused),
		"retry", refused, "--carrier=UPS", "-y")
	if o, _ := s.Market.Order(refused); o.Status != ordersim.Shipped || o.Packages[0].Carrier != "UPS" {
		t.Errorf("got %+v", o)
	}
}

func TestUnreadableMessagesAreReadAgainUnderTodaysConfiguration(t *testing.T) {
	s := enterShop(t, "")
	number := s.Sell()
	s.Queue.Send(fmt.Sprintf(`{"sale": {"code": %q}, "carrier": "DPD", "tracking": %q}`, number, loopback.Tracking(number)))
	s.Queue.Send("a test")
	expectJSON(t, 3, `{"messages": {"received": 2, "dead_lettered": 2}, "problems": [{"kind": "unreadable"}, {"kind": "unreadable"}]}`, "run")
	expectPhrases(t, answering(t, "", 3, "retry", "--unreadable"), "0 of 2 kept messages")

	s.Configure("message: {fields: {order_number: sale.code}}\n")
	expectPhrases(t, answering(t, "n\n", 2, "retry", "--unreadable"), "1 of 2 kept messages", number)
	s.ExpectNothingSent(number)
	junk := ledger.UnreadableID("a test")
	expectPhrases(t, answering(t, "y\n", 3, "retry", "--unreadable"), "despatch dismiss "+junk)
	s.ExpectConfirmedOnce(number)

	expectPhrases(t, answering(t, "", 0, "dismiss", junk), "Dismissed: "+junk)
	expectPhrases(t, answering(t, "", 0, "retry", "--unreadable"), "There was nothing to send")
}

func TestRetryTakesSeveralOrdersOrAllThatAreRefused(t *testing.T) {
	t.Setenv("SUDO_USER", "sam")
	s := enterShop(t, "")
	numbers := s.Despatch(5)
	for _, number := range numbers {
		s.Market.SetQuirks(number, ordersim.Quirks{Refuse: "no such carrier"})
	}
	expectExit(t, 3, "run")
	for _, number := range numbers[:3] {
		s.Market.SetQuirks(number, ordersim.Quirks{})
	}
	expectLedgerUntouched(t, s, func() {
		expectPhrases(t, answering(t, "y\n", 2, "retry", "--refused", numbers[0]), "--refused with no order")
		expectPhrases(t, answering(t, "y\n", 2, "retry", "--refused", "--tracking=A1"), "belongs to one order")
		expectPhrases(t, answering(t, "y\n", 2, "retry", "--refused", "--account=etsy"), `no account named "etsy"`)
		expectPhrases(t, answering(t, "y\n", 2, "retry", numbers[0], "203-9999999-9999999"), "check the number")
	})
	expectPhrases(t, answering(t, "y\n", 0, "retry", numbers[0], numbers[1], numbers[0]), "Done: 2 parcels settled")
	expectExit(t, 0, "dismiss", numbers[4], "--note", "the buyer cancelled")
	expectPhrases(t, answering(t, "y\n", 3, "retry", "--refused", "--account=Amazon", "--carrier=UPS"), "This will confirm 2 parcels", "Confirmed: 1 of 2 orders")
	expectPhrases(t, answering(t, "", 0, "order", numbers[2]), "by sam; carrier: UPS")
	expectPhrases(t, answering(t, "", 0, "order", numbers[4]), "by sam; note: the buyer cancelled")
}

func TestDismissResolvesThePageBeforeItExits(t *testing.T) {
	type event struct {
		Action string `json:"event_action"`
		Key    string `json:"dedup_key"`
	}
	events := make(chan event, 10)
	pagerDuty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var e event
		_ = json.NewDecoder(r.Body).Decode(&e)
		events <- e
		w.WriteHeader(http.StatusAccepted)
	}))
	defer pagerDuty.Close()
	t.Setenv("DESPATCH_PAGERDUTY_ROUTING_KEY", strings.Repeat("a", 32))
	s := enterShop(t, fmt.Sprintf("alerts: {pagerduty_url: %q}\n", pagerDuty.URL))
	number := s.Despatch(1)[0]
	s.Market.SetQuirks(number, ordersim.Quirks{Refuse: "no such carrier"})
	expectExit(t, 3, "run")
	var incident string
	for len(events) > 0 {
		if e := <-events; e.Action == "trigger" {
			incident = e.Key
		}
	}
	t.Setenv("DESPATCH_AMAZON_CLIENT_SECRET", "")
	expectExit(t, 0, "dismiss", number)
	if len(events) != 1 || <-events != (event{"resolve", incident}) {
		t.Errorf("the incident %q was not resolved", incident)
	}
}
