package report_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

func TestEachOrderOfAShadowGetsItsFinding(t *testing.T) {
	deadline := time.Date(2026, 11, 10, 23, 59, 59, 0, time.UTC)
	before, after, now := deadline.Add(-time.Hour), deadline.Add(time.Hour), deadline.Add(9*time.Hour)
	shipped := func(at time.Time, tracking string) rt.Step {
		return rt.Read(at, feed.Order{Status: feed.Shipped, Deadline: deadline, Packages: []feed.Package{{TrackingNumber: tracking, Created: at}}})
	}
	for want, step := range map[report.ShadowFinding]rt.Step{
		report.ShadowMatched:          shipped(before, "A"),
		report.ShadowConfirmedLate:    shipped(after, "A"),
		report.ShadowTrackingDiffers:  shipped(before, "B"),
		report.ShadowTrackingNotShown: shipped(before, ""),
		report.ShadowMissing:          rt.Read(after, feed.Order{Status: feed.Unshipped, Deadline: deadline}),
		report.ShadowUnchecked:        rt.Read(before, feed.Order{Status: feed.Unshipped, Deadline: deadline}),
		report.ShadowWaiting:          rt.Read(after, feed.Order{Status: feed.Unshipped, Deadline: now.Add(time.Hour)}),
		report.ShadowWouldRefuse:      rt.Read(before, feed.Order{Status: feed.Cancelled, Deadline: deadline}),
	} {
		s := rt.Open(t, filepath.Join(t.TempDir(), "ledger.db"))
		s.Orders(1, rt.Leaves(before.Add(-time.Hour), feed.Parcel{TrackingNumber: "A"}), step, rt.Step{At: now, Do: (*order.Order).Clear})
		got, err := report.ReadShadow(s.Ledger, s.Config, now, "", report.Period{})
		s.Must(err)
		differs := want != report.ShadowMatched && want != report.ShadowWaiting && want != report.ShadowUnchecked
		if len(got.Counts) != 1 || got.Counts[want] != 1 || (len(got.Orders) == 1) != differs {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
