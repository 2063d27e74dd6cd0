package schedule

import "testing"

func TestASchedulersLateStartReconcilesTheNightThatWasMissed(t *testing.T) {
	home, west := londonShop(t, london), londonShop(t, london, losAngeles)
	unscheduled, err := NewCalendar(home.Zone(), nil, nil, "24:00")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name     string
		calendar *Calendar
		at, want string
	}{
		{"on time", home, "12-03 23:00", "12-03"},
		{"the last call", home, "12-03 23:40", "12-03"},
		{"just after midnight", home, "12-04 00:01", "12-03"},
		{"a morning's boot", home, "12-04 08:00", "12-03"},
		{"an evening's boot, before the export is due", home, "12-04 19:00", "12-03"},
		{"a timer that is earlier than the configuration", home, "12-04 21:00", "12-04"},
		{"before the west's slot", west, "12-04 05:00", "12-03"},
		{"after the west's cut-off", west, "12-04 09:00", "12-03"},
		{"no schedule", unscheduled, "12-04 08:00", "12-04"},
	} {
		if got := c.calendar.DayOfScheduledReconciliation(calendarUTC(t, c.at)).Format("01-02"); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
