package main

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/cluster/loopback"
	"github.com/despatchfeed/despatch/test/contract"
)

// The golden files of past releases came from the scenarios in contract_json_*_test.go.
// Keep what each one does, and cover anything new with a new scenario or a further output at the end of one.

// jsonOutput requires an exit code, which is part of the contract too, and returns what the command printed with --json.
func jsonOutput(t *testing.T, exit int, args ...string) string {
	t.Helper()
	out, _ := expectExit(t, exit, append(args, "--json")...)
	return out
}

// queueFullParcel sells an order, and queues a message that fills the optional fields of a parcel.
func queueFullParcel(s *loopback.Shop) string {
	const number = "203-2000000-0000001"
	year, month, day := time.Now().In(s.Zone).Date()
	s.Market.Place(ordersim.Order{Number: number, Deadline: time.Date(year, month, day, 23, 59, 59, 0, s.Zone),
		Items: []ordersim.Item{{ID: "12345678901234", SKU: "MUG", Quantity: 2}}})
	s.Queue.Send(fullParcelMessage(number))
	return number
}

func fullParcelMessage(number string) string {
	return fmt.Sprintf(`{"order_number": %q, "carrier": "Our van", "service": "Same day", "tracking_number": "VAN2", "replaces": "VAN1", `+
		`"warehouse": "Leeds", "items": [{"item_id": "12345678901234", "sku": "MUG", "quantity": 2}]}`, number)
}

func TestContractJSONOfRunRetryAndDismiss(t *testing.T) {
	s := enterShop(t, "")
	full := queueFullParcel(s)
	dismissed := s.Despatch(3)[0]
	for _, number := range []string{full, dismissed} {
		s.Market.SetQuirks(number, ordersim.Quirks{Refuse: "no such carrier"})
	}
	s.Queue.Send("not a parcel")

	outputs := contract.Outputs{}
	outputs["run-dry"] = jsonOutput(t, 3, "run", "--dry-run")
	outputs["run"] = jsonOutput(t, 3, "run")
	outputs["order-refused"] = jsonOutput(t, 0, "order", full)
	outputs["retry-refused"] = jsonOutput(t, 3, "retry", full, "--yes")
	s.Market.SetQuirks(full, ordersim.Quirks{})
	outputs["retry"] = jsonOutput(t, 0, "retry", full, "--tracking=VAN3", "--replaces=VAN2", "--yes")
	outputs["retry-unreadable"] = jsonOutput(t, 3, "retry", "--unreadable", "--yes")
	outputs["dismiss"] = jsonOutput(t, 0, "dismiss", dismissed)
	s.Market.Change(func(s *amazonsim.Settings) { s.SecretRevoked = true })
	outputs["run-unfinished"] = jsonOutput(t, 1, "run")
	contract.CheckJSON(t, "run", outputs)
	// This adds the causes of the last run. Its other values depend on the real clock.
	contract.CheckJSONShape(t, "run-status", contract.Outputs{"status": jsonOutput(t, 0, "status")})
}

func TestContractJSONOfReconcile(t *testing.T) {
	s := enterShop(t, withExport)
	lost, matched, differs, cancelled := s.Sell(), s.Sell(), s.Sell(), s.Sell()
	s.Sell() // This order is due tonight, and has not left.
	s.Market.ShipElsewhere(matched, loopback.Tracking(matched))
	s.Market.ShipElsewhere(differs, "15509999999999")
	s.Market.SetStatus(cancelled, ordersim.Cancelled)
	rows := []string{"203-9999999-9999999,DPD,1.55E+13," + today(s) + ",Leeds\n"}
	for _, number := range []string{lost, matched, differs, cancelled, "203-8888888-8888888"} {
		rows = append(rows, exportRow(s, number, "Leeds"))
	}
	writeExport(s, rows...)

	outputs := contract.Outputs{}
	outputs["reconcile-dry"] = jsonOutput(t, 3, "reconcile", "--dry-run")
	// The marketplace refuses every read until the timeout, which leaves the orders unchecked.
	s.Market.Faults.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Op == "getOrder" || call.Op == "searchOrders" {
			return sandbox.Fault{Status: http.StatusForbidden}
		}
		return sandbox.Fault{}
	})
	outputs["reconcile-incomplete"] = jsonOutput(t, 1, "reconcile", "--dry-run", "--timeout=3s")
	s.Market.Faults.Inject(nil)
	outputs["reconcile"] = jsonOutput(t, 3, "reconcile")
	outputs["order-shipped"] = jsonOutput(t, 0, "order", lost)
	contract.CheckJSON(t, "reconcile", outputs)
}
