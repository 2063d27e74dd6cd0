package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

type visitObject func(line int, object []byte) error

// chooseJSONForm tells apart a list, a list inside an envelope, JSON Lines, and objects one after another.
func chooseJSONForm(text func() io.Reader, isHeading func([]string) bool) (each func(visitObject) error) {
	if key, ok := newStream(text()).envelopeKey(isHeading); ok {
		return func(visit visitObject) error { return newStream(text()).envelopes(key, visit) }
	}
	if isJSONLines(newLines(text())) {
		return func(visit visitObject) error { return eachLine(newLines(text()), visit) }
	}
	return func(visit visitObject) error { return newStream(text()).values(visit) }
}

// isJSONLines looks at two lines, in case the first is damaged.
func isJSONLines(l *lines) bool {
	for i := range 2 {
		next, _ := l.peek(i)
		if !strings.HasPrefix(next.text, "{") {
			return false
		}
		if json.Valid([]byte(next.text)) {
			return true
		}
	}
	return false
}

func eachLine(l *lines, visit visitObject) error {
	for ; ; l.skip(1) {
		next, ok := l.peek(0)
		if !ok {
			return l.err()
		}
		if object := strings.TrimSpace(next.text); object != "" {
			if err := visit(l.number, []byte(object)); err != nil {
				return err
			}
		}
	}
}

// A stream decodes JSON piece by piece, counting lines and bounding each piece.
type stream struct {
	*json.Decoder
	text io.Reader
	// unread is the text from offset on that the decoder has been given. It starts on line.
	unread []byte
	offset int64
	line   int
}

func newStream(text io.Reader) *stream {
	s := &stream{text: text, line: 1}
	s.Decoder = json.NewDecoder(s)
	return s
}

func (s *stream) Read(p []byte) (int, error) {
	if len(s.unread) > MaxRow {
		return 0, errLongRow
	}
	n, err := s.text.Read(p[:min(len(p), 4096)])
	s.unread = append(s.unread, p[:n]...)
	return n, err
}

// value returns the next whole value, and the line on which it starts.
func (s *stream) value() (int, json.RawMessage, error) {
	var value json.RawMessage
	if err := s.Decode(&value); err != nil {
		return 0, nil, s.explain(err)
	}
	used := s.InputOffset() - s.offset
	s.line += bytes.Count(s.unread[:used], []byte("\n"))
	s.unread, s.offset = s.unread[used:], s.InputOffset()
	return s.line - bytes.Count(value, []byte("\n")), value, nil
}

func (s *stream) explain(err error) error {
	if err == nil {
		return nil
	}
	rest := bytes.TrimLeft(s.unread[s.InputOffset()-s.offset:], ", \t\r\n")
	line := s.line + bytes.Count(s.unread[:len(s.unread)-len(rest)], []byte("\n"))
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the JSON is cut off; export it again")
	case errors.As(err, new(*json.SyntaxError)):
		err = fmt.Errorf("the JSON is malformed in the value that starts here (%w); export it again", err)
	}
	return atLine(line, err)
}

func (s *stream) token() (json.Token, error) {
	token, err := s.Token()
	return token, s.explain(err)
}

func (s *stream) nextIs(delimiter byte) bool {
	s.More() // Reads as far as the next token.
	rest := bytes.TrimLeft(s.unread[s.InputOffset()-s.offset:], ": \t\r\n")
	return len(rest) > 0 && rest[0] == delimiter
}

// values visits the objects of a document, which may be in lists.
func (s *stream) values(visit visitObject) error {
	for s.More() {
		next := s.one
		if s.nextIs('[') {
			next = s.list
		}
		if err := next(visit); err != nil {
			return err
		}
	}
	return s.end()
}

func (s *stream) end() error {
	if _, err := s.Token(); !errors.Is(err, io.EOF) {
		return s.explain(err)
	}
	return nil
}

func (s *stream) one(visit visitObject) error {
	line, value, err := s.value()
	if err != nil {
		return err
	}
	return visit(line, value)
}

func (s *stream) list(visit visitObject) error {
	if _, err := s.token(); err != nil {
		return err
	}
	for s.More() {
		if err := s.one(visit); err != nil {
			return err
		}
	}
	_, err := s.token()
	return err
}

// envelopes visits the list under key in each object of the document; pages of an API's reply make several.
func (s *stream) envelopes(key string, visit visitObject) error {
	for s.More() {
		if _, err := s.token(); err != nil {
			return err
		}
		for s.More() {
			name, err := s.token()
			if err == nil && name == key {
				err = s.list(visit)
			} else if err == nil {
				_, _, err = s.value()
			}
			if err != nil {
				return err
			}
		}
		if _, err := s.token(); err != nil {
			return err
		}
	}
	return s.end()
}

var errFound = errors.New("found")

// envelopeKey finds the member of the first object that lists despatches. An empty list is taken
// for a day with none only if the object is alone, and has too little text to be a despatch itself.
func (s *stream) envelopeKey(isHeading func([]string) bool) (key string, ok bool) {
	if token, _ := s.Token(); token != json.Delim('{') {
		return "", false
	}
	emptyList, texts := "", 0
	for s.More() {
		token, err := s.Token()
		if key, ok = token.(string); err != nil || !ok {
			return "", false
		}
		if s.nextIs('[') {
			empty := true
			err = s.list(func(_ int, object []byte) error {
				empty = false
				if records, _ := flatten(object); len(records) > 0 && isHeading(slices.Sorted(maps.Keys(records[0]))) {
					return errFound
				}
				return nil
			})
			if empty {
				emptyList = key
			}
		} else {
			var value json.RawMessage
			_, value, err = s.value()
			texts += bytes.Count(value, []byte(`"`)) / 2
		}
		if err != nil {
			return key, errors.Is(err, errFound)
		}
	}
	_, err := s.Token()
	return emptyList, err == nil && emptyList != "" && texts < 3 && !s.More()
}
