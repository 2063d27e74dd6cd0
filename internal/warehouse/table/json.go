package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A record is an object's values by dotted path.
type record map[string]string

// maxKeys bounds the width of a row, which objects keyed by their data would not.
const maxKeys = 2000

// readJSON goes through the text twice: objects may leave keys out, so the headings are known only at the end.
func readJSON(text func() io.Reader, options Options, visit func(Row) error) error {
	each := chooseJSONForm(text, options.IsHeading)
	keys := map[string]bool{}
	objects := 0
	err := each(func(line int, object []byte) error {
		objects++
		records, _ := flatten(object) // The second pass reports it.
		for _, r := range records {
			for key := range r {
				keys[key] = true
			}
		}
		if len(keys) > maxKeys {
			return atLine(line, fmt.Errorf("the objects have over %d different keys; export a list with an object for each parcel", maxKeys))
		}
		return nil
	})
	headings := slices.Sorted(maps.Keys(keys))
	if objects == 0 || len(keys) > maxKeys || !options.IsHeading(headings) {
		if err == nil && objects > 0 {
			return ErrNoHeading
		}
		return err
	}
	if err := visit(Row{Line: 1, Cells: headings}); err != nil {
		return err
	}
	return each(func(line int, object []byte) error {
		records, err := flatten(object)
		if err != nil {
			return visit(Row{Line: line, Cells: []string{string(object)}, Fault: fmt.Sprintf("not a whole JSON object (%v); export it again", err)})
		}
		for _, r := range records {
			row := Row{Line: line, Cells: make([]string, len(headings))}
			for i, key := range headings {
				row.Cells[i] = r[key]
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// flatten makes a record of an object, or one for each of its packages and items.
func flatten(object []byte) ([]record, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	var fields map[string]any
	if err := decoder.Decode(&fields); err != nil {
		if errors.As(err, new(*json.UnmarshalTypeError)) {
			return nil, errors.New("it is another kind of value")
		}
		return nil, err
	}
	if len(bytes.Trim(object[decoder.InputOffset():], ", \t")) > 0 {
		return nil, errors.New("more follows it on the line")
	}
	records := spread([]record{{}}, "", fields)
	if len(records) > maxParts {
		return nil, fmt.Errorf("it has over %d packages and items", maxParts)
	}
	return records, nil
}

const maxParts = 1000

var listOfParts = regexp.MustCompile(`(?i)(items|lines|products|packages|parcels|shipments)$`)

// spread adds a value to each of the records.
func spread(records []record, path string, value any) []record {
	text := ""
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			records = spread(records, strings.TrimPrefix(path+"."+key, "."), value[key])
		}
		return records
	case []any:
		var parts []record
		var texts []string
		for _, element := range value {
			switch element := element.(type) {
			case map[string]any:
				for i := 0; i < len(records) && len(parts) <= maxParts && listOfParts.MatchString(path); i++ {
					parts = append(parts, spread([]record{maps.Clone(records[i])}, path, element)...)
				}
			case string, json.Number:
				texts = append(texts, fmt.Sprint(element))
			}
		}
		if parts != nil {
			return parts
		}
		text = strings.Join(texts, "; ")
	case nil:
	default:
		text = fmt.Sprint(value)
	}
	for _, r := range records {
		r[path] = text
	}
	return records
}
