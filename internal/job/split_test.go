package job_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/reconcile"
	"github.com/despatchfeed/despatch/test/world"
)

var jug = feed.Item{SKU: "JUG", Quantity: 2}

// mugOfTwoLines is the first part of an order that is not due for days. Its row in the export names no items.
func mugOfTwoLines(w *world.World) *world.Parcel {
	p := w.Order(func(o *ordersim.Order) {
		o.Items, o.Deadline = []ordersim.Item{{SKU: "MUG"}, {SKU: "JUG", Quantity: 2}}, o.Deadline.AddDate(0, 0, 3)
	})
	p.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
	return p
}

func TestTheRowOfAnUntrackedPartDoesNotConfirmTheRest(t *testing.T) {
	play(t, func(w *world.World) {
		mug := mugOfTwoLines(w).Untracked()
		w.Despatch(mug)
		w.Run()
		if w.Reconcile(); w.Truth(mug).Status != ordersim.PartiallyShipped {
			w.T.Error(world.Describe(w.Truth(mug)))
		}
	})
}

func TestTheRestOfAnOrderThatAnotherJobPartlyShippedIsNoExtraBox(t *testing.T) {
	play(t, func(w *world.World) {
		mug := mugOfTwoLines(w)
		w.Despatch(mug)
		w.Run()
		w.Must(os.Remove(filepath.Join(w.Dir, "despatch.db"))) // so that was the other job
		w.Until("23:00")
		w.Reconcile()

		rest := w.Another(mug, jug)
		w.Send(rest)
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		w.WantOnTime(mug, rest)
	})
}

func TestItemsAddedToABoxThatIsAlreadySentNeedAPerson(t *testing.T) {
	play(t, func(w *world.World) {
		box := mugOfTwoLines(w)
		w.Send(box)
		w.Run()
		box.Items = []feed.Item{jug}
		w.Send(box)
		want(w, w.Run().Result, ledger.NeedsPerson, allDeleted(1))
		w.Until("23:00")
		wantFindings(w, w.Reconcile(), ledger.NeedsPerson, findings{box.Order: reconcile.Missing})
		wantAlerts(w, 1, box.Order, "adds items")
	})
}
