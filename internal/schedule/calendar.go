// Package schedule says which slot is due.
package schedule

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The binary must know its zone on a machine that has none.

	"github.com/robfig/cron/v3"
)

// Kind is the work that a slot calls for.
type Kind string

// The kinds of slot.
const (
	Run       Kind = "run"
	Reconcile Kind = "reconcile"
	// Digest is never a pass's kind. Each of its slots is a run's too.
	Digest Kind = "digest"
)

// A Calendar says when slots fall, and where days begin and end, in one time zone.
//
// Left to itself, cron skips a slot in the hour that spring removes and repeats one in the hour that
// autumn adds. So it is given only wall-clock readings, written as UTC, and instant places its answers.
type Calendar struct {
	zone      *time.Location
	schedules map[Kind][]cron.Schedule
	// own is the shop's cut-off, and cutOffs has those that count, which are its accounts'.
	own     cutOff
	cutOffs []cutOff
	// withSlots has the cut-offs that bring reconciliations of their own.
	withSlots []cutOff
}

// NewCalendar reads cron expressions and a cut-off such as "24:00". Either list may be empty.
// Its error joins one for each thing that is wrong.
func NewCalendar(zone *time.Location, runs, reconciliations []string, cutOffAt string) (*Calendar, error) {
	c := &Calendar{zone: zone, schedules: map[Kind][]cron.Schedule{}}
	var errs []error
	add := func(kind Kind, expressions []string) {
		for _, expression := range expressions {
			s, err := parseCron(strings.TrimSpace(expression))
			if err != nil {
				errs = append(errs, fmt.Errorf("the %s schedule %q %w", kind, expression, err))
			}
			c.schedules[kind] = append(c.schedules[kind], s)
		}
	}
	add(Run, runs)
	add(Reconcile, reconciliations)

	own, err := parseCutOff(CutOff{Zone: zone, At: cutOffAt})
	if c.own, c.cutOffs = own, []cutOff{own}; err != nil {
		errs = append(errs, err)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return c, nil
}

// WithDigests returns a calendar that also has digests, each at a cron expression or daily at a time such as "15:00".
func (c *Calendar) WithDigests(expressions ...string) (*Calendar, error) {
	with := *c
	with.schedules = maps.Clone(c.schedules)
	for _, expression := range expressions {
		text := strings.TrimSpace(expression)
		if daily, err := time.Parse("15:04", text); err == nil {
			text = fmt.Sprintf("%d %d * * *", daily.Minute(), daily.Hour())
		}
		s, err := parseCron(text)
		if err != nil {
			return nil, fmt.Errorf("the %s schedule %q %w", Digest, expression, err)
		}
		for _, kind := range []Kind{Run, Digest} {
			with.schedules[kind] = append(slices.Clip(with.schedules[kind]), s)
		}
	}
	return &with, nil
}

// parseCron's error reads on from the expression.
func parseCron(expression string) (cron.Schedule, error) {
	// The parser panics on some of these, and a second zone would disagree with the days.
	if strings.HasPrefix(expression, "TZ=") || strings.HasPrefix(expression, "CRON_TZ=") {
		return nil, errors.New("names a time zone; set timezone instead")
	}
	// The parser would quietly make these a second.
	if every, ok := strings.CutPrefix(expression, "@every "); ok {
		if d, err := time.ParseDuration(every); err == nil && d < time.Second {
			return nil, errors.New("must leave at least a second between slots")
		}
	}
	s, err := cron.ParseStandard(expression)
	if err != nil {
		return nil, fmt.Errorf(`cannot be read (%w); write minute, hour, day, month and weekday (Sunday is 0), such as "30 17 * * *"`, err)
	}
	if s.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, errors.New("never comes; check its day and month")
	}
	return s, nil
}

// Zone is the calendar's time zone.
func (c *Calendar) Zone() *time.Location { return c.zone }

// Next is the first slot later than after, or zero if there is none. A slot in the hour that
// spring skips happens at the change; one in the hour that autumn repeats happens the first time.
func (c *Calendar) Next(kind Kind, after time.Time) time.Time {
	var first time.Time
	if kind == Reconcile {
		first = c.nextCutOffSlot(after)
	}
	for _, s := range c.schedules[kind] {
		if t := c.next(s, after); !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

func (c *Calendar) next(s cron.Schedule, after time.Time) time.Time {
	if every, ok := s.(cron.ConstantDelaySchedule); ok {
		// On a fixed grid, so that every process, whenever it started, sees the same slots.
		return after.Truncate(every.Delay).Add(every.Delay).In(c.zone)
	}
	for reading := s.Next(wall(c.zone, after)); !reading.IsZero(); reading = s.Next(reading) {
		if t := instant(c.zone, reading); t.After(after) {
			return t
		}
	}
	return time.Time{}
}

// Slots lists, in order, the slots later than after and no later than upTo.
func (c *Calendar) Slots(kind Kind, after, upTo time.Time) []time.Time {
	var slots []time.Time
	for t := c.Next(kind, after); !t.IsZero() && !t.After(upTo); t = c.Next(kind, t) {
		slots = append(slots, t)
	}
	return slots
}

// Last is the latest slot no later than upTo, or zero if there is none.
func (c *Calendar) Last(kind Kind, upTo time.Time) time.Time {
	// cron looks only forwards, so look back ever further, as far as a leap day can be.
	for span := time.Minute; span < 16*366*24*time.Hour; span *= 2 {
		if slots := c.Slots(kind, upTo.Add(-span), upTo); len(slots) > 0 {
			return slots[len(slots)-1]
		}
	}
	return time.Time{}
}

// Day is the start of t's calendar day.
func (c *Calendar) Day(t time.Time) time.Time {
	return instant(c.zone, wall(c.zone, t).Truncate(24*time.Hour))
}

// ParseDay is the start of a day that is written as 2006-01-02.
func (c *Calendar) ParseDay(date string) (time.Time, error) {
	reading, err := time.Parse(time.DateOnly, date)
	return instant(c.zone, reading), err
}

// StartOf is the start of a date that is given as its midnight in UTC.
func (c *Calendar) StartOf(date time.Time) time.Time { return instant(c.zone, date) }

// AddDays moves from the start of one day to the start of another. It aims at noon, since days differ in length.
func (c *Calendar) AddDays(start time.Time, days int) time.Time {
	return c.Day(start.Add(time.Duration(days*24+12) * time.Hour))
}

// wall is what the zone's clocks read at t, written as UTC.
func wall(zone *time.Location, t time.Time) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// instant is the first moment at which the zone's clocks show a reading or a later one.
func instant(zone *time.Location, reading time.Time) time.Time {
	// No zone is a day from UTC, so these two offsets lie on either side of any change that matters.
	var t time.Time
	for _, near := range []time.Time{reading.Add(-24 * time.Hour), reading.Add(24 * time.Hour)} {
		t = reading.Add(near.Sub(wall(zone, near))).In(zone)
		if wall(zone, t).Equal(reading) {
			return t
		}
	}
	_, change := t.ZoneBounds()
	return change
}

// NextSlot is the next slot of either kind, or a day from now if none comes sooner.
func (c *Calendar) NextSlot(now time.Time) time.Time {
	next := now.Add(24 * time.Hour)
	for _, kind := range []Kind{Run, Reconcile} {
		if at := c.Next(kind, now); !at.IsZero() && at.Before(next) {
			next = at
		}
	}
	return next
}
