package job_test

import (
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

func TestADismissalIsToldWithItsUserAndNoteBeforeTheCommandEnds(t *testing.T) {
	play(t, func(w *world.World) {
		refused := w.Order(func(o *ordersim.Order) { o.Refuse = "no such carrier" })
		w.Send(refused)
		w.Run()
		time.Sleep(time.Minute)
		action := ledger.Action{Kind: ledger.DismissAction, By: order.Operator{Name: "jo", Note: "done by hand"}}
		p := w.Start()
		defer p.Ledger.Close()
		_, err := p.Job.Request(w.T.Context(), action, job.Options{}, &ledger.Request{Verb: ledger.DismissOrder, Target: refused.Order})
		w.Must(err)
		if told := w.Cleared(); len(told) != 1 || !strings.Contains(told[0].Text, refused.Order+": dismissed by jo; note: done by hand") {
			w.T.Errorf("cleared: %v", told)
		}
	})
}
