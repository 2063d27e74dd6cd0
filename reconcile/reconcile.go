// Package reconcile compares what left the warehouse with what the marketplace shows. It does no I/O.
package reconcile

import (
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// A Finding is the result of the comparison for one order, or for one unreadable row.
type Finding string

// The findings.
const (
	Matched         Finding = "matched"          // shipped, with a number of ours or with none shown
	Repaired        Finding = "repaired"         // was unshipped; sent; read back as shipped
	Missing         Finding = "missing"          // left the warehouse and is still unshipped
	TrackingDiffers Finding = "tracking_differs" // shipped with another number
	Cancelled       Finding = "cancelled"        // left the warehouse, but the order is cancelled
	UnknownOrder    Finding = "unknown_order"    // left the warehouse, but there is no such order
	NotDespatched   Finding = "not_despatched"   // due by the cut-off, and nothing says that all of it left
	Voided          Finding = "voided"           // confirmed with a label that is void, and no other has left
	BadRecord       Finding = "bad_record"       // a warehouse row that cannot be read
	Unchecked       Finding = "unchecked"        // could not be read in time
)

// NeedsPerson reports whether someone must act on the finding.
func (f Finding) NeedsPerson() bool {
	return f != "" && f != Matched && f != Repaired && f != Unchecked
}

// Evidence is all that is known of one order.
type Evidence struct {
	// Order is what the marketplace showed, after anything was sent. Its Status is empty if it could not be read.
	Order feed.Order
	// Left is the parcels that the warehouse says left.
	Left []feed.Parcel
	// Outstanding is set when some of Left has not been accepted. It tells a partly shipped order
	// that lacks a confirmation from one that lacks a parcel.
	Outstanding bool
	// Sent is set when this reconciliation sent a confirmation for it.
	Sent bool
	// Voided is the void tracking numbers with which the order is confirmed, and that none of Left corrects.
	Voided []string
}

// Judge gives an order its finding and says why. The finding is empty for an order of which nothing left and nothing is due,
// and for one that is not the seller's to confirm.
func Judge(e Evidence, cutOff time.Time) (finding Finding, why string) {
	o := e.Order
	due := o.AwaitsDespatch() && !o.Deadline.IsZero() && !o.Deadline.After(cutOff)
	switch {
	case o.Status == "":
		return Unchecked, "the order could not be read in time"
	case o.FulfilledByAmazon, o.NeedsNoConfirmation:
		return "", ""
	case len(e.Voided) > 0 && !e.Outstanding:
		return Voided, "it is confirmed with " + strings.Join(e.Voided, ", ") + ", which is void, and no other label is recorded"
	case len(e.Left) == 0 && !due:
		return "", ""
	case len(e.Left) == 0:
		return NotDespatched, "it is due, and no message or warehouse row says that it left" + cancellationNote(o)
	case o.Status == feed.NotFound:
		return UnknownOrder, "the parcel left, but the marketplace has no such order"
	case o.Status == feed.Cancelled, o.Status == feed.Unfulfillable:
		return Cancelled, "the parcel left, but the order is " + string(o.Status)
	case o.Status != feed.Shipped && (o.Status != feed.PartiallyShipped || e.Outstanding):
		return Missing, "the parcel left, and the order is still " + string(o.Status)
	case due:
		return NotDespatched, "it is due, and nothing says that the rest of it left" + cancellationNote(o)
	case differs(o, e.Left):
		return TrackingDiffers, "the marketplace shows " + strings.Join(o.TrackingNumbers(), ", ") +
			", and the warehouse gave " + strings.Join(trackingNumbers(e.Left), ", ")
	case e.Sent:
		return Repaired, "confirmed by this reconciliation"
	default:
		return Matched, ""
	}
}

func cancellationNote(o feed.Order) string {
	if o.CancellationRequested {
		return "; the buyer asked to cancel"
	}
	return ""
}

func differs(o feed.Order, left []feed.Parcel) bool {
	ours := trackingNumbers(left)
	return len(ours) > 0 && len(o.TrackingNumbers()) > 0 && !slices.ContainsFunc(ours, o.Shows)
}

func trackingNumbers(parcels []feed.Parcel) []string {
	var numbers []string
	for _, p := range parcels {
		if p.TrackingNumber != "" {
			numbers = append(numbers, p.TrackingNumber)
		}
	}
	return numbers
}
