package main

import (
	"encoding/json"
	"testing"

	"github.com/despatchfeed/despatch/test/contract"
)

func TestContractJSONOfPreview(t *testing.T) {
	offline(t, map[string]string{
		"despatch.yaml": "message: {keep: {warehouse: Leeds}}\n",
		"export.csv": "Order number,Carrier,Service,Tracking number,Despatch date,Warehouse,Order item ID,SKU,Quantity,Replaces,Void\n" +
			"203-1234567-0000001,Our van,Same day,VAN2,02/06/2025 15:04,Leeds,12345678901234,MUG,2,VAN1,\n" +
			"203-1234567-0000002,royal mail,Tracked 48,ab 1234 5678 5gb,02/06/2025 15:05,,,,,,\n" +
			"203-1234567-0000003,DPD,,1.55E+13,02/06/2025 15:06,Leeds,,,,,\n" +
			"203-1234567-0000004,DPD,,15500000000004,02/06/2025 15:07,Leeds,,,,,yes\n",
		"saved.jsonl": fullParcelMessage("203-1234567-0000001") + "\n" +
			`{"order_number": "203-1234567-0000002", "warehouse": "Leeds"}` + "\n" +
			`{"order_number": "203-1234567-0000003", "carrier": "DPD", "tracking_number": "15500000000003", "warehouse": "Hull"}` + "\n",
	})
	contract.CheckJSON(t, "preview", contract.Outputs{
		"export":   jsonOutput(t, 3, "preview", "export.csv"),
		"messages": jsonOutput(t, 3, "preview", "saved.jsonl", "--as=messages"),
	})
}

func TestContractJSONOfInitVersionAndErrors(t *testing.T) {
	offline(t, nil)
	outputs := contract.Outputs{}
	outputs["error-usage"] = jsonOutput(t, 2, "run", "--no-such-flag")
	outputs["error-configuration"] = jsonOutput(t, 2, "status")
	outputs["init"] = jsonOutput(t, 0, "init")
	outputs["version"] = jsonOutput(t, 0, "version")
	contract.CheckJSON(t, "setup", outputs)
}

func TestContractJSONOfDoctor(t *testing.T) {
	s := enterShop(t, withExport)
	writeExport(s, exportRow(s, s.Despatch(1)[0], "Leeds"))
	outputs := contract.Outputs{}
	outputs["warning"] = jsonOutput(t, 0, "doctor")
	s.Configure(withExport + "reconcile: {cut_off: '16:00'}\n")
	outputs["unsafe"] = jsonOutput(t, 3, "doctor")
	s.Configure(withExport)
	t.Setenv("DESPATCH_AMAZON_CLIENT_SECRET", "wrong")
	outputs["failed"] = jsonOutput(t, 1, "doctor")
	t.Setenv("DESPATCH_AMAZON_CLIENT_SECRET", "")
	outputs["misconfigured"] = jsonOutput(t, 2, "doctor")
	contract.CheckJSON(t, "doctor", outputs)
}

func TestContractJSONOfSandbox(t *testing.T) {
	printed, _ := startUntilInterrupted[json.RawMessage](t, "sandbox", "--aws-port=0", "--amazon-port=0", "--messages=2")
	contract.CheckJSON(t, "sandbox", contract.Outputs{"sandbox": string(printed)})
}

// The demo's story and counts are free to change, so only its shape is compared.
func TestContractJSONOfDemo(t *testing.T) {
	demoAt(t, "12:00:00", func(t *testing.T) {
		printed, _ := startUntilInterrupted[json.RawMessage](t, "demo", "--serve", "--listen=127.0.0.1:0")
		contract.CheckJSONShape(t, "demo", contract.Outputs{"demo": string(printed)})
	})
}
