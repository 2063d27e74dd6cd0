package main

import (
	"testing"

	"github.com/despatchfeed/despatch/internal/sandbox/demo"
)

func TestSandboxSendSaysWhatToMend(t *testing.T) {
	t.Setenv(demo.URLVariable, "")
	_, log := expectExit(t, 2, "sandbox", "send", demo.ExampleMessage)
	expectPhrases(t, log, "load the env.sh")

	enterSandbox(t)
	for phrase, args := range map[string][]string{
		"give one message, in quotes":        {"{order_number:", "1}"},
		"the queue refused the message":      {""},
		"characters that SQS does not allow": {"\x01"},
	} {
		_, log := expectExit(t, 2, append([]string{"sandbox", "send"}, args...)...)
		expectPhrases(t, log, phrase)
	}
}
