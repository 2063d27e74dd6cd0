package main

import (
	"testing"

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
