package job_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/reconcile"
	"github.com/despatchfeed/despatch/test/world"
)

func sendFromChannel(w *world.World, channel string, parcels ...*world.Parcel) {
	for _, p := range parcels {
		body, _ := json.Marshal(p)
		w.SendLeftOut(strings.TrimSuffix(string(body), "}")+fmt.Sprintf(`,"channel":%q}`, channel), p)
	}
}

const wrongKeep, rightKeep = "message: {keep: {channel: amazon}}", `message: {keep: {channel: "amazon*"}}`

func TestAKeepThatLeavesOutEverythingDeletesNothingAndAlerts(t *testing.T) {
	for _, group := range []func(string) string{nil, world.OneGroup} {
		world.Play(t, world.Setup{Config: wrongKeep, Group: group}, func(w *world.World) {
			parcels := w.Orders(12)
			sendFromChannel(w, "Amazon UK", parcels...)
			for range 2 {
				if r := w.Run(); group == nil && r.Outcome != ledger.NeedsPerson || r.Messages.Deleted > 0 || len(r.Problems) != 1 || r.Problems[0].Kind != ledger.LeftOut {
					w.T.Fatalf("%+v", r)
				}
			}
			if alerts := w.Alerts(); len(alerts) != 1 || !strings.Contains(alerts[0].Text, "(left_out)") {
				w.T.Errorf("alerts: %v", alerts)
			}
			w.Configure(rightKeep)
			if r := w.Run(); r.Outcome != ledger.Finished || r.Messages.Deleted != 12 {
				w.T.Errorf("%+v", r)
			}
			w.WantOnTime(parcels...)
			w.Ledger(func(l *ledger.Ledger) {
				if open, err := l.OpenProblems(); err != nil || len(open) > 0 {
					w.T.Errorf("still open: %v, %v", open, err)
				}
			})
		})
	}
}

func TestLeftOutMessagesGoOnceOneIsKeptOrTheProblemIsDismissed(t *testing.T) {
	for name, mend := range map[string]func(*world.World){
		"kept": func(w *world.World) { sendFromChannel(w, "Amazon", w.Order()) },
		"dismissed": func(w *world.World) {
			w.Start().Request(&ledger.Request{Verb: ledger.DismissProblem, Target: "left-out"})
		},
	} {
		world.Play(t, world.Setup{Config: wrongKeep}, func(w *world.World) {
			sendFromChannel(w, "Amazon FBA", w.Orders(10)...)
			w.Run()
			mend(w)
			if r := w.Run(); r.Outcome != ledger.Finished || w.Queue.Counts().Total() > 0 {
				w.T.Errorf("%s: %+v", name, r)
			}
		})
	}
}

func TestADeletedMessageThatWasLeftOutIsSentByRetryOrOnceKeepIsMended(t *testing.T) {
	world.Play(t, world.Setup{Config: wrongKeep}, func(w *world.World) {
		retried, mended, other := w.Order(), w.Order(), w.Order()
		sendFromChannel(w, "Amazon UK", retried, mended)
		sendFromChannel(w, "Trade", other)
		if r := w.Run(); r.Messages.Deleted != 3 || r.Parcels.Confirmed > 0 {
			w.T.Fatalf("%+v", r)
		}
		w.Start().Request(&ledger.Request{Verb: ledger.RetryOrder, Target: retried.Order})
		w.WantOnTime(retried)
		w.Configure(rightKeep)
		w.Run()
		if w.WantOnTime(mended); w.Shows(other) {
			w.T.Error("another channel's parcel was confirmed")
		}
	})
}

func TestARelabelledParcelEndsWithItsLiveNumber(t *testing.T) {
	for _, confirmedFirst := range []bool{false, true} {
		for _, void := range []func(*world.World, *world.Parcel){(*world.World).SendVoid, (*world.World).ExportVoid} {
			world.Play(t, world.Setup{}, func(w *world.World) {
				dead := w.Order()
				live := w.Another(dead)
				if w.Send(dead); confirmedFirst {
					w.Run()
				}
				void(w, dead)
				w.Despatch(live)
				w.Run()
				w.Until("23:00")
				if r := w.Reconcile(); r.Outcome != ledger.Finished || w.Shows(dead) || len(w.Alerts()) > 0 {
					w.T.Errorf("%+v, with alerts %v", r, w.Alerts())
				}
				w.WantOnTime(live)
			})
		}
	}
}

func TestAVoidWithNoOtherLabelIsNeverSentOrElseIsAFinding(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		confirmed, unsent := w.Order(), w.Order()
		w.Send(confirmed)
		w.Run()
		w.ExportVoid(confirmed)
		w.ExportVoid(unsent)
		w.Send(unsent)
		w.Until("23:00")
		findings := map[string]reconcile.Finding{}
		for _, f := range w.Reconcile().Orders {
			findings[f.OrderNumber] = f.Finding
		}
		if findings[confirmed.Order] != reconcile.Voided || findings[unsent.Order] != reconcile.NotDespatched ||
			w.Truth(unsent).Status != ordersim.Unshipped || len(w.Alerts("(voided)", confirmed.Order)) != 1 || w.Queue.Counts().Total() > 0 {
			w.T.Errorf("findings %v, with alerts %v", findings, w.Alerts())
		}
	})
}
