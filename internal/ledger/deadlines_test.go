package ledger

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var scansATable = regexp.MustCompile(`AUTOMATIC|SCAN (o|p|b|book|parcel|problem|marketplace_order)\b`)

func TestTheLateRateAndTheSearchForANumberNeverScanAWholeTable(t *testing.T) {
	l, err := Open(filepath.Join(t.TempDir(), "ledger.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	for query, args := range map[string][]any{
		dueQuery: {0, 1}, dueByBookQuery: {0, 1}, noDeadlineQuery: {0, 1}, numberedQuery: {":1"}, listedQuery: {0, 1}, mayNotHaveLeftQuery: {"amazon", 1},
	} {
		steps, err := list(l, func(step *string) []any { return []any{new(int), new(int), new(int), step} }, "EXPLAIN QUERY PLAN "+query, args...)
		plan := strings.Join(steps, "\n")
		if err != nil || !strings.Contains(plan, "SEARCH ") || scansATable.MatchString(plan) {
			t.Errorf("%v%s\nis planned as\n%s", err, query, plan)
		}
	}
}
