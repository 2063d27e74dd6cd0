package proof

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/despatchfeed/despatch/test/dbtest"
	"github.com/despatchfeed/despatch/test/world"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first evening")
	maxFailures = flag.Int("failures", 50, "stop once this many evenings have failed")
	onPostgres  = flag.Bool("postgres", false, "keep each evening's ledger in PostgreSQL")
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// A tally adds up the evenings.
type tally struct {
	sync.Mutex
	evenings, orders, guaranteed int
	late                         world.LateOrders
	failed                       []uint64
}

func (t *tally) addOrders(orders, guaranteed int, late world.LateOrders) {
	t.Lock()
	defer t.Unlock()
	t.orders += orders
	t.guaranteed += guaranteed
	t.late.Alerted += late.Alerted
	t.late.Unknowable += late.Unknowable
	t.late.Unalertable += late.Unalertable
	t.late.Silent += late.Silent
}

// addEvening reports whether to go on.
func (t *tally) addEvening(seed uint64, passed bool) bool {
	t.Lock()
	defer t.Unlock()
	if t.evenings++; !passed {
		t.failed = append(t.failed, seed)
	}
	return len(t.failed) < *maxFailures
}

func TestABadEveningOnPostgreSQL(t *testing.T) { playEvening(t, *firstSeed, true, &tally{}) }

func TestBadEvenings(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is small, and the garbage plentiful
	var (
		totals  tally
		next    atomic.Uint64
		workers sync.WaitGroup
	)
	for range 2 * runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := next.Add(1); n <= uint64(evenings()); n = next.Add(1) {
				seed := *firstSeed + n - 1
				passed := t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { playEvening(t, seed, *onPostgres, &totals) })
				if !totals.addEvening(seed, passed) {
					return
				}
			}
		})
	}
	workers.Wait()
	// t.Log would need -v, which prints two lines for each evening.
	fmt.Printf("%d evenings, %d orders, %d parcels under the guarantee; late orders: %+v\n", totals.evenings, totals.orders, totals.guaranteed, totals.late)
	if slices.Sort(totals.failed); len(totals.failed) > 0 {
		t.Errorf("these seeds failed: %v\nReplay one, with its log: go test ./test/proof -run TestBadEvenings -seed %d -evenings 1 -postgres=%t -v",
			totals.failed, totals.failed[0], *onPostgres)
	}
}
