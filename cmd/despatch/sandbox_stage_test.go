package main

import (
	"encoding/json"
	"testing"

	"github.com/despatchfeed/despatch/internal/sandbox/demo"
)

func TestStagingSaysWhatToMendAndCallsNoAddressOfItsOwn(t *testing.T) {
	t.Setenv(demo.URLVariable, "")
	for phrase, args := range map[string][]string{
		"load the env.sh":             {"stage", "outage"},
		"one of amazon, ebay, mirakl": {"stage", "outage", "--account=bq"},
		"deadline, refusal or outage": {"stage", "flood"},
		"give what to stage":          {"stage"},
		"cannot be ended":             {"end", "deadline"},
		"--in must be over zero":      {"stage", "deadline", "--in=-1m"},
		"--in is only for a deadline": {"stage", "refusal", "--in=1m"},
	} {
		_, log := expectExit(t, 2, append([]string{"sandbox"}, args...)...)
		expectPhrases(t, log, phrase)
	}
}

func TestStagingReachesTheSandboxThatTheEnvironmentNames(t *testing.T) {
	_, interrupt := enterSandbox(t)
	out, _ := expectExit(t, 0, "sandbox", "stage", "refusal", "--account=mirakl", "--json")
	var staged demo.Staged
	if err := json.Unmarshal([]byte(out), &staged); err != nil || len(staged.Orders) != 1 {
		t.Fatalf("%v\n%s", err, out)
	}
	out, _ = expectExit(t, 0, "sandbox", "end", "refusal", "--account=mirakl")
	expectPhrases(t, out, "despatch retry "+staged.Orders[0]+" --account mirakl")
	expectPhrases(t, interrupt(), "staged: refusal at mirakl", "ended: refusal at mirakl")
	_, log := expectExit(t, 1, "sandbox", "stage", "outage")
	expectPhrases(t, log, "cannot be reached", "start `despatch sandbox`")
}
