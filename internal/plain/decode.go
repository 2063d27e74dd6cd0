package plain

import (
	"bufio"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads text that was saved as UTF-8, UTF-16 or Windows-1252, and gives UTF-8 with no byte order mark.
func Decode(saved io.Reader) io.Reader {
	in := bufio.NewReaderSize(saved, 64<<10)
	var unmarked transform.Transformer = transform.Nop
	// Only UTF-16 has a zero in every other byte.
	switch start, _ := in.Peek(4); {
	case len(start) < 4:
	case start[1] == 0 && start[3] == 0 && start[0] != 0:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case start[0] == 0 && start[2] == 0 && start[1] != 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.NewReader(transform.NewReader(in, unicode.BOMOverride(unmarked)), utf8Or1252{})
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
