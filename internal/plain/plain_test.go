package plain_test

import (
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

type example struct{ got, want string }

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		if e.got != e.want {
			t.Errorf("got %q, want %q", e.got, e.want)
		}
	}
}

func TestTextIsOneHarmlessLine(t *testing.T) {
	check(t, []example{
		{plain.Text("Café <b> 100%"), "Café <b> 100%"},
		{plain.Text("a\tb\r\nc\u2028d"), "a b  c d"},
		{plain.Text("\x1b[2J\x00\x7f\u009b"), "[2J"},
		{plain.Text("a\u202eb\u2066"), "ab"},
		{plain.Text("caf\xe9"), "caf\uFFFD"},
	})
}

func TestClipCountsCharactersAndShowsTheCut(t *testing.T) {
	check(t, []example{
		{plain.Clip("ééé", 3), "ééé"},
		{plain.Clip("éééé", 3), "éé…"},
		{plain.Clip("a\x00\x00b", 2), "ab"},
		{plain.Clip("ab", 1), "…"},
		{plain.Clip("ab", 0), ""},
	})
}

func TestCountAgreesWithItsNoun(t *testing.T) {
	check(t, []example{
		{plain.Count(0, "parcel"), "0 parcels"},
		{plain.Count(1, "box"), "1 box"},
		{plain.Count(999, "box"), "999 boxes"},
		{plain.Count(1200, "day"), "1,200 days"},
		{plain.Count(1234567, "entry"), "1,234,567 entries"},
		{plain.Count(-123456, "batch"), "-123,456 batches"},
	})
}

func TestDurationUsesAtMostTwoUnits(t *testing.T) {
	check(t, []example{
		{plain.Duration(-time.Microsecond), "0s"},
		{plain.Duration(250 * time.Millisecond), "250ms"},
		{plain.Duration(40 * time.Second), "40s"},
		{plain.Duration(59600 * time.Millisecond), "1m"},
		{plain.Duration(-305 * time.Second), "-5m 05s"},
		{plain.Duration(47*time.Hour + 5*time.Minute), "47h 05m"},
		{plain.Duration(76 * time.Hour), "3d 4h"},
	})
}

func TestACellIsNeverAFormula(t *testing.T) {
	check(t, []example{
		{plain.Cell(""), ""},
		{plain.Cell("203-1234567-1234567"), "203-1234567-1234567"},
		{plain.Cell("=1+1"), "'=1+1"},
		{plain.Cell("\t@SUM(A1)"), "' @SUM(A1)"},
		{plain.Cell("\x00-1"), "'-1"},
		{plain.Cell("\u200b＋1"), "'\u200b＋1"},
	})
}
