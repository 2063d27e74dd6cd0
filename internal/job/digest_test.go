package job_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/world"
)

const digestAtSix = `schedule: {runs: [], digest: ["18:00"]}`

func TestADigestFollowsItsRunAndIsPostedOnce(t *testing.T) {
	world.Play(t, world.Setup{Config: digestAtSix}, func(w *world.World) {
		parcels := w.Orders(3)
		one, other := w.Start().Serve(), w.Start().Serve()
		w.Until("17:50")
		w.Send(parcels[:2]...)
		w.Until("18:10")
		one()
		other()
		defer w.Start().Serve()()
		w.Until("18:40")
		wantPasses(w, w.At("17:30"), "run 18:00")
		wantAlerts(w, 1)
		wantAlerts(w, 1, "1 order due and not left", w.Truth(parcels[2]).Number, "up to date as of")
		if text := w.Alerts()[0].Text; strings.Contains(text, "has not finished") {
			w.T.Error(text)
		}
	})
}

func TestADigestWaitsFifteenMinutesForAFeed(t *testing.T) {
	world.Play(t, world.Setup{Config: digestAtSix, Market: amazonsim.Settings{QueueTime: 30 * time.Minute}}, func(w *world.World) {
		defer w.Start().Serve()()
		w.Until("17:50")
		w.Send(w.Order())
		w.Until("18:14")
		wantAlerts(w, 0)
		w.Until("18:16")
		wantAlerts(w, 1, "0 orders due and not left")
	})
}

func TestADigestThatIsLongPastIsNotPosted(t *testing.T) {
	world.Play(t, world.Setup{Config: digestAtSix}, func(w *world.World) {
		w.Until("19:05")
		defer w.Start().Serve()()
		w.Until("19:30")
		wantAlerts(w, 0)
	})
}

func TestAnUndeliveredDigestRaisesNoAlarmAndLapses(t *testing.T) {
	world.Play(t, world.Setup{Config: digestAtSix}, func(w *world.World) {
		w.Webhook.Inject(world.Fail(sandbox.Fault{Status: http.StatusInternalServerError}, http.MethodPost))
		defer w.Start().Serve()()
		w.Until("18:10")
		beats := len(w.Beats())
		w.Run()
		w.Ledger(func(l *ledger.Ledger) {
			status, err := report.ReadStatus(l, w.Config, time.Now(), 1)
			queued, _ := l.HasDigest(w.At("18:00"), "webhook")
			if w.Must(err); !queued || status.State != report.UpToDate || len(w.Beats()) != beats+1 {
				w.T.Errorf("queued: %v; %s; heartbeats at %v", queued, status.Reason(), w.Beats())
			}
		})
		w.Until("20:05")
		w.Heal()
		w.Until("20:10")
		wantAlerts(w, 0)
	})
}
