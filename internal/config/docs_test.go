package config_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/sandbox/demo"
)

var (
	backticked = regexp.MustCompile("`([^`\\n]+)`")
	// anyName turns what the page writes for a name or a position that the user chooses into a *.
	anyName = strings.NewReplacer("NAME", "*", "WAREHOUSE", "*", "CALL", "*", "[N]", ".*")
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// documentedDefaults reads the tables whose first heading is "Key" or "Key under `prefix`". A key may be in several.
func documentedDefaults(page string) map[string][]string {
	defaults := map[string][]string{}
	for block := range strings.SplitSeq(page, "\n\n") {
		if !strings.HasPrefix(block, "| Key ") {
			continue
		}
		rows, prefix := strings.Split(strings.TrimSpace(block), "\n"), ""
		if under := backticked.FindStringSubmatch(rows[0]); under != nil {
			prefix = under[1] + "."
		}
		for _, row := range rows[2:] {
			cells := strings.Split(row, "|")
			for _, key := range backticked.FindAllStringSubmatch(cells[1], -1) {
				path := anyName.Replace(prefix + key[1])
				defaults[path] = append(defaults[path], strings.TrimSpace(cells[2]))
			}
		}
	}
	return defaults
}

// listKeys adds the value of each key under v, and reports whether there is any. An empty list or map shows its entries' zero values.
func listKeys(values map[string]reflect.Value, sections map[string]bool, prefix string, v reflect.Value) (found bool) {
	switch kind := v.Kind(); {
	case kind == reflect.Slice && v.Len() > 0:
		return listKeys(values, sections, prefix+"*.", v.Index(0))
	case kind == reflect.Slice, kind == reflect.Map:
		return listKeys(values, sections, prefix+"*.", reflect.Zero(v.Type().Elem()))
	case kind != reflect.Struct:
		return false
	}
	for field, value := range v.Fields() {
		// The amazon block has the keys of any other account.
		if key := field.Tag.Get("yaml"); key != "" && key != "-" && prefix+key != "amazon" {
			values[prefix+key], sections[prefix+key] = value, listKeys(values, sections, prefix+key+".", value)
		}
	}
	return true
}

func TestTheReferenceHasEveryKeyWithItsDefaultAndNoOtherKey(t *testing.T) {
	page := readFile(t, "../../docs/configuration.md")
	documented := documentedDefaults(page)
	values, sections := map[string]reflect.Value{}, map[string]bool{}
	loaded := parse(t, "warehouse: [{file: a.csv}]")
	loaded.Warehouse[0].File = "" // A source gets its defaults only if it loads.
	listKeys(values, sections, "", reflect.ValueOf(*loaded))
	for key := range values {
		if !sections[key] && documented[key] == nil {
			t.Errorf("%s is in no table", key)
		}
	}
	for key, defaults := range documented {
		value, exists := values[key]
		if !exists {
			t.Errorf("%s is in a table, but is not a setting", key)
			continue
		}
		for _, stated := range defaults {
			want := reflect.New(value.Type())
			switch literal := backticked.FindStringSubmatch(stated); {
			case literal != nil && literal[0] == stated:
				if err := yaml.Unmarshal([]byte(literal[1]), want.Interface()); err != nil {
					t.Errorf("%s: %v", key, err)
				}
			case stated != "none" && stated != "required":
				continue // The default is described in words.
			}
			if !reflect.DeepEqual(value.Interface(), want.Elem().Interface()) {
				t.Errorf("the default of %s is %v, but the page says %s", key, value, stated)
			}
		}
	}
	for _, name := range backticked.FindAllStringSubmatch(page, -1) {
		section, _, dotted := strings.Cut(name[1], ".")
		if key := anyName.Replace(name[1]); dotted && sections[section] && !values[key].IsValid() && !strings.HasSuffix(key, "*") {
			t.Errorf("%s is named, but is not a setting", name[1])
		}
	}
}

func TestTheReferenceHasEveryVariableAndNoOther(t *testing.T) {
	sources, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	want, got := []string{demo.URLVariable}, []string{}
	for _, path := range append(sources, "../../cmd/despatch/config.go") {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		code := readFile(t, path)
		for _, name := range regexp.MustCompile(`"(DESPATCH_\w+)"`).FindAllStringSubmatch(code, -1) {
			want = append(want, name[1])
		}
		for _, key := range regexp.MustCompile(`secretURL\("alerts\.(\w+)"`).FindAllStringSubmatch(code, -1) {
			want = append(want, "DESPATCH_ALERTS_"+strings.ToUpper(key[1]))
		}
	}
	for _, kind := range []config.Kind{config.Amazon, config.Ebay, config.Mirakl} {
		want = append(want, config.Account{Name: "<name>", Kind: kind}.Variables()...)
	}
	for line := range strings.Lines(readFile(t, "../../docs/configuration.md")) {
		if strings.HasPrefix(line, "|") {
			got = append(got, regexp.MustCompile(`DESPATCH_[\w<>]+`).FindAllString(line, -1)...)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if got, want = slices.Compact(got), slices.Compact(want); !slices.Equal(got, want) {
		t.Errorf("the tables have\n%v\nand the code reads\n%v", got, want)
	}
}

// yamlExample also finds a block that is indented, as one in a list is.
var yamlExample = regexp.MustCompile("(?ms)^ *```ya?ml\n(.*?)^ *```$")

func TestTheManualsExamplesLoad(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := 0
	for _, path := range append(pages, "../../README.md") {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, at := range yamlExample.FindAllSubmatchIndex(page, -1) {
			examples++
			if _, err := config.Parse(page[at[2]:at[3]], ""); err != nil {
				line := 1 + bytes.Count(page[:at[0]], []byte("\n"))
				t.Errorf("the example at %s:%d does not load: %v", filepath.Base(path), line, err)
			}
		}
	}
	if examples == 0 {
		t.Fatal("the manual has no examples")
	}
}
