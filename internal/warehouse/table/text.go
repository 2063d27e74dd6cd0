package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

type line struct {
	text  string
	ended bool
}

// lines reads physical lines, and can look ahead without using them up.
type lines struct {
	scanner *bufio.Scanner
	ahead   []line
	// number is that of the line at peek(0).
	number int
	// searched is how much of the next line is known to hold no line end.
	searched int
}

func newLines(r io.Reader) *lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxRow+len("\r\r\n"))
	l := &lines{scanner: scanner, number: 1}
	scanner.Split(l.splitAfterLineEnd)
	return l
}

// splitAfterLineEnd knows LF, CR, CR LF, and the CR CR LF of text that was converted twice.
func (l *lines) splitAfterLineEnd(data []byte, atEOF bool) (int, []byte, error) {
	end := len(data)
	if i := bytes.IndexAny(data[l.searched:], "\r\n"); i >= 0 {
		end = l.searched + i
	}
	l.searched = 0
	switch {
	case end == len(data) && atEOF && len(data) > 0:
		return len(data), data, nil
	case end == len(data), data[end] == '\r' && !atEOF && len(data) < end+3:
		l.searched = end
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\r\n")):
		end += 2
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		end++
	}
	return end + 1, data[:end+1], nil
}

func (l *lines) peek(n int) (line, bool) {
	for len(l.ahead) <= n {
		if errors.Is(l.scanner.Err(), bufio.ErrTooLong) || !l.scanner.Scan() {
			return line{}, false
		}
		text := bytes.TrimRight(l.scanner.Bytes(), "\r\n")
		ended := len(text) < len(l.scanner.Bytes())
		if !ended && l.scanner.Err() != nil {
			return line{}, false // Reading failed part of the way through it.
		}
		l.ahead = append(l.ahead, line{string(text), ended})
	}
	return l.ahead[n], true
}

func (l *lines) skip(n int) {
	l.number += n
	if n == len(l.ahead) {
		l.ahead = l.ahead[:0]
	} else {
		l.ahead = l.ahead[n:]
	}
}

func (l *lines) err() error {
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return atLine(l.number+len(l.ahead), errLongRow)
	case err != nil:
		return atLine(l.number+len(l.ahead), err)
	}
	return nil
}
