package config_test

import (
	"net/url"
	"testing"

	"github.com/despatchfeed/despatch/internal/config"
)

func TestASecretsFileBeatsTheEnvironmentAndIsReadAfresh(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("DESPATCH_AMAZON_CLIENT_SECRET", "passed over")
	t.Setenv("DESPATCH_AMAZON_REFRESH_TOKEN", " Atzr|token\n")
	c := parse(t, "amazon: {client_secret_file: secret}")
	for saved, want := range map[string]string{"first\n": "first", "\uFEFFsecond\r\n": "second", inUTF16("third\r\n"): "third"} {
		writeFile(t, "secret", saved)
		if secret, token, err := c.Amazon.Secrets(); secret != want || token != "Atzr|token" || err != nil {
			t.Errorf("got %q, %q, %v; want %q", secret, token, err, want)
		}
	}
}

func TestASecretThatCannotBeHadSaysWhereItBelongs(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("DESPATCH_AMAZON_REFRESH_TOKEN", "")
	writeFile(t, "empty", "\n")
	writeFile(t, "both", "hunter2\nAtzr|token\n")
	for file, want := range map[string]string{"hunter2": "cannot be read", "empty": "is empty", "both": "is not one line"} {
		_, _, err := config.Account{ClientSecretFile: file}.Secrets()
		wantProblem(t, err, "amazon.client_secret_file "+want)
		wantProblem(t, err, "set DESPATCH_AMAZON_REFRESH_TOKEN")
	}
	t.Setenv("WMS_PASSWORD", "")
	_, err := config.Source{PasswordEnv: "WMS_PASSWORD"}.Password()
	wantProblem(t, err, "WMS_PASSWORD")
}

func TestTheLedgersPasswordSurvivesAnySymbol(t *testing.T) {
	const password = "p@ss/w:rd?#% $HOME"
	t.Setenv("DESPATCH_LEDGER_PASSWORD", password)
	location, err := parse(t, "ledger: postgres://despatch:old@db/shop?password=old&sslmode=require").LedgerLocation()
	if err != nil {
		t.Fatal(err)
	}
	u, err := url.Parse(location)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := u.User.Password(); got != password || u.User.Username() != "despatch" || u.Host != "db" || u.RawQuery != "sslmode=require" {
		t.Errorf("got %s", location)
	}
}

func TestThePageNeedsAPasswordUnlessItListensOnLoopback(t *testing.T) {
	t.Setenv("DESPATCH_LISTEN_PASSWORD", "")
	for listen, needed := range map[string]bool{"127.0.0.1:1": false, "[::1]:1": false, "localhost:1": false, ":1": true, "0.0.0.0:1": true, "shop:1": true} {
		if _, err := parse(t, "listen: '"+listen+"'").ListenPassword(); (err != nil) != needed {
			t.Errorf("%s: got %v", listen, err)
		}
	}
}

func TestAnAlertsURLComesFromItsFileIfThereIsOne(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "webhook", "https://chat.invalid/new\n")
	writeFile(t, "heartbeat", "hunter2\n")
	alerts := config.Alerts{WebhookURL: "https://chat.invalid/old", WebhookURLFile: "webhook", HeartbeatURLFile: "heartbeat"}
	if got, err := alerts.Webhook(); got != "https://chat.invalid/new" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := alerts.Heartbeat()
	wantProblem(t, err, "must hold one URL")
}
