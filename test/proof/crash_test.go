package proof

import (
	"slices"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

// A workload sets a scene. It returns the parcels that must end up confirmed, and the verb that does it.
type workload struct {
	name  string
	setup world.Setup
	scene func(*world.World) ([]*world.Parcel, func(*world.Process) job.Result)
}

func run(p *world.Process) job.Result { return p.Run(job.Options{}).Result }

func reconcile(p *world.Process) job.Result { return p.Reconcile(time.Now(), job.Options{}).Result }

var workloads = []workload{
	{"a run", world.Setup{}, func(w *world.World) ([]*world.Parcel, func(*world.Process) job.Result) {
		good := append(w.Orders(2), w.Order(func(o *ordersim.Order) { o.RefuseFeed = "try again" }))
		w.Despatch(good...)
		w.Send(good[0], w.Another(good[1]), w.Order(func(o *ordersim.Order) { o.Refuse = "never" }))
		w.SendBody("not a parcel")
		return good, run
	}},
	{"a FIFO run", world.Setup{Group: world.OneGroup, Channels: []world.Channel{world.Ebay, world.Shop}},
		func(w *world.World) ([]*world.Parcel, func(*world.Process) job.Result) {
			good := slices.Concat(w.OrdersAt(world.Shop, 2), w.Orders(4), w.OrdersAt(world.Ebay, 1), w.OrdersAt(world.Shop, 4), w.Orders(1))
			w.Despatch(good...)
			return good, run
		}},
	{"a reconciliation", world.Setup{Channels: world.EveryChannel}, func(w *world.World) ([]*world.Parcel, func(*world.Process) job.Result) {
		early, queued := w.Order(), w.Order()
		lost := []*world.Parcel{w.Order().Untracked(), w.OrderAt(world.Germany), w.OrderAt(world.Ebay), w.OrderAt(world.BQ), w.OrderAt(world.Decathlon)}
		w.Despatch(early)
		w.Run()
		w.Despatch(queued)
		w.Export(lost...)
		w.Until("22:00")
		return append(lost, early, queued), reconcile
	}},
	{"a correction", world.Setup{}, func(w *world.World) ([]*world.Parcel, func(*world.Process) job.Result) {
		old := w.Order()
		w.Despatch(old)
		w.Run()
		correction := w.Correction(old)
		w.Send(correction, old)
		return []*world.Parcel{correction}, run
	}},
	{"a run for every account", world.Setup{Channels: world.EveryChannel}, func(w *world.World) ([]*world.Parcel, func(*world.Process) job.Result) {
		alone := []*world.Parcel{w.OrderAt(world.Germany), w.OrderAt(world.BQ)}
		together := []*world.Parcel{w.OrderAt(world.Ebay), w.OrderAt(world.Shop)}
		first, second := split(w, w.OrderAt(world.Decathlon, twoLines))
		w.Send(append(alone, first, second, together[0])...)
		w.SendTogether(together...)
		return slices.Concat(alone, together, []*world.Parcel{first, second}), run
	}},
}

// atEveryStep breaks each workload at its first step, then at its second, and so on. Each time it heals, and demands convergence.
func atEveryStep(t *testing.T, stride int, harm func(*world.Process)) {
	for _, load := range workloads {
		t.Run(load.name, func(t *testing.T) {
			t.Parallel()
			step := 1
			for reached := true; reached && !t.Failed(); step += stride {
				setup := load.setup
				setup.ForbidPanics, setup.Market = true, amazonsim.Settings{QueueTime: 20 * time.Second, OrderLag: 10 * time.Second}
				setup.Ebay.OrderLag, setup.Mirakl.OrderLag = 10*time.Second, 10*time.Second
				world.Play(t, setup, func(w *world.World) {
					w.Note("step %d", step)
					parcels, verb := load.scene(w)
					p, steps := w.Start(), make(chan struct{}, 1)
					p.OnStep = func(n int) {
						if n == step {
							steps <- struct{}{}
							harm(p)
						}
					}
					verb(p)
					reached = len(steps) > 0
					converge(w, verb)
					w.WantOnTime(parcels...)
				})
			}
			t.Logf("%d steps", step-stride)
			if step < 40 && !t.Failed() {
				t.Errorf("only %d steps were met, so the hooks cannot be working", step)
			}
		})
	}
}

// converge allows three more commands, once what a dead one held is visible again.
func converge(w *world.World, verb func(*world.Process) job.Result) {
	var last job.Result
	for range 3 {
		time.Sleep(w.Config.Queue.Visibility + time.Second)
		if last = verb(w.Start()); last.Outcome.Done() && w.Queue.Counts() == (awssim.Counts{}) {
			return
		}
	}
	w.T.Fatalf("no convergence: %+v, with the queue at %+v", last, w.Queue.Counts())
}

func TestKilledAtAnyStepTheNextCommandFinishesTheWork(t *testing.T) {
	atEveryStep(t, stride(), (*world.Process).Kill)
}

func TestStoppedAtAnyStepTheNextCommandFinishesTheWork(t *testing.T) {
	atEveryStep(t, wideStride(), (*world.Process).Stop)
}

func TestALedgerThatCannotBeWrittenFromAnyStepLosesNothing(t *testing.T) {
	atEveryStep(t, wideStride(), (*world.Process).ProtectLedger)
}

func TestAFullDiskLosesNothingAndAPersonHearsOfIt(t *testing.T) {
	for step := 1; step < 200; step += 13 * stride() {
		world.Play(t, world.Setup{}, func(w *world.World) {
			parcels := w.Orders(100)
			w.Despatch(parcels...)
			p := w.Start()
			p.OnStep = func(n int) {
				if n == step {
					p.FillDisk()
				}
			}
			if r := run(p); step == 1 && !r.Aborted || r.Aborted && len(w.Alerts("cannot work", "disk is full")) != 1 {
				t.Errorf("step %d: %+v, with alerts %v", step, r, w.Alerts())
			}
			converge(w, run)
			w.WantOnTime(parcels...)
		})
	}
}
