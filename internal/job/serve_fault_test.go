package job_test

import (
	"context"
	"sync"
	"testing"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/world"
)

func TestAServerHasAFaultOnlyWhileItCannotWorkAndAlertsOfEachNewOne(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		p, parcel := w.Start(), w.Order()
		server := &job.Server{Job: p.Job}
		ctx, stop := context.WithCancel(context.Background())
		var serving sync.WaitGroup
		serving.Go(func() { server.Serve(ctx) })
		defer p.Ledger.Close()
		defer serving.Wait()
		defer stop()
		wantFault := func(at string, want bool) {
			w.T.Helper()
			if w.Until(at); (server.Fault() != nil) != want {
				w.T.Errorf("at %s the fault is %v", at, server.Fault())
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
		wantAlerts(w, 1, "it is working again")

		p.ProtectLedger()
		wantFault("21:35", true)
		wantAlerts(w, 2, "cannot work", "readonly")
	})
}
