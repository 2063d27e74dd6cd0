package main

import (
	"cmp"
	"slices"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/order"
)

// parcelRows names the accounts only if any is not the amazon block's.
func parcelRows(parcels []job.ShownParcel) [][]string {
	return parcelTable(parcels, slices.ContainsFunc(parcels, func(p job.ShownParcel) bool { return p.Account != order.FirstAccount }))
}

func parcelTable(parcels []job.ShownParcel, withAccounts bool) (rows [][]string) {
	for _, p := range parcels {
		row := []string{p.OrderNumber, p.CarrierText(), p.Service, cmp.Or(p.TrackingNumber, "untracked"),
			p.DespatchedAt.Format("Mon 2 Jan 2006 15:04"), p.Remarks()}
		if withAccounts {
			row = slices.Insert(row, 0, p.Account)
		}
		rows = append(rows, row)
	}
	return rows
}
