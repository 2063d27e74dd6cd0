package order

import (
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/plain"
)

// neverSettles keeps a reading from showing that an accepted confirmation has failed.
const neverSettles = 100 * 365 * 24 * time.Hour

// Adopt takes in the order book's copy of the order, if that is newer than the last reading. Its time is zero if it came from a report.
// The copy may show that a parcel is confirmed, but never that one is not: it counts as read before anything was sent.
func (o *Order) Adopt(copied feed.Order, readAt time.Time) {
	if copied.Status != feed.Shipped && copied.Status != feed.Cancelled {
		for _, p := range o.Parcels {
			if !p.SentAt.IsZero() && !readAt.Before(p.SentAt) {
				readAt = p.SentAt.Add(-time.Millisecond)
			}
		}
	}
	if o.Seen.Status == "" || readAt.After(o.SeenAt) {
		o.Observe(copied, readAt, neverSettles)
		o.adopted = len(o.Parcels) + 1
	}
}

// applyAdopted holds against the book's copy the parcels that have been recorded since it was adopted.
func (o *Order) applyAdopted() {
	if o.adopted > 0 && len(o.Parcels) >= o.adopted {
		o.Observe(o.Seen, o.SeenAt, neverSettles)
	}
}

// MayBeAuditedByReport reports whether a report's word that the order is shipped leaves nothing in doubt but its tracking numbers.
// An order whose number was ever changed must be read, since only that shows which number stands.
func (o *Order) MayBeAuditedByReport() bool {
	return o.Settled() && o.Trouble == "" && o.find((*Parcel).superseded) == nil
}

// ShownByReport records that a report shows all of the order as shipped, since a time or before it.
func (o *Order) ShownByReport(since time.Time) {
	if o.Seen.Status == feed.Shipped {
		return
	}
	seen := o.Seen
	seen.Number, seen.Status, seen.Updated, seen.Packages, seen.FromReport = o.Number, feed.Shipped, since, nil, true
	seen.Items = append([]feed.OrderItem(nil), seen.Items...)
	for i := range seen.Items {
		seen.Items[i].Remaining = 0
	}
	o.Observe(seen, plain.Later(o.SeenAt, since), neverSettles)
}
