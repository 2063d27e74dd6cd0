package job_test

import (
	"testing"
	"time"

	"github.com/despatchfeed/despatch/test/world"
)

func TestAFirstStartAfterTheLastReconciliationsSlotStillReconciles(t *testing.T) {
	for start, reconciles := range map[string]bool{"22:30": false, "23:10": false, "23:50": true, "24:10": false} {
		t.Run(start, func(t *testing.T) {
			play(t, func(w *world.World) {
				p := w.Order()
				w.Export(p)
				w.Until(start)
				defer w.Start().Serve()()
				time.Sleep(9 * time.Minute)
				if w.OnTime(p) != reconciles {
					w.T.Errorf("the exported parcel is confirmed: %t, want %t", !reconciles, reconciles)
				}
				wantAlerts(w, 0)
			})
		})
	}
}
