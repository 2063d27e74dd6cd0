package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	maxDepth  = 32
	jsonSpace = " \t\r\n"
)

// A node is the text of one JSON value, known to be valid. Walking the text shows repeated keys
// and every digit of a number, which decoding into a map would lose, and builds nothing in memory.
type node string

func parseJSON(body string) (node, error) {
	body = strings.Trim(strings.TrimPrefix(body, "\uFEFF"), jsonSpace)
	if body == "" {
		return "", errors.New("the message is empty; send a parcel as a JSON object")
	}
	if node(body).isNested() && strings.Count(body, "{")+strings.Count(body, "[") > maxDepth {
		if _, depth := skipNested(body); depth > maxDepth {
			return "", fmt.Errorf("the message is nested more than %d levels deep; send a flatter one", maxDepth)
		}
	}
	if text := []byte(body); !json.Valid(text) {
		err := json.Unmarshal(text, new(json.RawMessage))
		return "", fmt.Errorf("the message is not JSON (%s); send a parcel as a JSON object, or a list of them", plain.Clip(err.Error(), 200))
	}
	return node(body), nil
}

func (v node) isObject() bool { return v[0] == '{' }
func (v node) isList() bool   { return v[0] == '[' }
func (v node) isNested() bool { return v.isObject() || v.isList() }
func (v node) isString() bool { return v[0] == '"' }
func (v node) isNumber() bool { return v[0] == '-' || '0' <= v[0] && v[0] <= '9' }

// text is a string's content, and any other value as it was written.
func (v node) text() string {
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
func (v node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		if !v.isNested() {
			return
		}
		rest := string(v[1 : len(v)-1])
		next := func() node {
			for rest != "" && isSeparator(rest[0]) {
				rest = rest[1:]
			}
			n := valueLength(rest)
			member := node(rest[:n])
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

// at appends every value at a folded, dotted path, in which * stands for each member. A key may itself hold dots.
func (v node) at(path string, found []node) []node {
	for key, member := range v.members() {
		if key = plain.Fold(key); path == "*" || strings.HasPrefix(path, "*.") {
			key = "*"
		}
		switch rest, ok := strings.CutPrefix(path, key); {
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
	n := 0
	for n < len(s) && !isSeparator(s[n]) {
		n++
	}
	return n
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func skipString(s string) int {
	if end := 1 + strings.IndexByte(s[1:], '"'); end > 0 && s[end-1] != '\\' {
		return end + 1
	}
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
