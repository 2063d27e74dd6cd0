package main

import (
	"fmt"
	"testing"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/cluster/loopback"
)

func TestADryRunChangesNothingAndTheRealOneThenSendsIt(t *testing.T) {
	s := enterShop(t, "")
	number := s.Despatch(1)[0]
	s.Queue.Send(s.Queue.Bodies()[0])
	expectLedgerUntouched(t, s, func() {
		_, log := expectJSON(t, 0, fmt.Sprintf(`{"dry_run": true, "messages": {"received": 2, "deleted": 0, "dead_lettered": 0, "released": 2},
			"would_send": [{"order_number": %q, "carrier": "DPD", "tracking_number": %q}]}`, number, loopback.Tracking(number)), "run", "--dry-run")
		expectPhrases(t, log, "spent one receive of each of 2 messages")
	})
	if s.ExpectNothingSent(number); s.Queue.Counts().Visible != 2 || s.Market.Faults.Calls()["createFeedDocument"] > 0 {
		t.Errorf("the queue has %+v, after %v", s.Queue.Counts(), s.Market.Faults.Calls())
	}

	expectJSON(t, 0, `{"outcome": "finished", "messages": {"received": 2, "deleted": 2, "dead_lettered": 0, "released": 0},
		"parcels": {"confirmed": 1, "owed": 0, "sent": 0, "refused": 0}, "causes": [], "problems": []}`, "catch-up")
	s.ExpectConfirmedOnce(number)
}

func TestARunThatCannotFinishExitsOneAndSaysWhy(t *testing.T) {
	s := enterShop(t, "")
	s.Despatch(1)
	s.Market.Change(func(s *amazonsim.Settings) { s.SecretRevoked = true })
	out, _ := expectExit(t, 1, "run")
	expectPhrases(t, out, "Unfinished. Nothing is lost", "credentials", "0 received")

	s.Market.Change(func(s *amazonsim.Settings) { s.SecretRevoked = false })
	out, _ = expectJSON(t, 1, `{"outcome": "unfinished", "messages": {"received": 0}}`, "run", "--timeout=1ns")
	if expectPhrases(t, out, "the timeout of"); s.Queue.MostReceives() > 0 {
		t.Error("a receive was spent")
	}
}

func TestALockedLedgerExitsFourAndNamesTheHolder(t *testing.T) {
	s := enterShop(t, "")
	s.Despatch(1)
	holdLock(t, s)
	for _, args := range [][]string{{"run"}, {"run", "--dry-run"}, {"reconcile", "--timeout=1s"}} {
		out, log := expectJSON(t, 4, `{}`, args...)
		expectPhrases(t, out, `"error"`)
		expectPhrases(t, log, "held by despatch serve (run) since 20")
	}
	if s.Queue.MostReceives() > 0 {
		t.Error("a receive was spent")
	}
}

func TestWrongUsageExitsTwoBeforeAnythingIsCalled(t *testing.T) {
	s := enterShop(t, "")
	s.Write("typo.yaml", "queue:\n  wiat: 1s\n")
	s.Write("empty.yaml", "")
	const order = "203-1234567-1234567"
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"rnu"}, "Did you mean"},
		{[]string{"run", "--fast"}, "Try: despatch run --help"},
		{[]string{"run", "now"}, "Try: despatch run --help"},
		{[]string{"run", "--timeout=soon"}, "--timeout"},
		{[]string{"run", "--timeout=0"}, "more than zero"},
		{[]string{"run", "--config=none.yaml"}, "despatch init"},
		{[]string{"run", "--config=typo.yaml"}, "line 2"},
		{[]string{"run", "--config=empty.yaml"}, "queue.url"},
		{[]string{"reconcile", "--date=23/12/2026"}, "is not a date"},
		{[]string{"reconcile", "--date=2999-01-01"}, "has not come yet"},
		{[]string{"reconcile", "--date=2025-01-01", "--scheduled"}, "give only one"},
		{[]string{"reconcile", "--csv=nowhere/findings.csv"}, "--csv"},
		{[]string{"retry"}, "give one order number"},
		{[]string{"retry", "--unreadable", order}, "give one order number"},
		{[]string{"retry", "--unreadable", "--carrier=DPD"}, "no new values"},
		{[]string{"retry", "AB123456785GB"}, "Try: despatch order AB123456785GB"},
		{[]string{"dismiss"}, "Try: despatch dismiss --help"},
		{[]string{"dismiss", order}, "no order or problem"},
		{[]string{"preview"}, "Try: despatch preview --help"},
		{[]string{"preview", "none.csv"}, "none.csv"},
		{[]string{"preview", "."}, "is a folder"},
		{[]string{"preview", "empty.yaml", "--as=csv"}, "--as is export or messages"},
		{[]string{"preview", "empty.yaml", "--source=Leeds"}, `"Leeds"`},
		{[]string{"preview", "empty.yaml", "--config=none.yaml"}, "none.yaml"},
		{[]string{"ledger", "move"}, "Try: despatch ledger --help"},
		{[]string{"ledger", "copy", "despatch.db"}, "Try: despatch ledger copy --help"},
	} {
		out, log := expectExit(t, 2, c.args...)
		if expectPhrases(t, log, c.want); out != "" {
			t.Errorf("%v printed %s", c.args, out)
		}
	}
	t.Setenv("DESPATCH_AMAZON_REFRESH_TOKEN", "")
	out, _ := expectJSON(t, 2, `{}`, "run")
	expectPhrases(t, out, "DESPATCH_AMAZON_REFRESH_TOKEN")
	if cloud, market := s.Cloud.Calls(), s.Market.Faults.Calls(); len(cloud)+len(market) > 0 {
		t.Errorf("it called %v and %v", cloud, market)
	}
}
