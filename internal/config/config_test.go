package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/record"
)

const queueURL = "https://sqs.eu-west-2.amazonaws.com/123456789012/despatches"

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := config.Parse([]byte(text), "")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// wantProblem also holds that "hunter2", which stands for a secret in these tests, is never shown.
func wantProblem(t *testing.T, err error, text string) {
	t.Helper()
	if _, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v\nwant a configuration error with %q", err, text)
	}
}

// settings is what a file decides, without what is derived from it.
func settings(c *config.Config) config.Config {
	return config.Config{
		Timezone: c.Timezone, Ledger: c.Ledger, Queue: c.Queue, Message: c.Message, Amazon: c.Amazon, Carriers: c.Carriers,
		Feed: c.Feed, Reconcile: c.Reconcile, Schedule: c.Schedule, Alerts: c.Alerts, History: c.History, Listen: c.Listen,
	}
}

func wantSettings(t *testing.T, got, want *config.Config) {
	t.Helper()
	if !reflect.DeepEqual(settings(got), settings(want)) {
		t.Errorf("got  %+v\nwant %+v", settings(got), settings(want))
	}
}

func TestWhatIsLeftOutOrBlankHasItsDefault(t *testing.T) {
	want := &config.Config{
		Timezone: "Europe/London", Ledger: "despatch.db", Listen: "127.0.0.1:8480",
		Queue:     config.Queue{Wait: 20 * time.Second, EmptyPolls: 2, Visibility: 5 * time.Minute, MaxDrain: 5 * time.Minute},
		Amazon:    config.Account{Name: "amazon", Kind: config.Amazon, MarketplaceID: "A1F83G8C2ARO7P", Marketplaces: []string{"A1F83G8C2ARO7P"}},
		Feed:      config.Feed{Wait: 45 * time.Minute, Poll: 15 * time.Second, Settle: 10 * time.Minute},
		Reconcile: config.Reconcile{LookbackDays: 3, CutOff: "24:00"},
		Schedule:  config.Schedule{Runs: []string{"30 17 * * *", "30 21 * * *"}, Reconcile: []string{"0 23 * * *", "40 23 * * *"}},
		History:   config.History{KeepDays: 400},
	}
	wantSettings(t, config.Default(), want)
	wantSettings(t, parse(t, "queue:\nfeed:\n  wait:\nschedule: {runs: null}\n"), want)
	if runs := parse(t, "schedule: {runs: []}").Schedule.Runs; len(runs) != 0 {
		t.Errorf("an empty list left the runs %q", runs)
	}
}

func TestTheSettingsReachTheReaderAndTheCalendar(t *testing.T) {
	c := parse(t, `
timezone: Europe/Berlin
message: {fields: {order_number: order.reference, carrier: "attribute:Courier"}, keep: {amazon: true}}
carriers:
  RM 2nd: {code: royal mail, service: 2nd Class, untracked: true}
reconcile: {cut_off: 23:30}
`)
	noon := time.Date(2026, 12, 3, 12, 0, 0, 0, time.UTC)
	r := c.Reader.Read(record.Message{Body: `[{"order": {"reference": "203-1234567-1234567"}, "amazon": true, "despatched_at": "2026-12-03 13:00"}, {"amazon": false}]`,
		Attributes: map[string]string{"Courier": "RM 2nd"}, SentAt: noon.Add(time.Hour)})
	if len(r.Records) != 2 || !r.Records[1].OtherChannel || r.Records[0].Shipping.Method != "2nd Class" || !r.Records[0].DespatchedAt.Equal(noon) {
		t.Errorf("got %+v", r)
	}
	if got := c.Calendar.CutOff(noon).UTC().Format("15:04"); got != "22:30" {
		t.Errorf("the cut-off is %s UTC", got)
	}
}

func TestRelativePathsStartAtTheFile(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "token")
	writeFile(t, filepath.Join(dir, "despatch.yaml"), `
amazon: {client_secret_file: secrets/client, refresh_token_file: '`+elsewhere+`'}
warehouse:
  - file: exports/{date}.csv
  - file: s3://bucket/{date}.csv
  - {sql: "sqlite://wms.db", query: SELECT 1}
`)
	t.Chdir(filepath.Dir(dir))
	c, err := config.Load(filepath.Join(filepath.Base(dir), "despatch.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	got := []string{c.Ledger, c.Amazon.ClientSecretFile, c.Amazon.RefreshTokenFile, c.Warehouse[0].File, c.Warehouse[1].File, c.Warehouse[2].SQL}
	want := []string{
		filepath.Join(dir, "despatch.db"), filepath.Join(dir, "secrets", "client"), elsewhere,
		filepath.Join(dir, "exports", "{date}.csv"), "s3://bucket/{date}.csv", "sqlite:" + filepath.Join(dir, "wms.db"),
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestAFileThatCannotBeLoadedIsNamed(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "huge"), strings.Repeat("#", 1<<20+1))
	writeFile(t, filepath.Join(dir, "wrong"), "\nlisten: 80")
	for name, want := range map[string]string{"absent": "despatch init", ".": "cannot be read", "huge": "over 1 MiB", "wrong": "wrong: line 2: listen"} {
		_, err := config.Load(filepath.Join(dir, name))
		wantProblem(t, err, want)
	}
}

func TestTheStarterLoadsAndItsPlaceholdersReachNoService(t *testing.T) {
	err := parse(t, string(config.Starter(config.Setup{}))).RequireServices()
	for _, key := range []string{"queue.url", "amazon.seller_id", "amazon.client_id"} {
		wantProblem(t, err, key+" is still the placeholder")
		wantProblem(t, config.Default().RequireServices(), key+" is missing")
	}

	starter := string(config.Starter(config.Setup{QueueURL: queueURL, SellerID: "A1EXAMPLESELLER", ClientID: `id: "#1"`}))
	want := config.Default()
	want.Queue.URL, want.Amazon.SellerID, want.Amazon.ClientID = queueURL, "A1EXAMPLESELLER", `id: "#1"`
	want.Schedule.Digest = []string{"0 15 * * *"}
	wantSettings(t, parse(t, starter), want)

	// Every commented setting works once its # is taken away.
	c := parse(t, regexp.MustCompile(`(?m)^(  )# |^# (listen:)`).ReplaceAllString(starter, "$1$2"))
	if err := c.RequireServices(); err != nil || len(c.Warehouse) != 1 || c.Feed != want.Feed || c.Reconcile != want.Reconcile || c.History != want.History {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestTheQueuesURLNamesItsRegion(t *testing.T) {
	for host, want := range map[string]string{
		"sqs.eu-west-2.amazonaws.com":                 "eu-west-2",
		"eu-west-1.queue.amazonaws.com":               "eu-west-1",
		"sqs-fips.us-gov-west-1.amazonaws.com":        "us-gov-west-1",
		"vpce-1a2b.sqs.eu-north-1.vpce.amazonaws.com": "eu-north-1",
		"my-host-1.example.com":                       "",
		"127.0.0.1:9324":                              "",
	} {
		if got := (config.Queue{URL: "https://" + host + "/1/q"}).Region(); got != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
}

func TestASourceIsExpectedOnItsDaysUnlessClosed(t *testing.T) {
	c := parse(t, `
timezone: Europe/Dublin
warehouse:
  - &usual {file: a.csv, days: [Thursday, FRI], closed_dates: [2026-12-25], date_order: mdy}
  - {<<: *usual, file: b.csv, timezone: UTC}
  - file: c.csv
`)
	for i, want := range []struct{ file, zone, order, expected string }{
		{"a.csv", "Europe/Dublin", "MDY", "Thu"}, {"b.csv", "UTC", "MDY", "Thu"}, {"c.csv", "Europe/Dublin", "DMY", "ThuFriSat"},
	} {
		s, expected := c.Warehouse[i], ""
		for date := 24; date <= 26; date++ {
			if day := time.Date(2026, 12, date, 0, 0, 0, 0, time.UTC); s.Expected(day) {
				expected += day.Format("Mon")
			}
		}
		if s.File != want.file || s.Location.String() != want.zone || s.DateOrder != want.order || expected != want.expected {
			t.Errorf("got %+v, expected on %s; want %+v", s, expected, want)
		}
	}
}

func TestTwoWaysToWriteASettingMeanTheSame(t *testing.T) {
	const usual = "warehouse:\n- &a {file: a, sheet: S, keep: {C: x}}\n- &b {file: b, days: [mon]}\n- "
	for written, meant := range map[string]string{
		`history: {keep_days: "90"}`:          "history: {keep_days: 90}",
		"history: {keep_days: 090}":           "history: {keep_days: 90}",
		"history: {keep_days: 0100}":          "history: {keep_days: 100}",
		`skus: {007: 1.10, null: " null "}`:   `skus: {"007": "1.10", "null": "null"}`,
		"message: {ignore: a, keep: {b: on}}": "message: {ignore: [a], keep: {b: ['on']}}",
		"carriers: {Van: }":                   "carriers: {Van: {}}",
		usual + "{<<: [*a, *b]}":              usual + "{file: a, sheet: S, keep: {C: x}, days: [mon]}",
		usual + "{<<: *a, <<: *b}":            usual + "{file: b, sheet: S, keep: {C: x}, days: [mon]}",
		usual + "{sheet: , keep: , <<: *a}":   usual + "{file: a, sheet: S}",
		usual + "{<<: *a, keep: {D: y}}":      usual + "{file: a, sheet: S, keep: {D: y}}",
	} {
		got, want := parse(t, written), parse(t, meant)
		wantSettings(t, got, want)
		if !reflect.DeepEqual(got.Warehouse, want.Warehouse) || !reflect.DeepEqual(got.SKUs, want.SKUs) {
			t.Errorf("%s gave %+v and %v", written, got.Warehouse, got.SKUs)
		}
	}
}
