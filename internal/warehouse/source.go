// Package warehouse reads a warehouse's own record of what has left, from files, S3 or SQL.
// A row that could mean two things is reported and confirms nothing, because a wrong number reaches a buyer.
package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/record"
)

// A Source is one entry under warehouse in the configuration.
type Source struct {
	config    config.Source
	rules     intake.Rules
	objects   Objects
	zone      *time.Location
	dateOrder string
	// books is set only on the copy that serves one reading.
	books record.Books
}

// New does no I/O. objects may be nil unless the source is on S3.
func New(source config.Source, rules intake.Rules, objects Objects) *Source {
	return &Source{
		config: source, rules: rules, objects: objects,
		zone: cmp.Or(source.Location, time.UTC), dateOrder: cmp.Or(strings.ToUpper(source.DateOrder), "DMY"),
	}
}

func (s *Source) with(books record.Books) *Source {
	reading := *s
	reading.books = books
	return &reading
}

func (s *Source) terms() record.Terms {
	terms := s.rules.Terms()
	terms.Books, terms.Account = s.books, s.config.Account
	return terms
}

// Name is the source's own name, or else where it is. It never holds a password.
func (s *Source) Name() string {
	return cmp.Or(s.config.Name, s.config.File, databaseName(s.config.SQL))
}

// Read returns the records of the day that starts at day, and of the lookbackDays before it where they
// exist. With an error it still returns all that it could read. books may be nil.
func (s *Source) Read(ctx context.Context, day time.Time, lookbackDays int, books record.Books) (intake.Rows, error) {
	s = s.with(books)
	w := window{from: day.AddDate(0, 0, -lookbackDays), day: day, until: day.AddDate(0, 0, 1)}
	t := newTally(s.rules.SKUs)
	var err error
	switch {
	case s.config.SQL != "":
		e := &export{Source: s, tally: t, window: w, name: databaseName(s.config.SQL)}
		err = e.finish(e.query(ctx))
	case s.config.Daily():
		// Oldest first, so that an order's earliest parcel comes first.
		for back := lookbackDays; back >= 0; back-- {
			err = errors.Join(err, s.readFiles(ctx, t, w, day.AddDate(0, 0, -back)))
		}
	default:
		err = s.readFiles(ctx, t, w, time.Time{})
	}
	rows, _ := t.take(everyOrder)
	return rows, err
}

// readFiles reads the files named for a day or, if that is zero, those whose names hold no day.
func (s *Source) readFiles(ctx context.Context, t *tally, w window, day time.Time) error {
	pattern := s.config.FileOn(day)
	list, open := listLocal, openOnceUnchanged
	if strings.HasPrefix(pattern, "s3://") {
		list, open = s.listObjects, s.openObject
	}
	var since time.Time
	if day.IsZero() {
		// A glob may match years of exports. The extra day allows for another machine's clock.
		since = w.from.AddDate(0, 0, -1)
	}
	names, err := list(ctx, pattern, since)
	if err != nil {
		return fmt.Errorf("look for %s: %w", pattern, err)
	}
	var failures []error
	found, current := false, !day.IsZero()
	for _, name := range names {
		f, err := open(ctx, name)
		if errors.Is(err, errAbsent) {
			continue
		}
		found = true
		if err != nil {
			failures, current = append(failures, fmt.Errorf("%s: %w", name, err)), true
			continue
		}
		e := &export{Source: s, tally: t, window: w, name: name, day: day, changed: f.changed, growing: f.growing}
		failures = append(failures, e.readFile(ctx, f.SectionReader))
		f.close()
		if f.growing {
			failures = append(failures, fmt.Errorf("%s is still being written; run again when the export has finished", name))
		}
		// A file that was written after the day, and has nothing of that time, has been overwritten since.
		current = current || e.hasDay || !f.changed.Before(w.day) && (f.changed.Before(w.until) || e.hasWindow)
	}
	if (day.IsZero() || day.Equal(w.day)) && s.config.Expected(w.day) && (!found || !current) {
		failures = append(failures, missingExport(pattern, w.day, found))
	}
	return errors.Join(failures...)
}

// ErrMissingExport means that a day which should have an export has none. Its text is the middle of the error's sentence.
var ErrMissingExport = errors.New("is missing")

func missingExport(pattern string, day time.Time, stale bool) error {
	cause := "there is no " + pattern
	switch {
	case stale:
		cause = pattern + " was not written on that day, and holds nothing of it"
	case isPattern(pattern):
		cause = "no recent file matches " + pattern
	}
	return fmt.Errorf("the export for %s %w: %s; export it, or if the warehouse was shut, say so in days or closed_dates",
		day.Format(time.DateOnly), ErrMissingExport, cause)
}
