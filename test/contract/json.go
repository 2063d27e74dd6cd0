package contract

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

// Outputs holds what the commands of one scenario printed with --json, by the name of the golden file.
type Outputs map[string]string

// CheckJSON requires that a scenario's outputs have every field of each release's golden files, with the same type.
// The value must be the same too, unless the golden file has a placeholder such as "<string>" in its place.
func CheckJSON(t testing.TB, scenario string, outputs Outputs) {
	t.Helper()
	comparison{}.check(t, scenario, outputs)
}

// CheckJSONShape is [CheckJSON] for a scenario whose values are free to change.
func CheckJSONShape(t testing.TB, scenario string, outputs Outputs) {
	t.Helper()
	comparison{shapeOnly: true}.check(t, scenario, outputs)
}

func (c comparison) check(t testing.TB, scenario string, outputs Outputs) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		Write(t, path.Join("json", scenario, name+".json"), encode(mask(decode(t, name, outputs[name]), c.shapeOnly), "  "))
	}
	for _, golden := range Baselines(t, path.Join("json", scenario, "*.json")) {
		name := strings.TrimSuffix(path.Base(golden.Name), ".json")
		output, ok := outputs[name]
		if !ok {
			t.Errorf("%s: the scenario no longer has this output", golden.Name)
			continue
		}
		if breaks := c.breaks("", "", decode(t, golden.Name, string(golden.Text)), decode(t, name, output)); len(breaks) > 0 {
			t.Errorf("%s:\n%s\nThe output is:\n%s", golden.Name, strings.Join(breaks, "\n"), output)
		}
	}
}

// decode uses none of the product's types, since a renamed field would be renamed in them too.
func decode(t testing.TB, name, text string) (object map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatalf("%s is not one JSON object: %v\n%s", name, err, text)
	}
	return object
}
