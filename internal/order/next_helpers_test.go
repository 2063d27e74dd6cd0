package order

import (
	"testing"
	"time"
)

var (
	now    = time.Date(2026, 11, 10, 18, 0, 0, 0, time.UTC)
	cutOff = now.Add(6 * time.Hour)
)

const (
	second, minute, hour = time.Second, time.Minute, time.Hour
	poll, settle         = 15 * second, 10 * minute
)

func ago(d time.Duration) time.Time { return now.Add(-d) }

// A change is one way in which a row differs from the healthy default.
type change func(*Progress, *Facts)

// healthy is a tracked, owed parcel that is due in five hours. A run that began a minute ago has just read its order, and every route is up.
func healthy() (Progress, Facts) {
	return Progress{State: Owed, Deadline: now.Add(5 * hour), ReadAt: ago(second), RecordedAt: ago(minute), ChangedAt: ago(minute),
			Tracked: true, Direct: true, Awaited: true},
		Facts{Now: now, CutOff: cutOff, Poll: poll, Settle: settle, FreshSince: ago(minute), HasFeeds: true}
}

func dueIn(d time.Duration) change { return func(p *Progress, _ *Facts) { p.Deadline = now.Add(d) } }

func readAgo(d time.Duration) change { return func(p *Progress, _ *Facts) { p.ReadAt = ago(d) } }

func recordedAgo(d time.Duration) change {
	return func(p *Progress, _ *Facts) { p.RecordedAt = ago(d) }
}

func neverRead(p *Progress, _ *Facts) {
	p.ReadAt, p.Deadline, p.Direct, p.Awaited = time.Time{}, time.Time{}, false, false
}

var urgent, late, stale = dueIn(5 * minute), dueIn(-second), readAgo(2 * hour)

func untracked(p *Progress, _ *Facts)    { p.Tracked, p.Direct = false, false }
func feedOnly(p *Progress, _ *Facts)     { p.Direct = false }
func pending(p *Progress, _ *Facts)      { p.Pending, p.Awaited, p.Direct = true, false, false }
func spare(p *Progress, _ *Facts)        { p.Spare, p.Direct = true, false }
func rejected(p *Progress, _ *Facts)     { p.Rejected = true }
func afterRefusal(p *Progress, _ *Facts) { p.AfterRefusal = true }
func dismissed(p *Progress, _ *Facts)    { p.Dismissed = true }
func edit(p *Progress, _ *Facts)         { p.Edit, p.Awaited = true, false }
func linesUnknown(p *Progress, _ *Facts) { p.LinesUnknown = true }
func unshown(p *Progress, _ *Facts)      { p.Unshown = true }
func oldRow(p *Progress, _ *Facts)       { p.Old = true }

func shortOfTime(_ *Progress, f *Facts) { f.ShortOfTime = true }
func overLimit(_ *Progress, f *Facts)   { f.OverLimit = true }
func noFeeds(_ *Progress, f *Facts)     { f.HasFeeds = false }
func mayPreRead(_ *Progress, f *Facts)  { f.MayPreRead = true }
func searched(_ *Progress, f *Facts)    { f.Searched = true }
func overdue(_ *Progress, f *Facts)     { f.Attempt.Overdue = true }
func small(_ *Progress, f *Facts)       { f.Attempt.Small = true }

func bookCurrent(_ *Progress, f *Facts) { f.BookCurrent = true }

func shippedListed(d time.Duration) change {
	return func(_ *Progress, f *Facts) { f.ShippedListedSince = ago(d) }
}

func reconciliation(_ *Progress, f *Facts) {
	f.PreferDirect, f.ReadBack, f.RescueBy = true, true, f.CutOff
}

func retry(_ *Progress, f *Facts) { f.PreferDirect, f.Asked, f.RescueBy = true, true, now.Add(hour) }

// exportRow is an order that only a warehouse's export names, which only a reconciliation meets.
func exportRow(p *Progress, f *Facts) {
	neverRead(p, f)
	reconciliation(p, f)
	p.RowOnly = true
}

func cutOffIn(d time.Duration) change { return func(_ *Progress, f *Facts) { f.CutOff = now.Add(d) } }

func tried(tries Tries) change { return func(_ *Progress, f *Facts) { f.Tries = tries } }

func ownFeed(age time.Duration) change {
	return func(_ *Progress, f *Facts) { f.OwnFeedSince = ago(age) }
}

// failing is a route that has been down or throttled for so long. Next cannot tell the two apart.
func failing(d time.Duration) Health { return Health{FailingSince: ago(d), Failures: 3, RetryAt: now} }

var forbidden = Health{FailingSince: now, Failures: 1, Permanent: true}

func reads(h Health) change  { return func(_ *Progress, f *Facts) { f.Reads = h } }
func direct(h Health) change { return func(_ *Progress, f *Facts) { f.Direct = h } }
func feeds(h Health) change  { return func(_ *Progress, f *Facts) { f.Feeds = h } }

func became(state State, age time.Duration) change {
	return func(p *Progress, _ *Facts) { p.State, p.ChangedAt, p.SentAt = state, ago(age), ago(age) }
}

func sent(phase Phase, age time.Duration) change {
	return func(p *Progress, f *Facts) {
		became(Sent, age)(p, f)
		f.Attempt = Attempt{Phase: phase, Since: ago(age)}
	}
}

var inFeed = sent(InFeed, 20*minute)

// unanswered is a direct confirmation whose outcome is unknown.
func unanswered(age time.Duration) change {
	return func(p *Progress, f *Facts) {
		sent(OutcomeUnknown, age)(p, f)
		f.Attempt.Direct, f.Attempt.Ended = true, ago(age)
	}
}

// A row is one sentence of the specification.
type row struct {
	says  string
	given given
	want  Action
	also  also
}

type given []change

// also checks more of a step than its action.
type also func(Step) bool

func isUrgent(s Step) bool   { return s.Urgent }
func notUrgent(s Step) bool  { return !s.Urgent }
func canLeave(s Step) bool   { return s.CanLeave }
func mustStay(s Step) bool   { return !s.CanLeave }
func isOptional(s Step) bool { return s.Optional }

func until(d time.Duration) also { return func(s Step) bool { return s.At.Equal(now.Add(d)) } }
func isDue(at time.Time) also    { return func(s Step) bool { return s.Due.Equal(at) } }

var actionNames = map[Action]string{Nothing: "Nothing", Wait: "Wait", Read: "Read", SendDirect: "SendDirect", SendFeed: "SendFeed", AskPerson: "AskPerson"}

func specify(t *testing.T, rows []row) {
	for _, r := range rows {
		t.Run(r.says, func(t *testing.T) {
			p, f := healthy()
			for _, apply := range r.given {
				apply(&p, &f)
			}
			if got := Next(&p, &f); got.Do != r.want || r.also != nil && !r.also(got) {
				t.Errorf("want %s, got %s: %+v", actionNames[r.want], actionNames[got.Do], got)
			}
		})
	}
}
