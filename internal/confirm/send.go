package confirm

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

// mostInAFeed is more orders than the smallest messages could fit into one.
const mostInAFeed = feed.MaxDocumentBytes / 300

// A sending is one effort to get owed parcels confirmed, by feed unless there is a reason to go directly.
type sending struct {
	*Confirmer
	only    []string // nil for all that is owed
	hurried bool

	// Rounds in a row in which the Orders API, or the feed API, failed.
	orderFailures, feedFailures int
	failure                     error
}

// Send sends everything owed in one feed, waits for the result, and deals with what follows from it.
// It returns when nothing more can be done by waiting; parcels may then still be owed or sent.
func (c *Confirmer) Send(ctx context.Context) error {
	return (&sending{Confirmer: c}).untilSettled(ctx)
}

// SendDirectly is Send for a few parcels that should not wait for a feed. Nil means all that are owed.
func (c *Confirmer) SendDirectly(ctx context.Context, numbers []string) error {
	return (&sending{Confirmer: c, only: numbers, hurried: len(numbers) <= fewOrders}).untilSettled(ctx)
}

// SendNow reads the orders and sends what they owe, leaving any feed for another call to wait for.
func (c *Confirmer) SendNow(ctx context.Context, numbers []string) error {
	limited, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	unshipped := unshippedOrders()
	unshipped.maxPages = lookPages
	if err := onlyFatal(c.read(limited, numbers, unshipped)); err != nil {
		return err
	}
	s := &sending{Confirmer: c, only: numbers, hurried: len(numbers) <= fewOrders}
	_, err := s.round(ctx, outlook{})
	return err
}

func (s *sending) untilSettled(ctx context.Context) error {
	for acted := true; ; {
		ahead, err := s.watch(ctx)
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, s.failure)
		}
		// While our feed is open there is nothing new to do, and a long list of owed orders is slow to go through.
		if acted || !ahead.ownFeed || len(ahead.toRead) > 0 {
			if acted, err = s.round(ctx, ahead); err != nil {
				return err
			}
		}
		wait := s.Poll
		switch {
		case s.failure != nil && acted:
			wait = pause(max(s.feedFailures, s.orderFailures, 1))
		case acted && !ahead.waiting:
			continue
		case !acted && !ahead.waiting:
			return s.failure
		}
		if !sleep(ctx, wait) {
			return s.failure
		}
	}
}

// round does what can be done now, and reports whether it tried anything. Its error ends the sending.
func (s *sending) round(ctx context.Context, ahead outlook) (acted bool, err error) {
	owed := s.only
	if owed == nil {
		if owed, err = s.ledger.OrdersIn(order.Owed); err != nil {
			return false, err
		}
	}
	var byFeed, others []string
	toRead := ahead.toRead
	for some := range slices.Chunk(owed, ordersPerStep) {
		if len(byFeed) >= mostInAFeed { // the rest must wait for the next round anyway
			break
		}
		err = s.view(some, func(o *order.Order) {
			feedable, direct, unread := s.plan(o)
			if len(feedable) > 0 {
				byFeed = append(byFeed, o.Number)
			}
			if unread {
				toRead = append(toRead, o.Number)
			}
			if unread || len(direct) > 0 {
				others = append(others, o.Number)
			}
		})
		if err != nil {
			return false, err
		}
	}

	if len(byFeed) > 0 && !ahead.ownFeed {
		acted = true
		_, s.failure = s.sendFeed(ctx, byFeed, func(o *order.Order) []order.Consignment {
			feedable, _, _ := s.plan(o)
			return feedable
		})
		if s.feedFailures++; s.failure == nil {
			s.feedFailures = 0
		} else if lasting(s.failure) {
			return true, s.failure
		}
	}
	if len(toRead)+len(others) > 0 && !s.ordersDown() {
		acted = true
		err = s.readAndConfirm(ctx, toRead, others, ahead.readSince)
	}
	return acted, err
}

func (s *sending) readAndConfirm(ctx context.Context, toRead, numbers []string, since time.Time) error {
	unshipped, shipped := unshippedOrders(), ordersShippedSince(since)
	unshipped.maxPages = lookPages
	r := reading{wanted: toRead, searches: []*search{unshipped, shipped}}
	failure := s.readAll(ctx, &r)
	if ledger.IsFailure(failure) {
		return failure
	}
	pick := func(o *order.Order) []order.Consignment {
		_, direct, _ := s.plan(o)
		return direct
	}
	var ready []string
	err := s.view(numbers, func(o *order.Order) {
		if len(pick(o)) > 0 {
			ready = append(ready, o.Number)
		}
	})
	if err != nil {
		return err
	}
	if failure = errors.Join(failure, s.sendDirect(ctx, ready, pick)); failure == nil {
		if s.orderFailures = 0; s.feedFailures == 0 {
			s.failure = nil
		}
		return nil
	}
	if s.orderFailures++; errors.Is(failure, market.ErrCredentials) {
		s.orderFailures = maxFailures
	}
	s.failure = failure
	return onlyFatal(failure)
}

func (s *sending) ordersDown() bool { return s.orderFailures >= maxFailures }

// plan says how each of an order's owed parcels goes, and whether the order must be read first.
func (s *sending) plan(o *order.Order) (byFeed, direct []order.Consignment, unread bool) {
	if o.Pending() && s.hasRead(o) {
		return nil, nil, false
	}
	// The box that takes a refused one's place does not wait for a second feed.
	hurried := (s.hurried || s.Confirmer.hurried[o.Number] || o.Has(order.Refused)) && !s.ordersDown()
	for _, owed := range o.Consignments(order.Owed) {
		p := owed.Parcel
		rejected := p.Route == order.Rejected
		switch {
		case (rejected || hurried) && !s.readSince(o, p):
			unread = true
		case rejected, hurried && owed.Reference != "" && s.directSends[p.Key()] < maxSends:
			direct = append(direct, owed)
		case s.feedSends[p.Key()] < maxSends:
			byFeed = append(byFeed, owed)
		}
	}
	if s.only != nil && !s.ordersDown() {
		direct = append(direct, s.rescues(o)...)
	}
	return byFeed, direct, unread || !s.hasRead(o) && o.NeedsReading()
}

// rescues lists the parcels of an order that was asked for by name, and that it still lacks, whose attempt is stuck or may be too late.
func (s *sending) rescues(o *order.Order) []order.Consignment {
	return slices.DeleteFunc(o.Consignments(order.Sent), func(sent order.Consignment) bool {
		p := sent.Parcel
		urgent := time.Since(p.SentAt) >= s.Wait || !o.Seen.Deadline.IsZero() && time.Until(o.Seen.Deadline) < time.Hour
		lacking := s.readSince(o, p) && o.Seen.AwaitsDespatch() && !o.SeenAt.Before(p.SentAt.Add(s.Poll))
		return !urgent || !lacking || sent.Reference == "" || s.active[p.AttemptID] || s.directSends[p.Key()] >= maxSends
	})
}

// Owed lists what a run would send now.
func (c *Confirmer) Owed() (parcels []order.Consignment, err error) {
	numbers, err := c.ledger.OrdersIn(order.Owed)
	if err != nil {
		return nil, err
	}
	err = c.view(numbers, func(o *order.Order) {
		if !o.Pending() {
			parcels = append(parcels, o.Consignments(order.Owed)...)
		}
	})
	return parcels, err
}
