package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// longestPeriod bounds a late rate's days.
const longestPeriod = 1100

// ErrLongPeriod refuses a late rate over more days than that.
var ErrLongPeriod = fmt.Errorf("a late rate covers at most %s; ask for fewer", plain.Count(longestPeriod, "day"))

// A Period is a range of dates, with both its ends. Each is a midnight in UTC, or zero to leave that end open.
type Period struct{ From, To time.Time }

// ParsePeriod reads dates or a month as a person types them. Each may be empty, and a month takes the place of both dates.
func ParsePeriod(from, to, month string) (p Period, err error) {
	if month != "" {
		return parseMonth(month)
	}
	if p.From, err = parseEnd("from", from); err != nil {
		return p, err
	}
	if p.To, err = parseEnd("to", to); err == nil && !p.To.IsZero() && p.To.Before(p.From) {
		err = fmt.Errorf("--from %s is after --to %s; swap them", p.From.Format(time.DateOnly), p.To.Format(time.DateOnly))
	}
	return p, err
}

func parseEnd(flag, typed string) (time.Time, error) {
	if typed == "" {
		return time.Time{}, nil
	}
	day, err := record.ParseDate(strings.TrimSpace(typed))
	if err == nil && !isPlausible(day) {
		err = fmt.Errorf("%s is not in this century; check its year", plain.Quote(typed))
	}
	if err != nil {
		return day, fmt.Errorf("--%s: %w", flag, err)
	}
	return day, nil
}

func isPlausible(day time.Time) bool { return day.Year()/100 == 20 }

func parseMonth(typed string) (Period, error) {
	for _, layout := range []string{"2006-1", "2006/1", "1/2006", "1-2006", "January 2006", "Jan 2006"} {
		if first, err := time.Parse(layout, strings.TrimSpace(typed)); err == nil && isPlausible(first) {
			return Period{first, first.AddDate(0, 1, -1)}, nil
		}
	}
	return Period{}, fmt.Errorf("--month: %s is not a month; write it like 2026-11", plain.Quote(typed))
}

// IsZero reports whether both ends are open.
func (p Period) IsZero() bool { return p.From.IsZero() && p.To.IsZero() }

// closed gives a late rate's period the end that it lacks: today, or the start of the longest of the usual windows.
func (p Period) closed(now time.Time) (Period, error) {
	switch {
	case p.IsZero():
	case p.To.IsZero():
		p.To = plain.Later(p.From, dateOf(now))
	case p.From.IsZero():
		p.From = p.To.AddDate(0, 0, 1-WindowDays[len(WindowDays)-1])
	}
	if p.days() > longestPeriod {
		return p, ErrLongPeriod
	}
	return p, nil
}

func (p Period) days() int { return 1 + int(p.To.Sub(p.From)/(24*time.Hour)) }

// in is the start of its first day and the end of its last, by a calendar's clocks. An open end is zero.
func (p Period) in(calendar *schedule.Calendar) (from, to time.Time) {
	if !p.From.IsZero() {
		from = calendar.StartOf(p.From)
	}
	if !p.To.IsZero() {
		to = calendar.StartOf(p.To.AddDate(0, 0, 1))
	}
	return from, to
}

// holds reports whether the date of a time, in its own zone, is in the period. A time that is not known is only in the period with no ends.
func (p Period) holds(t time.Time) bool {
	if t.IsZero() {
		return p.IsZero()
	}
	date := dateOf(t)
	return !date.Before(p.From) && (p.To.IsZero() || !date.After(p.To))
}

func dateOf(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
