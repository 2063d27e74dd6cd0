package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/config"
)

func TestAnAlertURLComesFromItsFileItsKeyOrTheEnvironment(t *testing.T) {
	file := filepath.Join(t.TempDir(), "teams-url")
	if err := os.WriteFile(file, []byte("\ufeffhttp://127.0.0.1/file\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DESPATCH_ALERTS_TEAMS_URL", " http://127.0.0.1/env\n")
	for want, alerts := range map[string]config.Alerts{
		"file": {TeamsURLFile: file, TeamsURL: "http://127.0.0.1/key"}, "key": {TeamsURL: "http://127.0.0.1/key"}, "env": {},
	} {
		if got, err := alerts.Teams(); got != "http://127.0.0.1/"+want || err != nil {
			t.Errorf("want the %s's, got %q, %v", want, got, err)
		}
	}
	t.Setenv("DESPATCH_ALERTS_TEAMS_URL", "SECRET")
	if _, err := (config.Alerts{}).Teams(); err == nil || !strings.Contains(err.Error(), "DESPATCH_ALERTS_TEAMS_URL") || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got %v", err)
	}
}

func TestAFIFOTopicAndAPublicURLThatCannotBeLinkedToAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"alerts: {sns_topic_arn: 'arn:aws:sns:eu-west-2:123456789012:alerts.fifo'}": "FIFO",
		"public_url: despatch.example.com":                                          "public_url",
		"public_url: https://jo:pw@despatch.example.com":                            "public_url",
	} {
		if _, err := config.Parse([]byte(text), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
	if got := parse(t, "public_url: https://example.com/despatch/").PublicURL; got != "https://example.com/despatch" {
		t.Errorf("got %s", got)
	}
}
