package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func readManual(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// matches returns the groups of each match of a pattern.
func matches(pattern, text string) (groups [][]string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1:])
	}
	return groups
}

// The tutorial's two runs are played as one, since each waits for an empty queue in real time.
func TestTheTutorialsSettingsSecretsAndMessagesConfirmItsParcels(t *testing.T) {
	page := readManual(t, "tutorial.md")
	s, interrupt := enterSandbox(t)
	t.Setenv("DESPATCH_CONFIG", "")
	t.Chdir(t.TempDir())

	// A run would give way to a reconciliation if the test came just before one.
	settings := "schedule: {reconcile: []}\n"
	local := strings.NewReplacer("http://127.0.0.1:8481", s.AWSEndpoint, "http://127.0.0.1:8482", s.AmazonEndpoint, "wait: 2s", "wait: 1s")
	for _, block := range matches("(?s)```yaml\n(.*?)```", page) {
		settings += local.Replace(block[0])
	}
	if err := os.WriteFile("despatch.yaml", []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, variable := range matches(`(?m)^export (DESPATCH_\w+)='(.*)'$`, page) {
		t.Setenv(variable[0], variable[1])
	}
	for _, message := range matches(`(?m)^\$ despatch sandbox send '(.*)'$`, page) {
		out, _ := expectExit(t, 0, "sandbox", "send", message[0])
		expectPhrases(t, page, out)
	}

	expectExit(t, 0, "run")
	for _, shown := range matches(`(?m)^\$ despatch order (\S+)\n(\S+)`, page) {
		out, _ := expectExit(t, 0, "order", shown[0])
		expectPhrases(t, out, shown[1]+"  Confirmed")
	}
	expectPhrases(t, interrupt(), "confirmed 203-1234567-1234567 Royal Mail AB123456785GB"+byFeed(t), "confirmed 03-12345-67890 DPD 15501234567890 at ebay")
}
