package feed_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/despatchfeed/despatch/feed"
)

const (
	order    = "203-1234567-1234567"
	tracking = "AB123456785GB"
	// usual is the members of a sound message.
	usual = `"order_number": "` + order + `", "carrier": "Royal Mail", "tracking_number": "` + tracking + `"`
)

var sentAt = time.Date(2026, 7, 3, 16, 30, 0, 0, time.UTC)

func newCarriers(t testing.TB, rules map[string]feed.CarrierRule) *feed.Carriers {
	t.Helper()
	carriers, err := feed.NewCarriers(rules)
	if err != nil {
		t.Fatal(err)
	}
	return carriers
}

// newReader reads times as London's, and lets "RM 2nd" go untracked.
func newReader(t testing.TB, fields, keep map[string]string) *feed.Reader {
	t.Helper()
	london, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	carriers := newCarriers(t, map[string]feed.CarrierRule{"RM 2nd": {Untracked: true}})
	reader, err := feed.NewReader(carriers, fields, keep, london)
	if err != nil {
		t.Fatal(err)
	}
	return reader
}

func onlyParcel(t *testing.T, r feed.Reading) feed.Parcel {
	t.Helper()
	if len(r.Parcels) != 1 || len(r.Errors) != 0 {
		t.Fatalf("got parcels %+v and errors %v, want one parcel", r.Parcels, r.Errors)
	}
	return r.Parcels[0]
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// wantWarning wants none if text is empty.
func wantWarning(t *testing.T, warnings []string, text string) {
	t.Helper()
	if all := strings.Join(warnings, "\n"); !strings.Contains(all, text) || text == "" && all != "" {
		t.Errorf("got warnings %q, want %q", warnings, text)
	}
}
