package feed

import (
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/despatchfeed/despatch/internal/plain"
)

// maxDepth bounds the nesting of a report's elements.
const maxDepth = 32

const (
	maxReportBytes = 256 << 20
	// maxTokenBytes bounds memory, since the XML decoder holds each token whole.
	maxTokenBytes = 1 << 20
	// zipProbeBytes of a zipped report are measured before any of it is parsed, which is far slower than unzipping.
	zipProbeBytes = 4 << 20
)

var (
	errReportSize = errors.New("it is over the limit of 256 MiB")
	errTokenSize  = errors.New("one part of it is over the limit of 1 MiB")
	declaredSet   = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)`)
)

// walkReport calls visit at the end of each element, with a path such as /AmazonEnvelope/Header and the element's text.
// It reads to the end, so that a report which was cut short or damaged is an error.
func walkReport(r io.Reader, visit func(path, text string) error) error {
	decoded, err := openReport(r)
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	token := &boundedReader{r: decoded, err: errTokenSize}
	d := xml.NewDecoder(token)
	d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var paths []string
	var text []byte
	for {
		token.left = maxTokenBytes
		next, err := d.Token()
		var syntax *xml.SyntaxError
		switch {
		case err == io.EOF: //nolint:errorlint // A wrapped EOF is a failed download, not the end.
			return nil
		case errors.As(err, &syntax):
			return fmt.Errorf("is not sound XML: line %d: %s", syntax.Line, tidy(syntax.Msg))
		case err != nil:
			return fmt.Errorf("cannot be read: %w", err)
		}
		switch next := next.(type) {
		case xml.StartElement:
			if len(paths) == maxDepth {
				return fmt.Errorf("is nested more than %d levels deep", maxDepth)
			}
			parent := ""
			if len(paths) > 0 {
				parent = paths[len(paths)-1]
			}
			paths, text = append(paths, parent+"/"+cut(next.Name.Local, maxField)), text[:0]
		case xml.CharData:
			if len(text) < maxTokenBytes {
				text = append(text, next...)
			}
		case xml.EndElement:
			if err := visit(paths[len(paths)-1], string(text)); err != nil {
				return err
			}
			paths, text = paths[:len(paths)-1], text[:0]
		}
	}
}

// openReport returns the report as UTF-8. It goes by the bytes, because Amazon's compression flag has been wrong.
func openReport(r io.Reader) (io.Reader, error) {
	start, r, err := peek(r, 2)
	if err == nil && string(start) == "\x1f\x8b" {
		r, err = unzip(r)
	}
	if err != nil {
		return nil, err
	}
	start, r, err = peek(&boundedReader{r: r, left: maxReportBytes + 1, err: errReportSize}, 256)
	if err != nil {
		return nil, err
	}
	charset := "utf-8"
	switch declared := declaredSet.FindSubmatch(start); {
	case bytes.HasPrefix(start, []byte("<\x00")):
		charset = "utf-16le"
	case bytes.HasPrefix(start, []byte("\x00<")):
		charset = "utf-16be"
	// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
	case declared != nil && !bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf-16")):
		charset = string(declared[1])
	}
	encoding, err := htmlindex.Get(charset)
	if err != nil {
		return nil, fmt.Errorf("its character set, %s, is not known", plain.Quote(charset))
	}
	start, r, err = peek(transform.NewReader(r, unicode.BOMOverride(encoding.NewDecoder())), 256)
	switch text := strings.TrimSpace(string(start)); {
	case err != nil:
		return nil, err
	case len(start) == 0:
		return nil, errors.New("it is empty")
	case text != "" && text[0] != '<':
		return nil, fmt.Errorf("it is not XML, but begins %s", plain.Quote(text))
	}
	return r, nil
}

func unzip(r io.Reader) (io.Reader, error) {
	start, r, err := peek(r, zipProbeBytes)
	if err != nil {
		return nil, err
	}
	if probe, err := gzip.NewReader(bytes.NewReader(start)); err == nil {
		if n, _ := io.CopyN(io.Discard, probe, maxReportBytes+1); n > maxReportBytes {
			return nil, errReportSize
		}
	}
	return gzip.NewReader(r)
}

// peek returns up to n leading bytes, and a reader that still begins with them.
func peek(r io.Reader, n int64) ([]byte, io.Reader, error) {
	start, err := io.ReadAll(io.LimitReader(r, n))
	return start, io.MultiReader(bytes.NewReader(start), r), err
}

// A boundedReader fails once its allowance is spent, where io.LimitReader would pass for the end.
type boundedReader struct {
	r    io.Reader
	left int
	err  error
}

func (b *boundedReader) Read(p []byte) (int, error) {
	if b.left <= 0 {
		return 0, b.err
	}
	n, err := b.r.Read(p[:min(len(p), b.left)])
	b.left -= n
	return n, err
}
