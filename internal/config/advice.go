package config

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// A setting is a key that the file may hold.
type setting struct {
	// within is the Go type that has the key, as the library's errors name it.
	within, key, path string
	kind              reflect.Kind
}

var (
	settings = listSettings("", reflect.TypeFor[Config]())
	// refusal matches the library's errors for an unknown key and for a value of the wrong kind.
	refusal = regexp.MustCompile(`(?s)^line (\d+): (field|cannot) .* (\S+)$`)
	// placeholders name the keys that the user chooses.
	placeholders = strings.NewReplacer("accounts.*", "accounts.NAME", "ship_from.*", "ship_from.WAREHOUSE", "rate_limits.*", "rate_limits.CALL")
	wanted       = map[string]string{
		"bool": "true or false", "int": "a whole number", "float64": "a number",
		"time.Duration": "a length of time with its unit, such as 20s, 5m or 1h30m",
	}
)

func listSettings(prefix string, t reflect.Type) (list []setting) {
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer:
		return listSettings(prefix+"*.", t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if key := field.Tag.Get("yaml"); key != "" && key != "-" {
				list = append(list, setting{t.String(), key, prefix + key, field.Type.Kind()})
				list = append(list, listSettings(prefix+key+".", field.Type)...)
			}
		}
	}
	return list
}

// kindOf is the kind of the setting that a path ends in, or Invalid if it ends in none.
func kindOf(path string) reflect.Kind {
	key := path[strings.LastIndex(path, ".")+1:]
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.key == key }); i >= 0 {
		return settings[i].kind
	}
	return reflect.Invalid
}

// addRefusal rewords one of the library's errors, which name Go types and may quote a secret.
func (w *walk) addRefusal(message string) {
	match := refusal.FindStringSubmatch(message)
	if match == nil {
		w.addAt(0, "a key is set twice; remove one")
		return
	}
	index, _ := strconv.Atoi(match[1])
	at, goType := w.places[min(index, len(w.places)-1)], match[3]
	var keys []string
	for _, s := range settings {
		if s.within == goType {
			keys = append(keys, s.key)
		}
	}
	if goType == reflect.TypeFor[Account]().String() {
		keys = slices.DeleteFunc(keys, func(key string) bool { return !w.config.kindAt(at.path).takes(key) })
	}
	switch {
	case at.path == "":
		w.addAt(at.line, `the file must hold keys with values, such as "timezone: …"`)
	case match[2] == "field":
		w.addAt(at.line, "%s is not a setting; %s", at.path, adviceFor(at, keys))
	case len(keys) > 0:
		w.add(at.path, "must hold keys with values, such as {%s: …}", keys[0])
	case at.path == "accounts":
		w.add(at.path, "must hold each account under its name, such as {ebay: {kind: ebay}}")
	case strings.HasPrefix(goType, "map["):
		w.add(at.path, "must hold keys with values, such as {name: value}")
	case strings.HasPrefix(goType, "[]"):
		w.add(at.path, `must be a list; write [a, b], or begin each entry with "- "`)
	case wanted[goType] != "" && !strings.Contains(message, "!!map") && !strings.Contains(message, "!!seq"):
		w.add(at.path, "is %q, but must be %s", plain.Clip(at.value, 40), wanted[goType])
	default:
		w.add(at.path, "must be a single value; put it in quotes if it begins with { or [")
	}
}

// kindAt is the kind of the account that a path leads into, as far as the file has been read.
func (c *Config) kindAt(path string) Kind {
	rest, isListed := strings.CutPrefix(path, "accounts.")
	if !isListed {
		return Amazon
	}
	name, _, _ := strings.Cut(rest, ".")
	return Kind(strings.ToLower(string(c.Accounts[name].Kind)))
}

// adviceFor helps with an unknown key: a secret, a key under the wrong heading, or a slip of the hand.
func adviceFor(unknown place, keys []string) string {
	if slices.Contains(keys, unknown.value+"_file") {
		return "secrets stay out of this file, so use " + unknown.path + "_file or the environment"
	}
	if kind := Kind(strings.ToLower(unknown.path)); kind != Amazon && slices.Contains(kinds, kind) {
		return "write it under accounts, as accounts: {" + string(kind) + ": {kind: " + string(kind) + "}}"
	}
	var homes []string
	for _, s := range settings {
		switch {
		case s.key != unknown.value:
		case s.path == s.key:
			homes = append(homes, s.key+", not indented")
		case strings.HasPrefix(unknown.path, "accounts.") && !strings.HasPrefix(s.path, "accounts."):
			// An account's url is not queue.url in the wrong place.
		case strings.HasPrefix(s.path, "accounts.*.") && (len(homes) == 0 || strings.HasPrefix(homes[len(homes)-1], "amazon.")):
			homes = append(homes, placeholders.Replace(s.path))
		case strings.Contains(s.path, "*"), s.path == "amazon."+s.key && !Amazon.takes(s.key):
		default:
			homes = append(homes, s.path)
		}
	}
	if len(homes) > 0 {
		return "did you mean " + strings.Join(homes, " or ") + "?"
	}
	return suggest(unknown.value, keys)
}

func (p *problems) addSyntaxError(text string, err error) {
	reason := strings.TrimPrefix(err.Error(), "yaml: ")
	advice := "indent with spaces, and quote any value that holds a colon or begins with a symbol"
	switch {
	case strings.HasPrefix(reason, "unknown anchor"):
		reason = "a value begins with *" // The rest of the value could be a secret.
	case strings.Contains(reason, "escape"), strings.Contains(reason, "expected hex"):
		advice = "put a value with backslashes in single quotes"
	case strings.HasPrefix(text, "```"):
		advice = "remove the lines of ``` that were pasted with it"
	}
	p.addAt(0, "this is not valid YAML (%s); %s", reason, advice)
}
