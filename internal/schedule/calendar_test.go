package schedule

import (
	"strings"
	"testing"
	"time"
)

// In 2026, London's clocks go forward at 01:00 UTC on 29 March, and back at 01:00 UTC on 25 October.

const calendarLayout = "01-02 15:04"

func calendarIn(t *testing.T, zoneName, cutOff string, runs ...string) *Calendar {
	t.Helper()
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	c, err := NewCalendar(zone, runs, nil, cutOff)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// calendarUTC reads a month, day and time of 2026.
func calendarUTC(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-"+calendarLayout, "2026-"+text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestCalendarNeitherSkipsNorRepeatsASlotWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct{ expression, after, upTo, want string }{
		{"0 23 * * *", "03-28 00:00", "03-30 00:00", "03-28 23:00, 03-29 22:00"},
		{"0 23 * * *", "10-24 00:00", "10-26 00:00", "10-24 22:00, 10-25 23:00"},
		{"30 1 * * *", "03-28 00:00", "03-30 12:00", "03-28 01:30, 03-29 01:00, 03-30 00:30"},
		{"30 1 * * *", "10-24 00:00", "10-26 12:00", "10-24 00:30, 10-25 00:30, 10-26 01:30"},
		{"30 1 * * *", "10-25 01:10", "10-26 12:00", "10-26 01:30"}, // asked during the repeated hour
		{"*/30 * * * *", "03-29 00:00", "03-29 01:30", "03-29 00:30, 03-29 01:00, 03-29 01:30"},
		{"@every 1h", "10-24 23:07", "10-25 02:00", "10-25 00:00, 10-25 01:00, 10-25 02:00"},
	} {
		var slots []string
		for _, slot := range calendarIn(t, "Europe/London", "24:00", c.expression).Slots(Run, calendarUTC(t, c.after), calendarUTC(t, c.upTo)) {
			slots = append(slots, slot.UTC().Format(calendarLayout))
		}
		if got := strings.Join(slots, ", "); got != c.want {
			t.Errorf("%q after %s: got %s, want %s", c.expression, c.after, got, c.want)
		}
	}
}

func TestCalendarDaysHave23To25Hours(t *testing.T) {
	for _, c := range []struct{ zone, cutOff, at, wantDay, wantCutOff string }{
		{"Europe/London", "24:00", "12-03 23:59", "12-03 00:00", "12-04 00:00"},
		{"Europe/London", "24:00", "07-03 23:00", "07-03 23:00", "07-04 23:00"},
		{"Europe/London", "24:00", "03-29 12:00", "03-29 00:00", "03-29 23:00"},
		{"Europe/London", "24:00", "10-25 01:30", "10-24 23:00", "10-26 00:00"},
		{"Europe/London", "16:00", "10-25 20:00", "10-24 23:00", "10-25 16:00"},
		{"America/Havana", "24:00", "03-08 12:00", "03-08 05:00", "03-09 04:00"}, // midnight is skipped
	} {
		calendar, at := calendarIn(t, c.zone, c.cutOff), calendarUTC(t, c.at)
		if day, cutOff := calendar.Day(at), calendar.CutOff(at); !day.Equal(calendarUTC(t, c.wantDay)) || !cutOff.Equal(calendarUTC(t, c.wantCutOff)) {
			t.Errorf("%+v: got %s and %s", c, day.UTC(), cutOff.UTC())
		}
	}
}

func TestCalendarFindsTheSlotsEitherSideOfAMoment(t *testing.T) {
	c := calendarIn(t, "Europe/London", "24:00", "30 21 * * *", "30 17 * * *")
	slot := calendarUTC(t, "12-03 17:30")
	if !c.Last(Run, slot).Equal(slot) || !c.Last(Run, slot.Add(-1)).Equal(calendarUTC(t, "12-02 21:30")) ||
		!c.Next(Run, slot.Add(-1)).Equal(slot) || !c.Next(Run, slot).Equal(calendarUTC(t, "12-03 21:30")) {
		t.Error("a slot must be the last from its own moment, and the next until then")
	}
	if !c.Next(Reconcile, slot).IsZero() || !c.Last(Reconcile, slot).IsZero() {
		t.Error("an empty schedule has a slot")
	}
	if got := calendarIn(t, "UTC", "24:00", "0 0 29 2 *").Last(Run, slot); got.Format(time.DateOnly) != "2024-02-29" {
		t.Errorf("the last leap day was %s", got)
	}
}

func TestCalendarRefusesWhatCouldNotBeKept(t *testing.T) {
	for _, c := range []struct{ expression, cutOff, want string }{
		{"17:30", "24:00", "cannot be read"},
		{"0 30 17 * * *", "24:00", "cannot be read"},
		{"0 0 31 2 *", "24:00", "never comes"},
		{"TZ=UTC", "24:00", "set timezone instead"},
		{"@every 0s", "24:00", "at least a second"},
		{"@daily", "00:00", "cut-off"},
		{"@daily", "midnight", "cut-off"},
	} {
		if _, err := NewCalendar(time.UTC, nil, []string{c.expression}, c.cutOff); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
