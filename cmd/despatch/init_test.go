package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/schedule"
)

func TestInitWritesAConfigurationThatLoadsAndNeverOverwritesOne(t *testing.T) {
	offline(t, nil)
	const queue = "http://127.0.0.1:1/000000000000/despatches"
	expectJSON(t, 0, `{"config": "despatch.yaml"}`, "init", "--queue-url", queue, "--seller-id=A2SELLER", "--client-id=a: #b")
	_, log := expectExit(t, 2, "init")
	expectPhrases(t, log, "already exists", "--config")
	cfg, err := config.Load("despatch.yaml")
	if err != nil || cfg.Queue.URL != queue || cfg.Amazon.SellerID != "A2SELLER" || cfg.Amazon.ClientID != "a: #b" {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestInitLeavesNoFileAfterAMistake(t *testing.T) {
	offline(t, nil)
	for flag, want := range map[string]string{
		"--queue-url=despatches": "queue.url", "--config=nowhere/despatch.yaml": "nowhere",
		"--marketplace=Germany": "such as DE", "--other-marketplaces=US": "an account of its own", "--mirakl=https://bq.invalid": "name and its URL",
		"--mirakl=B&Q=https://bq.invalid": "not a name for an account", "--mirakl=bq=http://bq.invalid": "use https://",
	} {
		_, log := expectExit(t, 2, "init", flag)
		expectPhrases(t, log, want)
	}
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("files were left behind: %v", files)
	}
}

func TestVersionNeedsNoConfigurationAndGivesTheLedgersFormat(t *testing.T) {
	offline(t, nil)
	expectJSON(t, 0, fmt.Sprintf(`{"version": %q, "ledger_format": %d}`, buildVersion(), ledger.FormatVersion), "version")
	for _, arg := range []string{"version", "--version"} {
		out, _ := expectExit(t, 0, arg)
		expectPhrases(t, out, "despatch ", buildVersion())
	}
}

func TestInitAddsTheAccountsThatItsFlagsName(t *testing.T) {
	const bq, shop = "--mirakl=bq=https://bq.invalid", "--forward=shop=http://127.0.0.1:1/000000000000/shop"
	for _, c := range []struct {
		flags                  []string
		accounts, slots, steps string
	}{
		{nil, "amazon", "23:00 23:40", "YOUR-"},
		{[]string{shop}, "amazon shop", "23:00 23:40", "DESPATCH_AMAZON_CLIENT_SECRET and DESPATCH_AMAZON_REFRESH_TOKEN"},
		{[]string{"--other-marketplaces=DE,fr", bq}, "amazon bq", "22:00 22:40 23:00 23:40", "DESPATCH_BQ_API_KEY"},
		{[]string{"--marketplace=de"}, "amazon", "22:00 22:40", "despatch doctor"},
		{[]string{"--ebay-client-id=App-1", bq, "--mirakl=deb-uk=https://deb.invalid"}, "bq deb-uk ebay", "23:00 23:40", "DESPATCH_DEB_UK_API_KEY"},
	} {
		t.Run(strings.Join(c.flags, " "), func(t *testing.T) {
			offline(t, nil)
			out, _ := expectExit(t, 0, append([]string{"init"}, c.flags...)...)
			expectPhrases(t, out, c.steps)
			cfg, err := config.Load("despatch.yaml")
			if err != nil {
				t.Fatal(err)
			}
			var accounts, slots []string
			for _, a := range cfg.All {
				accounts = append(accounts, a.Name)
			}
			day := time.Date(2026, 12, 3, 0, 0, 0, 0, time.UTC)
			for _, at := range cfg.Calendar.Slots(schedule.Reconcile, day, day.AddDate(0, 0, 1)) {
				slots = append(slots, at.UTC().Format("15:04"))
			}
			if strings.Join(accounts, " ") != c.accounts || strings.Join(slots, " ") != c.slots {
				t.Errorf("got the accounts %v, and reconciliations at %v UTC", accounts, slots)
			}
		})
	}
}
