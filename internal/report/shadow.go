package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/reconcile"
)

// A ShadowFinding is how the old job's work on one order compares with the warehouse's records.
type ShadowFinding string

// The findings of a shadow. Those that a reconciliation has too are spelt as there.
const (
	ShadowMissing          = ShadowFinding(reconcile.Missing)
	ShadowTrackingDiffers  = ShadowFinding(reconcile.TrackingDiffers)
	ShadowVoided           = ShadowFinding(reconcile.Voided)
	ShadowConfirmedLate    = ShadowFinding(ConfirmedLate)
	ShadowWouldRefuse      = ShadowFinding(order.ParcelRefused)
	ShadowTrackingNotShown = ShadowFinding("tracking_not_shown")
	ShadowMatched          = ShadowFinding(reconcile.Matched)
	ShadowNotCompared      = ShadowFinding("tracking_not_compared")
	ShadowWaiting          = ShadowFinding("waiting")
	ShadowUnchecked        = ShadowFinding(reconcile.Unchecked)
)

// A Shadow compares the old job's work with the warehouse's records. Its JSON is part of the command line's contract.
type Shadow struct {
	// Counts has the number of orders for each finding that occurs.
	Counts map[ShadowFinding]int `json:"counts"`
	// Orders has those where there is a difference, by deadline.
	Orders []ShadowOrder `json:"orders"`
}

// A ShadowOrder is one that the old job missed, or did not confirm as despatch would have.
type ShadowOrder struct {
	Number   string        `json:"order_number"`
	Account  string        `json:"account"`
	Finding  ShadowFinding `json:"finding"`
	Detail   string        `json:"detail"`
	Deadline time.Time     `json:"deadline,omitzero"`
}

// ReadShadow covers the orders with a parcel that left in a period. It goes by the orders and not by their problems, which close and can be dismissed.
func ReadShadow(l *ledger.Ledger, cfg *config.Config, now time.Time, account string, period Period) (*Shadow, error) {
	s := &Shadow{Counts: map[ShadowFinding]int{}, Orders: []ShadowOrder{}}
	from, until := period.in(cfg.Calendar)
	for _, a := range cfg.Confirmed() {
		if cmp.Or(account, a.Name) != a.Name {
			continue
		}
		ids, err := l.OrdersDespatched(a.Name, from, cmp.Or(until, now.AddDate(1, 0, 0)))
		if err != nil {
			return nil, err
		}
		slices.Sort(ids)
		err = l.View(now, slices.Compact(ids), func(o *order.Order) {
			finding, detail := compareWithOldJob(o, now.In(cfg.Calendar.Zone()))
			if finding != "" {
				s.Counts[finding]++
			}
			if detail != "" {
				s.Orders = append(s.Orders, ShadowOrder{o.Number, o.Account, finding, detail, local(o.Seen.Deadline, cfg.Calendar.Zone())})
			}
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(s.Orders, func(a, b ShadowOrder) int { return a.Deadline.Compare(b.Deadline) })
	return s, nil
}

// compareWithOldJob gives a detail only where there is a difference, and no finding for an order that was not the old job's to confirm.
func compareWithOldJob(o *order.Order, now time.Time) (finding ShadowFinding, detail string) {
	e := reconcile.Evidence{Order: o.Seen, Outstanding: !o.Settled(), Voided: o.ConfirmedVoids()}
	var refusal string
	for _, p := range o.Parcels {
		if !p.SentAt.IsZero() { // despatch sent it, before the ledger became a shadow's.
			return "", ""
		}
		if p.ProvesDespatch() {
			e.Left = append(e.Left, p.Parcel)
		}
		if p.State == order.Refused {
			refusal = p.Reason
		}
	}
	judged, why := reconcile.Judge(e, time.Time{})
	verdict, _ := judge(ledger.Known{Order: o}, now)
	tracked := slices.ContainsFunc(o.Parcels, func(p *order.Parcel) bool { return p.ProvesDespatch() && p.TrackingNumber != "" })
	switch overdue := !o.Seen.Deadline.IsZero() && o.Seen.Deadline.Before(now); {
	case judged == "" || len(e.Left)+len(e.Voided) == 0:
		return "", ""
	case judged == reconcile.Unchecked:
		return ShadowUnchecked, ""
	case judged == reconcile.Missing && (o.Trouble == order.Missing || overdue && o.SeenAt.After(o.Seen.Deadline)):
		return ShadowMissing, why + ", as last read at " + When(o.SeenAt.In(now.Location()))
	case refusal != "":
		return ShadowWouldRefuse, refusal
	case judged == reconcile.Missing && overdue:
		return ShadowUnchecked, ""
	case judged == reconcile.Missing:
		return ShadowWaiting, ""
	case judged == reconcile.TrackingDiffers, judged == reconcile.Voided:
		return ShadowFinding(judged), why
	case judged != reconcile.Matched: // It is cancelled or unknown, and has been dismissed.
		return "", ""
	case slices.ContainsFunc(o.Parcels, func(p *order.Parcel) bool { return p.Closure == order.ShippedElsewhere }):
		return ShadowTrackingDiffers, "the marketplace shows " + strings.Join(o.Seen.TrackingNumbers(), ", ") + ", and lacks the number of another part"
	case verdict == ConfirmedLate:
		return ShadowConfirmedLate, "it left on time, and was confirmed after its deadline"
	case tracked && o.Seen.FromReport:
		return ShadowNotCompared, ""
	case tracked && len(o.Seen.TrackingNumbers()) == 0:
		return ShadowTrackingNotShown, "it is shipped, but the marketplace shows no tracking number to compare"
	}
	return ShadowMatched, ""
}
