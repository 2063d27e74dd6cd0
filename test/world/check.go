package world

import (
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// The ways in which a promise can be broken. Each line of [World.Broken] starts with one, or with something graver.
const (
	EarlyDelete    = "deleted before it was settled"
	LeftBehind     = "left behind by a finished run"
	SentAgain      = "sent again"
	Overwritten    = "a corrected number was sent"
	Unrecorded     = "confirmed without a record"
	FalseAllClear  = "false all clear"
	SilentlyLate   = "silently late"
	SilentOutage   = "silent outage"
	VoidSent       = "a void number was sent"
	TooManyUnits   = "more units confirmed than left"
	ConfirmedTwice = "confirmed twice"
	NotCopied      = "deleted before it was forwarded"
	WrongCopy      = "forwarded, and is no message for that queue"
	OutOfOrder     = "forwarded out of order"
	BuyerShown     = "a buyer's name was kept or shown"
)

// MaxCounterLag is as far as a story may let the queue's counters lag.
const MaxCounterLag = time.Minute

func (w *World) breach(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.breachLocked(format, args...)
}

func (w *World) breachLocked(format string, args ...any) {
	w.noteLocked("BROKEN: "+format, args...)
	w.broken = append(w.broken, fmt.Sprintf(format, args...))
}

// Broken lists the promises broken so far.
func (w *World) Broken() []string {
	var broken []string
	for _, a := range w.accounts {
		broken = append(broken, w.brokenAt(a)...)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Concat(w.broken, broken, w.wrongCopies(), w.buyersShown())
}

// brokenAt judges what one account has received.
func (w *World) brokenAt(a *account) (broken []string) {
	j, orders := judge{World: w, feeds: w.Market.Feeds()}, a.orders.Orders()
	for _, o := range orders {
		j.deadlines = append(j.deadlines, o.Deadline)
	}
	slices.SortFunc(j.deadlines, time.Time.Compare)
	for _, violation := range a.orders.Violations() {
		broken = append(broken, a.name+": "+violation)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, placed := range orders {
		o := sale{placed, a.name}
		for i := range o.Confirmations {
			if breach := j.confirmation(o, i); breach != "" {
				broken = append(broken, breach+": "+o.String())
			}
		}
		if slices.ContainsFunc(o.Packages, func(shown ordersim.Package) bool { return j.overstates(o, shown) }) {
			broken = append(broken, TooManyUnits+": "+o.String())
		}
	}
	return broken
}

// checkDelete holds each delete, as it happens, to the first promise.
func (w *World) checkDelete(_ *awssim.Queue, m awssim.Message) {
	w.mu.Lock()
	parcels := w.bodies[m.Body]
	w.mu.Unlock()
	if anyForShop(parcels) && !w.Config.Shadow && !w.hasCopy(m) {
		w.breach("%s: %s", NotCopied, m.Body)
	}
	if w.DeadLetters != nil && slices.Contains(w.DeadLetters.Bodies(), m.Body) {
		return
	}
	w.mu.Lock()
	settled := len(parcels) > 0 || slices.Contains(w.dismissed, ledger.UnreadableID(m.Body))
	for _, p := range parcels {
		o := w.Truth(p)
		accepted := func(c ordersim.Confirmation) bool {
			return c.Refusal == "" && (p.extra || c.TrackingNumber == p.Tracking)
		}
		shown := func(box ordersim.Package) bool { return p.Tracking != "" && box.TrackingNumber == p.Tracking }
		closed := p.Channel == Shop || w.corrected(p) || p.unsendable || !p.voided.IsZero() || slices.Contains(w.dismissed, p.ID())
		settled = settled && (o.Status == ordersim.Shipped || slices.ContainsFunc(o.Confirmations, accepted) || slices.ContainsFunc(o.Packages, shown) || closed)
		if p.deleted.IsZero() {
			p.deleted = time.Now()
		}
	}
	w.mu.Unlock()
	if !settled {
		w.breach("%s: %s", EarlyDelete, m.Body)
	}
}

func (w *World) corrected(p *Parcel) bool {
	return slices.ContainsFunc(w.parcels[p.ID()], func(q *Parcel) bool { return q.Replaces == p.Tracking && q.Replaces != "" && !q.recorded.IsZero() })
}
