package main

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A parcel is how every verb shows one. Its JSON is part of the command line's contract.
type parcel struct {
	OrderNumber string `json:"order_number"`
	Account     string `json:"account"`
	// Carrier is Amazon's code, and CarrierName goes with the code "Other".
	Carrier        string      `json:"carrier"`
	CarrierName    string      `json:"carrier_name,omitempty"`
	Service        string      `json:"service"`
	TrackingNumber string      `json:"tracking_number"`
	DespatchedAt   time.Time   `json:"despatched_at"`
	Warehouse      string      `json:"warehouse,omitempty"`
	Items          []feed.Item `json:"items,omitempty"`
	Replaces       string      `json:"replaces,omitempty"`

	TransparencyCodes []feed.TransparencyCode `json:"transparency_codes,omitempty"`
}

func parcelOf(p order.Record, zone *time.Location) parcel {
	return parcel{p.OrderNumber, cmp.Or(p.Account, order.FirstAccount), p.Shipping.Code, p.Shipping.Name, p.Shipping.Method, p.TrackingNumber,
		p.DespatchedAt.In(zone).Truncate(time.Second), p.Warehouse, p.Items, p.Replaces, p.TransparencyCodes}
}

func parcelsOf(all []order.Record, zone *time.Location) []parcel {
	shown := make([]parcel, len(all))
	for i, p := range all {
		shown[i] = parcelOf(p, zone)
	}
	return shown
}

// parcelRows names the accounts only if any is not the amazon block's.
func parcelRows(parcels []parcel) [][]string {
	return parcelTable(parcels, slices.ContainsFunc(parcels, func(p parcel) bool { return p.Account != order.FirstAccount }))
}

func parcelTable(parcels []parcel, withAccounts bool) (rows [][]string) {
	for _, p := range parcels {
		carrier := p.Carrier
		if p.CarrierName != "" {
			carrier += " (" + p.CarrierName + ")"
		}
		var notes []string
		if len(p.Items) > 0 {
			notes = append(notes, order.DescribeItems(p.Items))
		}
		if p.Replaces != "" {
			notes = append(notes, "replaces "+p.Replaces)
		}
		if len(p.TransparencyCodes) > 0 {
			notes = append(notes, plain.Count(len(p.TransparencyCodes), "Transparency code"))
		}
		row := []string{p.OrderNumber, carrier, p.Service, cmp.Or(p.TrackingNumber, "untracked"),
			p.DespatchedAt.Format("Mon 2 Jan 2006 15:04"), strings.Join(notes, ", ")}
		if withAccounts {
			row = slices.Insert(row, 0, p.Account)
		}
		rows = append(rows, row)
	}
	return rows
}
