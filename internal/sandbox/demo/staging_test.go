package demo

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// unusedListener has an address for the configuration. The tests' clients open no socket.
type unusedListener struct{ net.Listener }

func (unusedListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }

// inSandbox runs a test on virtual time, with a job that has the sandbox's own configuration.
func inSandbox(t *testing.T, test func(t *testing.T, s *Sandbox, run func() job.Result)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(12 * time.Hour)
		s, err := NewSandbox(t.TempDir(), unusedListener{}, unusedListener{}, 0, zap.NewNop())
		must(t, err)
		j, err := job.Build(s.config, job.Services{AWS: s.cloud.Config(), Web: sandbox.Client(http.HandlerFunc(s.serveWeb)), Log: zap.NewNop()})
		must(t, err)
		l, err := ledger.Open(s.config.Ledger)
		must(t, err)
		defer l.Close()
		j.UseLedger(l)
		test(t, s, func() job.Result {
			r, err := j.PerformRun(t.Context(), job.Options{Timeout: time.Minute})
			must(t, err)
			return r.Result
		})
	})
}

func TestAStagedOutageHoldsUpOnlyItsAccountUntilItEnds(t *testing.T) {
	for _, down := range Accounts {
		inSandbox(t, func(t *testing.T, s *Sandbox, run func() job.Result) {
			s.stage(Staging{Event: Outage, Account: down})
			for _, other := range slices.DeleteFunc(slices.Clone(Accounts), func(a string) bool { return a == down }) {
				staged := s.stage(Staging{Event: Deadline, Account: other, DueIn: 2 * time.Minute})
				if o, _ := s.markets[other].Order(staged.Orders[0]); time.Until(o.Deadline) != 2*time.Minute {
					t.Errorf("%s's order is due at %s", other, o.Deadline)
				}
			}
			if r := run(); r.Outcome != ledger.Unfinished || r.Messages.Deleted != 2 || r.Messages.Released != 1 || r.Parcels.Late > 0 {
				t.Errorf("while %s is down: %+v", down, r)
			}
			s.end(Staging{Event: Outage, Account: down})
			if r := run(); r.Outcome != ledger.Finished || s.markets[down].Orders()[0].Status != ordersim.Shipped {
				t.Errorf("once %s is back: %+v", down, r)
			}
		})
	}
}

func TestAStagedRefusalReachesAPersonAndEndsAtOneAccountOnly(t *testing.T) {
	inSandbox(t, func(t *testing.T, s *Sandbox, run func() job.Result) {
		for _, account := range Accounts {
			s.stage(Staging{Event: Refusal, Account: account})
		}
		r := run()
		if len(r.Problems) != len(Accounts) || slices.ContainsFunc(r.Problems, func(p job.Problem) bool { return !strings.Contains(p.Detail, stagedRefusal) }) {
			t.Errorf("%+v", r)
		}
		ended := s.end(Staging{Event: Refusal, Account: Ebay})
		for _, account := range Accounts {
			o := s.markets[account].Orders()[0]
			if freed := o.Refuse == ""; freed != (account == Ebay) || freed != slices.Contains(ended.Orders, o.Number) {
				t.Errorf("%s refuses with %q, and %v have ended", account, o.Refuse, ended.Orders)
			}
		}
	})
}

func TestPeoplesOwnOrdersHoldTheirMessagesItemsAtEveryAccount(t *testing.T) {
	inSandbox(t, func(t *testing.T, s *Sandbox, run func() job.Result) {
		numbers := map[string]string{Amazon: "203-1234567-1234567", Ebay: "03-12345-67890", Mirakl: "1001-A"}
		for account, number := range numbers {
			s.queue.Send(fmt.Sprintf(`{"channel": %q, "order_number": %q, "carrier": "DPD", "tracking_number": "15501234567890", "items": [{"sku": "MUG", "quantity": 2}]}`, account, number))
		}
		r := run()
		for account, number := range numbers {
			if o, _ := s.markets[account].Order(number); o.Status != ordersim.Shipped || o.Items[0].SKU != "MUG" || o.Items[0].Quantity != 2 {
				t.Errorf("%s has %+v after %+v", account, o, r)
			}
		}
	})
}

func TestAnOrderThatIsReadWithoutAListingIsDueTonight(t *testing.T) {
	inSandbox(t, func(t *testing.T, s *Sandbox, run func() job.Result) {
		s.queue.Send(ExampleMessage)
		run()
		if o := s.amazon.Orders()[0]; !o.Deadline.Equal(s.tonight()) {
			t.Errorf("it is due at %s", o.Deadline)
		}
	})
}
