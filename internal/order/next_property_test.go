package order

import (
	"math/rand/v2"
	"testing"
	"time"
)

// dice draws facts with no regard to whether they could occur together, since the properties must hold of any.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// span favours the limits that the rules name, and the second on each side of them.
func (d dice) span() time.Duration {
	limits := []time.Duration{second, UrgentFallbackAfter, minute, fallbackAfter, usualFeed, UrgentWithin, feedLead, 5 * hour}
	return limits[d.IntN(len(limits))] + time.Duration(d.IntN(3)-1)*second
}

func (d dice) pastOrNever() time.Time {
	if d.oneIn(3) {
		return time.Time{}
	}
	return ago(d.span())
}

func (d dice) health() Health {
	if d.oneIn(2) {
		return Health{}
	}
	return Health{FailingSince: ago(d.span()), Failures: 1 + d.IntN(5), Permanent: d.oneIn(5), RetryAt: now.Add(d.span())}
}

func (d dice) progress() Progress {
	states := []State{Owed, Owed, Owed, Sent, Sent, Sent, Confirmed, Refused, Closed}
	deadlines := []time.Time{{}, ago(d.span()), now.Add(d.span()), now.Add(d.span())}
	p := Progress{State: states[d.IntN(len(states))], Deadline: deadlines[d.IntN(len(deadlines))], ReadAt: d.pastOrNever(),
		RecordedAt: ago(d.span()), ChangedAt: ago(d.span()), SentAt: d.pastOrNever(),
		Tracked: !d.oneIn(5), Edit: d.oneIn(8), LinesUnknown: d.oneIn(10), Spare: d.oneIn(10), Rejected: d.oneIn(6), AfterRefusal: d.oneIn(8),
		Pending: d.oneIn(8), Awaited: !d.oneIn(4), Dismissed: d.oneIn(10), Unshown: d.oneIn(2), RowOnly: d.oneIn(8), Old: d.oneIn(4)}
	p.Direct, p.AwaitsRest, p.CodesUnplaced, p.OldSentAt = !d.oneIn(4), d.oneIn(12), d.oneIn(12), d.pastOrNever()
	p.Direct = p.Direct && !p.AwaitsRest
	return p
}

func (d dice) facts() Facts {
	f := Facts{Now: now, CutOff: now.Add(d.span()), Poll: poll, Settle: settle, FreshSince: d.pastOrNever(),
		PreferDirect: d.oneIn(2), Asked: d.oneIn(4), ReadBack: d.oneIn(2), MayPreRead: d.oneIn(3), Searched: d.oneIn(3),
		Reads: d.health(), Direct: d.health(), Feeds: d.health(), HasFeeds: !d.oneIn(4), OwnFeedSince: d.pastOrNever(),
		ShortOfTime: d.oneIn(3), OverLimit: d.oneIn(4),
		Attempt: Attempt{Phase: Phase(d.IntN(int(OutcomeUnknown) + 1)), Direct: d.oneIn(2), Own: d.oneIn(2), Overdue: d.oneIn(3), Small: d.oneIn(2),
			Since: ago(d.span()), Ended: d.pastOrNever()},
		Tries: Tries{Direct: d.IntN(MaxTries + 1), Feed: d.IntN(MaxTries + 1), Unanswered: d.oneIn(3)}}
	if d.oneIn(2) {
		f.RescueBy = f.CutOff
	}
	if !f.HasFeeds && d.oneIn(2) {
		f.DirectUntracked, f.RepeatAdds = true, true
	}
	return f
}

func TestWhateverTheFacts(t *testing.T) {
	d, seen := dice{rand.New(rand.NewPCG(1, 2))}, map[Action]bool{}
	for range 200_000 {
		p, f := d.progress(), d.facts()
		step := Next(&p, &f)
		seen[step.Do] = true
		sends := step.Do == SendDirect || step.Do == SendFeed
		never := func(what string, happened bool) {
			if happened {
				t.Fatalf("%s:\n%s %+v\n%+v\n%+v", what, actionNames[step.Do], step, p, f)
			}
		}
		never("a step has no reason", step.Why == "")
		never("a confirmed, refused or closed parcel is sent", sends && p.State != Owed && p.State != Sent)
		never("a spare parcel is sent", sends && p.Spare)
		never("a parcel is sent during its own call", sends && p.State == Sent && f.Attempt.Phase == InCall)
		never("a late parcel is urgent", step.Urgent && step.Due.Before(now))
		never("a feed is sent where there are none", step.Do == SendFeed && !f.HasFeeds)
		never("a parcel goes directly though that cannot carry it", step.Do == SendDirect && (!p.Direct || !f.MayGoDirect(&p)))
		never("a parcel in doubt is repeated where that may add a shipment", sends && p.State == Sent && f.RepeatAdds)
		never("a route is tried too often", step.Do == SendDirect && f.Tries.Direct >= MaxTries || step.Do == SendFeed && f.Tries.Feed >= MaxTries)
	}
	if len(seen) != len(actionNames) {
		t.Errorf("the facts drawn lead only to the actions %v", seen)
	}
}
