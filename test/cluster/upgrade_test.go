package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/test/cluster/loopback"
	"github.com/despatchfeed/despatch/test/dbtest"
)

// firstRelease wrote ledgers of format 1.
const firstRelease = "3e63042"

// buildRelease builds a commit from the repository's history.
func buildRelease(t *testing.T, commit string) (program string) {
	dir := t.TempDir()
	if out, err := exec.Command("git", "-C", "../..", "archive", "--output", filepath.Join(dir, "source.tar"), commit).CombinedOutput(); err != nil {
		t.Skipf("skipped: this needs git, and a checkout with the commit %s: %v: %s", commit, err, out)
	}
	for _, args := range [][]string{{"tar", "-xf", "source.tar"}, {"go", "build", "-buildvcs=false", "-o", "released", "./cmd/despatch"}} {
		step := exec.Command(args[0], args[1:]...)
		step.Dir = dir
		if out, err := step.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
	}
	return filepath.Join(dir, "released")
}

func TestAFeedThatTheFirstReleaseLeftOpenIsFinishedWithNothingSentTwice(t *testing.T) {
	t.Parallel()
	released := buildRelease(t, firstRelease)
	tests := map[string]func(*testing.T){}
	for name, create := range map[string]func(testing.TB) string{
		"sqlite":   func(t testing.TB) string { return filepath.Join(t.TempDir(), "despatch.db") },
		"postgres": dbtest.Postgres,
	} {
		tests[name+", killed while it waits for the report"] = func(t *testing.T) { upgradeInAFeed(t, released, create(t), "getFeed") }
		tests[name+", killed before it learns the feed's id"] = func(t *testing.T) { upgradeInAFeed(t, released, create(t), "createFeed") }
	}
	sideBySide(t, tests)
}

func upgradeInAFeed(t *testing.T, released, location, killedIn string) {
	// It is not newCluster, which would give the ledger today's format.
	c := &cluster{t: t, location: location, Shop: loopback.Open(t, fmt.Sprintf("ledger: %q\n", location))}
	c.Must(build())
	// A feed whose id was never learnt is waited out.
	settings, err := os.ReadFile(c.Env["DESPATCH_CONFIG"])
	c.Must(err)
	c.Write("despatch.yaml", strings.Replace(string(settings), "settle: 30s", "settle: 10s", 1))
	numbers := c.Despatch(25)
	c.Cloud.OnDelete(func(*awssim.Queue, awssim.Message) { c.ExpectConfirmedOnce(numbers...) })
	_, unstick := c.stickFeeds()
	reached, release := c.hold(&c.Market.Faults, killedIn)
	old := c.startProgram(released, "run")
	c.await("it calls "+killedIn, reached)
	old.kill()
	release()
	c.await("Amazon has the feed", func() bool { return len(c.Market.Feeds()) == 1 })
	c.await("the messages are back", func() bool { return c.Queue.Counts().Visible == len(numbers) })
	unstick()

	c.start("run").expectExit(0, "25 received = 25 deleted")
	c.ExpectConfirmedOnce(numbers...)
	l, err := ledger.OpenExisting(location)
	c.Must(err)
	defer l.Close()
	unsettled, err := l.CountUnsettled()
	c.Must(err)
	if calls := c.Market.Faults.Calls(); calls["createFeed"] != 1 || calls["confirmShipment"] != 0 || len(unsettled) != 0 {
		t.Errorf("calls: %v; unsettled: %v", calls, unsettled)
	}
	c.startProgram(released, "run").expectExit(2, "upgrade despatch")
}
