package order

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/despatchfeed/despatch/feed"
)

// itemID is the form of an id that may be sent before the order is read. A shorter one is more likely the warehouse's own.
var itemID = regexp.MustCompile(`^\d{14,}$`)

// A share is the part of its order that a live parcel stands for.
type share struct {
	*Parcel
	// olds are the parcels that it corrects, and origin is the first record of its box.
	olds   []*Parcel
	origin *Parcel
	// lines is empty for the whole order.
	lines []feed.Item
	// spare is set when earlier parcels leave it nothing. Sending it would overwrite their numbers.
	spare bool
	// unread is set when its lines cannot be known until the order is read.
	unread bool
	// mismatch says why its items do not fit the order.
	mismatch string
	// covered is set when the order's shipped quantities include its lines.
	covered bool
}

// shares divides the order among its live parcels, best claim first.
func (o *Order) shares() []share {
	var shares []share
	olds := o.corrections()
	for _, p := range o.Parcels {
		if p.live() {
			shares = append(shares, share{Parcel: p, olds: olds[p], origin: firstRecord(p, olds[p])})
		}
	}
	slices.SortFunc(shares, func(a, b share) int {
		return cmp.Or(trueFirst(a.wentOut() || a.origin.wentOut(), b.wentOut() || b.origin.wentOut()), compareParcels(a.origin, b.origin))
	})

	left := o.ordered()
	taken := false // an earlier parcel stands for all that was left
	var counted []string
	for i := range shares {
		s := &shares[i]
		// Items that were listed once for several boxes go with the first of them.
		goods := cmp.Or(s.FirstBox, s.origin.FirstBox, s.origin.Identity)
		if s.spare = taken || slices.Contains(counted, goods) || o.repeatsUntracked(s.Parcel); !s.spare {
			taken, counted = o.allot(s, i == 0, left), append(counted, goods)
		}
	}
	return shares
}

// repeatsUntracked reports whether p is a warehouse's row for untracked post that a better source describes.
// With no number to tell them apart, believing both could confirm goods that never left.
func (o *Order) repeatsUntracked(p *Parcel) bool {
	return p.Source == FromWarehouse && p.TrackingNumber == "" && !p.wentOut() &&
		o.find(func(other *Parcel) bool {
			return other.Source != FromWarehouse && other.TrackingNumber == "" && other.live()
		}) != nil
}

// allot gives a parcel its lines out of what is left, and reports whether it takes all the rest.
func (o *Order) allot(s *share, first bool, left map[string]int) (all bool) {
	items := s.Lines
	if _, unknown := o.matchItems(items); len(items) == 0 || len(unknown) > 0 && len(o.Seen.Items) > 0 {
		items = o.ItemsOf(s.Parcel)
	}
	if len(o.Seen.Items) == 0 {
		s.lines = items
		s.unread = !first && len(items) == 0 ||
			slices.ContainsFunc(items, func(item feed.Item) bool { return !itemID.MatchString(item.ID) || item.Quantity == 0 })
		return len(items) == 0
	}
	// Only a number that is new to the marketplace is limited to what is still unshipped.
	fresh := s.State == Owed && s.Route != Again && !s.origin.wentOut() && !o.showsAny(s.olds)
	onlyUnshipped := fresh && o.Seen.AwaitsDespatch()
	items, unknown := o.matchItems(items)
	if len(unknown) > 0 {
		if s.State == Owed && !o.addUp(items, unknown, left, onlyUnshipped) {
			s.mismatch = o.describeMismatch(unknown)
			return false
		}
		items = nil
	}
	// Someone else confirmed it as a part of the order, so it stands for what is shipped and no more.
	if len(items) == 0 && s.State == Confirmed && s.SentAt.IsZero() && o.Seen.Status == feed.PartiallyShipped {
		for _, line := range o.Seen.Items {
			left[line.ID] = min(left[line.ID], line.Remaining)
		}
		s.covered = true
		return false
	}
	if first && len(items) == 0 && (!fresh || o.Seen.Status != feed.PartiallyShipped) {
		return true
	}
	s.lines, s.covered = o.take(items, left, onlyUnshipped)
	s.spare = len(s.lines) == 0
	if first && !slices.ContainsFunc(slices.Collect(maps.Values(left)), func(n int) bool { return n > 0 }) {
		s.lines = nil // without items a repeat or a correction is an edit; with them it is an error
		return true
	}
	return len(items) == 0
}

func (o *Order) showsAny(parcels []*Parcel) bool {
	return slices.ContainsFunc(parcels, func(p *Parcel) bool { return o.Seen.Shows(p.TrackingNumber) })
}
