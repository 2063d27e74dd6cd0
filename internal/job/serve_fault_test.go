package job_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/world"
)

func TestAServerHasAFaultOnlyWhileItCannotWorkAndAlertsOfEachNewOne(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		p, parcel := w.Start(), w.Order()
		defer p.Serve()()
		wantFault := func(at string, want bool) {
			w.T.Helper()
			if w.Until(at); (p.Server.Fault() != nil) != want {
				w.T.Errorf("at %s the fault is %v", at, p.Server.Fault())
			}
		}

		wantFault("17:10", false)
		w.Send(parcel)
		p.ProtectLedger()
		wantFault("17:40", true)
		w.Market.Change(func(s *amazonsim.Settings) { s.Stuck = amazonsim.InQueue })
		p.MendDisk()
		wantFault("17:45", false) // The run is still waiting for its feed.
		w.Market.Change(func(s *amazonsim.Settings) { s.Stuck = "" })
		w.Until("18:00")
		w.WantOnTime(parcel)
		if !slices.ContainsFunc(w.Cleared(), func(a world.Alert) bool { return strings.Contains(a.Text, "it is working again") }) {
			w.T.Errorf("cleared: %v", w.Cleared())
		}

		p.ProtectLedger()
		wantFault("21:35", true)
		wantAlerts(w, 2, "cannot work", "readonly")
	})
}
