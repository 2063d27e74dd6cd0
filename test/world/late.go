package world

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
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
	orders := w.sales()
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
		case w.inFlood(o, lists[o.account]) || w.named(o) || slices.Contains(w.dismissed, o.id()) || w.warnedOf(o, causes):
			late.Alerted++
		case o.Deadline.Before(slot.Add(w.timeToLearn(o, slot, causes))):
			late.Unknowable++
		case w.deadBetween(o.Deadline.Add(-restartTime), o.Deadline) || w.failedBetween(theWebhook, o.Deadline.Add(-webhookRecovery), o.Deadline):
			late.Unalertable++
		default:
			late.Silent++
			w.breachLocked("%s: the pass at %s could see it, hidden by %q: %s", SilentlyLate, w.clock(slot), causes, o)
		}
	}
	return late
}

// timeToLearn is longer where a fault or a kill hid the order: despatch cannot hurry for a deadline that it has not seen,
// so it has the eighth promise's time to alert. It always knows the cut-off.
func (w *World) timeToLearn(o sale, slot time.Time, causes []service) time.Duration {
	beforeCutOff := w.calendar(o).NextCutOff(slot).Sub(o.Deadline) > time.Minute
	if beforeCutOff && (len(causes) > 0 || w.deadBetween(slot, slot.Add(workingTime))) {
		return outageLimit + workingTime
	}
	return workingTime
}

func (w *World) named(o sale) bool {
	return slices.ContainsFunc(w.alerts, func(a Alert) bool { return !a.At.After(o.Deadline) && strings.Contains(a.Text, o.id()) })
}

// hiddenBy lists the services whose faults kept an order's record or its deadline from despatch until it was too late.
func (w *World) hiddenBy(o sale, slot time.Time) (causes []service) {
	by, had := o.Deadline.Add(-workingTime), w.recordHadAt(o.id())
	blame := func(fault, alertedAs service) {
		if w.failedBetween(fault, slot, o.Deadline) {
			causes = append(causes, alertedAs)
		}
	}
	readSince := slot
	if had.After(by) {
		blame(theQueue, theQueue)
		blame(theExport, theExport)
		if w.recordSlot(o.id()).Before(o.Deadline) && w.allReadsFailed(slot, o.Deadline) { // Messages are not received while every route is down.
			blame(readsOf(o.account), marketplaceOf(o.account))
		}
	} else {
		readSince = plain.Later(slot, had)
	}
	if !anyBetween(w.reads[o.id()], readSince, by) {
		blame(readsOf(o.account), marketplaceOf(o.account))
	}
	return slices.Compact(causes)
}

// allReadsFailed is never true with a forward account, whose messages always have somewhere to go.
func (w *World) allReadsFailed(from, to time.Time) bool {
	return !slices.ContainsFunc(w.accounts, func(a *account) bool { return !w.failedBetween(readsOf(a.name), from, to) })
}

// warnedOf reports whether an alert said that despatch could not work, after one of the services had failed, and still stood at an order's deadline.
// It must be about the order's own account, or about something that all accounts share.
func (w *World) warnedOf(o sale, causes []service) bool {
	owners := []string{o.account, ""}
	return slices.ContainsFunc(w.alerts, func(a Alert) bool {
		return !a.At.After(o.Deadline) && slices.ContainsFunc(causes, func(s service) bool {
			stands := w.tells(a, owners, "outage", "credentials", "missed_slot") && !w.recoveredBetween(s, a.At, o.Deadline) ||
				w.tells(a, owners, "incomplete") && !w.finishedBetween(reconcilePass, a.At, o.Deadline) // A run says nothing of a reconciliation's work.
			return stands && w.failedBetween(s, a.At.Add(-2*outageLimit), a.At) // A dead webhook may have held the alert back.
		})
	})
}

var (
	orderID = regexp.MustCompile(`\d{3}-\d{7}-\d{7}|[a-z]+:\d[\dA-]+`)
	andMore = regexp.MustCompile(`\d (more|others)\b`)
)

// partialLists returns the headings of the paragraphs that name some of an account's orders, and say that there are more.
func (w *World) partialLists(orders []sale) (byAccount map[string][]Alert) {
	byAccount, shippedAt := map[string][]Alert{}, map[string]time.Time{}
	for _, o := range orders {
		shippedAt[o.id()] = o.ShippedAt
	}
	for _, a := range w.alerts {
		for _, paragraph := range a.paragraphs() {
			heading, _, _ := strings.Cut(paragraph.Text, "\n")
			list, named := Alert{a.At, heading}, orderID.FindAllString(paragraph.Text, -1)
			if list.hasKind("incomplete", "outage") { // A list of shipped orders that were not read back says nothing of a late one.
				named = slices.DeleteFunc(named, func(id string) bool { return happenedBy(shippedAt[id], a.At) })
			}
			for _, account := range w.accounts {
				own := func(id string) bool { name, _ := order.SplitID(id); return name == account.name }
				if slices.ContainsFunc(named, own) && andMore.MatchString(paragraph.Text) {
					byAccount[account.name] = append(byAccount[account.name], list)
				}
			}
		}
	}
	return byAccount
}

// inFlood reports whether a partial list was of a kind of problem that the order really had.
func (w *World) inFlood(o sale, lists []Alert) bool {
	had := w.recordHadAt(o.id())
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
