package contract

import (
	"slices"
	"strings"
	"testing"
)

// CheckLines requires that lines has every line of each release's file of this name.
// Give each fact a line of its own, so that an addition never changes an existing line.
func CheckLines(t testing.TB, name string, lines []string) {
	t.Helper()
	lines = slices.Compact(slices.Sorted(slices.Values(lines)))
	Write(t, name, []byte(strings.Join(lines, "\n")+"\n"))
	for _, baseline := range Baselines(t, name) {
		for line := range strings.Lines(string(baseline.Text)) {
			if line = strings.TrimSpace(line); !slices.Contains(lines, line) {
				t.Errorf("%s: removed or changed: %s", baseline.Name, line)
			}
		}
	}
}
