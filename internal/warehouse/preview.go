package warehouse

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/outbound"
)

// A Preview is how one file is understood.
type Preview struct {
	outbound.Records
	Headings []Heading
	Skipped  []Skip
	Warnings []string
}

// A Heading is the one that was taken for a field.
type Heading struct{ Field, Heading string }

// A Skip is a row that was passed over with nothing wrong in it.
type Skip struct {
	Line   int
	Reason string
}

var dateInName = regexp.MustCompile(`\d{4}-\d\d-\d\d`)

// Preview reads one local file by this source's settings, whatever days it holds. With an error it
// still returns all that it could read.
func (s *Source) Preview(ctx context.Context, path string) (Preview, error) {
	f, err := openLocal(path)
	if err != nil {
		return Preview{}, fmt.Errorf("%s: %w", path, err)
	}
	defer f.close()
	var p Preview
	e := &export{Source: s, tally: newTally(), name: path, preview: &p}
	if strings.Contains(s.config.File, datePlaceholder) || s.config.File == "" {
		e.day, err = time.ParseInLocation(time.DateOnly, dateInName.FindString(filepath.Base(path)), s.zone)
		if err != nil && s.config.File != "" {
			e.day = time.Now().In(s.zone)
		}
	}
	err = e.readFile(ctx, f.SectionReader)
	read := len(e.tally.parcels)
	p.Records = e.tally.records()
	if e.layout == nil {
		return p, err
	}
	p.Headings = e.headingsTaken()
	if withdrawn := read - len(p.Parcels); withdrawn > 0 {
		e.warn("parcels left out because another row marks their label void or cancelled: %d", withdrawn)
	}
	if !e.layout.has(despatchedAt) {
		e.warn("every row is taken as despatched on the file's day, %s, because %v", e.day.Format(time.DateOnly), lacks(despatchedAt))
	}
	if len(s.config.Keep) > 0 && read == 0 && len(e.orderColumns) > 0 {
		e.warn("the file holds Amazon order numbers but gives no parcels; check keep against the rows that were skipped")
	}
	return p, err
}

func (e *export) headingsTaken() []Heading {
	var headings []Heading
	for _, usual := range usualHeadings {
		for _, column := range e.layout.columns[usual.field] {
			if usual.field != orderNumber || len(e.orderColumns) == 0 || slices.Contains(e.orderColumns, column) {
				headings = append(headings, Heading{string(usual.field), e.layout.headings[column]})
			}
		}
	}
	return headings
}
