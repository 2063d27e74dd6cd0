package config_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/config"
)

func readManual(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualNamesEveryKey(t *testing.T) {
	manual := readManual(t, "configuration.md")
	var check func(prefix string, section reflect.Type)
	check = func(prefix string, section reflect.Type) {
		for field := range section.Fields() {
			switch key := field.Tag.Get("yaml"); {
			case key == "" || key == "-":
			case field.Type == reflect.TypeFor[config.Account]():
				// Accounts of all kinds share one table of keys, without a prefix.
				check("", field.Type)
				check("", reflect.TypeFor[config.ShipFrom]())
			case field.Type.Kind() == reflect.Struct:
				check(prefix+key+".", field.Type)
			case !strings.Contains(manual, "`"+prefix+key+"`"):
				t.Errorf("%s%s is not in the manual", prefix, key)
			}
		}
	}
	check("", reflect.TypeFor[config.Config]())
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
