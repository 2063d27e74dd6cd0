package warehouse

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestATrackingCellGivesItsExactNumbersOrIsRefused(t *testing.T) {
	s := source(t, t.TempDir(), "file: export", nil)
	for _, c := range []struct{ carrier, cell, want string }{
		{"Evri", "'0099000000000502", "0099000000000502"},
		{"Evri", `="0099000000000502"`, "0099000000000502"},
		{"Evri", "\u00a00099 0000\u00a00000 0502\u200b ", "0099000000000502"},
		{"DPD", "15509900000101.0", "15509900000101"},
		{"DPD", "15509900000101.000", "15509900000101"},
		{"DPD", "15,509,900,000,101", "15509900000101"},
		{"RM", "zz 9900 0201 5gb", "ZZ990002015GB"},
		{"RM", "3200000000 0000A1B2C3D", "32000000000000A1B2C3D"},
		{"USPS", "420 22153 9101026837331000039521", "420221539101026837331000039521"},
		{"USPS", "9101026837331000039521 2", "refused: or several"},
		{"DPD", "15509900000101, 15509900000102", "15509900000101 15509900000102"},
		{"DPD", "15509900000101 15509900000102", "15509900000101 15509900000102"},
		{"DPD", "15509900000101\n15509900000102", "15509900000101 15509900000102"},
		{"DPD", "9900000501 9900000502", "9900000501 9900000502"},
		{"DPD", "15509900000101 / 15509900000101", "15509900000101"},
		{"RM", "ZZ990002015GB-ZZ990002055GB", "ZZ990002015GB ZZ990002055GB"},
		{"DPD", "1.55E+13", "refused: ruined"},
		{"DPD", "1,55099e+13", "refused: ruined"},
		{"DPD", "#N/A", "refused: ruined"},
		{"DPD", "########", "refused: ruined"},
		{"Evri", "9900000000000900.00", "refused: ruined"},
		{"DPD", "15509900000101/2", "refused: or several"},
		{"DPD", "15509900000101 2", "refused: or several"},
		{"DPD", "DPD 15509900000101", "refused: or several"},
		{"Van", "DV403 DV404", "refused: or several"},
		{"Van", "DV40 urgent", "refused: or several"},
		{"Van", "0034043416 1234567890", "refused: or several"},
		{"DPD", "TBC", "refused: in place of a tracking number"},
		{"DPD", "", "refused: no tracking number"},
	} {
		records := must(readText(t, s, lines(headings, order1+","+c.carrier+`,"`+strings.ReplaceAll(c.cell, `"`, `""`)+`",03/12/2025`)))
		var numbers []string
		for _, p := range records.Records {
			numbers = append(numbers, p.TrackingNumber)
		}
		if reason, refused := strings.CutPrefix(c.want, "refused: "); refused {
			t.Run(c.cell, func(t *testing.T) { gives().andBad("2: "+reason).check(t, records, nil) })
		} else if got := strings.Join(numbers, " "); got != c.want {
			t.Errorf("%q gives %q and %v, want %q", c.cell, got, records.Bad, c.want)
		}
	}
}

func TestEveryWayOfWritingADateGivesItsInstant(t *testing.T) {
	dated := func(date string) string { return lines(headings, order1+`,DPD,15509900000101,"`+date+`"`) }
	for want, dates := range map[string][]string{
		"2025-12-03 16:05": {"03/12/2025 16:05", "3.12.25 16.05", "03-12-2025 4:05 PM", "2025-12-03T16:05:09.123", "2025/12/03 16:05",
			"2025-12-03T17:05:00+01:00", "2025-12-03 10:35:00 -0530", "2025-12-03 16:05:00+00", "3 Dec 2025 16:05", "03-DEC-25 4:05\u202fpm",
			"December 3rd, 2025 at 4:05 p.m.", "Wed, 03 Dec 2025 16:05:00 GMT", "20251203160500", "45994.670139", "45994,670139",
			"1764777900", "1764777900000", "'03/12/2025 16:05'"},
		"2025-12-03 00:05": {"03/12/2025 12:05 AM"},
		"2025-12-03 12:05": {"03/12/2025 12:05 PM"},
		"2025-12-03 23:59": {"03/12/2025", "45994", "20251203", "03/12/2025 12:00:00 AM", "2025-12-03T00:00:00Z"},
		"2025-07-01 15:05": {"01/07/2025 16:05", "1 July 2025 16:05 BST", "2025-07-01T15:05:00Z"},
		// The clocks go forward at 01:00 on the first of these days, and back at 02:00 on the second.
		"2025-03-30 00:30": {"30/03/2025 00:30"},
		"2025-03-30 01:30": {"30/03/2025 01:30", "30/03/2025 02:30"},
		"2025-10-26 00:30": {"26/10/2025 01:30", "26/10/2025 01:30 BST"},
		"2025-10-26 01:30": {"26/10/2025 01:30 GMT"},
		"2025-10-26 02:30": {"26/10/2025 02:30"},
	} {
		for _, date := range dates {
			t.Run(date, func(t *testing.T) { gives("1 DPD 15509900000101 "+want).fromFile(t, dated(date), "") })
		}
	}
	for date, reason := range map[string]string{
		"12/25/2025": "set date_order: MDY", "12/03/2025": "set date_order: MDY", "25/12/03": "set date_order: YMD", "31/02/2025": "no such date",
		"yesterday": "not a date", "03/12/2025 25:00": "not a time", "03/12/2025 16:00 IST": "not a time", "########": "not a date",
	} {
		t.Run(date, func(t *testing.T) { gives().andBad("2: "+reason).fromFile(t, dated(date), "") })
	}
	gives(parcel1).fromFile(t, dated("12/3/25 4:00 PM"), "date_order: MDY")
	gives(parcel1).fromFile(t, dated("25/12/03 16:00"), "date_order: YMD")
	gives(parcel1).fromFile(t, dated("03/12/2025 17:00"), "timezone: Europe/Berlin")
	gives(parcel1).fromFile(t, lines(headings+" (UTC)", row1), "timezone: Europe/Berlin")
	gives(parcel1).fromFile(t, lines(headings+",Time", order1+",DPD,15509900000101,03/12/2025,16:00"), "")
}

func TestTonightABareDateIsNowAndALaterTimeHasNotLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(day.Add(23 * time.Hour)))
		gives("1 DPD 15509900000101 2025-12-03 23:00").fromFile(t, lines(headings, order1+",DPD,15509900000101,03/12/2025",
			order2+",DPD,15509900000102,03/12/2025 23:30", order3+",DPD,15509900000103,04/12/2025"), "")
	})
}
