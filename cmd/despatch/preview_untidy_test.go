package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestUntidyFilesAreReadRightly(t *testing.T) {
	const dpd = `{"carrier": "DPD", "tracking_number": "%s"}`
	boxes := func(numbers ...string) string {
		for i, number := range numbers {
			numbers[i] = fmt.Sprintf(dpd, number)
		}
		return strings.Join(numbers, ", ")
	}
	var carriers []string
	for _, shipping := range []string{"DHL eCommerce|Standard", "DHL-Paket|Standard", "DX Express|Next Day", "UPS Mail Innovations|Standard",
		"Hermes Logistik Gruppe|Standard", "Tuffnells|Standard", "XDP|Standard", "Arrow XL|Standard", "Jersey Post|Standard",
		"Royal Mail|Royal Mail Tracked 48", "Royal Mail|Royal Mail 48", "Royal Mail|Royal Mail Tracked 48", "DHL Parcel UK|Next Day",
		"Royal Mail|Royal Mail 48", "Royal Mail|Royal Mail Tracked 24", "DPD|Next Day", "USPS|First Class Mail"} {
		code, method, _ := strings.Cut(shipping, "|")
		carriers = append(carriers, fmt.Sprintf(`{"carrier": %q, "service": %q}`, code, method))
	}
	const mug = `{"items": [{"sku": "MUG-1", "quantity": 1}]}`
	t.Chdir("testdata/untidy")
	t.Setenv("DESPATCH_CONFIG", "")
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 12, 25, 23, 0, 0, 0, time.UTC)))
		for _, c := range []struct {
			command string
			exit    int
			want    string
		}{
			{"part-shipment.jsonl", 0, `{"parcels": [` + mug + `, ` + mug + `, {"items": [{"item_id": "05000000000011", "quantity": 1}]}, ` + mug + `]}`},
			{"void-and-return.jsonl", 3, `{"parcels": [], "skipped": [{"line": 1}, {"line": 2}, {"line": 3}], "problems": [{"line": 4}]}`},
			{"day-2026-12-24.csv --config day.yaml", 0, `{"parcels": [{"despatched_at": "2026-12-24T16:05:00Z"}], "skipped": [{"line": 3}, {"line": 4}]}`},
			{"long-item-id.csv", 0, `{"parcels": [{"items": [{"item_id": "120000000000011"}]}, {"items": [{"item_id": "02000000000011"}]}]}`},
			{"tracking.jsonl", 3, `{"problems": [{"line": 3}, {"line": 4}], "parcels": [` + boxes("15501234567890", "15501234567891") +
				`, {"tracking_number": "JD0002226001000001"}, {"tracking_number": "JD0002226001000002"}, ` + boxes("15501234567890", "15501234567890", "15501234567891") + `]}`},
			{"packages.jsonl", 0, `{"parcels": [` + boxes("15509200000004", "15509200000005") + `]}`},
			{"service-vendor.csv", 0, `{"parcels": [{"carrier": "Royal Mail", "service": "Tracked 48"}, {"carrier": "DPD", "service": "Next Day"}]}`},
			{"carriers.jsonl", 0, `{"parcels": [` + strings.Join(carriers, ", ") + `]}`},
			{"midnight.jsonl", 0, `{"parcels": [{"despatched_at": "2026-12-24T23:59:00Z"}]}`},
			{"status.csv", 3, `{"parcels": [{"order_number": "203-9990000-0000002"}], "problems": [{"line": 2}]}`},
			{"untracked.csv --config untracked.yaml", 0, `{"parcels": [{"carrier": "Royal Mail", "tracking_number": ""}]}`},
			{"many-channels.csv", 3, `{"skipped": [{"line": 5}, {"line": 6}], "problems": [{"line": 4}, {"line": 7}, {"line": 8}]}`},
		} {
			args := strings.Fields("preview " + c.command)
			if strings.HasSuffix(c.command, ".jsonl") {
				args = append(args, "--as=messages")
			}
			expectJSON(t, c.exit, c.want, args...)
		}
		out, _ := expectExit(t, 3, "preview", "many-channels.csv")
		expectPhrases(t, out, `line 8  "203-6000000-0000007-1"`, `"Royal Mail 2nd Class Large Letter"`)
	})
}

func TestPreviewSaysWhichShapeReadEachMessageAndWhatWentUnused(t *testing.T) {
	offline(t, map[string]string{
		"despatch.yaml": `skus: {BIN-7: MUG-1}
message:
  shapes:
    - fields: {order_number: shipment.ref, tracking_number: shipment.boxes.*.barcode, carrier: shipment.courier}
    - fields: {order_number: Ref, tracking_number: Label, carrier: Via}
      keep: {Stage: [DESPATCHED, "GONE*"]}
`,
		"saved.jsonl": `{"shipment": {"ref": "203-1234567-0000001", "courier": "DPD", "dock": 4, "boxes": [{"barcode": "15500000000001", "kg": 2}]}}
{"Ref": "203-1234567-0000002", "Label": "15500000000002", "Via": "DPD", "Stage": "Gone out"}
{"order_id": "203-1234567-0000003", "carrier": "DPD", "tracking": "15500000000003", "buyer": {}, "items": [{"sku": "bin-7", "title": "Mug"}]}
`})
	expectJSON(t, 0, `{"parcels": [{}, {}, {"items": [{"sku": "MUG-1"}]}], "messages": [
		{"line": 1, "shape": "message.shapes[1]", "unused": ["shipment.boxes.*.kg", "shipment.dock"]},
		{"line": 2, "shape": "message.shapes[2]", "unused": []},
		{"line": 3, "shape": "the usual names", "unused": ["buyer", "items.title"]}]}`, "preview", "saved.jsonl")
	out, _ := expectExit(t, 0, "preview", "saved.jsonl")
	expectPhrases(t, out, "read by message.shapes[2]", "unused: buyer, items.title")
}

func TestALongPreviewIsWholeAsJSONAndShortForAPerson(t *testing.T) {
	const rows = 100
	text := "Order,Carrier,Tracking,Despatch date\n"
	for i := range rows {
		text += fmt.Sprintf("203-1234567-%07d,DPD,1550%010[1]d,02/06/2025 15:04\n", i)
	}
	offline(t, map[string]string{"export.csv": text})
	t.Setenv("TMPDIR", ".")
	out, _ := expectExit(t, 0, "preview", "export.csv", "--json")
	var got struct {
		Parcels []struct {
			Order string `json:"order_number"`
		}
	}
	if err := json.Unmarshal([]byte(out), &got); err != nil || len(got.Parcels) != rows || got.Parcels[rows-1].Order != "203-1234567-0000099" {
		t.Errorf("%v: %s", err, out)
	}
	out, _ = expectExit(t, 0, "preview", "export.csv")
	expectPhrases(t, out, "and 80 more", "100 parcels")
	if files, _ := os.ReadDir("."); len(files) != 1 {
		t.Errorf("files were left behind: %v", files)
	}
}
