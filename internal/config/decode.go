package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/despatchfeed/despatch/internal/plain"
)

// maxNodes stops aliases that refer to themselves, or multiply without end.
const maxNodes = 100_000

// A decoder fills a Config from YAML's tree. The library's own strict mode speaks of
// Go's types and keeps no lines, which the checks that follow need.
type decoder struct {
	*problems
	nodes int
}

// decode reports whether the text was YAML at all.
func decode(text string, c *Config, p *problems) bool {
	root := parseYAML(text, p)
	if root == nil {
		return false
	}
	d := decoder{problems: p}
	for _, node := range root.Content {
		d.value("", node, reflect.ValueOf(c).Elem())
	}
	return d.nodes <= maxNodes
}

// follow returns the node that n stands for, or nil if there have been too many.
func (d *decoder) follow(n *yaml.Node) *yaml.Node {
	if d.nodes++; d.nodes > maxNodes {
		d.list = []Problem{{Text: "there are too many values; look for an alias that refers to itself"}}
		return nil
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// value sets v. A null, and anything that is refused, leaves the default.
func (d *decoder) value(path string, n *yaml.Node, v reflect.Value) {
	if n = d.follow(n); n == nil || n.Tag == "!!null" {
		return
	}
	switch v.Kind() {
	case reflect.Struct, reflect.Map:
		d.mapping(path, n, v)
	case reflect.Slice:
		d.sequence(path, n, v)
	default:
		if n.Kind != yaml.ScalarNode {
			d.add(path, "must be a single value; put it in quotes if it begins with { or [")
		} else if n.Style == 0 && strings.IndexAny(n.Value, "“”‘’„") == 0 {
			d.add(path, `is in a word processor's curly quotes; use straight ones (")`)
		} else if want := setScalar(n, v); want != "" {
			d.add(path, "is %q, but must be %s", plain.Clip(n.Value, 40), want)
		}
	}
}

// setScalar says what was wanted, if n is not that.
func setScalar(n *yaml.Node, v reflect.Value) (want string) {
	switch target := v.Addr().Interface().(type) {
	case *string:
		*target = strings.TrimSpace(n.Value)
	case *bool:
		unquoted := yaml.Node{Kind: yaml.ScalarNode, Value: n.Value}
		if unquoted.ShortTag() == "!!null" || unquoted.Decode(target) != nil {
			return "true or false"
		}
	case *int:
		number, err := strconv.Atoi(n.Value)
		if err != nil {
			return "a whole number"
		}
		*target = number
	case *time.Duration:
		duration, err := time.ParseDuration(n.Value)
		if err != nil {
			return "a length of time with its unit, such as 20s, 5m or 1h30m"
		}
		*target = duration
	}
	return ""
}

func (d *decoder) sequence(path string, n *yaml.Node, v reflect.Value) {
	if n.Kind == yaml.ScalarNode && v.Type() == reflect.TypeFor[Values]() {
		v.Set(reflect.ValueOf(Values{""}))
		d.value(path, n, v.Index(0))
		return
	}
	if n.Kind != yaml.SequenceNode {
		d.add(path, `must be a list; write [a, b], or begin each entry with "- "`)
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, entry := range n.Content {
		entryPath := entryKey(path, i)
		d.lines[entryPath] = entry.Line
		d.value(entryPath, entry, v.Index(i))
	}
}

// entryKey counts from 1, as people do.
func entryKey(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i+1) }

func (d *decoder) mapping(path string, n *yaml.Node, v reflect.Value) {
	if n.Kind != yaml.MappingNode {
		example := "name: value"
		if v.Kind() == reflect.Struct {
			example = keysOf(v.Type())[0] + ": …"
		}
		if path == "" {
			d.addAt(n.Line, "the file must hold keys with values, such as %q", example)
		} else {
			d.add(path, "must hold keys with values, such as {%s}", example)
		}
		return
	}
	// What "<<" merges goes first, and last to first, so that whatever takes precedence overwrites it.
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Tag != "!!merge" {
			continue
		}
		merged := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			merged = pair[1].Content
		}
		for _, m := range slices.Backward(merged) {
			d.value(path, m, v)
		}
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		switch keyPath := strings.TrimPrefix(path+"."+plain.Clip(key.Value, 60), "."); {
		case key.Tag == "!!merge" || d.nodes > maxNodes:
		case seen[key.Value] > 0:
			d.addAt(key.Line, "%s is already set on line %d; remove one", keyPath, seen[key.Value])
		default:
			seen[key.Value], d.lines[keyPath] = key.Line, key.Line
			d.member(keyPath, key.Value, pair[1], v)
		}
	}
}

func (d *decoder) member(path, key string, n *yaml.Node, v reflect.Value) {
	if v.Kind() == reflect.Map {
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		element := reflect.New(v.Type().Elem()).Elem()
		d.value(path, n, element)
		v.SetMapIndex(reflect.ValueOf(key), element)
		return
	}
	for field, value := range v.Fields() {
		if key != "-" && key != "" && field.Tag.Get("yaml") == key {
			if value.Kind() == reflect.Map {
				value.SetZero() // It replaces a merged one.
			}
			d.value(path, n, value)
			return
		}
	}
	d.nodes++
	d.add(path, "is not a setting; %s", adviceFor(path, key, v.Type()))
}

func keysOf(t reflect.Type) []string {
	var keys []string
	for field := range t.Fields() {
		if key := field.Tag.Get("yaml"); key != "-" && key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// adviceFor helps with an unknown key: a secret, a key under the wrong heading, or a slip of the hand.
func adviceFor(path, key string, within reflect.Type) string {
	keys := keysOf(within)
	if slices.Contains(keys, key+"_file") {
		return fmt.Sprintf("secrets stay out of this file, so use %s_file or the environment", path)
	}
	var homes []string
	for section := range reflect.TypeFor[Config]().Fields() {
		switch name := section.Tag.Get("yaml"); {
		case name == "-" || name == "":
		case name == key:
			homes = append(homes, name+", not indented")
		case section.Type.Kind() == reflect.Struct && slices.Contains(keysOf(section.Type), key):
			homes = append(homes, name+"."+key)
		}
	}
	if len(homes) > 0 {
		return "did you mean " + strings.Join(homes, " or ") + "?"
	}
	return suggest(key, keys)
}
