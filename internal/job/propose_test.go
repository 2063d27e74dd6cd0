package job_test

import (
	"errors"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

func TestADismissalCountsWhatIsAlreadySentApart(t *testing.T) {
	play(t, func(w *world.World) {
		refused, sent := w.Order(func(o *ordersim.Order) { o.Refuse = "invalid number" }), w.Order()
		w.Send(refused)
		w.Run()
		stick(w, amazonsim.InProgress)
		w.Send(sent)
		done := make(chan struct{})
		go func() { defer close(done); w.Run() }()
		defer func() { <-done }()
		time.Sleep(5 * time.Minute)

		process := w.Start()
		defer process.Ledger.Close()
		d, err := process.ProposeDismissal("", refused.Order, " "+sent.Order)
		if err != nil || d.Unsent != 1 || d.AlreadySent != 1 || len(d.Requests) != 2 || d.Requests[1].Verb != ledger.DismissOrder {
			w.T.Errorf("got %+v, %v", d, err)
		}
		_, err = process.ProposeDismissal("", refused.Order, "203-9999999-9999999")
		if _, ok := errors.AsType[*job.MistakeError](err); !ok {
			w.T.Errorf("an unknown order gave %v", err)
		}
	})
}
