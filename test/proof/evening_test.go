package proof

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/dbtest"
	"github.com/despatchfeed/despatch/test/world"
)

// An evening is a script, drawn from a seed, that is played against `despatch serve` from 17:00 to midnight.
type evening struct {
	*world.World
	*rand.Rand
	seed   uint64
	script []cue
	setup  world.Setup
	// channels has all that are in use. The account that unhealthy names, if any, may fail even in the healthy minutes.
	channels  []world.Channel
	unhealthy string

	// lastSecond is each channel's usual deadline, and deadlines are the earlier ones.
	lastSecond map[world.Channel]time.Time
	deadlines  []time.Time
	// healthy gives, for most deadlines, the start of ten minutes before it in which nothing fails but feeds and the unhealthy account.
	healthy map[time.Time]time.Time

	// guaranteed must be on time, given the healthy minutes. The numbers of standing must stand in the end.
	guaranteed, standing []*world.Parcel
	// untouched are the plain parcels that an operator may pick.
	untouched []*world.Parcel
	// unknown are of orders that do not exist, of which a person must hear.
	unknown   []*world.Parcel
	dismissed []string

	commands []*world.Process
	running  sync.WaitGroup

	process *world.Process
	stop    func()
}

type cue struct {
	at time.Time
	do func()
}

func (e *evening) at(t time.Time, do func()) { e.script = append(e.script, cue{t, do}) }

func (e *evening) chance(p float64) bool { return e.Float64() < p }

func pick[T any](e *evening, choices ...T) T { return choices[e.IntN(len(choices))] }

func (e *evening) upTo(d time.Duration) time.Duration {
	return time.Duration(e.Int64N(int64(d))).Truncate(time.Millisecond)
}

func (e *evening) between(from, to string) time.Time {
	return e.At(from).Add(e.upTo(e.At(to).Sub(e.At(from))))
}

// duringWork is a time at which despatch is likely to be busy.
func (e *evening) duringWork() time.Time {
	slots := []string{"17:30", "21:30", "23:00", "23:40"}
	if e.Has(world.Germany) {
		slots = append(slots, "22:00", "22:40")
	}
	return e.At(pick(e, slots...)).Add(e.upTo([]time.Duration{time.Minute, 3 * time.Minute, 15 * time.Minute}[e.IntN(3)]))
}

func (e *evening) restart() {
	e.stop()
	e.process = e.Start()
	e.stop = e.process.Serve()
}

func playEvening(t *testing.T, seed uint64, onPostgres bool, totals *tally) {
	e := &evening{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed, stop: func() {}}
	e.setup = world.Setup{Seed: seed, ForbidPanics: true, Quiet: evenings() > 1, NoFeeds: e.chance(0.15), Market: amazonsim.Settings{
		QueueTime: e.upTo(4 * time.Minute), ProcessTime: e.upTo(time.Minute), OrderLag: e.upTo(2 * time.Minute),
		ListLag: e.upTo(time.Minute), RefuseRepeats: e.chance(0.5),
	}}
	if e.chance(0.1) {
		e.setup.Group = world.GroupByOrder
	}
	if onPostgres {
		e.setup.Postgres = dbtest.Postgres(t)
	}
	e.drawChannels()
	world.Play(t, e.setup, func(w *world.World) {
		e.World = w
		e.Note("unhealthy: %q; %+v", e.unhealthy, e.setup)
		day, cutOff := time.Now(), w.At("24:00")
		e.drawDeadlines()
		for range 6 + e.IntN(20) {
			e.drawOrder(pick(e, e.channels...))
		}
		e.drawTrouble()
		e.drawOperator()

		e.restart()
		defer func() { e.stopCommands(); e.stop() }()
		slices.SortStableFunc(e.script, func(a, b cue) int { return a.at.Compare(b.at) })
		for _, c := range e.script {
			time.Sleep(time.Until(c.at))
			c.do()
		}
		time.Sleep(time.Until(cutOff))
		totals.addOrders(w.Placed(), e.checkGuarantee(), w.CheckLateOrdersWereAlerted(cutOff))

		e.stopCommands()
		e.stop()
		e.checkNothingLost(day)
	})
}

// checkNothingLost heals the world, and demands that the queue empties and every number that should stand does.
func (e *evening) checkNothingLost(day time.Time) {
	e.Heal()
	time.Sleep(15 * time.Minute)
	e.Start().Reconcile(day, job.Options{})
	converge(e.World, run)
	for _, p := range e.standing {
		if !e.Shows(p) && !slices.Contains(e.dismissed, p.ID()) && !e.leftToPerson(p) {
			e.T.Errorf("parcel %s of %s was lost: %s", p.Tracking, p.ID(), world.Describe(e.Truth(p)))
		}
	}
	for _, p := range e.unknown {
		if len(e.Alerts(p.ID())) == 0 {
			e.T.Errorf("nobody heard that there is no order %s", p.ID())
		}
	}
}

// leftToPerson reports whether a parcel cannot be confirmed, and a person has heard of its order.
func (e *evening) leftToPerson(p *world.Parcel) bool {
	if p.Channel.Account() == order.FirstAccount && e.NoFeeds && (p.Tracking == "" || p.Corrects()) {
		return len(e.Alerts(p.ID())) > 0
	}
	// Any marketplace may refuse a correction. Some refuse untracked post, or its carrier's name without having said that they would.
	mirakl := e.setup.Mirakl
	refusesPost := e.operator(p.Channel) != nil && (mirakl.RequireTracking || mirakl.OnlyListedCarriers && mirakl.ConfigurationStatus != 0) ||
		p.Channel == world.Germany && e.setup.Market.RefuseOtherMarketplacesInFeed
	refusable := p.Corrects() || p.Tracking == "" && refusesPost || e.hasUnrecognisableShipment(p)
	return refusable && len(e.Alerts("(refused)", p.ID()))+len(e.Alerts("(tracking_differs)", p.ID())) > 0
}

// hasUnrecognisableShipment reports whether a call left a shipment in preparation at an operator that shows no tracking numbers.
// despatch cannot tell that it is its own, and must not mark another's as shipped.
func (e *evening) hasUnrecognisableShipment(p *world.Parcel) bool {
	o := e.Truth(p)
	return e.operator(p.Channel) != nil && o.HideTracking &&
		slices.ContainsFunc(o.Confirmations, func(c ordersim.Confirmation) bool { return !c.Applied && c.Refusal == "" })
}
