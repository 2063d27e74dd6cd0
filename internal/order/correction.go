package order

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// known returns the parcel with a tracking number. If there is none yet it adds one, so that
// the number stays closed when its own message comes late.
func (o *Order) known(trackingNumber string, correction *Parcel) *Parcel {
	if p := o.Parcel(feed.TrackingKey(trackingNumber)); p != nil {
		return p
	}
	return o.add(Record{Source: fromCorrection,
		Parcel: feed.Parcel{OrderNumber: o.Number, TrackingNumber: trackingNumber, DespatchedAt: correction.DespatchedAt}})
}

// correct closes old for good in favour of the correction.
func (o *Order) correct(old, correction *Parcel) {
	loser, winner := o.Successor(old), o.Successor(correction)
	if loser == winner {
		if loser == old && old.Source != FromOperator {
			o.Flag(TrackingDiffers, old.label()+" and "+correction.label()+" are each said to replace the other; "+old.label()+" stands")
		}
		return
	}
	// Two corrections of one number: the later stands. The time of a void does not say when its label was made.
	if loser != old && cmp.Or(trueFirst(loser.Source == fromCorrection, winner.Source == fromCorrection),
		cmp.Compare(loser.Sequence, winner.Sequence), cmp.Compare(loser.Identity, winner.Identity)) > 0 {
		loser, winner = winner, loser
	}
	o.replace(loser, winner)
	if winner.Closure == ExtraBox || winner.Closure == ShippedElsewhere {
		o.move(winner, Owed, "it corrects "+loser.label())
	}
}

func (o *Order) replace(old, by *Parcel) {
	o.supersede(old, Replaced, "replaced by "+by.label())
	old.ReplacedBy = by.Identity
}

// supersede closes a number for good. The boxes that were extra because it was confirmed are decided afresh.
func (o *Order) supersede(old *Parcel, why Closure, reason string) {
	confirmed := old.State == Confirmed
	o.close(old, why, reason)
	for _, p := range o.Parcels {
		if confirmed && p.Closure == ExtraBox {
			o.move(p, Owed, old.label()+" no longer stands for the order")
		}
	}
}

// Successor follows a parcel's corrections to the one that stands.
func (o *Order) Successor(p *Parcel) *Parcel {
	for range o.Parcels {
		next := o.Parcel(p.ReplacedBy)
		if next == nil {
			break
		}
		p = next
	}
	return p
}

// corrected lists the parcels that p replaces, directly or not.
func (o *Order) corrected(p *Parcel) []*Parcel {
	return o.corrections()[p]
}

// corrections lists, for each parcel that stands, those that it replaces. It follows each link once.
func (o *Order) corrections() (olds map[*Parcel][]*Parcel) {
	var standing map[*Parcel]*Parcel
	for _, old := range o.Parcels {
		if old.ReplacedBy == "" {
			continue
		}
		if olds == nil {
			olds, standing = map[*Parcel][]*Parcel{}, map[*Parcel]*Parcel{}
		}
		var chain []*Parcel
		p := old
		for standing[p] == nil && o.Parcel(p.ReplacedBy) != nil && len(chain) < len(o.Parcels) {
			chain, p = append(chain, p), o.Parcel(p.ReplacedBy)
		}
		p = cmp.Or(standing[p], p)
		for _, link := range chain {
			standing[link] = p
		}
		if p != old {
			olds[p] = append(olds[p], old)
		}
	}
	return olds
}

// origin is the first record of the box that p labels. A correction keeps its place, time and items.
func (o *Order) origin(p *Parcel) *Parcel {
	return firstRecord(p, o.corrected(p))
}

// leftAt is when p's box left. A label that was void before it was sent hands on its items, and not its time.
func (o *Order) leftAt(p *Parcel, olds []*Parcel) time.Time {
	if slices.ContainsFunc(olds, (*Parcel).isVoided) && !slices.ContainsFunc(olds, o.mayBeAtMarketplace) {
		return p.DespatchedAt
	}
	return firstRecord(p, olds).DespatchedAt
}

func firstRecord(p *Parcel, corrected []*Parcel) *Parcel {
	olds := slices.DeleteFunc(slices.Clone(corrected), func(old *Parcel) bool { return old.Source == fromCorrection })
	if len(olds) == 0 {
		return p
	}
	return slices.MinFunc(olds, compareParcels)
}
