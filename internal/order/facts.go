package order

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

// Progress is all that [Next] needs to know of one parcel. It is small, so that a lane can hold it for every unsettled parcel.
type Progress struct {
	Identity  string
	State     State
	AttemptID string
	// Deadline is zero if it is not known, and ReadAt if the order was never read.
	Deadline, ReadAt time.Time
	// Marketplace is the order's own, if that is known.
	Marketplace string
	// Since is the earliest that the marketplace can have had the parcel.
	Since                         time.Time
	RecordedAt, ChangedAt, SentAt time.Time
	// OldSentAt is when a number that it corrects was last sent, if the last reading shows none of those.
	OldSentAt time.Time

	Tracked bool
	// Direct is set if, by the last reading, a direct confirmation can do what it needs, given a tracking number where it must have one.
	// Edit is set if that would correct a number.
	Direct, Edit bool
	// LinesUnknown is set if its items cannot be sent until the order is read.
	LinesUnknown bool
	// CodesUnplaced is set if it has Transparency codes, which can go with it only once the order is read.
	CodesUnplaced bool
	// CodesNeedDirect is set if a feed cannot be trusted with those codes.
	CodesNeedDirect bool
	// AwaitsRest is set if the order can be confirmed only whole, and some of it has not left.
	AwaitsRest bool
	// Part is set if it is sent with items, and Shadowed if a shadow has left it to the old job.
	Part, Shadowed bool
	// Spare is set if earlier parcels stand for all of its order.
	Spare bool
	// Rejected is set after a feed's error about it, and AfterRefusal if another parcel of its order was refused.
	Rejected, AfterRefusal bool
	// Pending is set if the order was last seen waiting for payment or stock, and Awaited if it was seen awaiting despatch.
	Pending, Awaited bool
	Dismissed        bool
	// Unshown is set for a confirmed parcel that the last reading lacks.
	Unshown bool
	// RowOnly stands for an export's rows of an order that the ledger does not know, which someone else may have confirmed.
	// Old is set if they are not of the day being reconciled.
	RowOnly, Old bool
}

// Progress lists the parcels for which something may yet have to be done.
func (o *Order) Progress() (all []Progress) {
	of := func(p *Parcel) Progress {
		since := p.SentAt
		if since.IsZero() {
			since = p.DespatchedAt
		}
		return Progress{Identity: p.Identity, State: p.State, AttemptID: p.AttemptID, Deadline: o.Seen.Deadline, ReadAt: o.SeenAt, Marketplace: o.Seen.Marketplace,
			Since: since, RecordedAt: p.RecordedAt, ChangedAt: p.ChangedAt, SentAt: p.SentAt, Tracked: p.TrackingNumber != "",
			Rejected: p.Route == Rejected, Pending: o.Pending(), Awaited: o.Seen.AwaitsDespatch(), Dismissed: !o.DismissedAt.IsZero()}
	}
	refused, unshown := o.Has(Refused), o.Unshown()
	for _, s := range o.shares() {
		p := of(s.Parcel)
		p.Spare, p.LinesUnknown, p.AfterRefusal = s.spare || s.mismatch != "", s.unread, refused
		p.Part, p.Shadowed = len(s.lines) > 0, s.Shadowed
		p.AwaitsRest, p.CodesUnplaced = s.awaitsRest, len(o.Seen.Items) == 0 && len(s.codesOf()) > 0
		if !o.showsAny(s.olds) {
			for _, old := range s.olds {
				p.OldSentAt = plain.Later(p.OldSentAt, old.SentAt)
			}
		}
		if p.Unshown = slices.Contains(unshown, s.Parcel); s.State == Confirmed && !p.Unshown {
			continue
		}
		if s.State != Confirmed && !p.Spare && !p.AwaitsRest && len(o.Seen.Items) > 0 {
			c := o.consign(s)
			p.Direct, p.Edit, p.CodesNeedDirect = c.Reference != "", c.Edit, !c.Direct.CodesSuitFeed()
		}
		all = append(all, p)
	}
	for _, p := range o.Parcels {
		if p.State == Refused {
			all = append(all, of(p))
		}
	}
	return all
}

// Facts is all that [Next] needs to know beyond the parcel. A run, a reconciliation and a retry differ only in these.
type Facts struct {
	Now time.Time
	// CutOff is the marketplace's next one, at which an order with no known deadline is due.
	CutOff time.Time
	// Poll is the least time between two readings of an order, and Settle is how long it may take to show a confirmation.
	Poll, Settle time.Duration
	// FreshSince is the time before which a reading is too old to send by.
	FreshSince time.Time

	// Shadow is set while another program confirms the orders, and nothing may be sent.
	Shadow bool
	// PreferDirect is set where a parcel should not wait for a feed, though it is not urgent.
	PreferDirect bool
	// RescueBy has a parcel that is due by then confirmed directly, even from an earlier command's feed.
	RescueBy time.Time
	// Asked is set if an operator has asked for this order.
	Asked bool
	// ReadBack has orders read after they are sent or refused.
	ReadBack bool
	// MayPreRead is set while a feed can wait for its orders to be read.
	MayPreRead bool
	// Searched is set once every unshipped order has been listed.
	Searched bool
	// BookCurrent is set once a run has asked what has changed, so that the order book's copies will do for its feed.
	BookCurrent bool
	// ShippedListedSince, unless zero, says that this command has listed every order that was shipped since then.
	ShippedListedSince time.Time

	Reads, Direct, Feeds Health
	HasFeeds             bool
	// SendFailedAt is when this command last failed to send a parcel, or to reach the marketplace at all.
	SendFailedAt time.Time
	// DirectUntracked is set if untracked post can be confirmed directly, and RepeatAdds if a repeat may add a second shipment.
	DirectUntracked, RepeatAdds bool
	// OwnFeedSince is when this command sent a feed that is still open and within its wait, if it did.
	OwnFeedSince time.Time

	// ShortOfTime is set if the rate limits leave only just enough time, with [UrgentWithin] to spare, to confirm directly all that is due by this parcel's time.
	ShortOfTime bool
	// OverLimit is set if they will not let this parcel be read or confirmed in time at all.
	OverLimit bool

	Attempt Attempt
	Tries   Tries
}

// MayGoDirect reports whether the marketplace confirms such a parcel directly at all.
func (f *Facts) MayGoDirect(p *Progress) bool { return p.Tracked || f.DirectUntracked }

// ShownBy is the time by which an order would show a confirmation whose call had ended, if it got there.
// Where a repeat is not safe nothing else can rescue the order, so it is given no more than half the time that was left.
func (f *Facts) ShownBy(ended, due time.Time) time.Time {
	if f.RepeatAdds && due.After(ended) {
		return ended.Add(min(f.Settle, max(f.Poll, due.Sub(ended)/2)))
	}
	return ended.Add(f.Settle)
}

// Health is how a route to the marketplace has been answering. The zero value is healthy.
type Health struct {
	// FailingSince is the start of the first of Failures calls in a row that failed or were throttled.
	FailingSince time.Time
	Failures     int
	// Permanent is set if waiting will not mend the failure.
	Permanent bool
	RetryAt   time.Time
}

// Tries counts what this command has done for one parcel.
type Tries struct {
	// Direct counts the direct confirmations that were answered, and Feed the feeds that may have been created.
	Direct, Feed int
	// Unanswered is set once a direct confirmation has had no clear answer.
	Unanswered bool
	// Unclear is the last answer that left open whether the marketplace has the parcel.
	Unclear string
}

// Phase is how far the attempt that carries a parcel has come.
type Phase int

// The phases of an attempt.
const (
	NotChecked     Phase = iota // this command has yet to ask about it
	InCall                      // it is being made now
	InFeed                      // its feed was open at the last look
	NoResult                    // its feed has ended or could not be looked at, and no result is recorded
	OutcomeUnknown              // only the order can say what it did
)

// An Attempt is the feed or the direct confirmation in which a parcel was sent.
type Attempt struct {
	Phase  Phase
	Direct bool
	// Own is set if this command made it, and Overdue once no command should wait for it.
	Own, Overdue bool
	// Small is set if the rate limit allows its orders to be read more than once.
	Small        bool
	Since, Ended time.Time
}
