package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

// fill puts a row in every table, open and settled, and a parcel in every state, closure, route and source.
func (s *shop) fill() {
	t, a := s.t, boxA.leaves
	open, closed := NewAttempt(s.now, order.FirstAccount, false), NewAttempt(s.now, order.FirstAccount, true)
	open.FeedID, open.Adopted, open.Status, open.EndedAt, open.Doubt = "5012", true, market.Fatal, s.tick(), "feed 5012 ended FATAL"
	closed.FeedID = "5011"
	stories := [][]step{
		{box{number: "A1", carrier: "Siân's van", source: order.FromWarehouse}.leaves},
		append(splitOrder[:3:3], sendIn(open)),
		{a, boxB.leaves, send, accept("A1"), read(feed.Shipped, "A1"), (*order.Order).MarkAudited},
		{a, unshipped, send, refuse("A1")},
		{a, send, func(o *order.Order) { o.Reject("A1", "feed", "error 18028") }},
		{a, send, accept("A1"), retry(order.Amendment{Carrier: "UPS", Service: "Express"})},
		{bForA.leaves, send, accept("B1")},
		{a, read(feed.Shipped, "Z1")},
		{box{number: "A1", otherChannel: true}.leaves},
		{a, read(feed.Cancelled), dismiss},
		{unshipped, func(o *order.Order) { o.Flag(order.NotDespatched, "nothing says that it left") }},
		{a, send, accept("A1"), voids("A1"), box{number: "R1", returned: true}.leaves},
		{box{number: "B1", replaces: "A1", items: mugs, otherChannel: true, details: order.Details{StatedTime: "2026-11-10", FirstBox: "C1", SKUs: order.SKUs{"mug": "MUG"}}}.leaves},
	}
	numbers := make([]string, len(stories))
	for i, number := range numbered(len(stories)) {
		numbers[i] = "205" + number[3:]
		s.play(numbers[i], stories[i]...)
	}
	check(t, s.SaveUpload(open, "document", []order.Key{{OrderID: numbers[1], Identity: "A1"}, {OrderID: numbers[1], Identity: "B1"}}))
	check(t, s.CloseAttempt(s.tick(), closed))

	for _, body := range []string{"\x00\xff not JSON", "a test"} {
		must(s.KeepUnreadable(s.tick(), []Unreadable{{ID: UnreadableID(body), MessageID: "m", Body: []byte(body),
			Attributes: map[string]string{"Courier": "DPD"}, SentAt: noon, Reason: "it is not JSON", Deadline: midnight}}))
	}
	check(t, s.SaveLeftOut([]*LeftOutMessage{{ID: "left-1", Settings: "settings-1", SentAt: noon, Attributes: map[string]string{"Channel": "eBay"}, Body: []byte("{}")}}, nil))
	check(t, s.SaveReadings("bq", []feed.Order{shown("1002-A", feed.Unshipped)}, s.tick()))
	check(t, s.SaveReported(s.tick(), order.FirstAccount, []feed.Order{{Number: "206-0000000-0000001", Status: feed.Shipped, Updated: noon}}))
	check(t, s.ChangeSync(order.FirstAccount, func(sync *Sync) {
		sync.Open = Listing{Through: noon, After: noon, Began: evening, Next: evening, Token: "page 2", WholeAt: noon, PageAt: evening}
		sync.Report, sync.SearchFullAt = ReportState{ID: "7", AskedAt: evening, Through: noon, Failure: "it was cancelled"}, midnight
	}))
	check(t, s.SaveForwarded(s.tick(), "shop", []string{"m"}))
	s.play(order.ID("bq", "1001-A"), a, send, accept("A1"), read(feed.Shipped, "Z1"))
	check(t, s.Raise(s.tick(), Problem{ID: order.ID("bq", "outage"), Account: "bq", Kind: Outage, Detail: "bq is failing"}))
	s.take(Request{Verb: DismissProblem, Target: UnreadableID("a test")})
	s.take(Request{Verb: RetryOrder, Target: first})
	for _, r := range []*Request{
		{Verb: RetryOrder, Target: numbers[3], Details: RequestDetails{Amendment: order.Amendment{Carrier: "Van", Service: "Same day", TrackingNumber: "C1", Replaces: "A1", Items: []feed.Item{{SKU: "BIN-7", Quantity: 2}}}, SKUs: order.SKUs{"bin-7": "MUG"},
			Seen: shown(numbers[3], feed.Unshipped), SeenAt: s.now, Settle: settleTime,
			Carriers: map[string]feed.CarrierRule{"Van": {Code: "Other", Name: "Our van", Service: "Local", Untracked: true}}}},
		{Verb: DismissOrder, Target: numbers[7]},
		{Verb: Reread, Target: UnreadableID("\x00\xff not JSON"), Details: RequestDetails{Whole: true,
			Records: []order.Record{box{number: "B1", replaces: "A1", items: mugs, otherChannel: true}.record(second), box{number: "C1", void: true, returned: true}.record(second)}}},
	} {
		check(t, s.Submit(s.tick(), &Action{Kind: RetryAction, By: order.Operator{Name: "siân", Note: "the label was reprinted"}}, r))
	}

	s.deliver()
	check(t, s.Remind(s.tick(), s.now, midnight))
	check(t, s.QueueAlerts(s.tick(), func(found []Problem) []Alert {
		return append(anAlertEach(found), Alert{Channel: "pagerduty", Incident: found[0].CauseID(), Problems: []string{found[0].ID}})
	}))
	s.claim(time.Minute)

	check(t, s.SavePass(&Pass{Kind: "run", StartedAt: evening, EndedAt: s.tick(), Outcome: Unfinished,
		Summary: Summary{Received: 9, Deleted: 4, DeadLettered: 2, Released: 3, Confirmed: 3, Causes: []string{"a feed is open"}, Drained: true}}))
	check(t, s.SavePass(&Pass{Kind: "reconcile", Day: "2026-11-10", StartedAt: s.now, EndedAt: s.tick(), Outcome: NeedsPerson,
		Summary: Summary{Findings: map[string]int{"matched": 2}, SearchedAt: evening, OtherSearches: map[string]time.Time{"amazon-us": noon}, ReceivedNothing: true}}))
	check(t, s.SavePass(&Pass{Kind: "run", StartedAt: s.tick()}))

	tally := must(s.NewTally(noon, evening))
	tally.Due = []VerdictCount{{Account: "bq", Warehouse: "Leeds", Verdict: "on_time", Orders: 2}}
	check(t, s.SaveTallies([]*Tally{tally}))
}

// contents is a ledger as the program reads it.
type contents struct {
	Orders []orderAndHistory
	Open   struct {
		Attempts  []Attempt
		Manifests [][]order.Key
		Problems  []Problem
		Messages  []Unreadable
		Requests  []Request
		Alerts    []Alert
	}
	Passes []Pass
	// These include what is closed.
	Attempts []Attempt
	Problems []Problem
	Messages []Unreadable
	Requests []Request
	Alerts   []Alert
	LeftOut  []LeftOutMessage
	Book     []Copy
	Syncs    []Sync
}

type orderAndHistory struct {
	Order   *order.Order
	History []order.Event
}

func (s *shop) contents() (c contents) {
	numbers := must(s.texts(`SELECT order_number FROM parcel UNION SELECT order_number FROM marketplace_order ORDER BY 1`))
	check(s.t, s.View(s.now, numbers, func(o *order.Order) {
		slices.SortFunc(o.Parcels, inFixtureOrder)
		c.Orders = append(c.Orders, orderAndHistory{o, must(s.History(o))})
	}))
	c.Book, c.Syncs = must(copies.list(s.Ledger, `ORDER BY 1`)), must(syncs.list(s.Ledger, `ORDER BY 1`))
	c.Open.Attempts, c.Open.Problems = must(s.OpenAttempts()), must(s.OpenProblems())
	c.Open.Requests, c.Open.Alerts = must(s.PendingRequests()), must(s.UndeliveredAlerts())
	for _, a := range c.Open.Attempts {
		c.Open.Manifests = append(c.Open.Manifests, must(s.Manifest(&a)))
	}
	for _, id := range must(s.OpenUnreadableIDs()) {
		c.Open.Messages = append(c.Open.Messages, must(s.Unreadable(id)))
	}
	const byID = `ORDER BY id`
	c.Passes, c.Attempts, c.Problems = must(s.PassesSince(noon)), must(attempts.list(s.Ledger, byID)), must(problems.list(s.Ledger, byID))
	c.Messages, c.Requests, c.Alerts = must(unreadables.list(s.Ledger, byID)), must(requests.list(s.Ledger, byID)), must(alerts.list(s.Ledger, byID))
	c.LeftOut = must(leftOutMessages.list(s.Ledger, byID))
	return c
}

// inFixtureOrder is the order in which the released fixtures list parcels: those that went out first, and then by when they left.
func inFixtureOrder(a, b *order.Parcel) int {
	unsent := func(p *order.Parcel) int {
		if p.SentAt.IsZero() {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(unsent(a), unsent(b)), a.DespatchedAt.Compare(b.DespatchedAt), cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Identity, b.Identity))
}
