package warehouse

import (
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/reconcile"
)

// A tally joins the rows of a source's exports into parcels.
type tally struct {
	parcels []feed.Parcel
	bad     []reconcile.BadRow
	index   map[parcelKey]int
	// counted is how many of an item each export has put in a parcel.
	counted map[itemKey]int
	rows    map[[sha256.Size]byte]bool
	// withdrawn holds labels marked void or cancelled, each with the item of its row, if any.
	withdrawn map[parcelKey][]string
}

type parcelKey struct{ order, number string }

type itemKey struct {
	export, id, sku string
	parcel          int
}

func newTally() *tally {
	return &tally{index: map[parcelKey]int{}, counted: map[itemKey]int{}, rows: map[[sha256.Size]byte]bool{}, withdrawn: map[parcelKey][]string{}}
}

func keyOf(p feed.Parcel) parcelKey {
	if p.TrackingNumber == "" {
		return parcelKey{p.OrderNumber, "untracked on " + p.DespatchedAt.Format(time.DateOnly)}
	}
	return parcelKey{p.OrderNumber, feed.TrackingKey(p.TrackingNumber)}
}

// add counts the parcels of one row, unless the export has had exactly that row before. Too few of an
// item leaves the order open, which is reported; too many would charge for goods that have not left.
func (t *tally) add(export string, cells []string, parcels []feed.Parcel) bool {
	digest := sha256.Sum256([]byte(export + "\x00" + strings.Join(cells, "\x00")))
	if t.rows[digest] {
		return false
	}
	t.rows[digest] = true
	for n, p := range parcels {
		key, items := keyOf(p), p.Items
		if slices.ContainsFunc(parcels[:n], func(earlier feed.Parcel) bool { return keyOf(earlier) == key }) {
			continue
		}
		i, known := t.index[key]
		if !known {
			i, p.Items = len(t.parcels), nil
			t.index[key], t.parcels = i, append(t.parcels, p)
		}
		if p.DespatchedAt.Before(t.parcels[i].DespatchedAt) {
			t.parcels[i].DespatchedAt = p.DespatchedAt
		}
		for _, item := range items {
			t.count(export, i, item)
		}
	}
	return true
}

// count sums an item within an export. Between exports the larger count stands, since they overlap.
func (t *tally) count(export string, parcel int, item feed.Item) {
	key, p := itemKey{export, item.ID, item.SKU, parcel}, &t.parcels[parcel]
	t.counted[key] += item.Quantity
	i := slices.IndexFunc(p.Items, func(other feed.Item) bool { return other.ID == item.ID && other.SKU == item.SKU })
	if i < 0 {
		i, p.Items = len(p.Items), append(p.Items, item)
	}
	p.Items[i].Quantity = max(p.Items[i].Quantity, t.counted[key])
}

// withdraw notes a void or cancelled row, which outweighs any other row of its label and item.
func (t *tally) withdraw(order, trackingCell, item string) {
	numbers, _ := trackingNumbers(trackingCell, func(string) bool { return false }) // An unreadable one matches no parcel.
	for _, number := range numbers {
		key := parcelKey{order, feed.TrackingKey(number)}
		t.withdrawn[key] = append(t.withdrawn[key], item)
	}
}

func (t *tally) records() reconcile.Records {
	records := reconcile.Records{Parcels: t.parcels[:0], Bad: t.bad}
	for _, p := range t.parcels {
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
