package order

import (
	"cmp"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// UrgentWithin is how long before it is due a parcel stops waiting for any feed.
	UrgentWithin = 10 * time.Minute
	// UrgentFallbackAfter is how long an urgent parcel stays with a route that is failing. Any other stays for fallbackAfter.
	UrgentFallbackAfter, fallbackAfter = 15 * time.Second, 2 * time.Minute
	// usualFeed is how long a feed is given before the rate limits can make its parcels urgent.
	usualFeed = 5 * time.Minute
	// feedLead is how long before it is due a feed must be sent to be fairly sure of arriving.
	feedLead = 30 * time.Minute
	// CallLimit bounds one call with its retries, so that a throttled one does not stall the others.
	CallLimit = 45 * time.Second
	// feedGap is the published interval between feeds.
	feedGap = 2 * time.Minute
	// MaxTries is how often one command sends a parcel by one route. A second failure is unlikely to be transient.
	MaxTries = 2
	// maxFailures in a row mean an outage, and not one bad order.
	maxFailures = 3
)

// An Action is the kind of a step.
type Action int

// The actions.
const (
	Nothing Action = iota
	Wait
	Read
	SendDirect
	SendFeed
	AskPerson
)

// A Step is the one thing to do next for a parcel.
type Step struct {
	Do  Action
	Why string
	// At is when a Wait ends, and for a Read the time from which a reading will do.
	At time.Time
	// Due is when the order is, and Urgent says that it is too soon to wait for a feed.
	Due    time.Time
	Urgent bool
	// CanLeave is set if a command may end with the step not done, and leave it to a later one.
	CanLeave bool
	// Optional marks a Read that no sending depends on.
	Optional bool
}

// Due is the order's own deadline, or the next cut-off if that is not known. Nothing else means "due".
func (p *Progress) Due(cutOff time.Time) time.Time { return cmp.Or(p.Deadline, cutOff) }

// Next says what a parcel needs now, and why. It is the whole of the decision: the first rule that applies gives the step.
func Next(p *Progress, f *Facts) Step {
	d := decision{p: p, f: f, due: p.Due(f.CutOff)}
	d.urgent = d.isUrgent()
	var step Step
	switch {
	case p.State == Confirmed:
		step = d.confirmed()
	case p.State == Refused:
		step = d.refused()
	case p.State == Sent:
		step = d.sent()
	case p.State != Owed:
		step = Step{Why: "there is nothing to send"}
	case p.Spare:
		step = Step{Why: "an earlier parcel stands for the order, and this one is sent only if that is refused or void"}
	case f.Shadow:
		step = d.shadowed()
	case p.Pending && d.fresh():
		step = d.pending()
	case p.AwaitsRest && d.fresh():
		step = Step{Do: Wait, Why: "the marketplace takes only whole orders, so it waits for the rest of the order to leave", CanLeave: true}
	default:
		step = d.owed()
	}
	step.Due, step.Urgent = d.due, d.urgent
	return step
}

type decision struct {
	p      *Progress
	f      *Facts
	due    time.Time
	urgent bool
}

// isUrgent is never true of an order that is already late, so that it delays none that can still be saved. A shadow can save none.
func (d *decision) isUrgent() bool {
	waitingSince := d.p.RecordedAt
	if d.p.State == Sent {
		waitingSince = d.f.Attempt.Since
	}
	left := d.due.Sub(d.f.Now)
	return left >= 0 && !d.f.Shadow && (left <= UrgentWithin || d.f.ShortOfTime && d.f.MayGoDirect(d.p) && !d.p.RowOnly && d.f.Now.Sub(waitingSince) >= usualFeed)
}

func (d *decision) fresh() bool { return !d.p.ReadAt.IsZero() && !d.p.ReadAt.Before(d.f.FreshSince) }

// down reports whether a route has been failing for as long as this parcel can wait.
func (d *decision) down(route Health) bool {
	limit := fallbackAfter
	if d.urgent || d.f.Asked {
		limit = UrgentFallbackAfter
	}
	return route.Permanent || route.Failures > 0 && d.f.Now.Sub(route.FailingSince) >= limit
}

func (d *decision) fitsDirect() bool { return d.p.Direct && d.f.MayGoDirect(d.p) }

func (d *decision) canDirect() bool { return d.fitsDirect() && d.f.Tries.Direct < MaxTries }

func (d *decision) canFeed() bool { return d.f.HasFeeds && d.f.Tries.Feed < MaxTries }

// leaves reports whether the parcel should go by feed in place of a route that it needs. If both are down, they take turns.
func (d *decision) leaves(route Health) bool {
	feeds := d.f.Feeds
	if !d.urgent && !d.f.OwnFeedSince.IsZero() { // It would only wait for that feed to end.
		return false
	}
	if feeds.Failures > 0 {
		return d.canFeed() && d.down(route) && !feeds.Permanent && (!d.down(feeds) || route.Permanent || feeds.RetryAt.Before(route.RetryAt))
	}
	return d.canFeed() && (d.down(route) || d.f.OverLimit && d.f.OwnFeedSince.IsZero())
}

// via is a step that needs a route. A run does not stay for one that keeps failing, unless the parcel is urgent.
func (d *decision) via(route Health, do Action, why string) Step {
	pressing := d.urgent || d.f.ReadBack || d.f.Asked || !d.f.HasFeeds || d.f.Feeds.Failures > 0
	return Step{Do: do, Why: why, CanLeave: route.Permanent || route.Failures >= maxFailures && !pressing}
}

// read has the order read at a time or after it.
func (d *decision) read(at time.Time, why string) Step {
	step := d.via(d.f.Reads, Read, why)
	if step.At = at; at.After(d.f.Now) {
		step.Do = Wait
	}
	return step
}

// nextReading doubles the gap between readings of an order after something has happened to it, up to the time by which it should show.
func (d *decision) nextReading(happened, shownBy time.Time) time.Time {
	last := plain.Later(d.p.ReadAt, happened)
	return plain.Earlier(last.Add(max(d.f.Poll, last.Sub(happened))), shownBy)
}

func (d *decision) confirmed() Step {
	if !d.f.ReadBack || !d.p.Unshown || !d.p.ReadAt.Before(d.p.ChangedAt.Add(d.f.Settle)) {
		return Step{Why: "the marketplace accepted it"}
	}
	step := d.read(d.nextReading(d.p.ChangedAt, d.p.ChangedAt.Add(d.f.Settle)), "it was accepted, and the order is read until it shows that")
	step.Optional = true
	return step
}

func (d *decision) refused() Step {
	switch {
	case d.f.ReadBack && !d.fresh():
		return d.read(d.f.FreshSince, "it was refused, and gets another try if the order is still unshipped")
	case d.f.ReadBack && !d.p.ReadAt.After(d.p.SentAt):
		return d.read(d.p.SentAt.Add(d.f.Poll), "it was refused, and the order may say why")
	}
	return Step{Do: AskPerson, Why: "it was refused, and needs a person"}
}

func (d *decision) pending() Step {
	at := d.due.Add(-UrgentWithin)
	if !at.After(d.f.Now) {
		at = d.p.ReadAt.Add(time.Minute)
	}
	step := d.read(at, "the order is pending at the marketplace, and cannot be confirmed until it is released")
	step.CanLeave = true
	return step
}

// whyDirect says why an owed parcel should not go in a feed, or is empty if it should.
func (d *decision) whyDirect() string {
	switch p, f := d.p, d.f; {
	case p.Rejected:
		return "a feed had an error about it, so it goes directly"
	case d.urgent:
		return "it is urgent, so it goes directly"
	case p.Edit && d.canDirect():
		return "it corrects a number that the order shows, which is a direct edit"
	case p.CodesNeedDirect && d.canDirect():
		return "its Transparency codes are serial numbers, which a feed does not take, so it goes directly"
	case p.AfterRefusal:
		return "it takes a refused parcel's place, and does not wait for another feed"
	case f.PreferDirect, !f.HasFeeds:
		return "it goes directly, without waiting for a feed"
	case p.Tracked && f.Tries.Feed >= MaxTries:
		return "two feeds did not get it there, so it goes directly"
	case p.Tracked && d.down(f.Feeds) && !f.Feeds.Permanent:
		return "feeds cannot be sent, so it goes directly"
	}
	return ""
}

func (d *decision) owed() Step {
	p, f, why := d.p, d.f, d.whyDirect()
	unread := !d.fresh() || p.Rejected && p.ReadAt.Before(p.ChangedAt)
	switch oldShownBy := f.ShownBy(p.OldSentAt.Add(CallLimit), d.due); {
	case f.RepeatAdds && !p.OldSentAt.IsZero() && p.ReadAt.Before(oldShownBy):
		return d.read(d.nextReading(p.OldSentAt, oldShownBy), "the number that it corrects was sent, so the order is read to see whether that got there")
	case p.LinesUnknown:
		return d.read(plain.Later(f.FreshSince, p.ReadAt), "its items must be matched to the order's lines, so the order is read first")
	case p.CodesUnplaced && unread && !d.leaves(f.Reads):
		return d.read(f.FreshSince, "its Transparency codes must go with the order's lines, so the order is read first")
	case p.Shadowed && unread && why == "" && d.canAwaitRead():
		return d.read(f.FreshSince, "the old job may have confirmed it since the shadow last looked, so the order is read first")
	case d.mayBeUploaded() && d.canAwaitRead():
		return d.read(f.SendFailedAt, "it is a part shipment that a person may have confirmed while calls were failing, so the order is read first")
	case why == "" && unread && f.MayPreRead && (!f.BookCurrent || p.ReadAt.IsZero()):
		step := d.read(f.FreshSince, "the order is read for its deadline, and then it goes in the run's feed")
		step.Optional = true
		return step
	case why == "":
		return d.byFeed("it goes in the next feed")
	case unread && d.urgent && d.down(f.Reads) && d.canDirect() && !p.Rejected && !p.Pending: // An older reading will do.
	case unread && d.leaves(f.Reads) && d.mayGoUnread():
		return d.byFeed("the order cannot be read in time, so it goes by feed")
	case unread:
		return d.read(plain.Later(f.FreshSince, p.ChangedAt), "the order is read first, in case it is already shipped")
	case f.Tries.Unclear != "" && f.Tries.Direct >= MaxTries:
		return Step{Do: AskPerson, Why: "it was sent twice and the order does not show it: " + f.Tries.Unclear}
	case !p.Direct && f.DirectUntracked && !f.HasFeeds:
		return Step{Do: AskPerson, Why: "the marketplace has no call for this correction, or does not show the order as awaiting despatch; mend it there by hand"}
	case !d.fitsDirect() && (p.Rejected || !f.HasFeeds):
		return Step{Do: AskPerson, Why: "it can go only by feed, and no feed will take it"}
	}
	switch {
	case !d.canDirect():
		return d.byFeed("a direct confirmation cannot carry it, so it goes by feed")
	case f.Tries.Unanswered && !d.urgent && d.canFeed() && f.Feeds.Failures == 0 && f.OwnFeedSince.IsZero():
		return d.byFeed("its direct confirmation got no answer, so it goes by feed")
	case d.leaves(f.Direct):
		return d.byFeed("direct confirmation is failing or cannot reach it in time, so it goes by feed")
	}
	return d.via(f.Direct, SendDirect, why)
}

// mayBeUploaded reports whether a part shipment has waited through an outage since its order was read.
// A person may have confirmed it by file meanwhile, and a repeat could then confirm units that have not left.
func (d *decision) mayBeUploaded() bool {
	return d.p.Part && d.f.SendFailedAt.After(d.p.ReadAt.Add(fallbackAfter))
}

// canAwaitRead reports whether a reading that only spares a repeat is worth waiting for. A repeat is better than a late order.
func (d *decision) canAwaitRead() bool {
	return !d.leaves(d.f.Reads) && (!d.urgent || !d.down(d.f.Reads))
}

// mayGoUnread holds back an export's row until the last moment, since a feed would overwrite a number that someone else has entered.
func (d *decision) mayGoUnread() bool {
	return !d.p.RowOnly || !d.p.Old && (d.f.OverLimit && (d.p.Awaited || !d.f.Searched) || !d.f.Searched && d.due.Sub(d.f.Now) <= feedLead)
}

func (d *decision) byFeed(why string) Step {
	switch own := d.f.OwnFeedSince; {
	case !d.canFeed():
		return Step{Do: Wait, Why: "it was sent twice with no result, and is left to the next run", CanLeave: true}
	case own.IsZero():
	case !d.urgent:
		return Step{Do: Wait, Why: "a feed is open, and another would only queue behind it", At: d.due.Add(-UrgentWithin)}
	case d.f.Now.Sub(own) < feedGap && d.due.Sub(own) > 2*feedGap:
		return Step{Do: Wait, Why: "a feed has just gone, and it goes in the next with whatever else is urgent", At: own.Add(feedGap)}
	}
	return Step{Do: SendFeed, Why: why, CanLeave: d.f.Feeds.Permanent}
}

func (d *decision) sent() Step {
	p, a := d.p, d.f.Attempt
	if a.Phase == InCall {
		return Step{Do: Wait, Why: "it is being sent now"}
	}
	if d.needsRescue() {
		if step := d.rescue(); step.Do != Nothing {
			return step
		}
	}
	switch expiry := d.f.ShownBy(a.Ended, d.due); {
	case a.Phase == OutcomeUnknown && !p.ReadAt.Before(expiry):
		return Step{Do: Wait, Why: "its outcome is unknown and the order does not show it, so it is about to be owed again", CanLeave: a.Overdue}
	case a.Phase == OutcomeUnknown && a.Small:
		return d.read(d.nextReading(a.Ended, expiry), "its outcome is unknown, so the order is read before it is sent again")
	case a.Phase == OutcomeUnknown:
		return d.read(expiry, "its outcome is unknown, so the order is read once it has had time to show it")
	case p.ReadAt.IsZero() && d.f.Now.Sub(a.Since) >= usualFeed && !d.f.Reads.Permanent:
		return Step{Do: Read, Why: "its feed is slow, so the order is read for its deadline", At: a.Since, Optional: true, CanLeave: a.Overdue}
	case !d.f.MayGoDirect(p):
		return Step{Do: Wait, Why: "it is in a feed, which is the only route for untracked post", CanLeave: a.Overdue}
	case a.Direct || p.Dismissed || d.due.Before(d.f.Now) || !p.Direct && !p.ReadAt.IsZero():
		return Step{Do: Wait, Why: "it was sent, and awaits the outcome", CanLeave: a.Overdue}
	}
	return Step{Do: Wait, Why: "it is in a feed, and goes directly if it becomes urgent first", At: d.due.Add(-UrgentWithin), CanLeave: a.Overdue}
}

// needsRescue reports whether a repeat is now better than waiting for the parcel's attempt. It never is where it may add a shipment.
func (d *decision) needsRescue() bool {
	f, a := d.f, d.f.Attempt
	dueSoon := !d.due.After(f.RescueBy) && (!a.Own || a.Phase == OutcomeUnknown || f.Asked)
	return !f.RepeatAdds && !f.Shadow && d.p.Tracked && !d.p.Dismissed && !d.p.Spare && (d.urgent || a.Phase != NotChecked && (dueSoon || f.Asked && a.Overdue))
}

// rescue sends the same values again, once the order is known to lack them. Its step is Nothing if no route can.
func (d *decision) rescue() Step {
	p, f, a := d.p, d.f, d.f.Attempt
	readFrom := plain.Later(f.FreshSince, p.SentAt.Add(f.Poll))
	unread := p.ReadAt.Before(readFrom)
	// An older reading will do if reads are down, or if the feed is still open and there is no time to read its orders again, or none of them is listed as shipped.
	unlisted := !f.ShippedListedSince.IsZero() && !a.Since.Before(f.ShippedListedSince)
	certain := !unread || f.HasFeeds && !f.Tries.Unanswered &&
		(a.Phase == InFeed && (unlisted || d.urgent && (f.ShortOfTime || !a.Small)) || d.urgent && d.down(f.Reads))
	switch direct := certain && p.Awaited && d.canDirect(); {
	case a.Direct && p.Awaited && (d.leaves(f.Direct) && (d.urgent || certain) || !direct && unread && d.leaves(f.Reads)):
		return d.byFeed("its direct confirmation got no answer, so it goes by feed too")
	case direct:
		return d.via(f.Direct, SendDirect, "it is due and still not confirmed, so it goes again, directly")
	case unread:
		return d.read(readFrom, "it is due, so the order is read to see whether it must go again")
	}
	return Step{}
}
