package job

import (
	"cmp"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A ShownParcel is how every verb and route shows a parcel that is to be sent. Its JSON is part of the command line's contract.
type ShownParcel struct {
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

// ShowParcel gives the parcel's time in a zone.
func ShowParcel(p order.Record, zone *time.Location) ShownParcel {
	return ShownParcel{p.OrderNumber, cmp.Or(p.Account, order.FirstAccount), p.Shipping.Code, p.Shipping.Name, p.Shipping.Method, p.TrackingNumber,
		p.DespatchedAt.In(zone).Truncate(time.Second), p.Warehouse, p.Items, p.Replaces, p.TransparencyCodes}
}

// ShowParcels is [ShowParcel] for several.
func ShowParcels(all []order.Record, zone *time.Location) []ShownParcel {
	shown := make([]ShownParcel, len(all))
	for i, p := range all {
		shown[i] = ShowParcel(p, zone)
	}
	return shown
}

// CarrierText is the code, with the name that goes beside it.
func (p ShownParcel) CarrierText() string {
	if p.CarrierName != "" {
		return p.Carrier + " (" + p.CarrierName + ")"
	}
	return p.Carrier
}

// Remarks lists what else goes with the parcel, and is often empty.
func (p ShownParcel) Remarks() string {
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
	return strings.Join(notes, ", ")
}
