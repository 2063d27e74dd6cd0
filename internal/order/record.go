package order

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/record"
)

// MaxParcels is the most that one order can have. More are a fault of the warehouse, such as an order number that was filled down a column.
const MaxParcels = 200

// A Record says that a parcel left, unless it is marked as something else.
type Record struct {
	feed.Parcel
	// Account is that of its order.
	Account string `json:",omitempty"`
	Source  Source
	// Sequence orders the records of one source by when they were made. See [SequenceOf].
	Sequence int64
	// OtherChannel marks a parcel that is none of this marketplace's business.
	OtherChannel bool
	// Void marks a label that will never be used, and Return one for a parcel that is coming back.
	Void, Return bool
	// ReturnLabel marks a return whose number was never that of a parcel to the buyer, as "Returned" does not.
	ReturnLabel bool `json:",omitempty"`
	Details
}

// Left reports whether the record is of a parcel to be confirmed.
func (r Record) Left() bool { return !r.OtherChannel && !r.Void && !r.Return }

// OrderID is the [ID] of its order.
func (r Record) OrderID() string { return ID(r.Account, r.OrderNumber) }

// IDs lists the records' orders.
func IDs(records []Record) []string {
	ids := make([]string, len(records))
	for i := range records {
		ids[i] = records[i].OrderID()
	}
	return ids
}

// Recorder returns the change that gives each order its own records. keys, unless nil, gets the key of each record's parcel.
func Recorder(records []Record, keys []Key) func(*Order) {
	byOrder := make(map[string][]int, len(records))
	for i, r := range records {
		id := r.OrderID()
		byOrder[id] = append(byOrder[id], i)
	}
	return func(o *Order) {
		for _, i := range byOrder[o.ID()] {
			identity := o.Record(records[i])
			if keys != nil {
				keys[i] = Key{o.ID(), identity}
			}
		}
	}
}

// SequenceOf is the sequence of the index-th parcel of a message sent at a given time.
func SequenceOf(sent time.Time, index int) int64 { return sent.UnixMilli()*1_000_000 + int64(index) }

// Record takes in a record, and returns the identity of its parcel. That is empty if the order has too many.
// Repeats, and the order in which records arrive, change no outcome.
func (o *Order) Record(r Record) string {
	if r.DespatchedAt.After(o.now) {
		r.DespatchedAt = o.now
	}
	r.DespatchedAt = r.DespatchedAt.Truncate(time.Millisecond) // as it is stored
	if r.OtherChannel {
		r.WouldReplace = r.Replaces
	}
	p := o.parcelOf(r)
	switch {
	case p == nil && len(o.Parcels) >= MaxParcels:
		o.overflowed = true
		return ""
	case r.Void:
		if p == nil {
			p = o.add(r)
			p.Source = fromCorrection
		}
		o.applyReplaces(p, r.Replaces, true)
		o.void(p, r)
	case r.ReturnLabel:
		if p == nil {
			p = o.add(r)
		}
		o.void(p, r)
	case p == nil && r.Return:
		p = o.add(r)
		o.close(p, ReturnLabel, "it is a return label")
	case p == nil && r.OtherChannel:
		p = o.add(r)
		o.close(p, OtherChannel, "message.keep leaves it out")
	case p == nil:
		p = o.add(r)
		o.undismiss()
	case r.Left(), r.OtherChannel && !r.Return && p.Closure == OtherChannel && r.Shipping.Code != "":
		o.repeat(p, r)
	}
	if r.Left() {
		o.applyReplaces(p, r.Replaces, p.Void)
	}
	if p.Source != FromOperator {
		p.listWith(r.FirstBox)
	}
	return p.Identity
}

// applyReplaces closes the number that p corrects. A void label leaves alone one that an operator has chosen.
func (o *Order) applyReplaces(p *Parcel, number string, void bool) {
	if old := feed.TrackingKey(number); old != "" && old != p.Identity {
		if void && o.known(number, p).Source == FromOperator {
			return
		}
		o.undoUnsentCorrections() // The warehouse's word beats our own choice.
		o.correct(o.known(number, p), p)
	}
}

// parcelOf finds the parcel of which a record is a repeat, or returns nil.
func (o *Order) parcelOf(r Record) *Parcel {
	identity := r.Identity()
	if r.TrackingNumber != "" {
		return o.Parcel(identity)
	}
	// Untracked post has only its items and its time to go by. In doubt two records are of one parcel, which confirms less.
	var same *Parcel
	for _, p := range o.Parcels {
		sameItems := p.Identity == identity || strings.HasPrefix(p.Identity, identity+laterPost) || slices.Equal(p.Items, r.Items)
		twoSources := p.Source != r.Source || p.ItemsFrom != ""
		sameTime := record.SameTime(p.StatedTime, r.StatedTime)
		switch {
		case p.TrackingNumber != "":
		case sameItems && p.StatedTime == r.StatedTime:
			return p
		case same != nil:
		case twoSources && (sameItems || o.mayBeSameGoods(p.SKUs.Apply(p.Items), r.SKUs.Apply(r.Items), sameTime)),
			sameTime && (sameItems || p.Source == FromWarehouse && !twoSources): // An export may gain a row of the parcel.
			same = p
		}
	}
	return cmp.Or(same, o.Parcel(identity+laterPost+r.StatedTime))
}

// laterPost joins the identity of untracked post to its stated time, where an earlier parcel has the same items.
const laterPost = " at "

func (o *Order) add(r Record) *Parcel {
	p := &Parcel{Account: o.Account, Identity: r.Identity(), State: Owed, RecordedAt: o.now, ChangedAt: o.now}
	if r.TrackingNumber == "" && o.Parcel(p.Identity) != nil {
		p.Identity += laterPost + r.StatedTime
	}
	p.take(r)
	p.RecordedAs = p.describe()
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
	defer o.noteValues(p, p.describe())
	if r.Source == FromMessage && p.Source == FromMessage && len(r.StatedTime) > len(p.StatedTime) {
		p.StatedTime, p.dirty = r.StatedTime, true
	}
	// A correction keeps the time and the items of the number that it replaces, so that one's records still count.
	unsent := p.State == Owed || p.superseded() && p.SentAt.IsZero()
	if (unsent || p.State == Refused) && !r.OtherChannel && r.Source.rank() > p.Source.rank() {
		p.borrowItems(r)
	}
	if r.TransparencyCodes = joinCodes(p.TransparencyCodes, r.TransparencyCodes); !r.OtherChannel && len(r.TransparencyCodes) > len(p.TransparencyCodes) {
		p.TransparencyCodes, p.dirty = r.TransparencyCodes, true
	}
	r = p.keepItems(r)
	switch {
	case p.Source == fromCorrection, r.OtherChannel && p.Shipping.Code == "":
		p.take(r)
	case r.OtherChannel:
		p.merge(r)
	case p.PassedOver() && !p.Void && !o.notOurs():
		p.take(r)
		o.undismiss()
		o.move(p, Owed, "now recorded for this marketplace")
	case p.wentOut() && p.live() && r.Source == FromMessage && p.Source == FromMessage && p.lacksAny(r.Items) && o.Seen.Status != feed.Shipped:
		o.Flag(Missing, "a later message adds items to "+p.label()+", which is already sent; confirm them "+ByHand(o.Account))
	case !unsent && p.State != Refused, r.Source.rank() > p.Source.rank():
	case r.Source != p.Source || p.State == Refused && r.Sequence >= p.Sequence:
		changed := p.Shipping != r.Shipping || !slices.Equal(p.Items, r.Items) || !maps.Equal(p.SKUs, r.SKUs)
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

// noteValues adds an entry to the history if a parcel's values are no longer as they were.
func (o *Order) noteValues(p *Parcel, before string) {
	if now := p.describe(); now != before {
		o.note(p.Identity, "values changed", now)
	}
}

// lacksAny reports whether the parcel stands for only some items, and not for one of these.
func (p *Parcel) lacksAny(items []feed.Item) bool {
	return len(p.Items) > 0 && slices.ContainsFunc(items, func(item feed.Item) bool { return p.indexOf(item) < 0 })
}

func (p *Parcel) indexOf(item feed.Item) int {
	return slices.IndexFunc(p.Items, func(have feed.Item) bool {
		if have.ID != "" && item.ID != "" {
			return have.ID == item.ID
		}
		return have.SKU != "" && strings.EqualFold(have.SKU, item.SKU)
	})
}

// keepItems gives a record that names no items the parcel's, since saying nothing does not mean that more left.
func (p *Parcel) keepItems(r Record) Record {
	if len(r.Items) == 0 && len(p.Items) > 0 && !p.PassedOver() {
		r.Items, r.SKUs = p.Items, p.SKUs
		if from := cmp.Or(p.ItemsFrom, p.Source); from.rank() > r.Source.rank() {
			r.ItemsFrom = from
		}
	}
	return r
}

// borrowItems takes the items of a less trusted record, unless a better one has named any.
func (p *Parcel) borrowItems(r Record) {
	if len(r.Items) > 0 && !p.wentOut() && !p.PassedOver() && p.Source != FromOperator && (len(p.Items) == 0 || p.ItemsFrom != "") {
		r.ItemsFrom = r.Source
		p.mergeItems(r)
	}
}

// listWith notes a box for which the same items were listed. No later record takes that back.
func (p *Parcel) listWith(first string) {
	switch {
	case first == "" || first == p.FirstBox || slices.Contains(p.OtherFirstBoxes, first):
	case p.FirstBox == "":
		p.FirstBox, p.dirty = first, true
	case len(p.OtherFirstBoxes) < MaxParcels:
		p.OtherFirstBoxes, p.dirty = append(slices.Clip(p.OtherFirstBoxes), first), true
	}
}

func (p *Parcel) take(r Record) {
	if p.FirstBox != "" {
		r.FirstBox, r.OtherFirstBoxes = p.FirstBox, p.OtherFirstBoxes
	}
	r.Shadowed = p.Shadowed
	p.Parcel, p.Details, p.Source, p.Sequence, p.Lines, p.dirty = r.Parcel, r.Details, r.Source, r.Sequence, nil, true
	p.Replaces = "" // kept as the other parcel's ReplacedBy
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
	p.mergeItems(r)
}

// mergeItems never joins the lists of two sources, which may have different names for one item. The better source's list stands.
func (p *Parcel) mergeItems(r Record) {
	if len(r.Items) > 0 && r.ItemsFrom != p.ItemsFrom {
		if len(p.Items) > 0 && cmp.Or(r.ItemsFrom, r.Source).rank() > cmp.Or(p.ItemsFrom, p.Source).rank() {
			return
		}
		p.Items, p.SKUs, p.ItemsFrom = nil, nil, r.ItemsFrom
	}
	if len(r.SKUs) > 0 {
		p.SKUs, p.dirty = merged(p.SKUs, r.SKUs), true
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

func merged(a, b SKUs) SKUs {
	both := maps.Clone(b)
	maps.Copy(both, a)
	return both
}

// Reroute applies today's carrier rules and SKUs to the parcels that have not been accepted.
func (o *Order) Reroute(carriers *feed.Carriers, skus SKUs) {
	for _, p := range o.Parcels {
		if p.State != Owed && p.State != Refused {
			continue
		}
		if now, _, err := carriers.ResolveShipping(p.Parcel); err == nil && now.Shipping != p.Shipping {
			p.Shipping = now.Shipping
			o.move(p, Owed, "its carrier rule changed; "+p.describe())
		}
		if now := skus.For(p.Items); !maps.Equal(now, p.SKUs) {
			p.SKUs, p.Lines = now, nil
			o.move(p, Owed, "skus changed, so it holds "+DescribeItems(now.Apply(p.Items)))
		}
	}
}
