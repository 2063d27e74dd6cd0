package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decoded turns text into UTF-8 with no byte order mark.
func decoded(r io.Reader) io.Reader {
	in := bufio.NewReaderSize(r, 64<<10)
	start, _ := in.Peek(4)
	switch {
	case bytes.HasPrefix(start, []byte("\xef\xbb\xbf")):
		_, _ = in.Discard(3) // They have just been peeked.
	case bytes.HasPrefix(start, []byte("\xff\xfe")), len(start) == 4 && start[0] != 0 && start[1] == 0 && start[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(in)
	case bytes.HasPrefix(start, []byte("\xfe\xff")), len(start) == 4 && start[0] == 0 && start[1] != 0 && start[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(in)
	}
	return transform.NewReader(in, utf8Or1252{})
}

// utf8Or1252 passes UTF-8 through and reads any other byte as Windows-1252,
// which needs no look at the whole file and copes with files that mix the two.
type utf8Or1252 struct{ transform.NopResetter }

func (utf8Or1252) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	for read < len(src) {
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(src[read:])
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(src[read])
		}
		if written+utf8.RuneLen(r) > len(dst) {
			return written, read, transform.ErrShortDst
		}
		written += utf8.EncodeRune(dst[written:], r)
		read += size
	}
	return written, read, nil
}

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
