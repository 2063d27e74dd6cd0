package warehouse

import (
	"fmt"
	"net/http"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

// A saved file last changed on the evening of its day of December.
type saved struct {
	day            int
	name, contents string
}

func exportOf(december int) string {
	return lines(headings, fmt.Sprintf("%s,DPD,15509900000101,%s", order1[:18]+fmt.Sprint(december+3), time.Date(2025, 12, december, 16, 0, 0, 0, time.UTC).Format(time.DateTime)))
}

func TestFilesAreFoundAlikeOnDiskAndOnS3(t *testing.T) {
	const (
		tuesday   = "5 DPD 15509900000101 2025-12-02 16:00"
		wednesday = "6 DPD 15509900000101 2025-12-03 16:00"
	)
	daily := []saved{{-1, "d-2025-11-29.csv", exportOf(-1)}, {2, "d-2025-12-02.csv", exportOf(2)}, {3, "d-2025-12-03.csv", exportOf(3)}}
	missing := gives(tuesday).andError("the export for 2025-12-03 is missing")
	for name, c := range map[string]struct {
		pattern, keys string
		files         []saved
		want          outcome
	}{
		"the day and its look-back": {"d-{date}.csv", "", daily, gives(tuesday, wednesday)},
		"the day's is missing":      {"d-{date}.csv", "", daily[:2], missing},
		"not a working day":         {"d-{date}.csv", "days: [mon, tue]", daily[:2], gives(tuesday)},
		"a closed date":             {"d-{date}.csv", "closed_dates: [2025-12-03]", daily[:2], gives(tuesday)},
		"a glob":                    {"d-*.csv", "", daily, gives(tuesday, wednesday)},
		"a glob with a date":        {"*{date}*", "", daily, gives(tuesday, wednesday)},
		"a glob with nothing new":   {"d-*.csv", "", daily[:2], missing},
		"a glob beside old rubbish": {"*", "", []saved{{-20, "old.pdf", "%PDF"}, daily[2], {3, "~$d.xlsx", "x"}, {3, "d.csv.part", "x"}}, gives(wednesday)},
		"one broken file":           {"*", "", []saved{daily[2], {3, "a.pdf", "%PDF"}}, gives(wednesday).andError("a.pdf: this is a PDF")},
		"one file of many days":     {"all.csv", "", []saved{{3, "all.csv", exportOf(-1) + exportOf(2) + exportOf(3)}}, gives(tuesday, wednesday)},
		"one file gone stale":       {"all.csv", "", []saved{{2, "all.csv", exportOf(2)}}, missing},
		"an empty day":              {"all.csv", "", []saved{{3, "all.csv", lines(headings)}}, gives()},
		"overwritten since the day": {"all.csv", "", []saved{{4, "all.csv", exportOf(4)}}, gives().andError("is missing")},
		"no carrier but a service": {"all.csv", "", []saved{{3, "all.csv", lines("Order,Carrier,Service,Tracking,Despatch date", order1+",,DPD Next Day,15509900000101,03/12/2025 16:00")}},
			gives("1 DPD 15509900000101 2025-12-03 16:00")},
		"files that overlap": {"*", "", []saved{{3, "a", lines(headings+",SKU,Qty", row1+",MUG,2")}, {3, "b", lines(headings+",SKU,Qty", row1+",MUG,2")}},
			gives(parcel1 + " MUG*2")},
		"the wrong date order": {"all.csv", "date_order: MDY", []saved{{3, "all.csv", lines(headings, row1)}}, gives().andError("set date_order: DMY")},
		"the date in the name alone": {"{date}", "", []saved{{2, "2025-12-02", lines("Order,Carrier,Tracking", order1+",DPD,15509900000101")}},
			gives("1 DPD 15509900000101 2025-12-02 23:59").andError("is missing")},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir, aws := t.TempDir(), awssim.New(1)
				for _, f := range c.files {
					time.Sleep(time.Until(evening.AddDate(0, 0, f.day-3)))
					save(t, dir, f.name, f.contents, time.Now())
					aws.PutObject("exports", "north/"+f.name, []byte(f.contents))
				}
				time.Sleep(time.Until(evening.Add(time.Hour)))
				for _, place := range []string{"", "s3://exports/north/"} {
					c.want.from(t, source(t, dir, fmt.Sprintf("file: %q, %s", place+c.pattern, c.keys), aws.S3()), day)
				}
			})
		})
	}
}

func TestAFaultOfS3IsNotTakenForADayOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		aws := awssim.New(1)
		s := source(t, "", `file: "s3://exports/{date}.csv", days: [sun]`, aws.S3())
		gives().andError("NoSuchBucket").from(t, s, day)
		aws.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Status: http.StatusForbidden} })
		gives().andError("s3://exports/2025-12-03.csv").from(t, s, day)
		aws.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Hang: true} })
		gives().andError("deadline").from(t, s, day)
	})
}

func TestAGlobOnS3IsListedToItsLastPage(t *testing.T) {
	aws := awssim.New(1)
	for i := range 1001 {
		aws.PutObject("exports", fmt.Sprint(i, ".pdf"), nil)
	}
	aws.PutObject("exports", "last.csv.gz", []byte(gzipped(lines(headings, row1))))
	gives(parcel1).from(t, source(t, "", `file: "s3://exports/*.gz"`, aws.S3()), day)
}

func TestADayHasAllItsHoursWhenTheClocksChange(t *testing.T) {
	for date, want := range map[string]outcome{
		"2025-03-30": gives("1 DPD 15509900000101 2025-03-30 00:10", "2 DPD 15509900000101 2025-03-30 22:50"),
		"2025-10-26": gives("1 DPD 15509900000101 2025-10-25 23:10", "2 DPD 15509900000101 2025-10-26 23:50"),
	} {
		dir, start := t.TempDir(), must(time.ParseInLocation(time.DateOnly, date, london))
		at := func(order string, days int, clock string) string {
			return order + ",DPD,15509900000101," + start.AddDate(0, 0, days).Format(time.DateOnly) + clock
		}
		save(t, dir, "all", lines(headings, at(order3, -1, " 23:50"), at(order1, 0, " 00:10"), at(order2, 0, " 23:50"), at(order3, 1, " 00:10")), evening)
		records, err := source(t, dir, "file: all", nil).Read(t.Context(), start, 0, nil)
		want.check(t, records, err)
	}
}

func TestABadRowIsReportedOnlyWithinTheDaysRead(t *testing.T) {
	dir := t.TempDir()
	path := save(t, dir, "all", lines(headings, order1+",DPD,#N/A,01/10/2025", order2+",DPD,#N/A,02/12/2025", order3+",DPD,#N/A,03/12/2025"), evening)
	records, err := source(t, dir, "file: all", nil).Read(t.Context(), day, 3, nil)
	gives().andBad("3: ruined", "4: ruined").check(t, records, err)
	if bad := records.Bad; len(bad) == 2 && (bad[1].OrderNumber != order3 || bad[1].Source != path) {
		t.Errorf("the bad rows are %+v", bad)
	}
}

func TestAFileBeingWrittenIsWaitedFor(t *testing.T) {
	whole := numberLast("DPD,15509900000101", "DPD,15509900000102")
	const parcel2 = "2 DPD 15509900000102 2025-12-03 16:00"
	for name, c := range map[string]struct {
		// A byte is added every two seconds, from the first size to the second.
		from, to int
		want     outcome
	}{
		"until it is finished":   {len(whole) - 8, len(whole), gives(parcel1, parcel2)},
		"until it stands still":  {len(whole) - 8, len(whole) - 4, gives(parcel1).andBad("3: may be cut off")},
		"for a minute, at most":  {len(whole) - 40, len(whole), gives(parcel1).andBad("3: still being written").andError("still being written")},
		"even if it starts bare": {0, 0, gives().andError("is empty")},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(evening))
				dir := t.TempDir()
				path := save(t, dir, "export", whole[:c.from], time.Now())
				go func() {
					time.Sleep(time.Millisecond) // Out of step with the reader's looks.
					for size := c.from + 1; size <= c.to; size++ {
						time.Sleep(2 * time.Second)
						must(0, os.WriteFile(path, []byte(whole[:size]), 0o600))
					}
				}()
				c.want.from(t, source(t, dir, "file: export", nil), day)
				time.Sleep(time.Hour)
			})
		})
	}
}
