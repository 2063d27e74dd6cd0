package warehouse

import (
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

func TestAVoidRowKeepsWhatItsLabelReplacedAndHeld(t *testing.T) {
	label := order.Record{Parcel: feed.Parcel{OrderNumber: order1, TrackingNumber: "B1"}}
	correction, void, rows := label, label, newTally(nil)
	correction.Replaces, void.Void = "A1", true
	correction.Items, void.Items = []feed.Item{{SKU: "MUG", Quantity: 2}}, []feed.Item{{SKU: "JUG", Quantity: 1}}
	if err := rows.add("export", nil, []order.Record{correction}); err != nil {
		t.Fatal(err)
	}
	rows.withdraw(void, "")
	if got, _ := rows.take(everyOrder); len(got.Records) > 0 || len(got.Voids) != 1 || got.Voids[0].Replaces != "A1" ||
		order.DescribeItems(got.Voids[0].Items) != "1 x JUG, 2 x MUG" {
		t.Errorf("%+v", got)
	}
}
