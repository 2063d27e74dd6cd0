package order

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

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
	// items is what it holds, and unmatched is set if the order lacks any of them.
	items     []feed.Item
	unmatched bool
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
	// awaitsRest is set for a part of an order that can be confirmed only whole, until all of it has left.
	awaitsRest bool
}

func (s *share) sent() bool { return s.wentOut() || s.origin.wentOut() }

// claims lists the live parcels, best claim first.
func (o *Order) claims() (shares []share) {
	olds := o.corrections()
	for _, p := range o.Parcels {
		if p.live() {
			s := share{Parcel: p, olds: olds[p], origin: firstRecord(p, olds[p]), items: itemsOf(p, olds[p])}
			_, unknown := o.matchItems(s.items)
			s.unmatched = len(unknown) > 0 && len(o.Seen.Items) > 0
			shares = append(shares, s)
		}
	}
	// Items that match no line are held against what the matching ones leave, whichever parcel is earlier.
	anyMatch := slices.ContainsFunc(shares, func(s share) bool { return len(s.items) > 0 && !s.unmatched })
	slices.SortFunc(shares, func(a, b share) int {
		return cmp.Or(trueFirst(a.sent(), b.sent()), trueFirst(anyMatch && !a.unmatched, anyMatch && !b.unmatched), compareParcels(a.origin, b.origin))
	})
	return shares
}

// shares divides the order among its live parcels, best claim first.
func (o *Order) shares() []share {
	shares, left, groups := o.claims(), o.ordered(), o.boxGroups()
	taken := false // an earlier parcel stands for all that was left
	counted := map[string][]feed.Item{}
	for i := range shares {
		s := &shares[i]
		// Items that were listed once for several boxes go with the first of them, so their lines are hidden from the others.
		group := groups.root(s.Identity)
		gone := counted[group]
		if s.sent() {
			gone = nil
		}
		if s.spare = taken || len(gone) > 0 && len(o.Seen.Items) == 0 || o.repeatsUntracked(s.Parcel); s.spare {
			continue
		}
		hidden := map[string]int{}
		for _, line := range gone {
			hidden[line.ID], left[line.ID] = hidden[line.ID]+left[line.ID], 0
		}
		taken = o.allot(s, i == 0, left)
		maps.Copy(left, hidden)
		if groups != nil {
			counted[group] = append(counted[group], s.lines...)
		}
	}
	if o.Seen.WholeOnly {
		o.joinParts(shares, taken || !slices.ContainsFunc(o.Seen.Items, func(line feed.OrderItem) bool { return line.Ordered-left[line.ID] < line.Remaining }))
	}
	return shares
}

// joinParts has the first parcel stand for all of an order that takes no parts, once all of it has left.
func (o *Order) joinParts(shares []share, allLeft bool) {
	joined := false
	for i := range shares {
		switch s := &shares[i]; {
		case s.spare || s.mismatch != "":
		case joined:
			s.spare, s.lines = true, nil
		case allLeft || s.sent():
			joined, s.lines = true, nil
		default:
			s.awaitsRest = true
		}
	}
}

// AwaitsRest reports whether only some of an order that takes no parts has left.
func (o *Order) AwaitsRest() bool {
	return o.Seen.WholeOnly && slices.ContainsFunc(o.shares(), func(s share) bool { return s.awaitsRest })
}

// boxGroups leads from each identity towards one that stands for all the boxes with one list of items.
type boxGroups map[string]string

// boxGroups joins the boxes that any record listed together, and their corrections. It is nil if there are none.
func (o *Order) boxGroups() boxGroups {
	if o.find(func(p *Parcel) bool { return p.FirstBox != "" }) == nil {
		return nil
	}
	groups := boxGroups{}
	for _, p := range o.Parcels {
		for _, other := range append([]string{p.FirstBox, p.ReplacedBy}, p.OtherFirstBoxes...) {
			if a, b := groups.root(p.Identity), groups.root(other); other != "" && a != b {
				groups[a] = b
			}
		}
	}
	return groups
}

func (g boxGroups) root(identity string) string {
	if next, linked := g[identity]; linked {
		g[identity] = g.root(next)
		return g[identity]
	}
	return identity
}

// reopenMatched takes back the refusal of a parcel whose items add up now that the order's other parcels are known.
func (o *Order) reopenMatched() {
	refused := map[*Parcel]bool{}
	for _, p := range o.Parcels {
		if p.State == Refused && strings.HasPrefix(p.Reason, noSuchItem) && o.Seen.AwaitsDespatch() {
			p.State, refused[p] = Owed, true // Only a live parcel has a share.
		}
	}
	if len(refused) == 0 {
		return
	}
	for _, s := range o.shares() {
		switch {
		case !refused[s.Parcel]:
		case s.mismatch != "":
			s.State = Refused
		default:
			o.move(s.Parcel, Owed, "its items now fit what the order's other parcels leave")
		}
	}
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
		items = s.items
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
