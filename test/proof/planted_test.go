package proof

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

type httpFault func(*http.Request, world.RoundTripper) (*http.Response, error)

func inHTTP(fault httpFault) func(*world.Process) {
	return func(p *world.Process) { p.WrapHTTP = fault }
}

// refusedAndDueAtEight has a run meet an order that will be late at 20:00, with a fault that hides nothing from it.
func refusedAndDueAtEight(w *world.World, p *world.Process) {
	w.Send(w.Order(func(o *ordersim.Order) { o.Refuse, o.Deadline = "never", w.At("20:00") }))
	w.Market.Faults.Inject(world.FailOnce(sandbox.Fault{Status: 503}, "searchOrders"))
	w.Until("17:30")
	run(p)
	w.Until("23:59")
	w.CheckLateOrdersWereAlerted(time.Now())
}

type plantedFault struct {
	name, breach string
	plant        func(*world.Process)
	story        func(*world.World, *world.Process)
}

var plantedFaults = []plantedFault{
	{"a delete on receipt", world.EarlyDelete, func(p *world.Process) { p.Queue = deletesOnReceipt{p.Queue} },
		func(w *world.World, p *world.Process) { w.Send(w.Order()); run(p) }},
	{"a stop at the first empty poll", world.LeftBehind, func(p *world.Process) { p.Queue = believesAnEmptyPoll{p.Queue, new(atomic.Bool)} },
		func(w *world.World, p *world.Process) {
			w.Send(w.Order())
			w.Until("17:30")
			w.AWS.SetQuirks(awssim.Quirks{FalseEmpty: 1})
			time.AfterFunc(time.Second, w.Heal)
			run(p)
		}},
	{"a blind resend", world.SentAgain, inHTTP(resendsBlindly("/feeds")),
		func(w *world.World, p *world.Process) {
			w.Send(w.Order())
			w.Market.Faults.Inject(world.FailOnce(sandbox.Fault{LoseReply: true}, "createFeed"))
			run(p)
		}},
	{"a false all clear", world.FalseAllClear, inHTTP(trustsAnEmptySearch),
		func(w *world.World, p *world.Process) { w.Export(w.Order()); w.Until("23:00"); reconcile(p) }},
	{"a missing alert", world.SilentlyLate, inHTTP(dropsAlerts),
		func(w *world.World, p *world.Process) {
			cutOff := w.At("24:00")
			w.Export(w.Order(func(o *ordersim.Order) { o.Refuse = "never" }))
			reconcile(p)
			w.CheckLateOrdersWereAlerted(cutOff)
		}},
	{"an alert after the order's own deadline", world.SilentlyLate, inHTTP(alertsHoursLater), refusedAndDueAtEight},
	{"an unrelated incomplete alert", world.SilentlyLate, inHTTP(saysOnlyIncomplete), refusedAndDueAtEight},
	{"a silent outage", world.SilentOutage, inHTTP(dropsAlerts),
		func(w *world.World, p *world.Process) {
			w.Send(w.Order())
			w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 503}))
			defer p.Serve()()
			w.Until("17:50")
		}},
	{"an overlooked void", world.VoidSent, func(p *world.Process) { p.Queue = overlooksVoids{p.Queue} },
		func(w *world.World, p *world.Process) {
			dead := w.Order()
			w.SendVoid(dead)
			time.AfterFunc(35*time.Second, func() { w.Send(dead) })
			p.Run(job.Options{Timeout: 10 * time.Minute})
		}},
	{"a part confirmed as the whole", world.TooManyUnits, inHTTP(confirmsTheWholeLine),
		func(w *world.World, p *world.Process) {
			part := w.Order(func(o *ordersim.Order) { o.Items = []ordersim.Item{{SKU: "MUG", Quantity: 2}} })
			part.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
			w.Send(part)
			w.Until("23:50")
			reconcile(p)
		}},
}

func TestTheCheckerCatchesEachPlantedFault(t *testing.T) {
	wantCaught(t, world.Setup{}, plantedFaults)
}

func wantCaught(t *testing.T, setup world.Setup, faults []plantedFault) {
	planted := setup
	planted.Planted = true
	for _, c := range faults {
		t.Run(c.name, func(t *testing.T) {
			world.Play(t, planted, func(w *world.World) {
				p := w.Start()
				c.plant(p)
				c.story(w, p)
				if broken := w.Broken(); !slices.ContainsFunc(broken, func(line string) bool { return strings.HasPrefix(line, c.breach) }) {
					w.T.Errorf("the checker saw only %q", broken)
				}
			})
			world.Play(t, setup, func(w *world.World) { c.story(w, w.Start()) }) // without the fault, the same story is clean
		})
	}
}
