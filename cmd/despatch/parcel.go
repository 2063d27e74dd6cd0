package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// A parcel is how every verb shows one. Its JSON is part of the command line's contract.
type parcel struct {
	OrderNumber string `json:"order_number"`
	// Carrier is Amazon's code, and CarrierName goes with the code "Other".
	Carrier        string      `json:"carrier"`
	CarrierName    string      `json:"carrier_name,omitempty"`
	Service        string      `json:"service"`
	TrackingNumber string      `json:"tracking_number"`
	DespatchedAt   time.Time   `json:"despatched_at"`
	Warehouse      string      `json:"warehouse,omitempty"`
	Items          []feed.Item `json:"items,omitempty"`
	Replaces       string      `json:"replaces,omitempty"`
}

func parcelsOf(all []feed.Parcel, zone *time.Location) []parcel {
	shown := make([]parcel, len(all))
	for i, p := range all {
		shown[i] = parcel{p.OrderNumber, p.Shipping.Code, p.Shipping.Name, p.Shipping.Method, p.TrackingNumber,
			p.DespatchedAt.In(zone).Truncate(time.Second), p.Warehouse, p.Items, p.Replaces}
	}
	return shown
}

func parcelRows(parcels []parcel) (rows [][]string) {
	for _, p := range parcels {
		carrier := p.Carrier
		if p.CarrierName != "" {
			carrier += " (" + p.CarrierName + ")"
		}
		var notes []string
		for _, item := range p.Items {
			name := cmp.Or(item.SKU, item.ID)
			if item.Quantity > 0 {
				name = fmt.Sprintf("%d x %s", item.Quantity, name)
			}
			notes = append(notes, name)
		}
		if p.Replaces != "" {
			notes = append(notes, "replaces "+p.Replaces)
		}
		rows = append(rows, []string{p.OrderNumber, carrier, p.Service, cmp.Or(p.TrackingNumber, "untracked"),
			p.DespatchedAt.Format("Mon 2 Jan 2006 15:04"), strings.Join(notes, ", ")})
	}
	return rows
}
