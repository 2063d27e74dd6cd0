package main

import (
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/test/cluster/loopback"
)

func TestAShadowsReportSaysWhatTheOldJobMissedOrSentDifferently(t *testing.T) {
	s := enterShop(t, "shadow: true\n")
	numbers := s.Despatch(3)
	s.Market.ShipElsewhere(numbers[0], loopback.Tracking(numbers[0]))
	s.Market.ShipElsewhere(numbers[1], "15509999999999")
	reconciled, _ := expectExit(t, 3, "reconcile")
	status, _ := expectExit(t, 0, "status")
	shown, _ := expectExit(t, 0, "order", numbers[2])
	for _, out := range []string{reconciled, status, shown} {
		if expectPhrases(t, out, "Confirm it through the old job"); strings.Contains(strings.ToLower(out), "retry") {
			t.Errorf("a shadow advises a retry, which it would refuse: %s", out)
		}
	}
	expectJSON(t, 0, `{"shadow": {"counts": {"matched": 1, "missing": 1, "tracking_differs": 1}}}`, "report")
	out, _ := expectExit(t, 0, "report")
	expectPhrases(t, out, "This is a shadow", numbers[1]+"  the marketplace shows 15509999999999", numbers[2]+"  the parcel left")

	s.Configure("")
	if out, _ := expectExit(t, 0, "report", "--json"); strings.Contains(out, "shadow") {
		t.Errorf("after the switch: %s", out)
	}
}

func TestAShadowsRunCreditsTheOldJobEvenAfterTheSwitch(t *testing.T) {
	s := enterShop(t, "shadow: true\n")
	number := s.Despatch(1)[0]
	s.Market.ShipElsewhere(number, loopback.Tracking(number))
	out, _ := expectExit(t, 0, "run")
	expectPhrases(t, out, "1 confirmed by the old job")

	s.Configure("")
	out, _ = expectExit(t, 0, "status")
	expectPhrases(t, out, "1 parcel confirmed by the old job")
}
