package deploy_test

import (
	"slices"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/schedule"
)

var (
	defaults = config.Default()
	calendar = defaults.Calendar
	// The two seasons, and the nights around each change of the clocks.
	testDays = []string{"2027-01-13", "2027-07-14", "2027-03-27", "2027-03-28", "2027-10-30", "2027-10-31"}
)

func at(t *testing.T, day, clock string) time.Time {
	t.Helper()
	when, err := time.ParseInLocation("2006-01-02 15:04", day+" "+clock, calendar.Zone())
	if err != nil {
		t.Fatal(err)
	}
	return when
}

// An oldest gives the age of the oldest message at each moment.
type oldest func(now time.Time) time.Duration

// busyQueue is the worst case: parcels leave all day and all night, and each pass deletes as late as it can.
// No pass starts after the time given.
func busyQueue(calendar *schedule.Calendar, diesAt time.Time) oldest {
	slowest := defaults.Queue.MaxDrain + defaults.Feed.Wait + 2*time.Minute // with a look at the orders between
	return func(now time.Time) time.Duration {
		latest := slices.MinFunc([]time.Time{now.Add(-slowest), diesAt}, time.Time.Compare)
		emptied := []time.Time{calendar.Last(schedule.Run, latest), calendar.Last(schedule.Reconcile, latest)}
		return now.Sub(slices.MaxFunc(emptied, time.Time.Compare))
	}
}

// firstAlarm watches from noon to noon. It returns the end of the first period that is in alarm, or zero.
func firstAlarm(a *alarm, noon time.Time, age oldest) time.Time {
	for start := noon; start.Before(noon.AddDate(0, 0, 1)); start = start.Add(a.period) {
		end := start.Add(a.period)
		if a.fires(start, max(age(start), age(end.Add(-time.Second)))) {
			return end.In(calendar.Zone())
		}
	}
	return time.Time{}
}

func TestTheGateKeepsAHealthyDayQuiet(t *testing.T) {
	gated, plain := readGatedAlarm(t, nil), properties[alarm](t, "PlainAgeAlarm")
	for _, day := range testDays {
		noon := at(t, day, "12:00")
		healthy := busyQueue(calendar, noon.AddDate(1, 0, 0))
		if age := healthy(at(t, day, "17:00")); age.Seconds() <= plain.Threshold {
			t.Errorf("%s: the oldest message is only %s old at 17:00, so the day does not need a gate", day, age)
		}
		if fired := firstAlarm(gated, noon, healthy); !fired.IsZero() {
			t.Errorf("%s: the alarm fired at %s", day, fired)
		}
	}
}

func TestABadNightSoundsTheAlarmWellBeforeTheCutOff(t *testing.T) {
	gated := readGatedAlarm(t, nil)
	for _, day := range testDays {
		for _, death := range []string{"09:00", "21:00"} {
			fired := firstAlarm(gated, at(t, day, "12:00"), busyQueue(calendar, at(t, day, death)))
			if want := at(t, day, "22:35"); !fired.Equal(want) {
				t.Errorf("%s, dead from %s: the alarm fired at %s, want %s", day, death, fired, want)
			}
		}
	}
}

func TestWithGermanyTheGateIsQuietWhenHealthyAndWarnsBeforeItsCutOff(t *testing.T) {
	for _, c := range []struct {
		schedule, gateHour string
		notice             time.Duration
	}{
		{"", "22", 25 * time.Minute},
		{`schedule: {runs: ["30 17 * * *", "30 20 * * *"]}`, "21", 85 * time.Minute},
	} {
		germany := parseConfig(t, withExamples(read(t, "despatch.yaml"))+c.schedule).Calendar
		gated := readGatedAlarm(t, map[string]string{"GateHour": c.gateHour})
		for _, day := range testDays {
			noon := at(t, day, "12:00")
			if fired := firstAlarm(gated, noon, busyQueue(germany, noon.AddDate(1, 0, 0))); !fired.IsZero() {
				t.Errorf("%s, gate at %s: the alarm fired at %s on a healthy day", day, c.gateHour, fired)
			}
			fired := firstAlarm(gated, noon, busyQueue(germany, at(t, day, "20:00")))
			if notice := germany.NextCutOff(noon).Sub(fired); notice != c.notice {
				t.Errorf("%s, gate at %s: the alarm gives %s of notice, want %s", day, c.gateHour, notice, c.notice)
			}
		}
	}
}

// Twenty-eight years hold every calendar.
func TestTheGateOpensAtTheSameLocalTimeEveryDay(t *testing.T) {
	for _, c := range []struct {
		zone, opens string
		settings    map[string]string
	}{
		{"Europe/London", "22:30", nil},
		{"Europe/Berlin", "22:15", map[string]string{"GateHour": "21", "GateMinute": "15"}},
		{"Asia/Tokyo", "22:30", map[string]string{"GateHour": "13", "SummerShift": "0"}},
	} {
		gated := readGatedAlarm(t, c.settings)
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		opens, err := time.ParseInLocation("2006-01-02 15:04", "2026-01-01 "+c.opens, zone)
		if err != nil {
			t.Fatal(err)
		}
		const old = 4 * time.Hour
		for end := opens.AddDate(28, 0, 0); opens.Before(end); opens = opens.AddDate(0, 0, 1) {
			if gated.fires(opens.Add(-gated.period), old) || !gated.fires(opens, old) || !gated.fires(opens.Add(90*time.Minute), old) {
				t.Fatalf("%s: the gate does not open at %s and stay open", c.zone, opens)
			}
		}
	}
}

func TestADatapointThatIsLateStillSoundsTheAlarm(t *testing.T) {
	gated := readGatedAlarm(t, nil)
	if watched := time.Duration(gated.EvaluationPeriods) * gated.period; watched < 15*time.Minute {
		t.Errorf("the alarm looks back only %s", watched)
	}
}
