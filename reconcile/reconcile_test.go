package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/reconcile"
)

func TestJudgeGivesEachOrderItsFinding(t *testing.T) {
	cutOff := time.Date(2026, 12, 4, 0, 0, 0, 0, time.UTC)
	tonight, tomorrow := cutOff.Add(-time.Second), cutOff.Add(24*time.Hour)
	order := func(status feed.OrderStatus, deadline time.Time, numbers ...string) feed.Order {
		o := feed.Order{Status: status, Deadline: deadline}
		for _, number := range numbers {
			o.Packages = append(o.Packages, feed.Package{TrackingNumber: number})
		}
		return o
	}
	type evidence = reconcile.Evidence
	ours, untracked := []feed.Parcel{{TrackingNumber: "AB1"}, {TrackingNumber: "AB2"}}, []feed.Parcel{{}}

	for name, c := range map[string]struct {
		evidence
		want        reconcile.Finding
		needsPerson bool
	}{
		"shipped with one of ours":  {evidence{Order: order(feed.Shipped, tonight, "X", "ab-2"), Left: ours}, reconcile.Matched, false},
		"shipped, showing none":     {evidence{Order: order(feed.Shipped, tonight, ""), Left: ours}, reconcile.Matched, false},
		"shipped, and we have none": {evidence{Order: order(feed.Shipped, tonight, "X"), Left: untracked}, reconcile.Matched, false},
		"shipped with another":      {evidence{Order: order(feed.Shipped, tonight, "X"), Left: ours, Sent: true}, reconcile.TrackingDiffers, true},
		"sent and read back":        {evidence{Order: order(feed.Shipped, tonight, "AB1"), Left: ours, Sent: true}, reconcile.Repaired, false},
		"sent and still unshipped":  {evidence{Order: order(feed.Unshipped, tomorrow), Left: ours, Sent: true}, reconcile.Missing, true},
		"left while pending":        {evidence{Order: order(feed.Pending, tonight), Left: ours}, reconcile.Missing, true},
		"left, in a new status":     {evidence{Order: order("ON_HOLD", tonight), Left: ours}, reconcile.Missing, true},
		"left though cancelled":     {evidence{Order: order(feed.Cancelled, tonight), Left: ours}, reconcile.Cancelled, true},
		"left though unfulfillable": {evidence{Order: order(feed.Unfulfillable, tonight), Left: ours}, reconcile.Cancelled, true},
		"left with no such order":   {evidence{Order: feed.Order{Status: feed.NotFound}, Left: ours}, reconcile.UnknownOrder, true},
		"not read":                  {evidence{Left: ours, Sent: true}, reconcile.Unchecked, false},

		"a part is unconfirmed":   {evidence{Order: order(feed.PartiallyShipped, tonight, "AB1"), Left: ours, Outstanding: true}, reconcile.Missing, true},
		"the rest is due":         {evidence{Order: order(feed.PartiallyShipped, tonight, "AB1"), Left: ours, Sent: true}, reconcile.NotDespatched, true},
		"the rest is not due":     {evidence{Order: order(feed.PartiallyShipped, tomorrow, "AB1"), Left: ours}, reconcile.Matched, false},
		"due at the cut-off":      {evidence{Order: order(feed.Unshipped, cutOff)}, reconcile.NotDespatched, true},
		"overdue":                 {evidence{Order: order(feed.Unshipped, cutOff.AddDate(0, 0, -3))}, reconcile.NotDespatched, true},
		"due tomorrow":            {evidence{Order: order(feed.Unshipped, tomorrow)}, "", false},
		"with no deadline":        {evidence{Order: order(feed.Unshipped, time.Time{})}, "", false},
		"cancelled, and not sent": {evidence{Order: order(feed.Cancelled, tonight)}, "", false},
		"Ship+, and due":          {evidence{Order: feed.Order{Status: feed.Unshipped, Deadline: tonight, NeedsNoConfirmation: true}}, "", false},
		"Ship+, and left":         {evidence{Order: feed.Order{Status: feed.Unshipped, NeedsNoConfirmation: true}, Left: ours, Voided: []string{"X"}}, "", false},
		"Amazon's to ship":        {evidence{Order: feed.Order{Status: feed.Unshipped, Deadline: tonight, FulfilledByAmazon: true}}, "", false},
	} {
		got, why := reconcile.Judge(c.evidence, cutOff)
		if got != c.want || got.NeedsPerson() != c.needsPerson || c.needsPerson && why == "" {
			t.Errorf("%s: got %q (%s), want %q", name, got, why, c.want)
		}
	}
}

func TestAnOrderThatDidNotLeaveSaysWhetherTheBuyerAskedToCancel(t *testing.T) {
	cutOff := time.Date(2026, 12, 4, 0, 0, 0, 0, time.UTC)
	for status, left := range map[feed.OrderStatus][]feed.Parcel{feed.Unshipped: nil, feed.PartiallyShipped: {{}}} {
		for _, asked := range []bool{false, true} {
			order := feed.Order{Status: status, Deadline: cutOff, CancellationRequested: asked}
			got, why := reconcile.Judge(reconcile.Evidence{Order: order, Left: left}, cutOff)
			if got != reconcile.NotDespatched || strings.Contains(why, "the buyer asked to cancel") != asked {
				t.Errorf("%s, asked %t: got %q (%s)", status, asked, got, why)
			}
		}
	}
}
