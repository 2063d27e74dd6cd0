package cluster

import (
	"testing"

	"github.com/despatchfeed/despatch/test/dbtest"
)

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	sideBySide(t, map[string]func(*testing.T){
		"transaction mode is refused":                        transactionMode(""),
		"transaction mode with no prepared statements":       transactionMode("&default_query_exec_mode=simple_protocol"),
		"transaction mode that takes its sessions in turn":   transactionMode("&default_query_exec_mode=exec", "server_round_robin = 1", "min_pool_size = 4"),
		"transaction mode with one session for every client": transactionMode("&default_query_exec_mode=exec", "default_pool_size = 1"),
		"session mode keeps two commands apart":              sessionMode,
	})
}

func transactionMode(query string, settings ...string) func(*testing.T) {
	return func(t *testing.T) {
		c := newCluster(t, dbtest.Postgres(t), "")
		in := c.reachLedgerAt(dbtest.PgBouncer(t, c.location, append(settings, "pool_mode = transaction")...) + query)
		numbers := c.Despatch(3)
		for _, run := range []*process{c.start("run"), c.start("run")} {
			run.expectExit(1, "pooler in transaction mode")
		}
		c.awaitStoppage(in, "pool_mode to session")
		c.ExpectNothingSent(numbers...)
		c.start("doctor").expectExit(1, "pooler in transaction mode", "Fix: connect to PostgreSQL directly")
		if !c.lockIsFree() {
			t.Error("the lock was left on one of the pooler's sessions")
		}
	}
}

func sessionMode(t *testing.T) {
	c := newCluster(t, dbtest.Postgres(t), "")
	c.reachLedgerAt(dbtest.PgBouncer(t, c.location, "pool_mode = session"))
	numbers := c.Despatch(3)
	waiting, unstick := c.stickFeeds()
	holder := c.start("run")
	c.await("a feed is open", waiting)
	c.start("run").expectExit(4, "held by despatch run")
	unstick()
	holder.expectExit(0, "3 deleted")
	c.ExpectConfirmedOnce(numbers...)
	c.start("run").expectExit(0)
}
