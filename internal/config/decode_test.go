package config_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestAFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	const text = "queue:\n  wait: 10s\ncarriers:\n  Café:\n    untracked: true\n"
	for name, saved := range map[string]string{
		"Windows line ends":    strings.ReplaceAll(text, "\n", "\r\n"),
		"a byte order mark":    "\uFEFF" + text,
		"UTF-16":               inUTF16(text),
		"Windows-1252":         strings.Replace(text, "é", "\xe9", 1),
		"no-break spaces":      strings.ReplaceAll(text, " ", "\u00a0"),
		"document markers":     "---\n" + text + "---\n",
		"everything in quotes": `{"queue": {"wait": "10s"}, "carriers": {"Café": {"untracked": "true"}}}`,
		"yes for true":         strings.Replace(text, "true", "Yes", 1),
	} {
		t.Run(name, func(t *testing.T) { wantSettings(t, parse(t, saved), parse(t, text)) })
	}
}

func TestAFileThatCannotBeReadAsSavedSaysWhy(t *testing.T) {
	wantRefused(t, map[string]string{
		"queue:\n\twait: 10s":              "line 2: found character that cannot start any token); indent with spaces",
		"```yaml\nqueue:\n```":             "remove the lines of ```",
		`ledger: "C:\data\despatch.db"`:    "single quotes",
		`ledger: "C:\Users\despatch.db"`:   "single quotes",
		`ledger: "C:\temp\now.db"`:         "single quotes",
		"schedule:\n  runs: [*/5 * * * *]": "quote any value",
	})
}
