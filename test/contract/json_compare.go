package contract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

var (
	// growingLists may gain entries. Any other list that is compared by value must keep its length.
	growingLists = []string{"causes", "checks", "findings", "headings", "history", "schedule", "unset", "warnings", "windows"}
	// orderedLists must keep their order. The order of any other depends on the queue or on timing.
	orderedLists = []string{"days", "history", "windows"}
)

// A comparison finds what an output lacks of a golden file.
type comparison struct {
	// shapeOnly lets every list have any length and order.
	shapeOnly bool
}

// breaks describes each way in which got falls short of golden. name is the field that holds them, and path is its whole path.
func (c comparison) breaks(path, name string, golden, got any) []string {
	switch golden := golden.(type) {
	case map[string]any:
		if fields, ok := got.(map[string]any); ok {
			return c.objectBreaks(path, golden, fields)
		}
	case []any:
		if entries, ok := got.([]any); ok {
			return c.listBreaks(path, name, golden, entries)
		}
	default:
		_, isText := got.(string)
		placeholder := placeholderFor(got)
		if golden == got || placeholder != "" && golden == placeholder || golden == anyString && isText {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %s, but was %s", path, compact(got), compact(golden))}
}

func (c comparison) objectBreaks(path string, golden, got map[string]any) (breaks []string) {
	for _, name := range slices.Sorted(maps.Keys(golden)) {
		if field, ok := got[name]; ok {
			breaks = append(breaks, c.breaks(path+"."+name, name, golden[name], field)...)
		} else {
			breaks = append(breaks, path+"."+name+" is missing")
		}
	}
	return breaks
}

// listBreaks pairs each golden entry with an entry of got.
func (c comparison) listBreaks(path, name string, golden, got []any) (breaks []string) {
	masked := c.shapeOnly || slices.Contains(typeOnlyFields, name)
	if !masked && !slices.Contains(growingLists, name) && len(got) != len(golden) {
		return []string{fmt.Sprintf("%s has %d entries, but had %d", path, len(got), len(golden))}
	}
	unpaired := slices.Clone(got)
	// An entry with fewer fields could take the partner of one with more, so the larger entries choose first.
	ordered := !masked && slices.Contains(orderedLists, name)
	if !ordered {
		golden = slices.Clone(golden)
		slices.SortStableFunc(golden, func(a, b any) int { return len(compact(b)) - len(compact(a)) })
	}
	for _, want := range golden {
		i, entryBreaks := c.closest(path+"[]", want, unpaired)
		switch {
		case len(entryBreaks) > 0:
			breaks = append(breaks, entryBreaks...)
		case ordered:
			unpaired = unpaired[i+1:]
		case !masked:
			unpaired = slices.Delete(unpaired, i, i+1)
		}
	}
	return breaks
}

// closest returns the first entry with the fewest breaks, so that a failure names a field and not a whole list.
func (c comparison) closest(path string, golden any, entries []any) (index int, fewest []string) {
	fewest = []string{fmt.Sprintf("%s lacks %s, or has it out of order", path, compact(golden))}
	for i, entry := range entries {
		if breaks := c.breaks(path, "", golden, entry); i == 0 || len(breaks) < len(fewest) {
			index, fewest = i, breaks
		}
	}
	return index, fewest
}

func compact(value any) string { return string(bytes.TrimSpace(encode(value, ""))) }

// encode takes a value that was decoded from JSON, so it cannot fail.
func encode(value any, indent string) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value)
	return text.Bytes()
}
