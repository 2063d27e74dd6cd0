package order

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// void closes a tracking number for good. A void counts once, so that an operator can bring the number back.
func (o *Order) void(p *Parcel, r Record) {
	if p.Void {
		return
	}
	p.Void, p.dirty = true, true
	reason := "its label is void (source: " + string(r.Source) + ")"
	switch {
	case p.Closure == Replaced:
		o.note(p.Identity, "voided", reason)
		return
	case p.wentOut():
		o.undismiss()
	default:
		p.SentAt = time.Time{} // Its attempt was withdrawn, so the marketplace cannot have it.
	}
	o.supersede(p, Voided, reason)
	if o.find((*Parcel).ProvesDespatch) == nil && o.Trouble != NotDespatched && o.Trouble != LabelVoided {
		o.Clear() // The problem was about a parcel that turns out not to have left.
	}
}

// isAtMarketplace reports whether a closed number is known to stand at the marketplace.
func (o *Order) isAtMarketplace(p *Parcel) bool {
	if o.Seen.Status != feed.Unshipped && o.Seen.Shows(p.TrackingNumber) {
		return true
	}
	overwritten := o.SeenAt.After(p.ConfirmedAt) && o.Seen.Status == feed.Shipped && len(o.Seen.TrackingNumbers()) > 0
	return !p.ConfirmedAt.IsZero() && !overwritten
}

// mayBeAtMarketplace also counts a number that was sent with no outcome known.
func (o *Order) mayBeAtMarketplace(p *Parcel) bool {
	return o.isAtMarketplace(p) || p.wentOut() && p.ConfirmedAt.IsZero()
}

// uncorrectedVoids lists the void parcels that nothing replaces, and of whose box some number passes the test.
func (o *Order) uncorrectedVoids(test func(*Parcel) bool) (voids []*Parcel) {
	for _, p := range o.Parcels {
		if p.Closure == Voided && p.ReplacedBy == "" && (test(p) || slices.ContainsFunc(o.corrected(p), test)) {
			voids = append(voids, p)
		}
	}
	slices.SortFunc(voids, compareParcels)
	return voids
}

// ConfirmedVoids lists the void numbers with which the order is confirmed, and that no live number corrects.
func (o *Order) ConfirmedVoids() (numbers []string) {
	for _, p := range o.uncorrectedVoids(o.isAtMarketplace) {
		numbers = append(numbers, p.TrackingNumber)
	}
	return numbers
}

// correctVoids has the order's next number correct each void one that the marketplace may have.
// The choice is made afresh until that number is sent, so that it does not depend on the order in which records arrive.
func (o *Order) correctVoids() {
	if o.find(func(p *Parcel) bool { return p.Closure == Voided }) == nil {
		return
	}
	o.undoUnsentCorrections()
	for _, void := range o.uncorrectedVoids(o.mayBeAtMarketplace) {
		next := o.nextNumber(void)
		if next == nil {
			continue
		}
		void.ReplacedBy, void.dirty = next.Identity, true
		if next.State == Closed {
			o.move(next, Owed, "it corrects the void label "+void.label())
		}
	}
}

func (o *Order) undoUnsentCorrections() {
	for _, void := range o.Parcels {
		if void.Closure != Voided || void.ReplacedBy == "" {
			continue
		}
		sent := false
		for next := o.Parcel(void.ReplacedBy); next != nil && !sent; next = o.Parcel(next.ReplacedBy) {
			sent = !next.SentAt.IsZero() || !next.ConfirmedAt.IsZero()
		}
		if !sent {
			void.ReplacedBy, void.dirty = "", true
		}
	}
}

// nextNumber picks an unsent parcel that holds the void one's goods, or else one that names no items and so takes them over.
func (o *Order) nextNumber(void *Parcel) *Parcel {
	goods := o.goodsOf(void)
	var fits []*Parcel
	for _, p := range o.Parcels {
		unsent := p.State == Owed && !p.wentOut() || p.Closure == ExtraBox || p.Closure == ShippedElsewhere
		if unsent && !slices.ContainsFunc(o.corrected(p), o.mayBeAtMarketplace) && (len(o.ItemsOf(p)) == 0 || o.goodsOf(p) == goods) {
			fits = append(fits, p)
		}
	}
	if len(fits) == 0 {
		return nil
	}
	return slices.MinFunc(fits, func(a, b *Parcel) int {
		return cmp.Or(trueFirst(o.goodsOf(a) == goods, o.goodsOf(b) == goods), compareParcels(a, b))
	})
}

// goodsOf is the same for two parcels that hold the same things, however their records name them.
func (o *Order) goodsOf(p *Parcel) string {
	items := o.ItemsOf(p)
	if len(o.Seen.Items) > 0 {
		left := o.ordered()
		switch matched, unknown := o.matchItems(items); {
		case len(unknown) == 0:
			items, _ = o.take(matched, left, false)
		case o.addUp(matched, unknown, left, false):
			items, _ = o.take(nil, left, false)
		}
	}
	return feed.Parcel{Items: items}.Identity()
}

// flagVoids keeps a problem open while the order is confirmed with a void number, and reports whether it is.
func (o *Order) flagVoids() bool {
	voids := o.ConfirmedVoids()
	switch {
	case len(voids) > 0 && (o.Trouble == "" || o.Trouble != LabelVoided && o.Settled()):
		o.Flag(LabelVoided, "it is confirmed with "+strings.Join(voids, ", ")+", which is void, and no other label is recorded")
	case len(voids) == 0 && o.Trouble == LabelVoided:
		o.Clear()
	}
	return len(voids) > 0
}
