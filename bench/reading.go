package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/web"
	"github.com/despatchfeed/despatch/test/dbtest"
)

// All of the large ledger lies in the late rate's window, which is the hardest case.
const parcelsADay, largeDays, mostSlowDown = 50_000, 30, 3

// reading compares what a person on call reads, on a ledger of one day and on one of a month.
func reading() {
	dir, err := os.MkdirTemp("", "despatch-bench-")
	must(err)
	defer os.RemoveAll(dir)
	readingOn("SQLite", filepath.Join(dir, "day.db"), filepath.Join(dir, "month.db"))

	databases, stop, err := dbtest.StartPostgres(2)
	defer stop()
	must(err)
	readingOn("PostgreSQL", databases[0], databases[1])
}

func readingOn(database, small, large string) {
	perDay := sized(parcelsADay)
	fmt.Printf("\n%s: a ledger of one day's %d parcels, and one of %d\n", database, perDay, perDay*largeDays)
	cfg := config.Default()
	fillLedger(small, cfg, 1, perDay)
	fillLedger(large, cfg, largeDays, perDay)
	s := newStage(0)
	defer s.close()

	verb := func(args ...string) func(string) timing {
		return func(location string) timing {
			command, started := s.despatch(location, args...), time.Now()
			s.execute(command)
			return timing{whole: time.Since(started)}
		}
	}
	page := func(location string) timing { return firstLoad(location, cfg) }
	afterChange := func(location string) timing {
		changeYesterday(location, cfg)
		return page(location)
	}
	// The first load ever counts every day. In use, a reconciliation or serve has done that.
	upgraded := []timing{page(small), page(large)}
	for _, row := range []struct {
		name    string
		measure func(location string) timing
	}{{"status", verb("status")}, {"orders --due", verb("orders", "--due")}, {"the page's first load", page}, {"the same, with yesterday changed", afterChange}} {
		results := medians(whole, func() timing { return row.measure(small) }, func() timing { return row.measure(large) })
		ratio := results[1].whole.Seconds() / results[0].whole.Seconds()
		fmt.Printf("  %-34s %.3f s and %.3f s: %.1f times. The target of %d is %s\n",
			row.name, results[0].whole.Seconds(), results[1].whole.Seconds(), ratio, mostSlowDown, metIf(ratio <= mostSlowDown))
	}
	fmt.Printf("  %-34s %.3f s and %.3f s, once, which is not held to the target\n", "the first load after an upgrade", upgraded[0].whole.Seconds(), upgraded[1].whole.Seconds())
}

// firstLoad times the first request to a new site on a ledger that has just been opened, as after a start.
func firstLoad(location string, cfg *config.Config) timing {
	l, err := ledger.Open(location)
	must(err)
	defer l.Close()
	site := web.Handler(web.Options{Ledger: l, Config: cfg, Password: func() (string, error) { return "", nil }, Log: zap.NewNop()})
	reply, started := httptest.NewRecorder(), time.Now()
	if site.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "http://127.0.0.1/", nil)); reply.Code != http.StatusOK {
		must(fmt.Errorf("the page answered %d: %s", reply.Code, reply.Body))
	}
	return timing{whole: time.Since(started)}
}
