package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// A Record says that a parcel left.
type Record struct {
	feed.Parcel
	Source Source
	// Sequence orders the records of one source by when they were made. See [SequenceOf].
	Sequence int64
	// OtherChannel marks a parcel that is none of this marketplace's business.
	OtherChannel bool
}

// OrderNumbers lists the records' orders.
func OrderNumbers(records []Record) []string {
	numbers := make([]string, len(records))
	for i, r := range records {
		numbers[i] = r.OrderNumber
	}
	return numbers
}

// Recorder returns the change that gives each order its own records.
func Recorder(records []Record) func(*Order) {
	byOrder := make(map[string][]int, len(records))
	for i, r := range records {
		byOrder[r.OrderNumber] = append(byOrder[r.OrderNumber], i)
	}
	return func(o *Order) {
		for _, i := range byOrder[o.Number] {
			o.Record(records[i])
		}
	}
}

// SequenceOf is the sequence of the index-th parcel of a message sent at a given time.
func SequenceOf(sent time.Time, index int) int64 { return ms(sent)*1_000_000 + int64(index) }

// Record takes in a parcel. Repeats, and the order in which records arrive, change no outcome.
func (o *Order) Record(r Record) {
	if r.DespatchedAt.After(o.now) {
		r.DespatchedAt = o.now
	}
	r.DespatchedAt = r.DespatchedAt.Truncate(time.Millisecond) // as it is stored
	p := o.Parcel(r.Identity())
	switch {
	case r.OtherChannel:
		if p == nil {
			o.close(o.add(r), OtherChannel, "message.keep leaves it out")
		}
		return
	case p == nil:
		p = o.add(r)
		o.undismiss()
	default:
		o.repeat(p, r)
	}
	if old := feed.TrackingKey(r.Replaces); old != "" && old != p.Identity {
		o.correct(o.known(r.Replaces, p), p)
	}
}

func (o *Order) add(r Record) *Parcel {
	p := &Parcel{Parcel: r.Parcel, Identity: r.Identity(), Source: r.Source, Sequence: r.Sequence,
		State: Owed, RecordedAt: o.now, ChangedAt: o.now, dirty: true}
	p.Replaces = "" // kept as the other parcel's ReplacedBy
	o.Parcels = append(o.Parcels, p)
	return p
}

func (o *Order) undismiss() {
	if !o.DismissedAt.IsZero() || !o.AuditedAt.IsZero() {
		o.DismissedAt, o.AuditedAt, o.dirty = time.Time{}, time.Time{}, true
	}
}

// repeat handles a second record of the same parcel.
func (o *Order) repeat(p *Parcel, r Record) {
	// A correction keeps the time and the items of the number that it replaces, so that one's records still count.
	unsent := p.State == Owed || p.Closure == Replaced && p.SentAt.IsZero()
	switch {
	case p.Source == fromCorrection:
		p.take(r)
	case p.Closure == OtherChannel && !o.Seen.FulfilledByAmazon:
		p.take(r)
		o.move(p, Owed, "now recorded for this marketplace")
	case p.wentOut() && p.live() && r.Source == FromMessage && p.Source == FromMessage && p.lacksAny(r.Items) && o.Seen.Status != feed.Shipped:
		o.Flag(Missing, "a later message adds items to "+p.label()+", which is already sent; confirm them in Seller Central")
	case !unsent && p.State != Refused, r.Source.doubt() > p.Source.doubt():
	case r.Source != p.Source || p.State == Refused && r.Sequence >= p.Sequence:
		changed := p.Shipping != r.Shipping || !slices.Equal(p.Items, r.Items)
		if changed || r.Source != p.Source {
			p.take(r)
		}
		if changed && p.State == Refused {
			o.move(p, Owed, "its values changed")
		}
	case unsent:
		p.merge(r)
	}
}

// lacksAny reports whether the parcel stands for only some items, and not for one of these.
func (p *Parcel) lacksAny(items []feed.Item) bool {
	return len(p.Items) > 0 && slices.ContainsFunc(items, func(item feed.Item) bool { return p.indexOf(item) < 0 })
}

func (p *Parcel) indexOf(item feed.Item) int {
	return slices.IndexFunc(p.Items, func(have feed.Item) bool { return have.ID == item.ID && have.SKU == item.SKU })
}

func (p *Parcel) take(r Record) {
	p.Parcel, p.Source, p.Sequence, p.Lines, p.dirty = r.Parcel, r.Source, r.Sequence, nil, true
	p.Replaces = ""
}

// merge joins two records from one source: the later one's carrier, the earlier time, and the items of both,
// since some warehouses send a message for each item in a box.
func (p *Parcel) merge(r Record) {
	if r.DespatchedAt.Before(p.DespatchedAt) {
		p.DespatchedAt, p.dirty = r.DespatchedAt, true
	}
	if r.Sequence > p.Sequence {
		p.Carrier, p.Service, p.Shipping, p.Sequence, p.dirty = r.Carrier, r.Service, r.Shipping, r.Sequence, true
	}
	for _, item := range r.Items {
		i := p.indexOf(item)
		if i < 0 {
			p.Items, p.Lines, p.dirty = append(slices.Clip(p.Items), item), nil, true
		} else if item.Quantity > p.Items[i].Quantity {
			p.Items = slices.Clone(p.Items)
			p.Items[i].Quantity, p.Lines, p.dirty = item.Quantity, nil, true
		}
	}
}

// Reroute applies today's carrier rules to the parcels that have not been accepted.
func (o *Order) Reroute(carriers *feed.Carriers) {
	for _, p := range o.Parcels {
		if p.State != Owed && p.State != Refused {
			continue
		}
		if now, _, err := carriers.Resolve(p.Parcel); err == nil && now.Shipping != p.Shipping {
			p.Shipping = now.Shipping
			o.move(p, Owed, "its carrier rule changed")
		}
	}
}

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
	// Two corrections of one number: the later stands.
	if loser != old && cmp.Or(cmp.Compare(loser.Sequence, winner.Sequence), cmp.Compare(loser.Identity, winner.Identity)) > 0 {
		loser, winner = winner, loser
	}
	o.replace(loser, winner)
	if winner.Closure == ExtraBox || winner.Closure == ShippedElsewhere {
		o.move(winner, Owed, "it corrects "+loser.label())
	}
}

func (o *Order) replace(old, by *Parcel) {
	o.close(old, Replaced, "replaced by "+by.label())
	old.ReplacedBy = by.Identity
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
	var olds []*Parcel
	for _, old := range o.Parcels {
		if old != p && old.ReplacedBy != "" && o.Successor(old) == p {
			olds = append(olds, old)
		}
	}
	return olds
}

// origin is the first record of the box that p labels. A correction keeps its place, time and items.
func (o *Order) origin(p *Parcel) *Parcel {
	olds := slices.DeleteFunc(o.corrected(p), func(old *Parcel) bool { return old.Source == fromCorrection })
	if len(olds) == 0 {
		return p
	}
	return slices.MinFunc(olds, compareParcels)
}
