package feed

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
)

const (
	maxDepth  = 32
	jsonSpace = " \t\r\n"
)

// A value is the text of one JSON value, known to be valid. Walking the text shows repeated keys
// and every digit of a number, which decoding into a map would lose, and builds nothing in memory.
type value string

func parseJSON(body string) (value, error) {
	body = strings.Trim(strings.TrimPrefix(body, "\uFEFF"), jsonSpace)
	if body == "" {
		return "", errors.New("the message is empty; send a parcel as a JSON object")
	}
	if body[0] == '{' || body[0] == '[' {
		if _, depth := skipNested(body); depth > maxDepth {
			return "", fmt.Errorf("the message is nested more than %d levels deep; send a flatter one", maxDepth)
		}
	}
	if text := []byte(body); !json.Valid(text) {
		err := json.Unmarshal(text, new(json.RawMessage))
		return "", fmt.Errorf("the message is not JSON (%s); send a parcel as a JSON object, or a list of them", tidy(fmt.Sprint(err)))
	}
	return value(body), nil
}

func (v value) isObject() bool { return v[0] == '{' }
func (v value) isList() bool   { return v[0] == '[' }
func (v value) isString() bool { return v[0] == '"' }
func (v value) isNumber() bool { return v[0] == '-' || isDigit(v[0]) }

// text is a string's content, and any other value as it was written.
func (v value) text() string {
	if !v.isString() {
		return string(v)
	}
	if !strings.Contains(string(v), `\`) {
		return string(v[1 : len(v)-1])
	}
	var s string
	_ = json.Unmarshal([]byte(v), &s) // Valid already.
	return s
}

// members yields an object's values by key, or a list's by position from "0".
func (v value) members() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		if !v.isObject() && !v.isList() {
			return
		}
		rest := string(v[1 : len(v)-1])
		next := func() value {
			rest = strings.TrimLeft(rest, jsonSpace+",:")
			n := valueLength(rest)
			member := value(rest[:n])
			rest = rest[n:]
			return member
		}
		for i, member := 0, next(); member != ""; i, member = i+1, next() {
			var key string
			if v.isObject() {
				key, member = member.text(), next()
			} else {
				key = strconv.Itoa(i)
			}
			if !yield(key, member) {
				return
			}
		}
	}
}

// at appends every value at a folded, dotted path. A key may itself hold dots.
func (v value) at(path string, found []value) []value {
	for key, member := range v.members() {
		switch rest, ok := strings.CutPrefix(path, fold(key)); {
		case ok && rest == "":
			found = append(found, member)
		case ok && rest[0] == '.':
			found = member.at(rest[1:], found)
		}
	}
	return found
}

// valueLength measures the value with which s begins.
func valueLength(s string) int {
	switch {
	case s == "":
		return 0
	case s[0] == '"':
		return skipString(s)
	case s[0] == '{' || s[0] == '[':
		n, _ := skipNested(s)
		return n
	}
	if n := strings.IndexAny(s, jsonSpace+","); n >= 0 {
		return n
	}
	return len(s)
}

func skipString(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(s)
}

// skipNested measures the object or list with which s begins, giving up once it is too deep.
func skipNested(s string) (length, deepest int) {
	depth := 0
	for i := 0; i < len(s) && deepest <= maxDepth; i++ {
		switch s[i] {
		case '"':
			i += skipString(s[i:]) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1, deepest
			}
		}
	}
	return len(s), deepest
}
