package config_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/config"
)

func wantRefused(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		_, err := config.Parse([]byte(text), "")
		wantProblem(t, err, want)
	}
}

func TestAnUnknownKeyNamesItsLineAndWhatWasMeant(t *testing.T) {
	wantRefused(t, map[string]string{
		"# note\nqueue:\n  empty_pols: 3":              "line 3: queue.empty_pols is not a setting; did you mean empty_polls?",
		"Queue: {}":                                    "did you mean queue?",
		"queue:\nvisibility: 1m":                       "line 2: visibility is not a setting; did you mean queue.visibility?",
		"queue:\n  ledger: a.db":                       "ledger, not indented",
		"feed: {colour: red}":                          "use one of wait, poll, settle",
		"amazon:\n  client_secret: hunter2":            "use amazon.client_secret_file or the environment",
		"carriers:\n  RM:\n    untraked: true":         "line 3: carriers.RM.untraked",
		"warehouse:\n- file: a\n- file: b\n  day: []":  "line 4: warehouse[2].day is not a setting; did you mean days?",
		"warehouse: [{file: a, columns: {carier: X}}]": "did you mean carrier?",
		`"-": 1`:                   "is not a setting",
		"listen: :1\n\nlisten: :2": "line 3: listen is already set on line 1",
	})
}

func TestAValueOfTheWrongKindSaysWhatIsWanted(t *testing.T) {
	wantRefused(t, map[string]string{
		"queue: {wait: 20}":                 "with its unit",
		"queue: {empty_polls: 2.5}":         "a whole number",
		"queue: 5":                          "such as {url: …}",
		"carriers: {RM: Royal Mail}":        "such as {code: …}",
		"carriers: {RM: {untracked: 2}}":    "true or false",
		`carriers: {RM: {untracked: ""}}`:   "true or false",
		"schedule: {runs: 30 17 * * *}":     "must be a list",
		"warehouse:\n  - file: {date}":      "put it in quotes",
		"skus: [a]":                         "line 1: skus must hold keys",
		"skus: {a: [hunter2], b: c}":        "skus.a must be a single value",
		"message: {ignore: {a: hunter2}}":   "message.ignore must be a list",
		"warehouse: [{file: a, days: [~]}]": "not a day",
		"alerts: https://hunter2":           "alerts must hold keys",
		"- queue":                           "the file must hold keys",
		"queue: &loop {<<: *loop}":          "contains itself",
		"listen: :1\n---\n---\nlisten: :2":  "line 3: another document",
		"alerts: {webhook_url: *hunter2}":   "begins with *",
		"alerts: {webhook_url: “hunter2”} ": "curly quotes",
	})
}

func TestASettingThatWouldBreakAPromiseIsRefused(t *testing.T) {
	wantRefused(t, map[string]string{
		"queue: {wait: 0s}":                      "short poll",
		"queue: {wait: 21s}":                     "queue.wait",
		"queue: {wait: 1500ms}":                  "whole seconds",
		"queue: {empty_polls: 1}":                "at least 2",
		"queue: {visibility: 1s}":                "queue.visibility",
		"queue: {visibility: 13h}":               "queue.visibility",
		"queue: {url: despatches}":               "not its name or ARN",
		"queue: {payload_buckets: ['*']}":        "queue.payload_buckets[1]",
		"feed: {settle: 0s}":                     "sent again",
		"feed: {poll: 0s}":                       "feed.poll",
		"feed: {wait: 12h}":                      "feed.wait",
		"timezone: BST":                          "not a time zone",
		"timezone: Local":                        "not a time zone",
		"ledger: ':memory:'":                     "ledger must be",
		"ledger: mysql://u:hunter2@db/x":         "ledger must be",
		"ledger: postgres://u:hunter2%@db/x":     "not a valid URL",
		"ledger: ~/despatch.db":                  "write the whole path",
		"amazon: {seller_id: My Shop}":           "merchant token",
		"amazon: {endpoint: example.com}":        "amazon.endpoint",
		"alerts: {heartbeat_url: hunter2}":       "alerts.heartbeat_url",
		"alerts: {sns_topic_arn: alerts}":        "topic's ARN",
		"reconcile: {lookback_days: -1}":         "from 0 to 365",
		"reconcile: {cut_off: '00:00'}":          "reconcile.cut_off",
		"schedule:\n runs:\n - '@daily'\n - 5pm": "line 4: schedule.runs[2]",
		"message: {fields: {ordre: id}}":         "message.fields: ",
		"message: {keep: {channel: ''}}":         "message.keep: ",
		"carriers: {A B: {code: DPD}, ab: {}}":   "match the same parcels",
	})
}

func TestSettingsAreCheckedAgainstEachOther(t *testing.T) {
	wantRefused(t, map[string]string{
		"feed: {wait: 10s}":                                                  "must be shorter than feed.wait",
		"queue: {empty_polls: 4, max_drain: 1m}":                             "allow for 4 empty polls of 20s",
		"reconcile: {lookback_days: 30}\nhistory: {keep_days: 45}":           "line 2: history.keep_days must be from 46",
		"queue: {url: " + queueURL + ", dead_letter_url: " + queueURL + "/}": "the queue itself",
		"amazon: {seller_id: A1F83G8C2ARO7P}":                                "is the marketplace's id",
		"ledger_password_file: password":                                     "only for a postgres",
		"carriers: {Van: {code: DPD, name: Smith}}":                          "only with the code Other",
	})
}

func TestAWarehouseSourceIsChecked(t *testing.T) {
	for source, want := range map[string]string{
		"{}":                             "either file, or sql",
		"{file: a, sql: 'sqlite:a'}":     "not both",
		"{file: 'ftp://host/a'}":         "s3://BUCKET/KEY",
		"{file: '{day}.csv'}":            "only {date}",
		"{file: '[a.csv'}":               "not a valid glob",
		"{file: a, query: SELECT 1}":     "do not apply",
		"{file: a, days: [mon-fri]}":     "not a day",
		"{file: a, date_order: dd/mm}":   "DMY, MDY or YMD",
		"{file: a, timezone: Leeds}":     "not a time zone",
		"{file: a, keep: {Channel: ''}}": "needs a heading and the value",
		"{sql: 'oracle://u:hunter2@db'}": "must begin postgres://",
		"{sql: 'mysql://db/wms'}":        "query is missing",

		"{file: a, closed_dates: [25/12/2026]}":                     "such as 2026-12-25",
		"{file: a, ca_file: ca.pem}":                                "do not apply",
		"{sql: 'sqlite:wms.db', query: q, ca_file: ca.pem}":         "only for a PostgreSQL or MySQL server",
		"{file: a, name: Leeds}, {file: b, name: Leeds}":            "another source",
		"{sql: 'mysql://db/wms', query: q, password_env: hunter2!}": "not the password itself",
	} {
		wantRefused(t, map[string]string{"warehouse: [" + source + "]": want})
	}
}

func TestEveryProblemIsShownAtOnceInTheOrderOfItsLines(t *testing.T) {
	wantRefused(t, map[string]string{
		"listen: here\nfeed: {wait: soon}\ntimezone: Leeds": "3 problems:\n  line 1: listen must be an address and a port, such as 127.0.0.1:8480\n  line 2: feed.wait",
	})
}

// FuzzParse holds that any file gives a usable configuration, or an error that is safe to show.
func FuzzParse(f *testing.F) {
	f.Add(string(config.Starter(config.Setup{})))
	f.Add("warehouse:\n- &a {file: a.csv, days: [mon], columns: {sku: S}}\n- {<<: [*a], timezone: UTC}\n- {sql: 'sqlite:a', query: q}")
	f.Add("schedule: {runs: ['@every 1m', '*/5 1-3 * jan mon']}\ncarriers: {a: {code: Other, untracked: yes}}\nmessage: {fields: {sku: a.b}}")
	f.Add("\xff\xfeq\x00:\x00\n\x00")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := config.Parse([]byte(text), "")
		if err == nil && (c.Calendar == nil || c.Reader == nil || c.Rules.Carriers == nil || c.Queue.EmptyPolls < 2 || c.Queue.Wait <= 0) {
			t.Errorf("got an unusable configuration: %+v", c)
		}
		if _, ok := errors.AsType[*config.Error](err); err != nil && (!ok || strings.ContainsAny(err.Error(), "\x00\x1b\r")) {
			t.Errorf("got %q", err)
		}
	})
}
