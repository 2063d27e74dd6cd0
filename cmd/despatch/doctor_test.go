package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/doctor"
)

func TestDoctorExitsByItsGravestFindingAndStillChecksTheRest(t *testing.T) {
	s, _ := enterSandbox(t, "--messages=1")
	const lateSchedule = "reconcile: {cut_off: '16:00'}\n"
	noQueue := strings.Replace(s.Config, "/despatches\n", "/gone\n", 1)
	for name, c := range map[string]struct {
		config string
		exit   int
		status doctor.Status
		check  string
	}{
		"warnings only":       {s.Config, 0, doctor.Warning, "alerts"},
		"a late schedule":     {s.Config + lateSchedule, 3, doctor.Unsafe, "schedule"},
		"and no queue":        {noQueue + lateSchedule, 1, doctor.Failed, "queue"},
		"and no client id":    {strings.Replace(noQueue, "client_id:", "# client_id:", 1), 2, doctor.Misconfigured, "settings"},
		"an unguarded listen": {s.Config + "listen: 0.0.0.0:8480\nlisten_password_file: none\n", 2, doctor.Misconfigured, "settings"},
	} {
		t.Run(name, func(t *testing.T) {
			rewriteSandboxConfig(t, s, c.config)
			out, _ := expectExit(t, c.exit, "doctor", "--json")
			var r doctor.Report
			if err := json.Unmarshal([]byte(out), &r); err != nil {
				t.Fatal(err)
			}
			has := func(check string, status doctor.Status) bool {
				return slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool { return f.Check == check && f.Status == status })
			}
			if r.Status != c.status || !has(c.check, c.status) || !has("ledger", doctor.OK) {
				t.Error(out)
			}
		})
	}
}

func TestDoctorSendsATestAlertOnlyWhenAsked(t *testing.T) {
	_, interrupt := enterSandbox(t)
	expectExit(t, 0, "doctor")
	out, _ := expectExit(t, 0, "doctor", "--send-test-alert")
	expectPhrases(t, out, "accepted by webhook", "Fix: set alerts.heartbeat_url", "Nothing fails")
	if log := interrupt(); strings.Count(log, "despatch: test alert") != 1 {
		t.Errorf("want one test alert:\n%s", log)
	}
}

func TestDoctorNeverCallsTheStartersPlaceholders(t *testing.T) {
	enterSandbox(t)
	path := filepath.Join(t.TempDir(), "despatch.yaml")
	expectExit(t, 0, "init", "--config", path)
	out, _ := expectExit(t, 2, "doctor", "--config", path)
	expectPhrases(t, out, "queue.url is still the placeholder", "no source is configured", "4 checks not made")
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("files were left behind: %v", files)
	}
}

func TestFoldedTextKeepsEveryWordWhole(t *testing.T) {
	long := strings.Repeat("x", 40)
	for text, want := range map[string]string{
		"short":        "short",
		long:           long,
		long + " tail": long + "\n  tail",
		"one two three four five six seven eight": "one two three four five six\n  seven eight",
	} {
		if got := foldText(text, "  ", 32); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDoctorNamesAccountsOnlyIfThereIsMoreThanAmazon(t *testing.T) {
	r := doctor.Report{Findings: []doctor.Finding{{Check: "orders", Account: "amazon", Status: doctor.OK, Detail: "works"}}}
	var alone, several strings.Builder
	printFindings(&alone, r, 0)
	r.Findings = append(r.Findings, doctor.Finding{Check: "shop", Account: "bq", Status: doctor.OK, Detail: "works"})
	printFindings(&several, r, 0)
	expectPhrases(t, alone.String(), "ok  orders  works")
	expectPhrases(t, several.String(), "ok  amazon: orders  works", "ok  bq: shop        works")
}
