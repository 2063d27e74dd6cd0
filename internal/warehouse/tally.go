package warehouse

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/record"
)

// A tally joins the rows of a source's exports into parcels.
type tally struct {
	skus    order.SKUs
	parcels []*tallied
	bad     []intake.BadRow
	index   map[parcelKey]*tallied
	seed    maphash.Seed
	// voids are the labels that a row marks void or cancelled, in the order of those rows.
	voids     []*order.Record
	voidIndex map[parcelKey]*order.Record
	// withdrawn has the item of each such row, if it names one, and held that of each row that is neither void nor a parcel yet.
	withdrawn, held map[parcelKey][]string
}

// A tallied parcel keeps its own counts, so that a row costs one look in a large map.
type tallied struct {
	order.Record
	// rows and counts are of one export: digests of its rows, and how many of each of Items they hold.
	export string
	rows   []uint64
	counts []int
}

// maxParcelRows keeps the searches within a parcel short.
const maxParcelRows = 1000

// A parcelKey has the order's id, and not its number, since two accounts may use one number.
type parcelKey struct{ order, number string }

func orderOf(p order.Record) string { return order.ID(p.Account, p.OrderNumber) }

func newTally(skus order.SKUs) *tally {
	return &tally{skus: skus, index: map[parcelKey]*tallied{}, voidIndex: map[parcelKey]*order.Record{}, seed: maphash.MakeSeed(),
		withdrawn: map[parcelKey][]string{}, held: map[parcelKey][]string{}}
}

func keyOf(p order.Record) parcelKey {
	if p.TrackingNumber == "" {
		return parcelKey{orderOf(p), "untracked at " + p.StatedTime}
	}
	return parcelKey{orderOf(p), feed.TrackingKey(p.TrackingNumber)}
}

// add counts the parcels of one row, unless the export has had exactly that row before. Too few of an
// item leaves the order open, which is reported; too many would charge for goods that have not left.
func (t *tally) add(export string, cells []string, parcels []order.Record) error {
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
		if err := known.addCodes(p.TransparencyCodes); err != nil {
			return err
		}
		known.rows, outcome = append(known.rows, digest), nil
		if p.DespatchedAt.Before(known.DespatchedAt) {
			known.DespatchedAt = p.DespatchedAt
		}
		known.FirstBox = cmp.Or(known.FirstBox, p.FirstBox)
		for _, item := range p.Items {
			known.count(item)
		}
	}
	return outcome
}

// find returns the parcel's entry, which it makes if need be, ready for the rows of an export.
func (t *tally) find(export string, p order.Record) *tallied {
	key := keyOf(p)
	known := t.index[key]
	if known == nil {
		p.Items, p.TransparencyCodes = nil, nil
		known = &tallied{Record: p}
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

// addCodes adds all of a row's codes that are new, or none.
func (p *tallied) addCodes(codes []feed.TransparencyCode) error {
	all := p.TransparencyCodes
	for _, code := range codes {
		if !slices.ContainsFunc(p.TransparencyCodes, func(have feed.TransparencyCode) bool { return have.Code == code.Code }) {
			all = append(all, code)
		}
	}
	if len(all) > record.MaxCodes {
		return record.ErrTooManyCodes
	}
	p.TransparencyCodes = all
	return nil
}

// withdraw notes a void or cancelled row, which outweighs any other row of its label and item.
func (t *tally) withdraw(void order.Record, item string) {
	key := keyOf(void)
	if known := t.voidIndex[key]; known == nil {
		t.voids, t.voidIndex[key] = append(t.voids, &void), &void
	} else {
		addToVoid(void, known)
	}
	t.withdrawn[key] = withItem(t.withdrawn[key], item)
}

// addToVoid gives a void what another row says of its label: the number that it replaced, and items for the next number to take over.
func addToVoid(from order.Record, void *order.Record) {
	void.Replaces = cmp.Or(void.Replaces, from.Replaces)
	for _, item := range from.Items {
		if len(void.Items) < maxParcelRows && !slices.ContainsFunc(void.Items, func(have feed.Item) bool { return have.ID == item.ID && have.SKU == item.SKU }) {
			void.Items = append(void.Items, item)
		}
	}
}

// hold notes an item that may yet leave under a label, so that cancelling another item does not void the label.
func (t *tally) hold(order, trackingNumber, item string) {
	if key := (parcelKey{order, feed.TrackingKey(trackingNumber)}); key.number != "" {
		t.held[key] = withItem(t.held[key], item)
	}
}

func withItem(items []string, item string) []string {
	if len(items) == maxParcelRows || slices.Contains(items, item) {
		return items
	}
	return append(items, strings.Clone(item))
}

// take removes the bad rows, and all that is known of the orders that no later row can add to.
// It also counts the parcels that another row has withdrawn.
func (t *tally) take(complete func(order string) bool) (rows intake.Rows, withdrawn int) {
	rows.Records, rows.Bad, t.bad = make([]order.Record, 0, len(t.parcels)), t.bad, nil
	standing := map[parcelKey]bool{} // The labels that keep some of their items.
	t.parcels = slices.DeleteFunc(t.parcels, func(entry *tallied) bool {
		if !complete(orderOf(entry.Record)) {
			return false
		}
		p, key := entry.Record, keyOf(entry.Record)
		if gone := t.withdrawn[key]; len(gone) > 0 {
			addToVoid(p, t.voidIndex[key])
			p.Items = slices.DeleteFunc(p.Items, func(item feed.Item) bool { return covers(gone, item.SKU) || covers(gone, item.ID) })
			p.TransparencyCodes = slices.DeleteFunc(p.TransparencyCodes, func(c feed.TransparencyCode) bool { return covers(gone, c.SKU) || covers(gone, c.ItemID) })
			if standing[key] = len(p.Items) > 0; !standing[key] {
				withdrawn++
				return true
			}
		}
		p.SKUs = t.skus.For(p.Items)
		rows.Records = append(rows.Records, p)
		return true
	})
	t.voids = slices.DeleteFunc(t.voids, func(void *order.Record) bool {
		if !complete(orderOf(*void)) {
			return false
		}
		key := keyOf(*void)
		if !standing[key] && !slices.ContainsFunc(t.held[key], func(item string) bool { return !covers(t.withdrawn[key], item) }) {
			void.SKUs = t.skus.For(void.Items)
			rows.Voids = append(rows.Voids, *void)
		}
		delete(t.withdrawn, key)
		delete(t.voidIndex, key)
		return true
	})
	maps.DeleteFunc(t.held, func(key parcelKey, _ []string) bool { return complete(key.order) })
	t.index = make(map[parcelKey]*tallied, len(t.parcels))
	for _, entry := range t.parcels {
		t.index[keyOf(entry.Record)] = entry
	}
	return rows, withdrawn
}

// covers reports whether the items of a label's void rows include one. A row that names none voids them all.
func covers(gone []string, item string) bool {
	return slices.ContainsFunc(gone, func(other string) bool { return other == "" || strings.EqualFold(other, item) })
}

func everyOrder(string) bool { return true }
