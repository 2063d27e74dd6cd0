package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/despatchfeed/despatch/internal/config"
)

func TestHealthAsksOnlyWhetherServeAnswers(t *testing.T) {
	t.Chdir(t.TempDir())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })) // as if its ledger were frozen
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	for _, host := range []string{"127.0.0.1", "", "0.0.0.0", "[::]"} {
		t.Setenv(config.Variable, `{listen: "`+host+":"+port+`", listen_password_file: missing, ledger: "postgres://127.0.0.1:1/none"}`)
		expectJSON(t, 0, `{"address": "127.0.0.1:`+port+`"}`, "health")
	}
	server.Close()
	_, stderr := expectExit(t, 1, "health")
	expectPhrases(t, stderr, "serve does not answer at 127.0.0.1:"+port)

	t.Setenv(config.Variable, "lisen: :8480")
	_, stderr = expectExit(t, 1, "health")
	expectPhrases(t, stderr, "did you mean listen?")
}

func TestTheConfigurationMayComeFromAVariable(t *testing.T) {
	s := enterShop(t, "ledger: from-file.db\n")
	text, err := os.ReadFile("despatch.yaml")
	s.Must(err)
	expectLedger := func(want string, args ...string) {
		t.Helper()
		expectExit(t, 0, append(args, "orders")...)
		if err := os.Remove(want); err != nil {
			t.Errorf("%v: %v", args, err)
		}
	}
	t.Chdir(t.TempDir())
	t.Setenv(config.Variable, "ledger: from-variable.db")
	expectLedger("from-variable.db")
	expectLedger(filepath.Join(s.Dir, "from-file.db"), "--config", s.Env["DESPATCH_CONFIG"])
	t.Setenv(config.Variable, " \n")
	expectLedger(filepath.Join(s.Dir, "from-file.db"))

	t.Setenv("DESPATCH_CONFIG", "")
	t.Setenv(config.Variable, string(text))
	numbers := s.Despatch(2)
	expectExit(t, 0, "run")
	s.ExpectConfirmedOnce(numbers...)

	for text, want := range map[string]string{
		"timezone: UTC\r\nledgr: a.db\r\n": "DESPATCH_CONFIG_YAML: line 2: ",
		"/etc/despatch/despatch.yaml":      "to name a file, use DESPATCH_CONFIG",
		"bGVkZ2VyOiBhLmRiCg==":             "not encoded",
	} {
		t.Setenv(config.Variable, text)
		for _, args := range [][]string{{"status"}, {"doctor"}, {"preview", s.Write("export.csv", "")}} {
			_, stderr := expectExit(t, 2, args...)
			expectPhrases(t, stderr, want)
		}
	}
}
