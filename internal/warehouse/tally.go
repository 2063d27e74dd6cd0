package warehouse

import (
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/outbound"
)

// A tally joins the rows of a source's exports into parcels.
type tally struct {
	parcels []*tallied
	bad     []outbound.BadRow
	index   map[parcelKey]*tallied
	seed    maphash.Seed
	// withdrawn holds labels marked void or cancelled, each with the item of its row, if any.
	withdrawn map[parcelKey][]string
}

// A tallied parcel keeps its own counts, so that a row costs one look in a large map.
type tallied struct {
	feed.Parcel
	// rows and counts are of one export: digests of its rows, and how many of each of Items they hold.
	export string
	rows   []uint64
	counts []int
}

// maxParcelRows keeps the searches within a parcel short.
const maxParcelRows = 1000

type parcelKey struct{ order, number string }

func newTally() *tally {
	return &tally{index: map[parcelKey]*tallied{}, seed: maphash.MakeSeed(), withdrawn: map[parcelKey][]string{}}
}

func keyOf(p feed.Parcel) parcelKey {
	if p.TrackingNumber == "" {
		return parcelKey{p.OrderNumber, "untracked on " + p.DespatchedAt.Format(time.DateOnly)}
	}
	return parcelKey{p.OrderNumber, feed.TrackingKey(p.TrackingNumber)}
}

// add counts the parcels of one row, unless the export has had exactly that row before. Too few of an
// item leaves the order open, which is reported; too many would charge for goods that have not left.
func (t *tally) add(export string, cells []string, parcels []feed.Parcel) error {
	var digest uint64
	for _, cell := range cells {
		digest = digest*31 + maphash.String(t.seed, cell)
	}
	var outcome error = skipped("the same as an earlier row, so counted once")
	for _, p := range parcels {
		known := t.find(export, p)
		if slices.Contains(known.rows, digest) {
			continue
		}
		if len(known.rows) == maxParcelRows {
			return fmt.Errorf("the parcel has over %d rows; export one row for each parcel, or for each item", maxParcelRows)
		}
		known.rows, outcome = append(known.rows, digest), nil
		if p.DespatchedAt.Before(known.DespatchedAt) {
			known.DespatchedAt = p.DespatchedAt
		}
		for _, item := range p.Items {
			known.count(item)
		}
	}
	return outcome
}

// find returns the parcel's entry, which it makes if need be, ready for the rows of an export.
func (t *tally) find(export string, p feed.Parcel) *tallied {
	key := keyOf(p)
	known := t.index[key]
	if known == nil {
		p.Items = nil
		known = &tallied{Parcel: p}
		t.index[key], t.parcels = known, append(t.parcels, known)
	}
	if known.export != export {
		known.export, known.rows = export, nil
		clear(known.counts)
	}
	return known
}

// count sums an item within an export. Between exports the larger count stands, since they overlap.
func (p *tallied) count(item feed.Item) {
	i := slices.IndexFunc(p.Items, func(other feed.Item) bool { return other.ID == item.ID && other.SKU == item.SKU })
	if i < 0 {
		i, p.Items, p.counts = len(p.Items), append(p.Items, item), append(p.counts, 0)
	}
	p.counts[i] += item.Quantity
	p.Items[i].Quantity = max(p.Items[i].Quantity, p.counts[i])
}

// withdraw notes a void or cancelled row, which outweighs any other row of its label and item.
func (t *tally) withdraw(order, trackingCell, item string) {
	numbers, _ := trackingNumbers(trackingCell, func(string) bool { return false }) // An unreadable one matches no parcel.
	for _, number := range numbers {
		key := parcelKey{order, feed.TrackingKey(number)}
		t.withdrawn[key] = append(t.withdrawn[key], item)
	}
}

func (t *tally) records() outbound.Records {
	records := outbound.Records{Parcels: make([]feed.Parcel, 0, len(t.parcels)), Bad: t.bad}
	for _, entry := range t.parcels {
		p := entry.Parcel
		if gone := t.withdrawn[keyOf(p)]; len(gone) > 0 {
			p.Items = slices.DeleteFunc(p.Items, func(item feed.Item) bool {
				return slices.Contains(gone, "") || slices.Contains(gone, item.SKU) || slices.Contains(gone, item.ID)
			})
			if len(p.Items) == 0 {
				continue
			}
		}
		records.Parcels = append(records.Parcels, p)
	}
	return records
}
