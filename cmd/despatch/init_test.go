package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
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
	for flag, want := range map[string]string{"--queue-url=despatches": "queue.url", "--config=nowhere/despatch.yaml": "nowhere"} {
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
