package config_test

import (
	"os"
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

func TestTheManualsExamplesLoad(t *testing.T) {
	manual := readManual(t, "configuration.md") + readManual(t, "messages.md")
	examples := regexp.MustCompile("(?s)```yaml(.*?)```").FindAllStringSubmatch(manual, -1)
	if len(examples) == 0 {
		t.Fatal("the manual has no examples")
	}
	for _, example := range examples {
		parse(t, example[1])
	}
}
