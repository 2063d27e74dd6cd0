package demo

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/internal/schedule"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newEvening(t *testing.T) *Evening {
	e, err := NewEvening(t.TempDir())
	must(t, err)
	return e
}

func TestItIsHalfPastNineAtEveryMinuteOfTheDay(t *testing.T) {
	start := time.Date(2026, 10, 25, 0, 0, 59, 0, time.UTC)
	for now := start; now.Sub(start) < 24*time.Hour; now = now.Add(time.Minute) {
		if got := now.In(zoneAtRunTime(now)).Format(time.TimeOnly); got != "21:30:59" {
			t.Fatalf("at %s it is %s", now, got)
		}
	}
}

func TestNoCheckHoldsWhenAMessageIsDeletedAndNothingIsSent(t *testing.T) {
	e := newEvening(t)
	client, url := e.cloud.SQS(), e.queue.URL()
	out, err := client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &url, MaxNumberOfMessages: 3})
	must(t, err)
	for _, m := range out.Messages { // At most two are the void label's.
		_, err = client.DeleteMessage(t.Context(), &sqs.DeleteMessageInput{QueueUrl: &url, ReceiptHandle: m.ReceiptHandle})
		must(t, err)
	}
	if checks := e.Verify(); len(checks) == 0 || slices.ContainsFunc(checks, func(c Check) bool { return c.Held }) {
		t.Errorf("checks: %+v", checks)
	}
}

func TestTheChecksNoticeASecondShipmentAtEbayOrMirakl(t *testing.T) {
	for _, repeatedAt := range []string{"", Ebay, Mirakl} {
		e := newEvening(t)
		for _, account := range []string{Ebay, Mirakl} {
			market := e.markets[account]
			market.Lock()
			for i, o := range market.All() {
				if o.Confirmations = make([]ordersim.Confirmation, 1); i == 0 && account == repeatedAt {
					o.Confirmations = make([]ordersim.Confirmation, 2)
				}
			}
			market.Unlock()
		}
		held := slices.ContainsFunc(e.Verify(), func(c Check) bool { return c.Held && strings.Contains(c.Claim, "eBay") })
		if held != (repeatedAt == "") {
			t.Errorf("with a repeat at %q, the check gives %t", repeatedAt, held)
		}
	}
}

func TestTheSampleHistoryIsSettledAndLeavesOnlyTonightsRunDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEvening(t)
		l, err := ledger.Open(e.Config.Ledger)
		must(t, err)
		defer l.Close()
		must(t, e.WriteHistory(t.Context(), l))

		now := time.Now()
		var orders []string
		for _, account := range Accounts {
			some, err := l.OrdersDespatched(account, now.AddDate(0, 0, -historyDays-1), now)
			if orders = append(orders, some...); err != nil || len(some) < historyDays {
				t.Fatalf("%s has %d orders (%v)", account, len(some), err)
			}
		}
		var leftLate, confirmedLate int
		must(t, l.View(now, orders, func(o *order.Order) {
			switch p := o.Parcels[0]; {
			case p.State != order.Confirmed:
				t.Errorf("%s is %s", o.Number, p.State)
			case p.DespatchedAt.After(o.Seen.Deadline):
				leftLate++
			case p.ConfirmedAt.After(o.Seen.Deadline):
				confirmedLate++
			}
		}))
		if leftLate == 0 || confirmedLate == 0 || (leftLate+confirmedLate)*50 > len(orders) {
			t.Errorf("of %d orders, %d left late and %d were confirmed late; want some of each, and under 2%%", len(orders), leftLate, confirmedLate)
		}
		agenda, err := e.Config.Calendar.Agenda(l, now)
		must(t, err)
		if due := agenda.Unfinished(); len(due) != 1 || due[0].Kind != schedule.Run || len(agenda.Missed()) > 0 {
			t.Errorf("due %v, missed %v", due, agenda.Missed())
		}
	})
}

func TestThePageHasAPasswordOfItsOwnOnlyBeyondLoopback(t *testing.T) {
	for listen, needed := range map[string]bool{"127.0.0.1:8480": false, "0.0.0.0:8480": true} {
		t.Setenv("DESPATCH_LISTEN_PASSWORD", "the real shop's")
		e := newEvening(t)
		e.Config.Listen = listen
		given, err := e.GuardPage()
		must(t, err)
		asked, err := e.Config.ListenPassword()
		if err != nil || asked != given || (given != "") != needed || os.Getenv("DESPATCH_LISTEN_PASSWORD") != "" {
			t.Errorf("%s: gave %q, asks for %q (%v)", listen, given, asked, err)
		}
	}
}
