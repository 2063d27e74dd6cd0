package config_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/config"
)

func TestAConfigurationThatWasSpoiltOnItsWayIntoTheVariableNamesTheCause(t *testing.T) {
	const text = "queue:\n  url: https://sqs.eu-west-2.amazonaws.com/123456789012/despatches\n"
	const oneLine, notItself = "all on one line", "not encoded or in quotes"
	for spoilt, want := range map[string]string{
		strings.ReplaceAll(text, "\n", `\n`):                   oneLine,
		strings.ReplaceAll(text, "\n", " "):                    oneLine,
		strings.ReplaceAll("# Settings\n"+text, "\n", " "):     oneLine,
		`'{"ledger": "despatch.db"}'`:                          notItself,
		`"` + text + `"`:                                       notItself,
		base64.StdEncoding.EncodeToString([]byte(text)) + "\n": notItself,
		"s3://example/despatch.yaml":                           notItself,
		`{"ledger": "despatch.db"`:                             "not valid YAML",
	} {
		t.Setenv(config.Variable, spoilt)
		if _, err := config.LoadVariable(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v; want %q", spoilt, err, want)
		}
	}
}

func TestJSONMayEscapeItsSlashes(t *testing.T) {
	c := parse(t, `{"public_url": "https:\/\/despatch.example.com", "skus": {"a": "b\\/c"}}`)
	if c.PublicURL != "https://despatch.example.com" || c.SKUs["a"] != `b\/c` {
		t.Errorf("got %q and %q", c.PublicURL, c.SKUs["a"])
	}
}

func TestTheUsersFileMayHaveAnyLineEnds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users")
	if err := os.WriteFile(path, []byte("a:1\rb:2\r\nc:3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := (config.SignIn{UsersFile: path}).Users(); err != nil || text != "a:1\nb:2\r\nc:3\n" {
		t.Errorf("got %q, %v", text, err)
	}
}
