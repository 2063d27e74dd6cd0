package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
)

// demoAt runs a test on virtual time, in an environment that the demo must ignore, and requires that no file is left.
func demoAt(t *testing.T, clock string, test func(*testing.T)) {
	start, err := time.Parse(time.DateTime, "2026-12-23 "+clock)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("TMPDIR", dir)
	for _, name := range []string{"DESPATCH_CONFIG", "DESPATCH_AMAZON_CLIENT_SECRET", "DESPATCH_AMAZON_REFRESH_TOKEN", "DESPATCH_LISTEN_PASSWORD", "AWS_PROFILE", "AWS_REGION"} {
		t.Setenv(name, "wrong")
	}
	t.Setenv("DESPATCH_ALERTS_TEAMS_URL", "http://127.0.0.1:1/teams")
	t.Setenv("DESPATCH_ALERTS_HEARTBEAT_URL", "http://127.0.0.1:1/heartbeat")
	t.Setenv("AWS_ENDPOINT_URL_SQS", "not a URL")
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(start))
		test(t)
	})
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("files were left behind: %v", files)
	}
}

func TestDemoGoesAsScriptedAtAnyTimeOfDay(t *testing.T) {
	for _, clock := range []string{"00:00:01", "09:30:00", "22:59:00", "23:59:59"} {
		demoAt(t, clock, func(t *testing.T) {
			started := time.Now()
			out, _ := expectExit(t, 0, "demo", "--json")
			var r demoReport
			if err := json.Unmarshal([]byte(out), &r); err != nil {
				t.Fatal(err)
			}
			if !r.OK || r.Run.Messages != (job.Messages{Received: 303, Deleted: 301, DeadLettered: 2}) || r.Reconcile.Matched != 298 || len(r.Alerts) == 0 {
				t.Error(out)
			}
			if took := time.Since(started); took > 20*time.Second {
				t.Errorf("it waits for %s of virtual time", took)
			}
		})
	}
}

func TestDemoTellsTheStory(t *testing.T) {
	demoAt(t, "12:00:00", func(t *testing.T) {
		out, log := expectExit(t, 0, "demo")
		expectPhrases(t, out, "shortened", "303 received = 301 deleted + 2 dead-lettered", "Time left: 2h 29m", "23:00", "1 repaired", "ok  298 of 300", "ok  so is the relabelled one", "ok  the part shipment",
			"ok  eBay's 60 orders and Mirakl's 30")
		if log != "" {
			t.Errorf("the log interrupts it:\n%s", log)
		}
	})
}

func TestAStoppedDemoClaimsNothing(t *testing.T) {
	demoAt(t, "12:00:00", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(3*time.Second, cancel)
		if code := execute(ctx, []string{"demo"}, &app{stdout: io.Discard, stderr: io.Discard}); code != 1 {
			t.Errorf("exit %d", code)
		}
	})
}

func TestDemoRefusesAnUnusableAddressBeforeItStarts(t *testing.T) {
	for _, args := range [][]string{{"demo", "--listen=127.0.0.1:0"}, {"demo", "--serve", "--listen=127.0.0.1"}} {
		out, log := expectExit(t, 2, args...)
		if expectPhrases(t, log, "--listen"); out != "" {
			t.Error(out)
		}
	}
}

func TestDemoLeavesThePageUpAndLabelledAsASample(t *testing.T) {
	demoAt(t, "12:00:00", func(t *testing.T) {
		r, _ := startUntilInterrupted[demoReport](t, "demo", "--serve", "--listen=127.0.0.1:0")
		// An idle connection would keep virtual time from moving on.
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
		response, err := client.Get(r.Page)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		if err != nil {
			t.Fatal(err)
		}
		expectPhrases(t, string(page), "Sample data", r.Script.Refused, "Bristol")
	})
}
