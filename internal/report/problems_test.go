package report_test

import (
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

func TestARefusalKeepsItsCauseThroughAReconciliation(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		cause := func() (id string) {
			w.Ledger(func(l *ledger.Ledger) {
				causes, err := report.ReadCauses(l, w.Config, time.Now())
				if w.Must(err); len(causes) != 1 {
					t.Fatalf("the causes are %+v", causes)
				}
				id = causes[0].ID
			})
			return id
		}
		p := w.Order()
		w.Store(world.Amazon).SetQuirks(p.Order, ordersim.Quirks{Refuse: "The tracking number is not valid"})
		w.Despatch(p)
		w.Run()
		alerted := cause()
		w.Until("23:00")
		w.Reconcile()
		same(t, "the cause", cause(), alerted)
	})
}
