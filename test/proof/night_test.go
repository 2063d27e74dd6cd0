package proof

import (
	"fmt"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/world"
)

// readableInAnHour bounds a rescue, since a direct confirmation needs its order's item ids:
// 20 search pages at once and 20 more an hour, of 100 orders each, and 30 orders by id and one more every two seconds.
const readableInAnHour = (20+20)*100 + 30 + 1800

func TestWholeNightsUnderThePublishedRateLimits(t *testing.T) {
	for size := 300; size <= largestNight(); size *= 10 {
		for _, stuck := range []bool{false, true} {
			t.Run(fmt.Sprintf("%d parcels, feed stuck=%t", size, stuck), func(t *testing.T) {
				t.Parallel()
				world.Play(t, world.Setup{ForbidPanics: true, Market: amazonsim.Settings{QueueTime: 5 * time.Minute, OrderLag: time.Minute}}, func(w *world.World) {
					playNight(w, size, stuck)
				})
			})
		}
	}
}

// playNight has half of the parcels leave before each run, and loses one message in fifty.
func playNight(w *world.World, size int, stuck bool) {
	parcels := w.Orders(size)
	var lost []*world.Parcel
	for half, slot := range []string{"17:30", "21:30"} {
		leaving := parcels[half*size/2 : (half+1)*size/2]
		w.Export(leaving...)
		for i, p := range leaving {
			if i%50 == 49 {
				lost = append(lost, p)
			} else {
				w.Send(p)
			}
		}
		if stuck && half == 1 {
			w.Market.Change(func(s *amazonsim.Settings) { s.Stuck = amazonsim.InProgress })
		}
		w.Until(slot)
		w.Run()
	}
	cutOff, eleven := w.At("24:00"), w.At("23:00")
	w.Until("23:00")
	w.Reconcile()
	w.Until("23:40")
	last := w.Start().Reconcile(eleven, job.Options{Timeout: time.Until(cutOff)})

	named := map[string]bool{}
	for _, f := range last.Orders {
		named[f.OrderNumber] = true
	}
	rescued, late, lastAt := 0, 0, eleven
	for _, p := range parcels {
		switch at := w.Truth(p).ShippedAt; {
		case !w.OnTime(p):
			if late++; !named[p.Order] {
				w.T.Fatalf("order %s is late and was not named", p.Order)
			}
		case at.After(eleven):
			if rescued++; at.After(lastAt) {
				lastAt = at
			}
		}
	}
	w.T.Logf("%d confirmed by the reconciliations, the last %s after 23:00; %d late; audit complete=%t; %d calls throttled",
		rescued, lastAt.Sub(eleven).Round(time.Second), late, last.Complete, w.Market.Throttled())
	w.WantOnTime(lost...)
	w.CheckLateOrdersWereAlerted(cutOff)
	if beyondLimits := stuck && size/2 > readableInAnHour; late > 0 && (!beyondLimits || rescued < readableInAnHour*9/10) {
		w.T.Errorf("%d are late, and %d were rescued", late, rescued)
	}
}
