package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
)

const auditedOrders, mostMiB = 100_000, 256

// audit measures `despatch reconcile` on a day that a run has confirmed, under Amazon's published limits.
func audit() {
	n := sized(auditedOrders)
	fmt.Printf("\nA reconciliation of %d orders, audited by report, in one trial\n", n)
	s := newStage(n)
	defer s.close()
	path, export := filepath.Join(s.dir, "despatch.db"), filepath.Join(s.dir, "despatches.csv")
	s.settings += "\nfeed: {poll: 1s}"
	s.execute(s.despatch(path, "run"))

	rows := bytes.NewBufferString("order_number,carrier,tracking_number,despatched_at\n")
	for _, o := range s.orders.Orders() {
		fmt.Fprintf(rows, "%s,DPD,%s,%s\n", o.Number, o.Packages[0].TrackingNumber, o.Packages[0].ShipDate.Format(time.RFC3339))
	}
	must(os.WriteFile(export, rows.Bytes(), 0o600))
	s.settings += fmt.Sprintf("\nwarehouse: [{name: Leeds, file: %q}]", export)
	started := time.Now()
	peak := s.execute(s.despatch(path, "reconcile")) // It exits 0 only if it is complete.
	took := time.Since(started)

	l, err := ledger.Open(path)
	must(err)
	defer l.Close()
	state, stateErr := l.Sync(order.FirstAccount)
	unaudited, err := l.CountUnaudited(order.FirstAccount, time.Time{}, n)
	if must(cmp.Or(stateErr, err)); unaudited > 0 || state.Report.Through.IsZero() {
		must(fmt.Errorf("%d orders were not audited, and the reports stand at %+v", unaudited, state.Report))
	}
	fmt.Printf("  %.1f s, and at most %d MiB. The target of %d MiB is %s\n", took.Seconds(), peak>>20, mostMiB, metIf(peak <= mostMiB<<20))
}
