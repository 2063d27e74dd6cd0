package schedule

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
)

// In 2026, Los Angeles's clocks go forward on 8 March and back on 1 November, weeks apart from Europe's.

const london, berlin, losAngeles = "Europe/London", "Europe/Berlin", "America/Los_Angeles"

// londonShop has the default reconciliations, and a marketplace named for each zone, whose day ends at its midnight.
func londonShop(t *testing.T, zones ...string) *Calendar {
	t.Helper()
	var all []CutOff
	for _, name := range zones {
		account, _, _ := strings.Cut(name, "/")
		all = append(all, CutOff{Account: account, Marketplace: name, Zone: calendarIn(t, name, "24:00").Zone(), At: "24:00"})
	}
	c, err := NewCalendar(calendarIn(t, london, "24:00").Zone(), nil, []string{"0 23 * * *", "40 23 * * *"}, "24:00")
	if err == nil {
		c, err = c.WithCutOffs(all, true)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEachOtherCutOffBringsTwoReconciliationsWhateverTheClocksDo(t *testing.T) {
	for _, c := range []struct{ zones, day, want string }{
		{london, "12-03", "23:00 23:40"},
		{london + " Europe/Dublin", "12-03", "23:00 23:40"},
		{london + " Europe/Paris " + berlin, "12-03", "22:00 22:40 23:00 23:40"},
		{berlin, "03-28", "22:00 22:40 23:00 23:40"},
		{berlin, "03-29", "22:00 22:40 23:00 23:40"},
		{berlin, "10-25", "22:00 22:40 23:00 23:40"},
		{losAngeles, "03-08", "07:00 07:40 23:00 23:40"},
		{losAngeles, "03-09", "06:00 06:40 23:00 23:40"},
		{losAngeles, "03-29", "07:00 07:40 23:00 23:40"},
		{losAngeles, "10-25", "06:00 06:40 23:00 23:40"},
		{losAngeles, "11-02", "07:00 07:40 23:00 23:40"},
		{"Asia/Tokyo", "12-03", "14:00 14:40 23:00 23:40"},
	} {
		calendar := londonShop(t, strings.Fields(c.zones)...)
		day := calendar.Day(calendarUTC(t, c.day+" 12:00"))
		var slots []string
		for _, at := range calendar.Slots(Reconcile, day, calendar.AddDays(day, 1)) {
			slots = append(slots, at.Format("15:04"))
		}
		if got := strings.Join(slots, " "); got != c.want {
			t.Errorf("%s on %s: got %s, want %s", c.zones, c.day, got, c.want)
		}
	}
}

func TestACalendarNarrowsToAnAccountAndAMarketplace(t *testing.T) {
	c := londonShop(t, london, berlin, losAngeles)
	noon := calendarUTC(t, "12-03 12:00")
	for name, test := range map[string]struct {
		got  time.Time
		want string
	}{
		"the last of all":             {c.CutOff(noon), "12-04 08:00"},
		"the next of all":             {c.NextCutOff(noon), "12-03 23:00"},
		"yesterday's, in the west":    {c.NextCutOff(calendarUTC(t, "12-03 06:00")), "12-03 08:00"},
		"the next, at a cut-off":      {c.NextCutOffOf(noon, calendarUTC(t, "12-03 23:00")), "12-04 00:00"},
		"the next, when all are past": {c.NextCutOffOf(noon, calendarUTC(t, "12-04 09:00")), "12-04 08:00"},
		"an account's last":           {c.OfAccount("Europe").CutOff(noon), "12-04 00:00"},
		"a marketplace's":             {c.OfAccount("Europe").OfMarketplace(london).NextCutOff(noon), "12-04 00:00"},
		"an unknown marketplace's":    {c.OfAccount("Europe").OfMarketplace("").NextCutOff(noon), "12-03 23:00"},
	} {
		if got := test.got.UTC().Format(calendarLayout); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestAReconciliationIsForTheDayBeforeUntilTheWestHasEndedIt(t *testing.T) {
	c := londonShop(t, london, losAngeles)
	for at, want := range map[string]string{
		"12-03 23:40": "12-03", "12-04 00:00": "12-03", "12-04 07:00": "12-03", "12-04 07:59": "12-03", "12-04 08:00": "12-04",
		"03-09 06:40": "03-08", "03-09 07:00": "03-09",
	} {
		if got := c.DayToReconcile(calendarUTC(t, at)).Format("01-02"); got != want {
			t.Errorf("at %s: got %s, want %s", at, got, want)
		}
	}
	if got := londonShop(t, london, berlin).DayToReconcile(calendarUTC(t, "12-04 00:00")).Format("01-02"); got != "12-04" {
		t.Errorf("with no marketplace to the west, midnight's is for %s", got)
	}
}

func TestTheAgendaOwesAMorningsReconciliationToTheDayBefore(t *testing.T) {
	l, err := ledger.Open(filepath.Join(t.TempDir(), "despatch.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	c := londonShop(t, london, losAngeles)
	pass := func(kind Kind, at, day string) {
		t.Helper()
		start := calendarUTC(t, at)
		if err := l.SavePass(&ledger.Pass{Kind: string(kind), Day: day, StartedAt: start, EndedAt: start.Add(time.Minute), Outcome: ledger.Finished}); err != nil {
			t.Fatal(err)
		}
	}
	owes := func(now, want string) {
		t.Helper()
		agenda, err := c.Agenda(l, calendarUTC(t, now))
		var slots []string
		for _, s := range agenda.Unfinished() {
			slots = append(slots, s.At.Format(calendarLayout))
		}
		if got := strings.Join(slots, ", "); got != want || err != nil {
			t.Errorf("at %s it owes %q (%v), want %q", now, got, err, want)
		}
	}
	pass(Run, "12-03 21:30", "")
	pass(Reconcile, "12-03 23:40", "2026-12-03")
	owes("12-04 06:59", "")
	owes("12-04 07:00", "12-04 07:00")
	pass(Reconcile, "12-04 07:00", "2026-12-04") // for the wrong day
	owes("12-04 07:05", "12-04 07:00")
	pass(Reconcile, "12-04 07:05", "2026-12-03")
	owes("12-04 07:10", "")
	// After an outage, one reconciliation makes up each day, and the latest comes first.
	owes("12-05 23:10", "12-05 23:00, 12-05 07:40, 12-04 07:40")
}

func TestACutOffThatIsNotATimeIsRefused(t *testing.T) {
	if _, err := londonShop(t).WithCutOffs([]CutOff{{Zone: time.UTC, At: "5pm"}}, true); err == nil || !strings.Contains(err.Error(), `"5pm"`) {
		t.Errorf("got %v", err)
	}
}
