package intake_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/internal/warehouse"
)

func TestAMessageAndARowWithTheSameFieldsReadTheSame(t *testing.T) {
	const person = "a person"
	c := configured(t, "warehouse: [{file: export.csv}]")
	for _, test := range []struct{ fields, want string }{
		{"", "#A"},
		{"Order no=#ORDER", "#A"},
		{"Tracking no='#A", "#A"},
		{"Tracking no=1550 0000 0000 01", "#A"},
		{"Tracking no=#A; #B", "#A; #B"},
		{"Tracking no=#A #B|SKU=MUG|Qty=1", "#A 1 x MUG; #B 1 x MUG with #A"},
		{"Tracking no=#A/2", person},
		{"Tracking no=1.55E+13", person},
		{"Tracking no=Pickup", person},
		{"Tracking no=https://example.com/#A", person},
		{"Tracking no=Pickup|Courier=Post", "by Other"},
		{"Tracking no=www.example.com/#A|Courier=Post", "by Other"},
		{"Tracking no=9400 1118 9956 2764 2988 1234 56|Courier=USPS", "94001118995627642988123456 by USPS"},
		{"Dispatch date=3rd Dec 2025 at 4:05 pm", "#A"},
		{"Dispatch date=45994.5", "#A"},
		{"Dispatch date=2025-12-02T00:00:00.0000000", "#A"},
		{"Replaces=#B", "#A for #B"},
		{"Void=yes", "#A void"},
		{"Voided at=03/12/2025", "#A void"},
		{"Status=CANCELLED", "#A void"},
		{"Status=Not voided", "#A"},
		{"Status=Void pending", person},
		{"Status=Valid", "#A"},
		{"Label status=Void|Status=Shipped", "#A void"},
		{"Label status=Printed", "#A"},
		{"Label status=Valid|Status=Partially shipped", person},
		{"Void=yes|Tracking no=1.55E+13", person},
		{"Void=pending", person},
		{"Cancelled on=1753-01-01T00:00:00", "#A"},
		{"Cancelled on=01/01/1970 00:00", "#A"},
		{"Is deleted=1", "#A void"},
		{"State=canceled", "#A void"},
		{"State=New York", "#A"},
		{"Event=shipment.label.voided", "#A void"},
		{"Event=orders/cancelled", "#A void"},
		{"Label status=Refunded", "#A void"},
		{"Label status=Invalid", person},
		{"Status=failure", person},
		{"Status=Partially cancelled|SKU=MUG|Qty=2", person},
		{"Status=Split|SKU=MUG|Qty=2", person},
		{"Status=Shipped (returnable)", "#A"},
		{"Shipment status=Shipped|Order status=Refunded", "#A"},
		{"Shipment status=|Order status=Cancelled", "#A void"},
		{"Package status=Sealed|Order status=Shipped", "#A"},
		{"Item status=New|On hold=no", "#A"},
		{"Event=return.shipped", "#A return"},
		{"Is return=TRUE", "#A return"},
		{"Label type=Return", "#A return"},
		{"Service=Tracked Returns", "#A return"},
		{"Void=yes|SKU=MUG|Qty=2", "#A 2 x MUG void"},
		{"Status=Returned", ""},
		{"Returned=yes", ""},
		{"Event=shipment.return_to_sender", ""},
		{"Void=yes|Replaces=#B", "#A for #B void"},
		{"Void=yes|Replaces=1.55E+13", "#A void"},
		{"Status=Partially refunded", "#A"},
		{"Status=Partially shipped", person},
		{"Status=PARTIAL", person},
		{"Shipment status=Shipped|Order status=Part despatched", person},
		{"Status=Partially shipped|SKU=MUG|Quantity=2", "#A 2 x MUG"},
		{"SKU=MUG|Qty ordered=3|Qty shipped=1", "#A 1 x MUG"},
		{"SKU=MUG|Qty ordered=3", "#A MUG"},
		{"SKU=MUG|Qty in box=1", person},
		{"SKU=MUG|Qty=3|Qty packed=1", person},
		{"SKU=MUG|Qty=3|Qty picked=3|Qty backordered=0", "#A 3 x MUG"},
		{"SKU=MUG|Qty=3|Qty backordered=2", person},
		{"SKU=MUG|Qty shipped=1|Qty backordered=1", "#A 1 x MUG"},
		{"SKU=MUG|Qty cancelled=0", "#A MUG"},
		{"SKU=MUG|Menge=1", person},
		{"Status=Partially shipped|SKU=MUG|Qty ordered=3", person},
		{"Qty ordered=3|Qty shipped=1", person},
		{"Qty ordered=3|Qty shipped=3", "#A"},
		{"Lineitem sku=MUG|Lineitem quantity=1", "#A 1 x MUG"},
		{"SKU=MUG|Qty=1.5", person},
		{"Order item ID=120000000000011|Qty=1", "#A 1 x 120000000000011"},
		{"Carrier code=UPS", person},
	} {
		fields := map[string]string{"Order no": "ORDER", "Courier": "DPD", "Tracking no": "#A", "Dispatch date": "2025-12-03 16:05"}
		for pair := range strings.SplitSeq(test.fields, "|") {
			if name, value, ok := strings.Cut(pair, "="); ok {
				fields[name] = value
			}
		}
		names := slices.Sorted(maps.Keys(fields))
		var cells []string
		for _, name := range names {
			fields[name] = spelt.Replace(fields[name])
			cells = append(cells, fields[name])
		}
		body, _ := json.Marshal(fields)
		var export bytes.Buffer
		if err := csv.NewWriter(&export).WriteAll([][]string{names, cells}); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(c.Warehouse[0].File, export.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}

		message := c.Reader.Read(record.Message{Body: string(body), SentAt: sentAt})
		rows, err := warehouse.New(c.Warehouse[0], c.Rules, nil).Read(t.Context(), c.Calendar.Day(sentAt), 3, nil)
		if err != nil && len(rows.Records) > 0 && !strings.Contains(err.Error(), "is missing") {
			t.Fatal(err)
		}
		if len(message.Records) == 1 && message.Records[0].Return && !message.Records[0].ReturnLabel {
			message.Records = nil
		}
		got := [2]string{describe(message.Records), describe(append(rows.Records, rows.Voids...))}
		for i, faults := range []int{len(message.Errors), len(rows.Bad)} {
			if faults > 0 {
				got[i] += person
			}
		}
		if want := spelt.Replace(test.want); got != [2]string{want, want} {
			t.Errorf("%s: the message and the row give %q, want %q (%v, %v)", test.fields, got, want, message.Errors, rows.Bad)
		} else if len(rows.Records) > 0 && !rows.Records[0].DespatchedAt.Equal(message.Records[0].DespatchedAt) {
			t.Errorf("%s: the message left at %s, and the row at %s", test.fields, message.Records[0].DespatchedAt, rows.Records[0].DespatchedAt)
		}
	}
}
