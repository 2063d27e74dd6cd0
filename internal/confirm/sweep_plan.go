package confirm

import (
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

// A suspicion is how likely an unread order is to need a confirmation.
type suspicion int

const (
	neverSent suspicion = iota
	inAFeed
	believedShipped
)

// An unread order is one that this sweep has yet to read.
type unread struct {
	suspicion suspicion
	// since is the earliest that it can have been shipped.
	since time.Time
	// owed is set if the ledger has a parcel that could go without reading it.
	owed bool
}

// A queued order awaits direct confirmation.
type queued struct {
	deadline time.Time
	rescue   bool // its parcels are already in an attempt
}

// A plan is what the sweep does next for an order that it has read.
type plan struct {
	direct, byFeed []order.Consignment
	readAt         time.Time // zero if it need not be read again
}

func (p *plan) readAgain(at time.Time) {
	if p.readAt.IsZero() || at.Before(p.readAt) {
		p.readAt = at
	}
}

// track files an order, as just committed, under what it needs next.
func (s *Sweep) track(o *order.Order) {
	n := o.Number
	delete(s.unread, n)
	delete(s.again, n)
	delete(s.backlog, n)
	delete(s.needFeed, n)
	if !s.scope[n] && o.Settled() && o.Trouble == "" && len(o.Unshown()) == 0 || !o.DismissedAt.IsZero() {
		return
	}
	s.scope[n] = true
	if !s.hasRead(o) {
		if o.AuditedAt.IsZero() {
			s.unread[n] = s.suspect(o)
		}
		return
	}
	next := s.plan(o)
	if !next.readAt.IsZero() {
		s.again[n] = next.readAt
	}
	if len(next.byFeed) > 0 && !s.noFeeds {
		s.needFeed[n] = true
	}
	if len(next.direct) > 0 {
		s.backlog[n] = queued{deadline: o.Seen.Deadline, rescue: next.direct[0].Parcel.State == order.Sent}
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

func (s *Sweep) suspect(o *order.Order) unread {
	u := unread{suspicion: believedShipped, since: time.Now()}
	for _, r := range s.rows[o.Number] {
		// A row's time may be only a date.
		u.since = earlier(u.since, later(s.night.From, r.DespatchedAt.Add(-24*time.Hour)))
	}
	for _, p := range o.Parcels {
		if p.SentAt.IsZero() {
			u.since = earlier(u.since, p.DespatchedAt)
		} else {
			u.since = earlier(u.since, p.SentAt)
		}
	}
	switch {
	case !o.HasRecordOfDespatch(), o.Has(order.Refused), o.Has(order.Owed) && !o.Has(order.Sent):
		u.suspicion, u.owed = neverSent, len(s.blind(o)) > 0
	case o.Has(order.Sent):
		u.suspicion = inAFeed
	}
	return u
}

func (s *Sweep) plan(o *order.Order) (next plan) {
	if s.DryRun || o.Pending() {
		return next
	}
	for _, owed := range o.Consignments(order.Owed) {
		p := owed.Parcel
		switch rejected := p.Route == order.Rejected; {
		case rejected && !s.readSince(o, p):
			next.readAgain(p.ChangedAt)
		case rejected && owed.Reference == "", owed.Reference != "" && s.directSends[p.Key()] < maxSends:
			next.direct = append(next.direct, owed)
		case owed.Reference == "" && s.feedSends[p.Key()] < maxSends:
			next.byFeed = append(next.byFeed, owed)
		}
	}
	s.planRescue(o, &next)
	for _, p := range o.Unshown() {
		if expiry := p.ChangedAt.Add(s.Settle); o.SeenAt.Before(expiry) {
			next.readAgain(earlier(expiry, s.nextLook(p.ChangedAt, o.SeenAt)))
		}
	}
	for _, p := range o.Parcels {
		if p.State == order.Refused && !o.SeenAt.After(p.SentAt) { // the order may say why
			next.readAgain(p.SentAt.Add(s.Poll))
		}
	}
	return next
}

// planRescue sends again, with the same values, a parcel that is due tonight and that the order still
// lacks: a repeat is better than a late order.
func (s *Sweep) planRescue(o *order.Order, next *plan) {
	if !o.Seen.AwaitsDespatch() || o.Seen.Deadline.After(s.CutOff) {
		return
	}
	for _, sent := range o.Consignments(order.Sent) {
		p := sent.Parcel
		from := later(s.rescueFrom[p.AttemptID], p.SentAt.Add(s.Poll))
		switch {
		case s.active[p.AttemptID], sent.Reference == "":
		case o.SeenAt.Before(from):
			next.readAgain(from)
		case s.directSends[p.Key()] < maxSends:
			next.direct = append(next.direct, sent)
		}
	}
}

// blind lists the owed parcels that may go in a feed without their order being read.
func (s *Sweep) blind(o *order.Order) (parcels []order.Consignment) {
	for _, owed := range o.Consignments(order.Owed) {
		if s.feedSends[owed.Parcel.Key()] < maxSends {
			parcels = append(parcels, owed)
		}
	}
	return parcels
}

func (s *Sweep) suspects() (n int) {
	for _, u := range s.unread {
		if u.suspicion != believedShipped {
			n++
		}
	}
	return n
}
