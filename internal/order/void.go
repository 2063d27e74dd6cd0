package order

import (
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// void closes a void label or a return label for good. That counts once, so that an operator can bring the number back.
func (o *Order) void(p *Parcel, r Record) {
	why, reason := Voided, "its label is void (source: "+string(r.Source)+")"
	if r.ReturnLabel {
		reason = "it is a return label"
		if !p.wentOut() { // One that the marketplace may have needs correcting, as a void one does.
			why = ReturnLabel
		}
	} else {
		r.Source = fromCorrection
		p.borrowItems(r)
	}
	if p.Void {
		return
	}
	p.Void, p.dirty = true, true
	switch {
	case p.Closure == Replaced:
		o.note(p.Identity, "voided", reason)
		return
	case p.wentOut():
		o.undismiss()
	default:
		p.SentAt = time.Time{} // Its attempt was withdrawn, so the marketplace cannot have it.
	}
	o.supersede(p, why, reason)
	if o.find((*Parcel).ProvesDespatch) == nil && o.Trouble != NotDespatched && o.Trouble != LabelVoided {
		o.Clear() // The problem was about a parcel that turns out not to have left.
	}
}

func (p *Parcel) isVoided() bool { return p.Closure == Voided }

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
	if o.find((*Parcel).isVoided) == nil {
		return nil
	}
	olds := o.corrections()
	for _, p := range o.Parcels {
		if p.Closure == Voided && p.ReplacedBy == "" && (test(p) || slices.ContainsFunc(olds[p], test)) {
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

// correctVoids has the order's next number correct each void one that the marketplace may have, and take over the items of any other.
// The choice is made afresh until that number is sent, so that it does not depend on the order in which records arrive.
func (o *Order) correctVoids() {
	if o.find((*Parcel).isVoided) == nil {
		return
	}
	o.undoUnsentCorrections()
	olds := o.corrections()
	free := o.candidates(olds)
	for _, void := range o.uncorrectedVoids(o.mayBeAtMarketplace) {
		goods := o.goodsOf(itemsOf(void, olds[void]))
		next := free.pick(func(c candidate) bool { return c.unsent() && c.goods == goods })
		if next == nil {
			next = free.pick(func(c candidate) bool { return c.unsent() && c.bare })
		}
		if next == nil {
			continue
		}
		void.ReplacedBy, void.dirty = next.Identity, true
		if next.State == Closed {
			o.move(next, Owed, "it corrects the void label "+void.label())
		}
	}
	if o.Seen.Status == feed.Shipped {
		return
	}
	// A relabelled part that names no items would otherwise stand for the whole order.
	for _, void := range o.uncorrectedVoids((*Parcel).namesItems) {
		goods := o.goodsOf(itemsOf(void, olds[void]))
		if free.pick(func(c candidate) bool {
			return !c.bare && c.goods == goods && !c.DespatchedAt.Before(void.DespatchedAt)
		}) != nil {
			continue
		}
		if next := free.pick(func(c candidate) bool { return c.bare && !c.State.Settled() && !c.wentOut() }); next != nil {
			void.ReplacedBy, void.dirty = next.Identity, true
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

// A candidate is a parcel that may take a void one's place. It is bare if it names no items.
type candidate struct {
	*Parcel
	goods string
	bare  bool
}

func (c candidate) unsent() bool {
	return c.State == Owed && !c.wentOut() || c.Closure == ExtraBox || c.Closure == ShippedElsewhere
}

type candidates []candidate

// candidates lists the parcels that have no such place yet, best claim first.
func (o *Order) candidates(olds map[*Parcel][]*Parcel) (free candidates) {
	for _, p := range o.Parcels {
		if p.ProvesDespatch() && !slices.ContainsFunc(olds[p], func(old *Parcel) bool { return old.isVoided() || o.mayBeAtMarketplace(old) }) {
			items := itemsOf(p, olds[p])
			free = append(free, candidate{p, o.goodsOf(items), len(items) == 0})
		}
	}
	slices.SortFunc(free, func(a, b candidate) int { return compareParcels(a.Parcel, b.Parcel) })
	return free
}

// pick removes the first that fits and returns it, or returns nil.
func (free *candidates) pick(fits func(candidate) bool) *Parcel {
	i := slices.IndexFunc(*free, fits)
	if i < 0 {
		return nil
	}
	p := (*free)[i].Parcel
	*free = slices.Delete(*free, i, i+1)
	return p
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
