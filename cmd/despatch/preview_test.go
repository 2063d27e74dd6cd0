package main

import (
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
)

// offline is a folder with these files, and no configuration unless it is one of them.
func offline(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	t.Setenv("DESPATCH_CONFIG", "")
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPreviewReadsAnExportWithNoConfigurationAndWritesNothing(t *testing.T) {
	offline(t, map[string]string{"export.csv": "Order ID,Courier,Tracking,Despatch date\n" +
		"203-1234567-1234567,royal mail,ab 1234 5678 5gb,02/06/2025 15:04\n\n" +
		"203-1234567-7654321,DPD,1.55E+13,02/06/2025 15:05\n"})
	expectJSON(t, 3, `{"read_as": "export", "problems": [{"line": 4}], "parcels": [{"order_number": "203-1234567-1234567",
		"carrier": "Royal Mail", "tracking_number": "AB123456785GB", "despatched_at": "2025-06-02T15:04:00+01:00"}]}`, "preview", "export.csv")
	out, _ := expectExit(t, 3, "preview", "export.csv")
	expectPhrases(t, out, `"Order ID"`, "Mon 2 Jun 2025 15:04", "line 4", "spreadsheet", "1 parcel", "1 problem")
	if files, _ := os.ReadDir("."); len(files) != 1 {
		t.Errorf("files were left behind: %v", files)
	}
}

func TestPreviewUsesTheSettingsOfTheFirstOrTheNamedSource(t *testing.T) {
	offline(t, map[string]string{
		"export.csv": "Sale,Carrier,Tracking,Despatch date\n203-1234567-1234567,DPD,15500000000001,02/06/2025 15:04\n",
		"despatch.yaml": `warehouse:
  - {name: Leeds, file: a.csv, columns: {order_number: Sale}}
  - {name: Boston, file: b.csv, columns: {order_number: Sale}, date_order: MDY, timezone: America/New_York}
  - {name: Hull, file: c.csv, columns: {order_number: Reference}}
`})
	expectJSON(t, 0, `{"problems": [], "parcels": [{"despatched_at": "2025-06-02T15:04:00+01:00"}]}`, "preview", "export.csv")
	expectJSON(t, 0, `{"problems": [], "parcels": [{"despatched_at": "2025-02-06T20:04:00Z"}]}`, "preview", "export.csv", "--source=Boston")
	out, _ := expectExit(t, 3, "preview", "export.csv", "--source=Hull")
	expectPhrases(t, out, "Reference", "0 parcels")
}

func TestPreviewReadsSavedMessagesHoweverTheyWereSaved(t *testing.T) {
	const body = `{"order_id": "203-1234567-1234567", "courier": "DPD", "tracking": 15500000000001}`
	received := fmt.Sprintf("{\n\"Messages\": [{\"Body\": %q}]\n}\n", body)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(received)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"body.json": body, "list.json": "[" + body + "]", "aws.json": received, "powershell.json": wide,
		"sns.json": fmt.Sprintf(`{"Type": "Notification", "TopicArn": "arn:aws:sns:eu-west-2:000000000000:t", "Message": %q}`, body)}
	offline(t, files)
	for name := range files {
		expectJSON(t, 0, `{"read_as": "messages", "problems": [],
			"parcels": [{"order_number": "203-1234567-1234567", "carrier": "DPD", "tracking_number": "15500000000001"}]}`, "preview", name)
	}
}

func TestABrokenSavedMessageIsNamedByItsLineAndSpoilsNoOther(t *testing.T) {
	const message = `{"order_id": "203-1234567-123456%d", "courier": "Our van", "tracking": "V1", "channel": %q}` + "\n"
	offline(t, map[string]string{"despatch.yaml": "message: {keep: {channel: amazon}}\n",
		"saved.jsonl": fmt.Sprintf(message+"\n{\"order_id\": \n"+message+message, 1, "amazon", 2, "ebay", 3, "amazon")})
	out, _ := expectJSON(t, 3, `{"problems": [{"line": 3}], "skipped": [{"line": 4}],
		"parcels": [{"carrier": "Other", "carrier_name": "Our van"}, {"order_number": "203-1234567-1234563"}]}`, "preview", "saved.jsonl", "--as=messages")
	expectPhrases(t, out, `"reason"`, "line 5: ")
}

func TestABrokenSavedMessageOfSeveralLinesIsOneProblemAndGivesNoParcel(t *testing.T) {
	const message = `{"order_id": "203-1234567-123456%d", "courier": "DPD", "tracking": "15500000000001"}`
	offline(t, map[string]string{"saved.json": fmt.Sprintf("# from the queue\n[\n  "+message+",\n]\n"+message+"\n", 1, 2)})
	expectJSON(t, 3, `{"read_as": "messages", "problems": [{"line": 1}, {"line": 2}], "messages": [{"line": 5}],
		"parcels": [{"order_number": "203-1234567-1234562"}]}`, "preview", "saved.json")
}

func TestPreviewShowsEachParcelsAccountAndWhatWouldBeForwarded(t *testing.T) {
	const message = `{"order_id": "7-A", "courier": "DPD", "tracking": "15500000000001", "channel": %q}` + "\n"
	offline(t, map[string]string{"despatch.yaml": `message: {keep: {channel: bq}}
accounts:
  bq: {kind: mirakl, endpoint: "https://bq.example.com"}
  tesco: {kind: mirakl, endpoint: "https://tesco.example.com"}
  shop: {kind: forward, queue_url: "https://sqs.eu-west-2.amazonaws.com/123456789012/shop"}
`, "saved.jsonl": fmt.Sprintf(message+message+message, "bq", "shop", "tesco")})
	expectJSON(t, 0, `{"parcels": [{"account": "bq", "order_number": "7-A"}], "forwarded": [{"line": 2, "account": "shop"}], "skipped": [{"line": 3}]}`, "preview", "saved.jsonl")
	out, _ := expectExit(t, 0, "preview", "saved.jsonl")
	expectPhrases(t, out, "bq  7-A", "queue of the account shop", "account tesco is not sent", "1 parcel, 1 forwarded, 1 passed over")
}

func TestPreviewRoutesByTheOrderBookOnlyIfThereIsALedger(t *testing.T) {
	files := map[string]string{"despatch.yaml": "amazon: {seller_id: A1, client_id: x}\naccounts: {bq: {kind: mirakl, endpoint: \"https://bq.example.com\"}}\n",
		"saved.json": `{"order_id": "7-A", "courier": "DPD", "tracking": "15500000000001"}`,
		"export.csv": "Order,Carrier,Tracking,Despatch date\n7-A,DPD,15500000000001,02/06/2025 15:04\n"}
	offline(t, files)
	out, _ := expectExit(t, 3, "preview", "export.csv")
	expectPhrases(t, out, "despatch sync", "the source's account")
	if left, _ := os.ReadDir("."); len(left) != len(files) {
		t.Errorf("files were left behind: %v", left)
	}
	l, err := ledger.Open("despatch.db")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if err := l.SaveReadings("bq", []feed.Order{{Number: "7-A", Status: feed.Unshipped}}, time.Now()); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"saved.json", "export.csv"} {
		expectJSON(t, 0, `{"parcels": [{"account": "bq", "order_number": "7-A"}]}`, "preview", name)
	}
}
