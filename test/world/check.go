package world

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

// The ways in which a promise can be broken. Each line of [World.Broken] starts with one, or with something graver.
const (
	EarlyDelete   = "deleted before it was settled"
	LeftBehind    = "left behind by a finished run"
	SentAgain     = "sent again"
	Overwritten   = "a corrected number was sent"
	Unrecorded    = "confirmed without a record"
	FalseAllClear = "false all clear"
	SilentlyLate  = "silently late"
)

// MaxCounterLag is as far as a story may let the queue's counters lag.
const MaxCounterLag = time.Minute

func (w *World) breach(format string, args ...any) {
	w.Note("BROKEN: "+format, args...)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.broken = append(w.broken, fmt.Sprintf(format, args...))
}

// Broken lists the promises broken so far.
func (w *World) Broken() []string {
	feeds := w.Market.Feeds()
	w.mu.Lock()
	defer w.mu.Unlock()
	broken := slices.Concat(w.broken, w.Market.Violations())
	for _, o := range w.Market.Orders() {
		for i := range o.Confirmations {
			if fault := w.judgeConfirmation(o, i, feeds); fault != "" {
				broken = append(broken, fault+": "+Describe(o))
			}
		}
	}
	return broken
}

// checkDelete holds each delete, as it happens, to the first promise.
func (w *World) checkDelete(_ *awssim.Queue, m awssim.Message) {
	if w.DeadLetters != nil && slices.Contains(w.DeadLetters.Bodies(), m.Body) {
		return
	}
	w.mu.Lock()
	parcels := w.bodies[m.Body]
	settled := len(parcels) > 0 || slices.Contains(w.dismissed, ledger.UnreadableID(m.Body))
	for _, p := range parcels {
		o := w.Truth(p)
		accepted := func(c amazonsim.Confirmation) bool {
			return c.Refusal == "" && (p.extra || c.TrackingNumber == p.Tracking)
		}
		closed := w.corrected(p) || p.leftOut || !p.voided.IsZero() || slices.Contains(w.dismissed, p.Order)
		settled = settled && (o.Status == amazonsim.Shipped || slices.ContainsFunc(o.Confirmations, accepted) || closed)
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
	return slices.ContainsFunc(w.parcels[p.Order], func(q *Parcel) bool { return q.Replaces == p.Tracking && q.Replaces != "" && !q.recorded.IsZero() })
}

// judgeConfirmation holds an order's ith confirmation to the third and fourth promises.
func (w *World) judgeConfirmation(o amazonsim.Order, i int, feeds []amazonsim.Feed) string {
	c, parcels := o.Confirmations[i], w.parcels[o.Number]
	j := slices.IndexFunc(parcels, func(p *Parcel) bool { return p.Tracking == c.TrackingNumber })
	if j < 0 || parcels[j].recorded.IsZero() || parcels[j].recorded.After(c.Submitted) {
		return Unrecorded
	}
	p := parcels[j]
	for _, before := range o.Confirmations[:i] {
		newer := slices.ContainsFunc(parcels, func(q *Parcel) bool {
			return q.Replaces != "" && q.Replaces == p.Tracking && q.Tracking == before.TrackingNumber
		})
		if newer && before.Applied && before.At.Before(c.Submitted) {
			return Overwritten
		}
		if !c.Repeat || !before.Applied || before.TrackingNumber != p.Tracking || before.CarrierCode != c.CarrierCode {
			continue
		}
		// A feed that ends after a correction, as far as two clocks can tell, may have put the old number back.
		undone := p.Replaces != "" && slices.ContainsFunc(feeds, func(f amazonsim.Feed) bool {
			return f.ID != c.FeedID && f.ID != before.FeedID && slices.Contains(f.Orders, o.Number) && f.Ended.After(before.Submitted.Add(-5*time.Minute))
		})
		// Doubt excuses a repeat in the last hour, but a deleted message shows that there was none.
		last := c.Submitted
		if before.Submitted.After(last) {
			last = before.Submitted
		}
		known := !p.deleted.IsZero() && p.deleted.After(before.At) && p.deleted.Before(last)
		if !undone && (known || o.Deadline.Sub(last) > time.Hour) {
			return SentAgain
		}
	}
	return ""
}

// checkClaim holds a pass that says it has finished to the second and sixth promises.
func (w *World) checkClaim(c claim, started time.Time) {
	w.mu.Lock()
	w.claims = append(w.claims, c)
	w.mu.Unlock()
	if c.outcome == "unfinished" {
		return
	}
	if c.kind == "run" {
		for _, m := range w.Queue.Messages() {
			if m.Receives == 0 && m.SentAt.Before(started.Add(-MaxCounterLag)) {
				w.breach("%s: %s", LeftBehind, m.Body)
			}
		}
		return
	}
	for _, o := range w.Market.Orders() {
		awaiting := o.Status == amazonsim.Unshipped || o.Status == amazonsim.PartiallyShipped
		w.mu.Lock()
		left := slices.ContainsFunc(w.parcels[o.Number], func(p *Parcel) bool { return !p.recorded.IsZero() && p.recorded.Before(started.Add(-MaxCounterLag)) })
		w.mu.Unlock()
		if c.outcome == "finished" && awaiting && left && !o.Deadline.After(w.Config.Calendar.CutOff(started)) {
			w.breach("%s: order %s left and is %s", FalseAllClear, o.Number, o.Status)
		}
	}
}

// CheckLateOrdersWereAlerted demands, for each order that missed a cut-off, an alert before it: one that names
// the order, or one that says that nothing can be vouched for and that no finished reconciliation has taken back.
func (w *World) CheckLateOrdersWereAlerted(cutOff time.Time) (late int) {
	w.mu.Lock()
	var vouched time.Time
	for _, c := range w.claims {
		if c.kind == "reconcile" && c.outcome != "unfinished" && c.at.Before(cutOff) {
			vouched = c.at
		}
	}
	w.mu.Unlock()
	for _, o := range w.Market.Orders() {
		if o.Status == amazonsim.Cancelled || o.Deadline.After(cutOff) || o.Status == amazonsim.Shipped && !o.ShippedAt.After(o.Deadline) {
			continue
		}
		late++
		covered := slices.ContainsFunc(w.Alerts(), func(a Alert) bool {
			blanket := strings.Contains(a.Text, "(incomplete)") || strings.Contains(a.Text, "(credentials)")
			return a.At.Before(cutOff) && (strings.Contains(a.Text, o.Number) || blanket && a.At.After(vouched))
		})
		if !covered {
			w.breach("%s: %s", SilentlyLate, Describe(o))
		}
	}
	return late
}
