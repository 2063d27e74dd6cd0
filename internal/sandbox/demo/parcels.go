package demo

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A packer invents parcels: the same ones each time, and never two for one order.
type packer struct {
	random *rand.Rand
	packed int
}

func newPacker() *packer { return &packer{random: rand.New(rand.NewPCG(1, 2))} }

// pack returns n parcels, which left evenly between two times.
func (p *packer) pack(n int, first, last time.Time) []feed.Parcel {
	parcels := make([]feed.Parcel, n)
	for i := range parcels {
		p.packed++
		parcel := feed.Parcel{
			OrderNumber:  fmt.Sprintf("%d-%07d-%07d", 202+p.random.IntN(5), p.random.IntN(1e7), 4_100_000+p.packed),
			DespatchedAt: first.Add(last.Sub(first) / time.Duration(n) * time.Duration(i)).Truncate(time.Second),
			Warehouse:    [...]string{"Leeds", "Leeds", "Bristol"}[p.random.IntN(3)],
		}
		switch p.random.IntN(3) {
		case 0:
			parcel.Carrier, parcel.TrackingNumber = "Royal Mail", fmt.Sprintf("3201748200%011X", p.random.Int64N(1<<44))
		case 1:
			parcel.Carrier, parcel.TrackingNumber = "DPD", fmt.Sprintf("1550%010d", p.random.Int64N(1e10))
		default:
			parcel.Carrier, parcel.TrackingNumber = "Evri", fmt.Sprintf("H01HYA%010d", p.random.Int64N(1e10))
		}
		parcels[i] = parcel
	}
	return parcels
}

// orderOf is the order that a parcel fills.
func orderOf(p feed.Parcel, deadline time.Time) ordersim.Order {
	return ordersim.Order{Number: p.OrderNumber, Created: p.DespatchedAt.Add(-20 * time.Hour), Deadline: deadline}
}

// messageOf is what the warehouse puts on the queue.
func messageOf(p feed.Parcel) string {
	body, _ := json.Marshal(struct {
		Order     string      `json:"order_number"`
		Carrier   string      `json:"carrier"`
		Tracking  string      `json:"tracking_number"`
		Left      string      `json:"despatched_at"`
		Warehouse string      `json:"warehouse"`
		Items     []feed.Item `json:"line_items,omitempty"`
	}{p.OrderNumber, p.Carrier, p.TrackingNumber, p.DespatchedAt.Format(time.RFC3339), p.Warehouse, p.Items})
	return string(body)
}

// writeExport writes the warehouse's own record.
func writeExport(path string, parcels []feed.Parcel) error {
	rows := [][]string{{"Order number", "Carrier", "Tracking number", "Despatched at", "Warehouse", "SKU", "Quantity"}}
	for _, p := range parcels {
		parcel := []string{p.OrderNumber, p.Carrier, p.TrackingNumber, p.DespatchedAt.Format(time.RFC3339), p.Warehouse}
		if len(p.Items) == 0 {
			rows = append(rows, append(parcel, "", ""))
		}
		for _, item := range p.Items {
			rows = append(rows, slices.Concat(parcel, []string{item.SKU, strconv.Itoa(item.Quantity)}))
		}
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}
