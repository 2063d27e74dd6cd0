package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/test/contract"
	"github.com/despatchfeed/despatch/test/reporttest"
)

// The fixture of format 1 never changes, and has a row in every table and a parcel in every state.
func TestContractJSONOfStatusOrderAndLedgerCopy(t *testing.T) {
	offline(t, map[string]string{
		"despatch.yaml": "ledger: despatch.db\n",
		"despatch.db":   string(contract.ReadInternalFile(t, "testdata/format-1/sqlite.db")),
	})
	synctest.Test(t, func(t *testing.T) {
		outputs := contract.Outputs{}
		// The fixture's run of 17:30 is unfinished. By 22:12 the run of 21:30 is overdue.
		time.Sleep(time.Until(time.Date(2026, time.November, 10, 18, 0, 0, 0, time.UTC)))
		outputs["status-unfinished-slot"] = jsonOutput(t, 0, "status")
		time.Sleep(time.Until(time.Date(2026, time.November, 10, 22, 12, 0, 0, time.UTC)))
		outputs["status-overdue-slot"] = jsonOutput(t, 0, "status")
		// Each order of the fixture that has a parcel is found by one of these tracking numbers.
		for _, tracking := range []string{"A", "B"} {
			outputs["order-tracking-"+tracking] = jsonOutput(t, 0, "order", tracking)
		}
		outputs["ledger-copy"] = jsonOutput(t, 0, "ledger", "copy", "despatch.db", "backup.db")
		contract.CheckJSON(t, "ledger", outputs)
	})
}

func TestContractJSONOfReport(t *testing.T) {
	onCall(t, func(t *testing.T, s *reporttest.Shop) {
		outputs := contract.Outputs{}
		outputs["status-empty"] = jsonOutput(t, 0, "status")
		// The counts all differ, so that two fields cannot swap their meanings unnoticed.
		yesterday := time.Now().AddDate(0, 0, -1)
		s.Due(yesterday, 14, "Leeds", time.Hour, 2*time.Hour)
		s.Due(yesterday, 1, "Leeds", 25*time.Hour, 26*time.Hour)
		s.Due(yesterday, 2, "Hull", time.Hour, 25*time.Hour)
		s.Due(yesterday, 4, "Hull", time.Hour, 0)
		s.Due(yesterday.AddDate(0, 0, -15), 4, "Leeds", time.Hour, 2*time.Hour)
		s.Orders(5, reporttest.Leaves(yesterday, feed.Parcel{TrackingNumber: "A"}))
		s.Orders(3, reporttest.Leaves(yesterday, feed.Parcel{TrackingNumber: "A"}), reporttest.Accepted(yesterday.Add(time.Minute), "A"))
		outputs["report"] = jsonOutput(t, 0, "report")
		contract.CheckJSON(t, "report", outputs)
	})
}

// No release has this output yet, so it has no baseline.
func TestContractARowOfOrdersHasItsFields(t *testing.T) {
	onCall(t, func(t *testing.T, s *reporttest.Shop) {
		type list struct{ Orders []map[string]json.RawMessage }
		if none := answerOf[list](t, "orders").Orders; none == nil || len(none) > 0 {
			t.Errorf("an empty ledger lists %v", none)
		}
		now := time.Now()
		s.Numbered(s.Due(now, 2, "Leeds", time.Hour, 0),
			reporttest.Step{At: now, Do: func(o *order.Order) { o.Intend(o.Consignments(order.Owed)[0], "attempt", false) }}, reporttest.Accepted(now, reporttest.Tracking))
		rows := answerOf[list](t, "orders").Orders
		for _, field := range strings.Fields("order_number account deadline verdict warehouse carrier tracking_number despatched_at sent_at confirmed_at feed_id state answer answered_at") {
			if len(rows) != 2 || len(rows[1][field]) <= len(`""`) || !slices.Contains(report.OrderHeadings, field) {
				t.Errorf("no %s in the sheet's headings, or in %s", field, rows)
			}
		}
	})
}
