package main

import (
	"slices"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/test/contract"
)

// An unknown key or a value of the wrong type exits 2, so a file with every key loads only while they are all kept.
func TestContractEveryReleasedConfigurationKeyIsAccepted(t *testing.T) {
	for _, baseline := range contract.Baselines(t, "config.yaml") {
		t.Run(baseline.Name, func(t *testing.T) {
			offline(t, map[string]string{
				"released.yaml": string(baseline.Text),
				"message.json":  `{"order_number": "203-1234567-1234567", "carrier": "DPD", "tracking_number": "15500000000001", "channel": "amazon"}`,
			})
			expectExit(t, 0, "preview", "message.json", "--as=messages", "--config=released.yaml")
		})
	}
}

func TestContractAReleasedConfigurationKeepsItsOneAccountItsCutOffAndItsSlots(t *testing.T) {
	for _, baseline := range contract.Baselines(t, "config.yaml") {
		cfg, err := config.Parse(baseline.Text, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		if len(cfg.Accounts) > 0 || len(cfg.Amazon.OtherMarketplaces) > 0 {
			continue // A later release's file has several cut-offs.
		}
		written, err := schedule.NewCalendar(cfg.Calendar.Zone(), cfg.Schedule.Runs, cfg.Schedule.Reconcile, cfg.Reconcile.CutOff)
		if err != nil {
			t.Fatal(err)
		}
		from := time.Date(2026, 10, 22, 12, 0, 0, 0, time.UTC) // The clocks change in the week that follows.
		slots := func(c *schedule.Calendar) []time.Time {
			return append(c.Slots(schedule.Reconcile, from, from.AddDate(0, 0, 7)), c.CutOff(from))
		}
		if got, want := slots(cfg.Calendar), slots(written); len(cfg.All) != 1 || !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Errorf("%s has %d accounts and the times %v; want one, and %v", baseline.Name, len(cfg.All), got, want)
		}
	}
}
