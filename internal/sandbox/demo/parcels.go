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
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A parcel is one that left, and the account of its order.
type parcel struct {
	feed.Parcel
	account string
}

func (p parcel) orderID() string { return order.ID(p.account, p.OrderNumber) }

// usualMix is the accounts of every ten orders.
var usualMix = []string{Amazon, Amazon, Ebay, Amazon, Amazon, Mirakl, Amazon, Ebay, Amazon, Amazon}

// A packer invents parcels: the same ones each time, and never two for one order.
type packer struct {
	random *rand.Rand
	packed int
}

func newPacker() *packer { return &packer{random: rand.New(rand.NewPCG(1, 2))} }

// pack returns n parcels, which left evenly between two times, and go to the accounts of mix in turn.
func (p *packer) pack(n int, mix []string, first, last time.Time) []parcel {
	parcels := make([]parcel, n)
	for i := range parcels {
		parcels[i] = p.packOne(mix[p.packed%len(mix)], first.Add(last.Sub(first)/time.Duration(n)*time.Duration(i)))
	}
	return parcels
}

func (p *packer) packOne(account string, left time.Time) parcel {
	p.packed++
	box := feed.Parcel{
		OrderNumber: p.orderNumber(account), DespatchedAt: left.Truncate(time.Second),
		Warehouse: [...]string{"Leeds", "Leeds", "Bristol"}[p.random.IntN(3)],
	}
	switch p.random.IntN(3) {
	case 0:
		box.Carrier, box.TrackingNumber = "Royal Mail", fmt.Sprintf("3201748200%011X", p.random.Int64N(1<<44))
	case 1:
		box.Carrier, box.TrackingNumber = "DPD", fmt.Sprintf("1550%010d", p.random.Int64N(1e10))
	default:
		box.Carrier, box.TrackingNumber = "Evri", fmt.Sprintf("H01HYA%010d", p.random.Int64N(1e10))
	}
	return parcel{box, account}
}

func (p *packer) orderNumber(account string) string {
	switch account {
	case Ebay:
		return fmt.Sprintf("%02d-%05d-%05d", 1+p.random.IntN(27), 13_500+p.packed/1e5, p.packed%1e5)
	case Mirakl:
		return fmt.Sprintf("%d-A", 1_060_000+p.packed)
	}
	return fmt.Sprintf("%d-%07d-%07d", 202+p.random.IntN(5), p.random.IntN(1e7), 4_100_000+p.packed)
}

// orderOf is the order that a parcel fills.
func orderOf(p parcel, deadline time.Time) ordersim.Order {
	return ordersim.Order{Number: p.OrderNumber, Created: p.DespatchedAt.Add(-20 * time.Hour), Deadline: deadline}
}

// messageOf is what the warehouse puts on the queue.
func messageOf(p parcel) string {
	body, _ := json.Marshal(struct {
		Channel   string      `json:"channel"`
		Order     string      `json:"order_number"`
		Carrier   string      `json:"carrier"`
		Tracking  string      `json:"tracking_number"`
		Left      string      `json:"despatched_at"`
		Warehouse string      `json:"warehouse"`
		Items     []feed.Item `json:"line_items,omitempty"`
	}{p.account, p.OrderNumber, p.Carrier, p.TrackingNumber, p.DespatchedAt.Format(time.RFC3339), p.Warehouse, p.Items})
	return string(body)
}

// writeExport writes the warehouse's own record. Its last column, the channel, is left out if every order's shape tells its account.
func writeExport(path string, parcels []parcel) error {
	rows := [][]string{{"Order number", "Carrier", "Tracking number", "Despatched at", "Warehouse", "SKU", "Quantity", "Channel"}}
	for _, p := range parcels {
		cells := []string{p.OrderNumber, p.Carrier, p.TrackingNumber, p.DespatchedAt.Format(time.RFC3339), p.Warehouse}
		if len(p.Items) == 0 {
			rows = append(rows, append(cells, "", "", p.account))
		}
		for _, item := range p.Items {
			rows = append(rows, slices.Concat(cells, []string{item.SKU, strconv.Itoa(item.Quantity), p.account}))
		}
	}
	if !slices.ContainsFunc(parcels, func(p parcel) bool { return p.account == Mirakl }) {
		for i, row := range rows {
			rows[i] = row[:len(row)-1]
		}
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}
