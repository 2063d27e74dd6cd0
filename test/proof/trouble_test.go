package proof

import (
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/test/world"
)

var (
	feedsAPI  = []string{"createFeedDocument", "createFeed", "getFeed", "getFeeds", "cancelFeed", "getFeedDocument"}
	ordersAPI = []string{"searchOrders", "getOrder", "confirmShipment"}
)

// drawTrouble turns some kinds of fault on for the evening, so that each also meets the others' absence.
func (e *evening) drawTrouble() {
	e.AWS.Inject(e.inject("the queue", e.drawSpells(nil, []string{"ReceiveMessage"}, []string{"DeleteMessageBatch", "SendMessage"},
		[]string{"ChangeMessageVisibilityBatch"}, []string{"GetQueueAttributes"})))
	e.drawQueueQuirks()
	e.drawAccountsTrouble()
	for e.chance(0.45) {
		killed := e.duringWork()
		back := killed.Add(e.upTo(3 * time.Minute))
		// A dead process can alert nobody: that is the heartbeat's work.
		if end := back.Add(time.Minute); !e.spoilsHealth(killed, end) && end.Before(e.At("23:52")) {
			e.Note("killed at %s, back at %s", killed.Format(time.TimeOnly), back.Format(time.TimeOnly))
			e.expectManyProcesses()
			e.at(killed, func() { e.process.Kill() })
			e.at(back, e.restart)
		}
	}
	if e.chance(0.2) {
		from := e.duringWork()
		if to := from.Add(e.upTo(20 * time.Minute)); to.Before(e.At("23:55")) {
			e.at(from, func() { e.Webhook.Inject(world.Fail(sandbox.Fault{Status: 503})) })
			e.at(to, func() { e.Webhook.Inject(nil) })
		}
	}
}

// A spell is a time during which some share of some operations' calls go wrong.
type spell struct {
	from, to   time.Time
	operations []string
	share      float64
	fault      sandbox.Fault
}

func (e *evening) drawSpells(targets ...[]string) (spells []spell) {
	faults := []sandbox.Fault{{Status: 500}, {Status: 503}, {Status: 429}, {Drop: true}, {Hang: true}, {LoseReply: true}, {LoseReply: true}, {Delay: 8 * time.Second}}
	for e.chance(0.65) {
		s := spell{from: e.duringWork().Add(-2 * time.Minute), operations: targets[e.IntN(len(targets))],
			share: []float64{0.1, 0.5, 1, 1}[e.IntN(4)], fault: faults[e.IntN(len(faults))]}
		s.to = s.from.Add(e.upTo([]time.Duration{5 * time.Minute, time.Hour, 7 * time.Hour}[e.IntN(3)]))
		spells = append(spells, s)
	}
	return spells
}

// drawOutages makes every call fail for a long time: of one operation by throttling, of one API, or of the whole marketplace.
func (e *evening) drawOutages() (spells []spell) {
	add := func(status int, operations []string) {
		spells = append(spells, e.drawOutage(sandbox.Fault{Status: status}, operations))
	}
	if e.chance(0.15) {
		operations := slices.Concat(feedsAPI, ordersAPI, ordersAPI)
		add(http.StatusTooManyRequests, []string{operations[e.IntN(len(operations))]})
	}
	if e.chance(0.15) {
		add(http.StatusServiceUnavailable, [][]string{feedsAPI, feedsAPI, ordersAPI, ordersAPI, nil}[e.IntN(5)])
	}
	return append(spells, e.drawLastOutage(world.Amazon)...)
}

func (e *evening) drawOutage(fault sandbox.Fault, operations []string) spell {
	from := e.duringWork().Add(-e.upTo(20 * time.Minute))
	return spell{from, from.Add(20*time.Minute + e.upTo(4*time.Hour)), operations, 1, fault}
}

func (e *evening) drawOutageFault() sandbox.Fault {
	return pick(e, sandbox.Fault{Status: 503}, sandbox.Fault{Status: 429}, sandbox.Fault{Hang: true})
}

// drawLastOutage often has the unhealthy account fail for the rest of the night, while the others must be saved.
func (e *evening) drawLastOutage(c world.Channel) []spell {
	if c.Account() != e.unhealthy || e.chance(0.4) {
		return nil
	}
	return []spell{{e.between("21:15", "23:50"), e.At("24:00"), nil, 1, e.drawOutageFault()}}
}

// drawFaults gives an account other than Amazon's its spells and outages, each of one of the sets of operations.
func (e *evening) drawFaults(c world.Channel, targets ...[]string) {
	spells := append(e.drawSpells(targets...), e.drawLastOutage(c)...)
	if e.chance(0.2) {
		spells = append(spells, e.drawOutage(e.drawOutageFault(), pick(e, targets...)))
	}
	e.Faults(c).Inject(e.inject(c.Account(), spells))
}

func (e *evening) inject(whose string, spells []spell) func(sandbox.Call) sandbox.Fault {
	for _, s := range spells {
		e.Note("%s from %s to %s, %.0f%% of %v: %+v", whose, s.from.Format(time.TimeOnly), s.to.Format(time.TimeOnly), 100*s.share, s.operations, s.fault)
	}
	return func(call sandbox.Call) sandbox.Fault {
		now := time.Now()
		// Goroutines race for the order of calls, so each call's luck follows from its name and number alone.
		name := fnv.New64()
		name.Write([]byte(whose + call.Op))
		luck := rand.New(rand.NewPCG(e.seed, name.Sum64()+uint64(call.N)))
		for _, s := range spells {
			hit := !now.Before(s.from) && now.Before(s.to) && (s.operations == nil || slices.Contains(s.operations, call.Op))
			if hit && luck.Float64() < s.share && (whose == e.unhealthy || !e.spoilsHealth(now, now)) {
				return s.fault
			}
		}
		return sandbox.Fault{}
	}
}

func (e *evening) drawQueueQuirks() {
	maybe := func(most float64) float64 {
		if e.chance(0.35) {
			return most * e.Float64()
		}
		return 0
	}
	quirks := awssim.Quirks{FalseEmpty: maybe(0.6), EarlyEmpty: maybe(0.4), PartialReply: maybe(1), Duplicate: maybe(0.3), Reappear: maybe(0.2),
		DamagedBody: maybe(0.05), EntryFailure: maybe(0.3), CounterLag: time.Duration(maybe(1) * float64(world.MaxCounterLag)), AbandonedPolls: e.chance(0.5)}
	e.Note("queue: %+v", quirks)
	e.AWS.SetQuirks(quirks)
	if start, found := e.healthy[e.lastSecond[world.Amazon]]; found {
		e.at(start, func() { e.AWS.SetQuirks(awssim.Quirks{CounterLag: quirks.CounterLag}) })
	}
	if start, found := e.healthy[e.lastSecond[world.Germany]]; found {
		e.at(start, func() { e.AWS.SetQuirks(awssim.Quirks{CounterLag: quirks.CounterLag}) })
		e.at(start.Add(healthyTime), func() { e.AWS.SetQuirks(quirks) })
	}
}

// drawFeedTrouble takes no notice of the healthy minutes: a tracked parcel must get through with no feed at all.
func (e *evening) drawFeedTrouble() {
	if e.chance(0.4) {
		fates := []amazonsim.Outcome{{}, {Gzip: true}, {Status: amazonsim.Fatal}, {Status: amazonsim.Fatal, After: 3}, {Status: amazonsim.FeedCancelled},
			{Report: amazonsim.NoReport}, {Report: amazonsim.UnlistedError}, {Report: amazonsim.TruncatedReport},
			{Report: amazonsim.FlatFileReport}, {Report: amazonsim.FeedRejected}}
		e.Shuffle(len(fates), func(i, j int) { fates[i], fates[j] = fates[j], fates[i] })
		e.Note("feeds: %+v", fates)
		e.Market.Change(func(s *amazonsim.Settings) { s.Outcome = func(n int) amazonsim.Outcome { return fates[n%len(fates)] } })
	}
	if e.chance(0.15) {
		slow := e.upTo(90 * time.Minute)
		e.Note("feeds wait %s", slow)
		e.Market.Change(func(s *amazonsim.Settings) { s.QueueTime = slow })
	}
	if e.chance(0.25) {
		from, status := e.duringWork(), []amazonsim.FeedStatus{amazonsim.InQueue, amazonsim.InProgress}[e.IntN(2)]
		to := from.Add(e.upTo(5 * time.Hour))
		e.Note("feeds are stuck %s from %s to %s", status, from.Format(time.TimeOnly), to.Format(time.TimeOnly))
		e.at(from, func() { e.Market.Change(func(s *amazonsim.Settings) { s.Stuck = status }) })
		if to.Before(e.At("24:00")) {
			e.at(to, func() { e.Market.Change(func(s *amazonsim.Settings) { s.Stuck = "" }) })
		}
	}
}

func (e *evening) drawAmazonTrouble() {
	e.Market.Faults.Inject(e.inject(order.FirstAccount, slices.Concat(e.drawOutages(), e.drawSpells(nil, []string{"token"}, []string{"createFeed"},
		[]string{"upload", "download"}, []string{"getFeed", "getFeeds", "cancelFeed", "getFeedDocument"},
		[]string{"searchOrders"}, []string{"getOrder"}, []string{"confirmShipment"}, ordersAPI))))
	e.drawFeedTrouble()
	for e.chance(0.3) {
		e.at(e.duringWork(), e.Market.ExpireTokens)
	}
	if e.chance(0.15) { // another program on the same account
		at, operation := e.duringWork(), []string{"createFeed", "searchOrders", "getOrder", "confirmShipment"}[e.IntN(4)]
		e.Note("the limit of %s is spent at %s", operation, at.Format(time.TimeOnly))
		e.at(at, func() { e.Market.Drain(operation) })
	}
	e.drawLockout(world.Amazon, "the secret is revoked", func(on bool) {
		e.Market.Change(func(s *amazonsim.Settings) { s.SecretRevoked = on })
		e.Market.ExpireTokens()
	})
}

// drawLockout has an account refuse despatch for up to two hours, on one evening in ten.
func (e *evening) drawLockout(c world.Channel, what string, set func(on bool)) {
	from := e.duringWork()
	to := from.Add(e.upTo(2 * time.Hour))
	if e.chance(0.1) && (c.Account() == e.unhealthy || !e.spoilsHealth(from, to)) {
		e.Note("at %s %s from %s to %s", c.Account(), what, from.Format(time.TimeOnly), to.Format(time.TimeOnly))
		e.at(from, func() { set(true) })
		if to.Before(e.At("24:00")) {
			e.at(to, func() { set(false) })
		}
	}
}
