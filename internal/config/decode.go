package config

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/despatchfeed/despatch/internal/plain"
)

// decode fills c by the library's strict decoding. It reports whether the text was YAML at all.
func decode(text string, c *Config, p *problems) bool {
	if json.Valid([]byte(text)) { // Some programs write / as \/ in JSON, which the library does not know.
		text = strings.NewReplacer(`\\`, `\\`, `\/`, `/`).Replace(text)
	}
	// Text pasted from a web page has no-break spaces, which look like indentation and are not.
	decoder := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(text, "\u00a0", " ")))
	decoder.KnownFields(true)
	err := decoder.Decode(&document{&walk{problems: p, config: c}})
	for err == nil {
		var next yaml.Node
		if err = decoder.Decode(&next); err == nil && next.Content[0].Tag != "!!null" {
			p.addAt(next.Line, "another document begins here; remove the ---")
		}
	}
	if !errors.Is(err, io.EOF) {
		p.addSyntaxError(text, err)
		return false
	}
	// The library empties a list whose key has no value, but here such a key takes its default.
	if c.Schedule.Runs == nil {
		c.Schedule.Runs = defaults().Schedule.Runs
	}
	if c.Schedule.Reconcile == nil {
		c.Schedule.Reconcile = defaults().Schedule.Reconcile
	}
	return true
}

// A document has its tree walked between parsing and decoding.
type document struct {
	walk *walk
}

// UnmarshalYAML has the library's older signature, because only that one keeps KnownFields in force.
func (d *document) UnmarshalYAML(decodeInto func(any) error) error {
	if err := decodeInto(d.walk); err != nil {
		return err
	}
	err := decodeInto(d.walk.config)
	if refused, ok := errors.AsType[*yaml.TypeError](err); ok {
		for _, message := range refused.Errors {
			d.walk.addRefusal(message)
		}
		return nil
	}
	return err
}

// A walk notes each key's line, and prepares each value for the library.
type walk struct {
	*problems
	config *Config
	// places is indexed by the Line of a visited node. The library's errors give only
	// a line, which may hold several keys, so each node is given a number of its own.
	places []place
}

type place struct {
	path, value string
	line        int
}

func (w *walk) UnmarshalYAML(root *yaml.Node) error {
	w.visit("", root)
	return nil
}

func (w *walk) number(path string, n *yaml.Node) {
	w.places = append(w.places, place{path, n.Value, n.Line})
	n.Line = len(w.places) - 1
}

func (w *walk) visit(path string, n *yaml.Node) {
	w.number(path, n)
	switch {
	case n.Kind == yaml.MappingNode:
		w.visitMapping(path, n)
	case n.Kind == yaml.SequenceNode:
		for i, entry := range n.Content {
			if entry.Tag == "!!null" { // The library would drop a blank entry before it could be checked.
				entry.Tag, entry.Value = "!!str", ""
			}
			w.lines[entryKey(path, i)] = entry.Line
			w.visit(entryKey(path, i), entry)
		}
	case n.Kind == yaml.ScalarNode && n.Tag != "!!null":
		if n.Style == 0 && strings.IndexAny(n.Value, "“”‘’„") == 0 {
			w.add(path, `is in a word processor's curly quotes; use straight ones (")`)
		}
		// With no quotes or tag, "3" and "true" suit a number or a switch, and text is still kept as written.
		n.Value, n.Style, n.Tag = strings.TrimSpace(n.Value), 0, ""
		if kindOf(path) == reflect.Float64 { // A rate may be typed as 2,5 %.
			n.Value = strings.Replace(strings.TrimRight(n.Value, " %"), ",", ".", 1)
		}
		wantsInt := kindOf(path) == reflect.Int
		if whole, err := strconv.Atoi(n.Value); wantsInt && err == nil {
			n.Value = strconv.Itoa(whole) // The library would read 030 as octal.
		} else if wantsInt || n.ShortTag() == "!!null" {
			n.Tag = "!!str" // The library would read 2.5 as 2, and "null" as no value.
		}
	}
}

// visitMapping removes a repeated key, for which the library would skip the whole mapping, and joins all its merges into one.
func (w *walk) visitMapping(path string, n *yaml.Node) {
	var own, merged []*yaml.Node
	seen := map[string]int{}
	merges := slices.ContainsFunc(n.Content, func(key *yaml.Node) bool { return key.Tag == "!!merge" })
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		keyPath := strings.TrimPrefix(path+"."+plain.Clip(key.Value, 60), ".")
		switch kind := kindOf(keyPath); {
		case key.Tag == "!!merge":
			sources := []*yaml.Node{value}
			if value.Kind == yaml.SequenceNode || value.Tag == "!!null" {
				sources = value.Content
			}
			for _, source := range sources {
				w.visit(path, source)
			}
			merged = slices.Concat(sources, merged)
		case seen[key.Value] > 0:
			w.addAt(key.Line, "%s is already set on line %d; remove one", keyPath, seen[key.Value])
		case value.Tag == "!!null" && merges && kind != reflect.Invalid && kind != reflect.Map:
			// A blank setting keeps the value that was merged.
		default:
			seen[key.Value], w.lines[keyPath], key.Tag = key.Line, key.Line, "!!str"
			w.config.written[keyPath] = value.Tag != "!!null"
			own = append(own, pair...)
			w.number(keyPath, key)
			w.visit(keyPath, value)
		}
	}
	// The library compares each key of a mapping with every other, so a long table of SKUs is merged in parts.
	for part := range slices.Chunk(own, 512) {
		merged = slices.Insert(merged, 0, &yaml.Node{Kind: yaml.MappingNode, Content: part})
	}
	n.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Value: "<<"}, {Kind: yaml.SequenceNode, Content: merged}}
}
