package feed_test

import (
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

func TestDespatchTimesAreReadAsSystemsWriteThem(t *testing.T) {
	const unclear = ""
	for written, want := range map[string]string{
		`"2026-07-03T16:05:00+01:00"`:       "2026-07-03 15:05:00",
		`"2026-07-03T15:05:00.250Z"`:        "2026-07-03 15:05:00",
		`"2026-07-03T16:05:00+0100"`:        "2026-07-03 15:05:00",
		`"2026-07-03 16:05:00"`:             "2026-07-03 15:05:00", // London's summer time
		`"2026-01-03 16:05"`:                "2026-01-03 16:05:00",
		`"2026-07-03 15:05:00 UTC"`:         "2026-07-03 15:05:00",
		`"2026-07-03 15:05:00 +0000 UTC"`:   "2026-07-03 15:05:00",
		`"20260703T150500Z"`:                "2026-07-03 15:05:00",
		`"Fri, 03 Jul 2026 15:05:00 GMT"`:   "2026-07-03 15:05:00",
		`"03/07/2026 16:05"`:                "2026-07-03 15:05:00",
		`"7/3/2026 4:05 pm"`:                "2026-07-03 15:05:00",
		`"25.03.2026 16:05"`:                "2026-03-25 16:05:00",
		`1783091100`:                        "2026-07-03 15:05:00",
		`1783091100000`:                     "2026-07-03 15:05:00",
		`"2026-07-03"`:                      "2026-07-03 16:30:00", // midnight could come before the order
		`"2026-07-02"`:                      "2026-07-02 22:59:00",
		`"04/05/2026"`:                      unclear,
		`"0001-01-01T00:00:00Z"`:            unclear,
		`"1970-01-01 00:00:00"`:             unclear,
		`"this afternoon"`:                  unclear,
		`{"date": "2026-07-03", "hour": 4}`: unclear,
	} {
		reading := newReader(t, nil, nil).Read(`{`+usual+`, "despatched_at": `+written+`}`, nil, sentAt)
		if warned := len(reading.Warnings) > 0; warned != (want == unclear) {
			t.Errorf("%s: got warnings %q", written, reading.Warnings)
		}
		if want == unclear {
			want = sentAt.Format(time.DateTime)
		}
		if got := onlyParcel(t, reading).DespatchedAt.UTC().Format(time.DateTime); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestShipDateLiesBetweenTheOrdersCreationAndNow(t *testing.T) {
	now := sentAt.In(time.FixedZone("", 3600))
	ago := func(d time.Duration) time.Time { return sentAt.Add(-d) }
	for name, c := range map[string]struct{ despatched, created, want time.Time }{
		"as it was, in whole seconds": {ago(time.Hour - time.Millisecond), ago(5 * time.Hour), ago(time.Hour)},
		"with the order unread":       {ago(time.Hour), time.Time{}, ago(time.Hour)},
		"in the future":               {ago(-time.Hour), ago(5 * time.Hour), ago(time.Minute)},
		"not known":                   {time.Time{}, time.Time{}, ago(time.Minute)},
		"before the order":            {ago(5 * time.Hour), ago(time.Hour + time.Millisecond), ago(time.Hour)},
		"of an order just placed":     {now, ago(10 * time.Second), ago(10 * time.Second)},
	} {
		if got := feed.ShipDate(c.despatched, c.created, now); !got.Equal(c.want) || got.Location() != time.UTC {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
