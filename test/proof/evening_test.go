package proof

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/world"
)

var (
	evenings  = flag.Int("evenings", defaultEvenings, "how many bad evenings to play")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first evening")
)

// An evening is a script, drawn from a seed, that is played against `despatch serve` from 17:00 to midnight.
type evening struct {
	*world.World
	*rand.Rand
	seed   uint64
	script []cue
	// healthy is the start of ten minutes, after 23:40, in which nothing fails. Some evenings have none.
	healthy time.Time

	// guaranteed must be on time, given the healthy minutes. The numbers of standing must stand in the end.
	guaranteed, standing []*world.Parcel

	process *world.Process
	stop    func()
}

type cue struct {
	at time.Time
	do func()
}

func (e *evening) at(t time.Time, do func()) { e.script = append(e.script, cue{t, do}) }

func (e *evening) chance(p float64) bool { return e.Float64() < p }

func (e *evening) upTo(d time.Duration) time.Duration {
	return time.Duration(e.Int64N(int64(d))).Truncate(time.Millisecond)
}

func (e *evening) between(from, to string) time.Time {
	return e.At(from).Add(e.upTo(e.At(to).Sub(e.At(from))))
}

// duringWork is a time at which despatch is likely to be busy.
func (e *evening) duringWork() time.Time {
	slot := []string{"17:30", "21:30", "23:00", "23:40"}[e.IntN(4)]
	return e.At(slot).Add(e.upTo([]time.Duration{time.Minute, 3 * time.Minute, 15 * time.Minute}[e.IntN(3)]))
}

// spoilsHealth reports whether trouble that lasts from one time to another would touch the healthy minutes.
func (e *evening) spoilsHealth(from, to time.Time) bool {
	return !e.healthy.IsZero() && !to.Before(e.healthy) && from.Before(e.healthy.Add(10*time.Minute))
}

func (e *evening) restart() {
	e.stop()
	e.process = e.Start()
	e.stop = e.process.Serve()
}

type tally struct{ evenings, orders, guaranteed, late atomic.Int64 }

func playEvening(t *testing.T, seed uint64, totals *tally) {
	e := &evening{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed, stop: func() {}}
	setup := world.Setup{Seed: seed, Market: amazonsim.Settings{
		QueueTime: e.upTo(4 * time.Minute), ProcessTime: e.upTo(time.Minute), OrderLag: e.upTo(2 * time.Minute),
		ListLag: e.upTo(time.Minute), RefuseRepeats: e.chance(0.5),
	}}
	if e.chance(0.1) {
		setup.Group = world.GroupByOrder
	}
	world.Play(t, setup, func(w *world.World) {
		e.World = w
		day, cutOff := time.Now(), w.At("24:00")
		if e.chance(0.85) {
			e.healthy = e.between("23:40", "23:50")
		}
		for range 6 + e.IntN(20) {
			e.drawOrder()
		}
		e.drawTrouble()

		e.restart()
		defer func() { e.stop() }()
		slices.SortStableFunc(e.script, func(a, b cue) int { return a.at.Compare(b.at) })
		for _, c := range e.script {
			time.Sleep(time.Until(c.at))
			c.do()
		}
		time.Sleep(time.Until(cutOff))
		if e.healthy.IsZero() {
			e.guaranteed = nil
		}
		for _, p := range e.guaranteed {
			if !w.OnTime(p) {
				w.T.Errorf("late, despite ten healthy minutes from %s: %s", e.healthy.Format(time.TimeOnly), world.Describe(w.Truth(p)))
			}
		}
		totals.late.Add(int64(w.CheckLateOrdersWereAlerted(cutOff)))
		totals.orders.Add(int64(len(w.Market.Orders())))
		totals.guaranteed.Add(int64(len(e.guaranteed)))

		e.stop()
		e.checkNothingLost(day)
	})
	totals.evenings.Add(1)
}

// checkNothingLost heals the world, and demands that the queue empties and every number that should stand does.
func (e *evening) checkNothingLost(day time.Time) {
	e.Heal()
	time.Sleep(15 * time.Minute)
	e.Start().Reconcile(day, job.Options{})
	converge(e.World, run)
	for _, p := range e.standing {
		// A marketplace that refuses a second message for an order may refuse a correction, and then a person must hear.
		told := p.Replaces != "" && len(e.Alerts("(refused)", p.Order))+len(e.Alerts("(tracking_differs)", p.Order)) > 0
		if !e.Shows(p) && !told {
			e.T.Errorf("parcel %s was lost: %s", p.Tracking, world.Describe(e.Truth(p)))
		}
	}
}

func TestBadEvenings(t *testing.T) {
	const workers = 16
	previous := debug.SetGCPercent(800) // the heap is small, and the garbage plentiful
	t.Cleanup(func() { debug.SetGCPercent(previous) })
	var (
		totals tally
		next   atomic.Uint64
	)
	t.Cleanup(func() {
		t.Logf("%d evenings, %d orders, %d of them under the guarantee; %d others late, each after an alert unless reported above",
			totals.evenings.Load(), totals.orders.Load(), totals.guaranteed.Load(), totals.late.Load())
	})
	for worker := range workers {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			seed := *firstSeed
			defer func() {
				if t.Failed() {
					t.Logf("replay its faults with: go test ./test/proof -run TestBadEvenings -seed %d -evenings 1", seed)
				}
			}()
			for n := next.Add(1); n <= uint64(*evenings); n = next.Add(1) {
				seed = *firstSeed + n - 1
				if playEvening(t, seed, &totals); t.Failed() {
					return
				}
			}
		})
	}
}
