package world

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// restartTime is how long a process that was killed is given to find out again what it knew.
const restartTime = 7 * time.Minute

// LateOrders counts the orders that missed their deadlines.
type LateOrders struct {
	// Alerted had an alert in time, or a person had dismissed them.
	Alerted int
	// Unknowable were due before a scheduled pass could learn of them.
	Unknowable int
	// Unalertable were due while despatch or the webhook was dead, or had only just come back.
	Unalertable int
	// Silent had no alert and no excuse.
	Silent int
}

// CheckLateOrdersWereAlerted demands an alert before its own deadline for each late order that was due by a time.
func (w *World) CheckLateOrdersWereAlerted(until time.Time) (late LateOrders) {
	orders := w.Market.Orders()
	w.mu.Lock()
	defer w.mu.Unlock()
	lists := w.partialLists(orders)
	for _, o := range orders {
		onTime := o.Status == ordersim.Shipped && !o.ShippedAt.After(o.Deadline)
		if onTime || o.Status == ordersim.Cancelled || o.Deadline.IsZero() || o.Deadline.After(until) {
			continue
		}
		slot := w.troubleSlot(o)
		causes := w.hiddenBy(o, slot)
		switch {
		case w.inFlood(o, lists) || w.named(o) || slices.Contains(w.dismissed, o.Number) || w.warnedOf(causes, o.Deadline):
			late.Alerted++
		case o.Deadline.Before(slot.Add(w.timeToLearn(o, slot, causes))):
			late.Unknowable++
		case w.deadBetween(o.Deadline.Add(-restartTime), o.Deadline) || w.failedBetween(theWebhook, o.Deadline.Add(-webhookRecovery), o.Deadline):
			late.Unalertable++
		default:
			late.Silent++
			w.breachLocked("%s: the pass at %s could see it, hidden by %q: %s", SilentlyLate, w.clock(slot), causes, Describe(o))
		}
	}
	return late
}

// timeToLearn is longer where a fault or a kill hid the order: despatch cannot hurry for a deadline that it has not seen,
// so it has the eighth promise's time to alert. It always knows the cut-off.
func (w *World) timeToLearn(o ordersim.Order, slot time.Time, causes []service) time.Duration {
	beforeCutOff := w.Config.Calendar.NextCutOff(slot).Sub(o.Deadline) > time.Minute
	if beforeCutOff && (len(causes) > 0 || w.deadBetween(slot, slot.Add(workingTime))) {
		return outageLimit + workingTime
	}
	return workingTime
}

func (w *World) named(o ordersim.Order) bool {
	return slices.ContainsFunc(w.alerts, func(a Alert) bool { return !a.At.After(o.Deadline) && strings.Contains(a.Text, o.Number) })
}

// hiddenBy lists the services whose faults kept an order's record or its deadline from despatch until it was too late.
func (w *World) hiddenBy(o ordersim.Order, slot time.Time) (causes []service) {
	by, had := o.Deadline.Add(-workingTime), w.recordHadAt(o.Number)
	blame := func(fault, alertedAs service) {
		if w.failedBetween(fault, slot, o.Deadline) {
			causes = append(causes, alertedAs)
		}
	}
	readSince := slot
	if had.After(by) {
		blame(theQueue, theQueue)
		blame(theExport, theExport)
		if w.recordSlot(o.Number).Before(o.Deadline) { // Messages are not received while every route is down.
			blame(theReads, theMarketplace)
		}
	} else {
		readSince = plain.Later(slot, had)
	}
	if !anyBetween(w.reads[o.Number], readSince, by) {
		blame(theReads, theMarketplace)
	}
	return slices.Compact(causes)
}

// warnedOf reports whether an alert said that despatch could not work, after one of the services had failed, and still stood at a deadline.
func (w *World) warnedOf(causes []service, deadline time.Time) bool {
	return slices.ContainsFunc(w.alerts, func(a Alert) bool {
		stands := a.hasKind("outage", "credentials", "missed_slot") && !w.finishedBetween("", a.At, deadline) ||
			a.hasKind("incomplete") && !w.finishedBetween(reconcilePass, a.At, deadline) // A run says nothing of a reconciliation's work.
		return stands && !a.At.After(deadline) && slices.ContainsFunc(causes, func(s service) bool {
			return w.failedBetween(s, a.At.Add(-2*outageLimit), a.At) // A dead webhook may have held the alert back.
		})
	})
}

var orderNumber, andMore = regexp.MustCompile(`\d{3}-\d{7}-\d{7}`), regexp.MustCompile(`\d (more|others)\b`)

// partialLists returns the paragraphs of alerts that name some orders, and say that there are more.
func (w *World) partialLists(orders []ordersim.Order) (lists []Alert) {
	shippedAt := map[string]time.Time{}
	for _, o := range orders {
		shippedAt[o.Number] = o.ShippedAt
	}
	for _, a := range w.alerts {
		for paragraph := range strings.SplitSeq(a.Text, "\n\n") {
			heading, _, _ := strings.Cut(paragraph, "\n")
			list, named := Alert{a.At, heading}, orderNumber.FindAllString(paragraph, -1)
			if list.hasKind("incomplete", "outage") { // A list of shipped orders that were not read back says nothing of a late one.
				named = slices.DeleteFunc(named, func(number string) bool { return happenedBy(shippedAt[number], a.At) })
			}
			if len(named) > 0 && andMore.MatchString(paragraph) {
				lists = append(lists, list)
			}
		}
	}
	return lists
}

// inFlood reports whether a partial list was of a kind of problem that the order really had.
func (w *World) inFlood(o ordersim.Order, lists []Alert) bool {
	had := w.recordHadAt(o.Number)
	refused := slices.ContainsFunc(o.Confirmations, func(c ordersim.Confirmation) bool { return c.Refusal != "" && !c.At.After(o.Deadline) })
	return slices.ContainsFunc(lists, func(list Alert) bool {
		switch {
		case list.At.After(o.Deadline):
			return false
		case had.After(list.At):
			return list.hasKind("not_despatched")
		}
		return refused && list.hasKind("refused") || list.hasKind("missing", "feed_stuck", "outage", "incomplete")
	})
}

func (a Alert) hasKind(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(a.Text, "("+kind+")") })
}
