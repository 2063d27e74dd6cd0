package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox/demo"
)

// expectExit runs a command to its end, and returns its standard output and then its standard error.
func expectExit(t *testing.T, want int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, log bytes.Buffer
	if code := execute(t.Context(), args, &app{stdout: &out, stderr: &log}); code != want {
		t.Fatalf("%v: exit %d, want %d\n%s%s", args, code, want, &out, &log)
	}
	return out.String(), log.String()
}

func expectPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

// startUntilInterrupted starts a command that prints one object and goes on. interrupt requires exit 0, and returns the log.
func startUntilInterrupted[T any](t *testing.T, args ...string) (printed T, interrupt func() string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	var log bytes.Buffer
	exited := make(chan int, 1)
	go func() {
		defer writer.Close()
		exited <- execute(ctx, append(args, "--json"), &app{stdout: writer, stderr: &log})
	}()
	interrupt = sync.OnceValue(func() string {
		cancel()
		_, _ = io.Copy(io.Discard, reader)
		if code := <-exited; code != 0 {
			t.Errorf("%v: exit %d\n%s", args, code, &log)
		}
		return log.String()
	})
	t.Cleanup(func() { interrupt() })
	if err := json.NewDecoder(reader).Decode(&printed); err != nil {
		t.Fatal(err)
	}
	return printed, interrupt
}

// enterSandbox starts a sandbox, and takes on the environment that it prints.
func enterSandbox(t *testing.T, args ...string) (s demo.Setup, interrupt func() string) {
	t.Helper()
	s, interrupt = startUntilInterrupted[demo.Setup](t, append([]string{"sandbox", "--aws-port=0", "--amazon-port=0"}, args...)...)
	for _, name := range s.Unset {
		t.Setenv(name, "")
	}
	for name, value := range s.Env {
		t.Setenv(name, value)
	}
	return s, interrupt
}

// byFeed is how the sandbox's log ends the line of a parcel that was just confirmed at Amazon.
// It is empty around London's midnight, when the sandbox's orders are due and may rightly have gone directly.
func byFeed(t *testing.T) string {
	t.Helper()
	london, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now().In(london)
	if now.Add(-5*time.Minute).Day() != now.Add(order.UrgentWithin+time.Minute).Day() {
		return ""
	}
	return " by feed"
}

func rewriteSandboxConfig(t *testing.T, s demo.Setup, text string) {
	t.Helper()
	if err := os.WriteFile(s.ConfigFile, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRunConfirmsPeoplesOwnOrdersAgainstTheSandbox(t *testing.T) {
	s, interrupt := enterSandbox(t, "--messages=2")
	// A run would give way to a reconciliation if the test came just before one.
	rewriteSandboxConfig(t, s, strings.Replace(s.Config, "wait: 2s", "wait: 1s", 1)+"schedule: {reconcile: []}\n")
	cloud, err := config.LoadDefaultConfig(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// More than could be read one by one without waiting on the rate limit.
	var parcels []string
	for i := range 100 {
		parcels = append(parcels, fmt.Sprintf(`{"order_id":"026-1234567-%07d","courier":"DPD","tracking":"1550%010[1]d","items":[{"sku":"MUG","quantity":2}]}`, i))
	}
	body := "[" + strings.Join(parcels, ",") + "]"
	if _, err := sqs.NewFromConfig(cloud).SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: &s.QueueURL, MessageBody: &body}); err != nil {
		t.Fatal(err)
	}

	out, _ := expectExit(t, 0, "run")
	expectPhrases(t, out, "102 confirmed", "3 received = 3 deleted")
	log := interrupt()
	expectPhrases(t, log, "confirmed 026-1234567-0000007 DPD 15500000000007"+byFeed(t))
	if n := strings.Count(log, "confirmed "); n != 102 {
		t.Errorf("%d confirmations are logged", n)
	}
	if _, err := os.Stat(s.ConfigFile); !os.IsNotExist(err) {
		t.Errorf("the configuration is left behind: %v", err)
	}
}

func TestSandboxNamesTheFlagToMend(t *testing.T) {
	s, _ := enterSandbox(t)
	taken, err := url.Parse(s.AWSEndpoint)
	if err != nil {
		t.Fatal(err)
	}
	for flag, value := range map[string]string{"--amazon-port": taken.Port(), "--aws-port": "70000", "--messages": "-1"} {
		_, log := expectExit(t, 2, "sandbox", "--aws-port=0", "--amazon-port=0", flag+"="+value)
		expectPhrases(t, log, flag)
	}
}
