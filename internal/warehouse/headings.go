package warehouse

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

// maxColumns keeps a line that is no heading row from being searched at length.
const maxColumns = 2000

var errTooWide = errors.New("a row is over the limit of 2,000 columns; export fewer")

// A layout says which columns hold what.
type layout struct {
	router   *record.Router
	headings []string
	columns  record.Columns
	// keep has the values wanted in each of these columns.
	keep map[int]record.Patterns
	// mapped marks the fields that the source's columns setting names.
	mapped map[record.Field]bool
	// unknown lists the columns that nothing accounts for.
	unknown []int
	// fields lists those that have a column.
	fields []record.Field
}

// findLayout returns as much as it recognised, with an error if that is not enough.
func findLayout(cells []string, source config.Source, router *record.Router) (layout, error) {
	if len(cells) > maxColumns {
		return layout{}, errTooWide
	}
	l := layout{router: router, headings: make([]string, len(cells)), keep: map[int]record.Patterns{}, mapped: map[record.Field]bool{}}
	folded := make([]string, len(cells))
	for i, cell := range cells {
		l.headings[i], folded[i] = record.Clean(cell), record.Letters(cell)
	}
	var lacking []string
	named := func(setting, heading string) int {
		i := slices.Index(l.headings, heading)
		if i < 0 {
			i = slices.Index(folded, record.Letters(heading))
		}
		if i < 0 {
			lacking = append(lacking, fmt.Sprintf("%s names the heading %q, which is not there", setting, heading))
		}
		return i
	}
	for _, name := range slices.Sorted(maps.Keys(source.Columns)) {
		if i := named("columns."+name, source.Columns[name]); i >= 0 {
			f, _ := record.FieldNamed(name) // The configuration has been checked.
			l.columns[f], l.mapped[f] = []int{i}, true
		}
	}
	for _, heading := range slices.Sorted(maps.Keys(source.Keep)) {
		if i := named("keep", heading); i >= 0 {
			l.keep[i] = record.NewPatterns(source.Keep[heading])
		}
	}
	free := slices.Clone(l.headings)
	for i := range free {
		if slices.ContainsFunc(source.Ignore, func(ignored string) bool { return record.Letters(ignored) == folded[i] }) {
			free[i] = ""
		}
	}
	l.choose(free)
	switch {
	case len(lacking) > 0:
		return l, fmt.Errorf("%s; correct the setting", strings.Join(lacking, ", and "))
	case !l.has(record.OrderNumber):
		return l, lacks(record.OrderNumber)
	case !l.has(record.TrackingNumber) && !l.has(record.DespatchedAt):
		return l, lacks(record.TrackingNumber)
	case !l.has(record.Carrier) && !l.has(record.CarrierName) && !l.has(record.Service):
		return l, lacks(record.Carrier)
	}
	return l, nil
}

// choose gives out the free headings, and uses them up.
func (l *layout) choose(free []string) {
	l.columns.Choose(free, l.router)
	for f, columns := range l.columns {
		if len(columns) > 0 {
			l.fields = append(l.fields, record.Field(f))
		}
		for _, column := range columns {
			free[column] = ""
		}
	}
	for column, heading := range free {
		if _, kept := l.keep[column]; heading != "" && !kept && !record.NamesAnotherDate(heading) {
			l.unknown = append(l.unknown, column)
		}
	}
}

func lacks(f record.Field) error {
	return fmt.Errorf("no heading is known as %s; name it in the source, as in columns: {%[1]s: HEADING}", f)
}

func (l *layout) has(f record.Field) bool { return len(l.columns[f]) > 0 }

// uses reports whether a column has any bearing on what is confirmed.
func (l *layout) uses(column int) bool {
	_, kept := l.keep[column]
	return kept || slices.ContainsFunc(l.fields, func(f record.Field) bool { return f.Decides(l.router) && slices.Contains(l.columns[f], column) })
}

// listHeadings quotes the first headings of a row, for an error.
func listHeadings(headings []string) string {
	var quoted []string
	for _, heading := range headings {
		if heading != "" && len(quoted) < 60 {
			quoted = append(quoted, plain.Quote(heading))
		}
	}
	return strings.Join(quoted, ", ")
}
