package cluster

import (
	"bytes"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/test/dbtest"
)

func TestOutagesOfTheLedger(t *testing.T) {
	t.Parallel()
	sideBySide(t, map[string]func(*testing.T){
		"frozen under run":                 frozenInAPass("run", "getFeed"),
		"frozen under reconcile":           frozenInAPass("reconcile", "confirmShipment"),
		"frozen under serve in a feed":     frozenUnderABusyServer,
		"frozen under an idle serve":       frozenUnderAnIdleServer,
		"down when serve starts":           downAtTheStart,
		"not a database when serve starts": garbageAtTheStart,
		"corrupt pages":                    corruptPages,
		"a rotated password":               rotatedPassword,
		"a silent first host":              silentFirstHost,
		"a failover":                       failover,
	})
}

func clusterBehindRelay(t *testing.T, settings ...string) (*cluster, *dbtest.Relay, *inbox) {
	c := newCluster(t, dbtest.Postgres(t), "")
	relay := dbtest.NewRelay(t, c.location)
	return c, relay, c.reachLedgerAt(dbtest.At(c.location, relay.Host), settings...)
}

// expectAlertWithinAMinute is called as the database freezes.
func (c *cluster) expectAlertWithinAMinute(in *inbox) {
	c.t.Helper()
	frozenAt := time.Now()
	c.awaitStoppage(in, "answer")
	if took := time.Since(frozenAt); took >= time.Minute {
		c.t.Errorf("the alert took %s", took)
	}
}

func (c *cluster) expectOneStoppage(in *inbox) {
	c.t.Helper()
	if alerts := in.stoppages(); len(alerts) != 1 {
		c.t.Errorf("want one alert, got %q", alerts)
	}
}

func frozenInAPass(verb, during string) func(*testing.T) {
	return func(t *testing.T) {
		c, relay, in := clusterBehindRelay(t)
		numbers := c.Despatch(3)
		reached, release := c.hold(&c.Market.Faults, during)
		command := c.start(verb)
		c.await("it has sent", reached)
		relay.Freeze()
		release()
		c.expectAlertWithinAMinute(in)
		command.expectExit(1)
		c.expectOneStoppage(in)

		relay.Thaw()
		c.await("the lock is free", c.lockIsFree)
		c.start("run").expectExit(0, "3 deleted")
		c.ExpectConfirmedOnce(numbers...)
	}
}

func (c *cluster) lockIsFree() bool {
	_, release, err := c.ledger.Lock(c.t.Context(), "test", time.Now())
	if err == nil {
		release()
	}
	return err == nil
}

func frozenUnderABusyServer(t *testing.T) {
	c, relay, in := clusterBehindRelay(t, everyFewSeconds)
	numbers := c.Despatch(3)
	waiting, unstick := c.stickFeeds()
	server := c.serve(1)[0]
	c.await("a feed is open", waiting)
	relay.Freeze()
	c.expectAlertWithinAMinute(in)

	unstick()
	relay.Thaw()
	c.expectFinishedByOneFeed(server, numbers)
	c.expectOneStoppage(in)
}

func frozenUnderAnIdleServer(t *testing.T) {
	c, relay, in := clusterBehindRelay(t)
	server := c.serve(1)[0]
	c.await("the first run has finished", func() bool { return c.done("run") > 0 && c.lockIsFree() })
	server.awaitHealthy()
	relay.Freeze()
	server.expectPage("/healthz", http.StatusServiceUnavailable, "does not answer")
	c.expectAlertWithinAMinute(in)
	server.expectPage("/", http.StatusServiceUnavailable, "The ledger cannot be read")

	relay.Thaw()
	server.awaitHealthy()
	c.await("a person hears that it works", func() bool { return len(in.saying("it is working again")) == 1 })
	c.terminate(server)
	c.expectOneStoppage(in)
}

// expectToStartWithoutLedger starts a server whose ledger cannot be opened until mend is called.
func (c *cluster) expectToStartWithoutLedger(in *inbox, cause string, mend func()) {
	c.t.Helper()
	server := c.serve(1)[0]
	c.awaitStoppage(in, cause)
	server.expectPage("/healthz", http.StatusServiceUnavailable, "ledger")
	server.expectPage("/", http.StatusServiceUnavailable, cause)
	server.expectPage("/metrics", http.StatusOK, "despatch_ledger_up 0")
	mend()
	c.expectWorkToGoOn(server)
	c.terminate(server)
	c.expectOneStoppage(in)
}

func downAtTheStart(t *testing.T) {
	c, relay, in := clusterBehindRelay(t, everyFewSeconds)
	relay.Freeze()
	c.expectToStartWithoutLedger(in, "failed to connect", relay.Thaw)

	c.execute(fmt.Sprintf(`INSERT INTO format VALUES (%d)`, ledger.FormatVersion+1))
	c.start("serve").expectExit(2, "upgrade despatch")
}

func garbageAtTheStart(t *testing.T) {
	c := newCluster(t, filepath.Join(t.TempDir(), "unused.db"), "")
	path := c.Write("garbage.db", strings.Repeat("not a database ", 100))
	c.expectToStartWithoutLedger(c.reachLedgerAt(path, everyFewSeconds), "is not a ledger", func() { c.Must(os.Remove(path)) })
}

// corruptPages spoils a table that a pass reads and that /healthz does not.
func corruptPages(t *testing.T) {
	path := filepath.Join(t.TempDir(), "despatch.db")
	c := newCluster(t, path, "")
	c.Must(c.ledger.Close())
	db, err := sql.Open("sqlite", path)
	c.Must(err)
	var pages string
	var size int64
	c.Must(db.QueryRow(`SELECT group_concat(rootpage), (SELECT page_size FROM pragma_page_size) FROM sqlite_schema WHERE tbl_name = 'event'`).Scan(&pages, &size))
	c.Must(db.Close())
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	c.Must(err)
	for text := range strings.SplitSeq(pages, ",") {
		var page int64
		_, err = fmt.Sscan(text, &page)
		c.Must(err)
		_, err = file.WriteAt(bytes.Repeat([]byte{0xff}, int(size)), (page-1)*size)
		c.Must(err)
	}
	c.Must(file.Close())

	in, numbers := c.reachLedgerAt(path), c.Despatch(3)
	server := c.serve(1)[0]
	c.awaitStoppage(in, "the file is damaged")
	// The server looks again after 15 seconds, and finds only that the run must wait.
	for range 20 {
		server.expectPage("/healthz", http.StatusServiceUnavailable, "cannot work")
		time.Sleep(time.Second)
	}
	c.ExpectNothingSent(numbers...)
}

func rotatedPassword(t *testing.T) {
	c := newCluster(t, dbtest.Postgres(t), "")
	user := fmt.Sprint("rotating", time.Now().UnixNano())
	c.execute(`CREATE ROLE ` + user + ` LOGIN SUPERUSER PASSWORD 'first'`)
	in := c.reachLedgerAt(strings.Replace(c.location, "postgres@", user+"@", 1), everyFewSeconds, "ledger_password_file: "+c.Write("password", "first\n"))
	server := c.serve(1)[0]
	c.expectWorkToGoOn(server)

	c.execute(`ALTER ROLE ` + user + ` PASSWORD 'second p@ss'`)
	c.awaitStoppage(in, "password authentication failed")
	c.Write("password", "second p@ss\n")
	c.expectWorkToGoOn(server)
	c.terminate(server)
}

func silentFirstHost(t *testing.T) {
	c := newCluster(t, dbtest.Postgres(t), "")
	first := dbtest.NewRelay(t, c.location)
	in := c.reachLedgerAt(dbtest.At(c.location, first.Host, dbtest.Host(c.location)), "ledger_password_file: "+c.Write("password", "unchecked"))
	server := c.serve(1)[0]
	c.await("the first run has finished", func() bool { return c.done("run") > 0 && c.lockIsFree() })

	first.Freeze()
	numbers := c.Despatch(3)
	c.start("run").expectExit(0, "3 deleted")
	c.ExpectConfirmedOnce(numbers...)
	server.awaitHealthy()
	c.terminate(server)
	// A call that was under way as the host froze times out, and is rightly reported. The ledger must not count as down.
	if alerts := in.saying("has not worked for"); len(alerts) > 0 {
		t.Errorf("got %q", alerts)
	}
}

// failover has one address for the ledger, which lags behind the servers as a DNS name does.
func failover(t *testing.T) {
	pair := dbtest.StartPair(t)
	c := newCluster(t, pair.Primary, "")
	address := dbtest.NewRelay(t, pair.Standby)

	c.reachLedgerAt(dbtest.At(pair.Primary, dbtest.Host(pair.Standby), dbtest.Host(pair.Primary)))
	c.start("run").expectExit(0)

	in := c.reachLedgerAt(dbtest.At(pair.Primary, address.Host), everyFewSeconds)
	server := c.serve(1)[0]
	c.awaitStoppage(in, "read-only")
	c.start("doctor").expectExit(1, "read-only", "Fix: the ledger's address must lead to the primary")
	c.start("orders").expectExit(0)
	address.Lead(pair.Primary)
	c.expectWorkToGoOn(server)

	_, unstick := c.stickFeeds()
	feeds := len(c.Market.Feeds())
	numbers := c.Despatch(3)
	c.await("a feed is open", func() bool { return len(c.Market.Feeds()) > feeds })
	pair.FailOver()
	address.Lead(pair.Standby)
	unstick()
	c.expectWorkToGoOn(server)
	c.ExpectConfirmedOnce(numbers...)
	c.terminate(server)
}
