package feed_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/despatchfeed/despatch/feed"
)

func report(processed, successful, failed int, results ...string) string {
	return fmt.Sprintf(`<AmazonEnvelope><MessageType>ProcessingReport</MessageType>
<Message><MessageID>1</MessageID><ProcessingReport><StatusCode>Complete</StatusCode>
<ProcessingSummary><MessagesProcessed>%d</MessagesProcessed><MessagesSuccessful>%d</MessagesSuccessful>
<MessagesWithError>%d</MessagesWithError></ProcessingSummary>%s</ProcessingReport></Message></AmazonEnvelope>`,
		processed, successful, failed, strings.Join(results, "\n"))
}

func result(id, kind, description string) string {
	return `<Result><MessageID>` + id + `</MessageID><ResultCode>` + kind + `</ResultCode><ResultMessageCode>25</ResultMessageCode>` +
		`<ResultDescription>` + description + `</ResultDescription><AdditionalInfo><SKU>A</SKU></AdditionalInfo></Result>`
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func TestASoundReportGivesEachMessageItsVerdict(t *testing.T) {
	got, err := feed.ReadReport(strings.NewReader(report(4, 2, 2,
		result("4", "Warning", "odd"), result("4", "Error", "no such\n  order"), result("4", "Warning", "odd"),
		result("1", "Error", "first"), result("1", "Error", "second"), result("1", "Error", "second"),
		result("2", "Warning", "odd &amp; late"), result("0", "Warning", "about the feed"),
	)), 4)
	want := []feed.Verdict{
		{Reason: "25: first; 25: second"}, {Accepted: true, Reason: "25: odd & late"}, {Accepted: true}, {Reason: "25: no such order"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestAReportIsReadHoweverItIsEncoded(t *testing.T) {
	text := report(1, 0, 1, result("1", "Error", "ungültig"))
	declared := func(charset string) string { return `<?xml version="1.0" encoding="` + charset + `"?>` + text }
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(declared("UTF-16"))
		return encoded
	}
	for name, encoded := range map[string]string{
		"undeclared":        text,
		"byte order mark":   "\uFEFF" + declared("UTF-8"),
		"gzip":              zipped(declared("UTF-8")),
		"Latin-1":           strings.ReplaceAll(declared("ISO-8859-1"), "ü", "\xfc"),
		"UTF-16":            utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16, no mark":   utf16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16 in name":    declared("utf-16"),
		"under a namespace": strings.Replace(text, "<AmazonEnvelope", `<AmazonEnvelope xmlns="urn:x"`, 1),
	} {
		got, err := feed.ReadReport(iotest.OneByteReader(strings.NewReader(encoded)), 1)
		if err != nil || got[0] != (feed.Verdict{Reason: "25: ungültig"}) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAnUnsoundReportAcceptsNothing(t *testing.T) {
	sound := report(3, 3, 0)
	damaged := []byte(zipped(sound))
	damaged[len(damaged)-5]++ // the checksum
	for _, c := range []struct{ text, want string }{
		{report(2, 2, 0), "3 sent, but 2 processed"},
		{report(3, 2, 1), "1 counted with an error, but 0 listed"},
		{report(3, 3, 0, result("2", "Error", "x")), "0 counted with an error, but 1 listed"},
		{report(3, 1, 2, result("2", "Error", "x"), result("2", "Error", "y")), "2 counted with an error, but 1 listed"},
		{report(3, 2, 0), "3 processed, but 2 successful"},
		{report(0, 0, 1, result("9223372036854775807", "Error", "bad envelope")), "whole feed: 25: bad envelope"},
		{report(3, 3, 0, result("0", "Error", "x")), "whole feed"},
		{report(3, 2, 1, result("4", "Error", "x")), "whole feed"},
		{report(3, 3, 0, result("1", "Fatal", "x")), "unknown kind"},
		{strings.Replace(sound, "Complete", "Processing", 1), "not Complete"},
		{strings.ReplaceAll(sound, "ProcessingSummary", "Other"), "no count"},
		{sound + sound, "repeats its StatusCode"},
		{"<html><body>Sign in</body></html>", "0 ProcessingReport"},
		{"Feed Processing Summary:\n", "not XML"},
		{`{"summary": {"errors": 0}}`, "not XML"},
		{"", "empty"},
		{`<?xml version="1.0" encoding="klingon"?>` + sound, "character set"},
		{`<!DOCTYPE a [<!ENTITY x SYSTEM "report.txt">]>` + report(3, 3, 0, result("1", "Warning", "&x;")), "not sound XML"},
		{string(damaged), "checksum"},
		{strings.Repeat("<a>", 33), "more than 32 levels"},
		{report(3, 3, 0, result("1", "Warning", strings.Repeat("x", 2<<20))), "limit of 1 MiB"},
		{strings.Repeat(zipped(strings.Repeat(" ", 1<<20)), 257), "limit of 256 MiB"},
	} {
		verdicts, err := feed.ReadReport(strings.NewReader(c.text), 3)
		if wantError(t, err, c.want); verdicts != nil {
			t.Errorf("%s: got verdicts %+v", c.want, verdicts)
		}
	}
}

func TestAReportCutShortAnywhereAcceptsNothing(t *testing.T) {
	text := report(2, 1, 1, result("2", "Error", "x"))
	for _, whole := range []string{text, zipped(text)} {
		for n := range len(whole) {
			if verdicts, err := feed.ReadReport(strings.NewReader(whole[:n]), 2); err == nil {
				t.Fatalf("%q gave %+v", whole[:n], verdicts)
			}
		}
	}
	_, err := feed.ReadReport(io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrClosedPipe)), 2)
	wantError(t, err, "closed pipe")
}

// FuzzReport holds that a report gives every verdict or none, and only text that is safe to show.
func FuzzReport(f *testing.F) {
	f.Add(report(2, 2, 0), uint8(2))
	f.Add(`<?xml version="1.0" encoding="latin1"?>`+report(2, 1, 1, result("2", "Error", "x"), result("1", "Warning", "y")), uint8(2))
	f.Add(zipped(report(1, 1, 0)), uint8(1))
	f.Add("<?xml version=\"\x1b[2J\"?>", uint8(1))
	f.Fuzz(func(t *testing.T, text string, sent uint8) {
		verdicts, err := feed.ReadReport(strings.NewReader(text), int(sent))
		if err != nil && verdicts != nil || err == nil && len(verdicts) != int(sent) {
			t.Errorf("got %d verdicts of %d, and %v", len(verdicts), sent, err)
		}
		if slices.Contains(verdicts, feed.Verdict{}) {
			t.Error("a message failed without a reason")
		}
		checkPrintable(t, fmt.Sprint(verdicts, err))
	})
}
