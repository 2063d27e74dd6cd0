package job_test

import (
	"fmt"
	"testing"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/test/world"
)

func TestALeftOutMessageThatAMendedKeepCannotReadNeedsAPerson(t *testing.T) {
	world.Play(t, world.Setup{Config: wrongKeep}, func(w *world.World) {
		p := w.Order()
		body := fmt.Sprintf(`{"order_number":%q,"carrier":"DPD","tracking_number":"1.55E+13","channel":"Amazon UK"}`, p.Order)
		w.SendLeftOut(body, p)
		if r := w.Run(); r.Messages.Deleted != 1 || len(r.Problems) > 0 {
			w.T.Fatalf("%+v", r)
		}
		w.Configure(rightKeep)
		if r := w.Run(); r.Outcome != ledger.NeedsPerson || len(r.Problems) != 1 || r.Problems[0].Kind != ledger.UnreadableMessage {
			w.T.Errorf("%+v", r)
		}
		w.Run()
		w.Ledger(func(l *ledger.Ledger) {
			if kept, err := l.Unreadable(ledger.UnreadableID(body)); err != nil || string(kept.Body) != body {
				w.T.Errorf("kept %q, %v", kept.Body, err)
			}
		})
		if alerts := w.Alerts(); len(alerts) != 1 {
			w.T.Errorf("alerts: %v", alerts)
		}
	})
}
