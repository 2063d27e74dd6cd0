package job_test

import (
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

func TestARunThatAwaitsItsFeedStillReadsTheQueueAtASlot(t *testing.T) {
	world.Play(t, world.Setup{Market: amazonsim.Settings{Stuck: amazonsim.InProgress}}, func(w *world.World) {
		w.Until("17:20")
		w.Send(w.Order(dueNextWeek))
		soon := w.Order(func(o *ordersim.Order) { o.Deadline = w.At("17:50") })
		time.AfterFunc(5*time.Minute, func() { w.Send(soon) })
		w.Run()
		w.WantOnTime(soon)
	})
}
