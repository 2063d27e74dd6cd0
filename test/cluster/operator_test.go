package cluster

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/test/cluster/loopback"
	"github.com/despatchfeed/despatch/test/dbtest"
	"github.com/despatchfeed/despatch/test/reporttest"
)

// mendTwoOrders has an operator retry one order and dismiss another, each from a process of its own.
func (c *cluster) mendTwoOrders() {
	c.t.Helper()
	lost, refused, now := c.Sell(), c.Sell(), time.Now()
	c.Must(c.ledger.Update(now, []string{refused}, func(o *order.Order) {
		reporttest.Leaves(now, feed.Parcel{TrackingNumber: "A"}).Do(o)
		reporttest.Refused(now, "A", "bad carrier").Do(o)
	}, nil))
	c.start("status").expectExit(0, refused, "bad carrier")

	retry, dismiss := c.start("retry", lost, "--carrier=DPD", "--tracking="+loopback.Tracking(lost), "--yes"), c.start("dismiss", refused)
	retry.expectExit(0, "1 parcel settled")
	dismiss.expectExit(0, "Dismissed: "+refused)
	c.ExpectConfirmedOnce(lost)
	problem, err := c.ledger.Problem(refused)
	if c.Must(err); problem.ClosedAt.IsZero() {
		c.t.Errorf("still open: %+v", problem)
	}
}

func TestAnOperatorIsNotShutOutByAServerOrItsReconciliation(t *testing.T) {
	t.Parallel()
	sqlite := func(t testing.TB) string { return filepath.Join(t.TempDir(), "despatch.db") }
	for name, create := range map[string]func(testing.TB) string{"postgres": dbtest.Postgres, "sqlite": sqlite} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// It is past noon, so both servers find this morning's reconciliation waiting to be made up.
			c := newCluster(t, create(t), `runs: [], reconcile: ["0 11 * * *"]`)
			earlier := time.Now().Add(-4 * time.Hour)
			c.Must(c.ledger.SavePass(&ledger.Pass{Kind: "run", StartedAt: earlier, EndedAt: earlier, Outcome: ledger.Finished}))
			numbers := c.Despatch(3)
			collecting, release := c.hold(&c.Cloud.Faults, "ReceiveMessage")
			servers := c.serve(2)
			c.await("the reconciliation is collecting", collecting)

			c.start("run").expectExit(4, "held by despatch serve (reconcile) since")
			c.mendTwoOrders()
			if all := c.passes("reconcile"); len(all) != 1 || !all[0].EndedAt.IsZero() {
				t.Errorf("want one reconciliation, still at work: %+v", all)
			}
			release()
			c.await("the reconciliation has finished", func() bool { return c.done("reconcile") > 0 })

			c.mendTwoOrders()
			c.terminate(servers...)
			c.ExpectConfirmedOnce(numbers...)
			if n := c.done("reconcile"); n != 1 {
				t.Errorf("the slot was done %d times", n)
			}
		})
	}
}
