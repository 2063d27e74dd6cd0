package upload_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/upload"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

var now = time.Date(2026, 11, 10, 22, 0, 0, 0, time.UTC)

const mugs, plates = "00000000000021", "00000000000022"

func open(t *testing.T) *rt.Shop {
	s := rt.Open(t, filepath.Join(t.TempDir(), "ledger.db"))
	s.Configure(rt.Accounts)
	return s
}

func leaves(tracking string, items ...feed.Item) rt.Step {
	return rt.Leaves(now.Add(-time.Hour), feed.Parcel{TrackingNumber: tracking, Items: items})
}

func shows(status feed.OrderStatus) rt.Step {
	return rt.Read(now.Add(-time.Minute), feed.Order{Status: status, Items: []feed.OrderItem{
		{ID: mugs, SKU: "MUG", Ordered: 3, Remaining: 3}, {ID: plates, SKU: "PLATE", Ordered: 1, Remaining: 1}}})
}

func does(change func(*order.Order)) rt.Step { return rt.Step{At: now, Do: change} }

var inFeed = does(func(o *order.Order) { o.Intend(o.Consignments(order.Owed)[0], "attempt", false) })

func record(number, tracking string, void bool) order.Record {
	return order.Record{Account: order.FirstAccount, Source: order.FromMessage, Void: void,
		Parcel: feed.Parcel{OrderNumber: number, TrackingNumber: tracking, DespatchedAt: now, Shipping: feed.Shipping{Code: "DPD"}}}
}

// rowsOf gives each row as "tracking number/item id/quantity".
func rowsOf(set upload.Set) string {
	var rows []string
	for _, f := range set.Files {
		for _, row := range strings.Split(strings.TrimSuffix(string(f.Bytes()), "\r\n"), "\r\n")[1:] {
			cells := strings.Split(row, "\t")
			rows = append(rows, strings.TrimRight(cells[6]+"/"+cells[1]+"/"+cells[2], "/"))
		}
	}
	return strings.Join(rows, " ")
}

func TestAFileHoldsOnlyWhatLeftAndNamesWhatItCannotHold(t *testing.T) {
	mug, plate := feed.Item{SKU: "MUG", Quantity: 1}, feed.Item{SKU: "PLATE", Quantity: 1}
	void := does(func(o *order.Order) { o.Record(record(o.Number, "A", true)) })
	for name, c := range map[string]struct {
		steps        []rt.Step
		rows, reason string
	}{
		"never read":               {steps: []rt.Step{leaves("A")}, rows: "A"},
		"in a stuck feed":          {steps: []rt.Step{leaves("A"), inFeed}, rows: "A"},
		"an extra box":             {steps: []rt.Step{leaves("A"), leaves("B")}, rows: "A"},
		"two parts":                {steps: []rt.Step{leaves("A", mug), leaves("B", plate), shows(feed.Unshipped)}, rows: "A/" + mugs + "/1 B/" + plates + "/1"},
		"a whole line in a feed":   {steps: []rt.Step{leaves("A", plate), shows(feed.Unshipped), inFeed}, rows: "A/" + plates + "/1"},
		"some of a line in a feed": {steps: []rt.Step{leaves("A", mug), shows(feed.Unshipped), inFeed}, reason: "units that have not left"},
		"a part of an unread one":  {steps: []rt.Step{leaves("A", mug)}, reason: "have not been read"},
		"relabelled":               {steps: []rt.Step{leaves("A"), void, leaves("B")}, rows: "B"},
		"void":                     {steps: []rt.Step{leaves("A"), void}},
		"confirmed":                {steps: []rt.Step{leaves("A"), rt.Accepted(now, "A")}},
		"dismissed in a feed":      {steps: []rt.Step{leaves("A"), inFeed, does((*order.Order).Dismiss)}},
		"nothing left":             {steps: []rt.Step{shows(feed.Unshipped)}},
		"cancelled":                {steps: []rt.Step{leaves("A"), shows(feed.Cancelled)}, reason: "CANCELLED"},
		"pending":                  {steps: []rt.Step{leaves("A"), shows(feed.Pending)}, reason: "pending"},
		"refused":                  {steps: []rt.Step{leaves("A"), rt.Refused(now, "A", "no such carrier")}, reason: "no such carrier"},
		"a formula":                {steps: []rt.Step{leaves("=A1")}, reason: "formula"},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			s.Orders(1, c.steps...)
			set, err := upload.Make(s.Ledger, s.Config, now, upload.Choice{}, nil)
			s.Must(err)
			if named := len(set.LeftOut) == 1 && strings.Contains(set.LeftOut[0].Reason, c.reason); rowsOf(set) != c.rows || named != (c.reason != "") {
				t.Errorf("got %q and %+v, want %q and %q", rowsOf(set), set.LeftOut, c.rows, c.reason)
			}
		})
	}
}

func TestTheQueuesRecordsAddParcelsAndVoidThemWithoutChangingTheLedger(t *testing.T) {
	s := open(t)
	voided, confirmed := s.Orders(1, leaves("A"))[0], s.Orders(1, leaves("B"), rt.Accepted(now, "B"))[0]
	cancelled := s.Booked(now, feed.Order{Status: feed.Cancelled})
	queued := []order.Record{record(voided, "A", true), record(confirmed, "B", false), record(cancelled, "C", false), record("203-9999999-9999999", "D", false)}
	with, err := upload.Make(s.Ledger, s.Config, now, upload.Choice{}, queued)
	s.Must(err)
	without, err := upload.Make(s.Ledger, s.Config, now, upload.Choice{}, nil)
	s.Must(err)
	if rowsOf(with) != "D" || rowsOf(without) != "A" {
		t.Errorf("got %q with the queue and %q without, want D and A", rowsOf(with), rowsOf(without))
	}
}

func TestEachAmazonMarketplaceHasItsOwnFile(t *testing.T) {
	s := open(t)
	s.Orders(1, leaves("UK"))
	s.Orders(1, leaves("DE"), rt.Read(now, feed.Order{Status: feed.Unshipped, Marketplace: rt.Germany}))
	s.Of("amazon-us", "").Orders(1, leaves("US"))
	s.Of("ebay", "").Orders(1, leaves("EBAY"))
	for choice, want := range map[upload.Choice]string{{}: "UK DE US", {Account: "Amazon "}: "UK DE", {Marketplace: "de"}: "DE", {Marketplace: "FR"}: ""} {
		set, err := upload.Make(s.Ledger, s.Config, now, choice, nil)
		if err != nil || rowsOf(set) != want || len(set.Files) != len(strings.Fields(want)) {
			t.Errorf("%+v: got %q in %d files, %v, want %q", choice, rowsOf(set), len(set.Files), err, want)
		}
	}
	for _, choice := range []upload.Choice{{Account: "ebay"}, {Account: "nobody"}, {Marketplace: "Narnia"}} {
		if _, refused := errors.AsType[upload.ChoiceError](choice.Check(s.Config)); !refused {
			t.Errorf("%+v was not refused", choice)
		}
	}
}
