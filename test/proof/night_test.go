package proof

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/test/world"
)

var allNights = flag.Bool("nights", false, "play every whole night, and print their table")

// directInterval is Amazon's published limit on direct confirmations.
const directInterval = 500 * time.Millisecond

// A wholeNight is one day's orders under serve and the published rate limits, and what must come of them.
type wholeNight struct {
	name   string
	orders int
	hourly bool
	// stuck keeps the 21:30 feed, and any after it, in progress for good.
	stuck bool
	// These say what is demanded, beyond that nothing is late which the limits let be rescued.
	complete, audited, digest bool
}

var nights = []wholeNight{
	{name: "300, the 21:30 feed stuck", orders: 300, stuck: true, complete: true, audited: true, digest: true},
	{name: "3,000, the 21:30 feed stuck", orders: 3000, stuck: true, complete: true, audited: true, digest: true},
	{name: "30,000, feeds working", orders: 30_000, complete: true, audited: true, digest: true},
	{name: "30,000, the 21:30 feed stuck", orders: 30_000, stuck: true},
	{name: "100,000, feeds working, hourly runs", orders: 100_000, hourly: true, audited: true},
	{name: "100,000, the last feed stuck", orders: 100_000, hourly: true, stuck: true},
}

// A nightResult is one row of the table.
type nightResult struct {
	left, late, unaudited, undated, throttled int
	// needed counts the parcels that only a direct confirmation could save, and possible is how many the limit allowed.
	needed, possible, rescued int
	complete                  bool
	// stayed counts the orders that never left, and digested those of them that the 15:00 digest had.
	stayed, digested int
}

func TestWholeNights(t *testing.T) {
	played := nights[:bySize(1, 2)]
	if *allNights {
		played = nights
	}
	results := make([]nightResult, len(played))
	t.Cleanup(func() {
		if *allNights {
			printNights(played, results)
		}
	})
	for i, n := range played {
		t.Run(n.name, func(t *testing.T) {
			t.Parallel()
			world.Play(t, n.setup(), func(w *world.World) {
				results[i] = n.play(w)
				n.judge(w.T, results[i])
			})
		})
	}
}

func (n wholeNight) setup() world.Setup {
	runs := `["30 17 * * *", "30 21 * * *"]`
	if n.hourly {
		runs = `["30 9-21 * * *"]`
	}
	return world.Setup{ForbidPanics: true, Config: fmt.Sprintf(`schedule: {runs: %s, digest: ["0 15 * * *"]}`, runs),
		Market: amazonsim.Settings{QueueTime: 5 * time.Minute, ProcessTime: 5 * time.Minute, OrderLag: time.Minute,
			SearchLag: 2 * time.Minute, ReportTime: 30 * time.Minute, ReportLag: 15 * time.Minute}}
}

// play starts at 17:00 the day before. Orders arrive evenly round the clock, and those placed by 14:00 are due that night.
// Half of those leave between 09:00 and the 17:30 run, and half between that and the 21:30 run. One in 200 never leaves, and one message in 50 is lost.
func (n wholeNight) play(w *world.World) (r nightResult) {
	first, deadline := w.At("14:00"), w.At("48:00").Add(-time.Second)
	at := func(hour, minute int) time.Time {
		return first.Add(time.Duration(hour+10)*time.Hour + time.Duration(minute)*time.Minute)
	}
	share := func(from, to time.Time) float64 {
		return min(max(float64(time.Since(from))/float64(to.Sub(from)), 0), 1)
	}
	var placed, left, stayed []*world.Parcel
	stop := w.Start().Serve()
	for time.Now().Before(at(24, 45)) {
		for len(placed) < int(float64(n.orders)*time.Since(first).Hours()/24) {
			due := deadline.AddDate(0, 0, len(placed)/n.orders)
			placed = append(placed, w.Order(func(o *ordersim.Order) { o.Created, o.Deadline = time.Now(), due }))
		}
		before := len(left)
		for i := len(left) + len(stayed); i < int(float64(n.orders)*(share(at(9, 0), at(17, 25))+share(at(17, 35), at(21, 25)))/2); i++ {
			if neverLeaves(i) {
				stayed = append(stayed, placed[i])
				continue
			}
			placed[i].Left, left = time.Now().Truncate(time.Second), append(left, placed[i])
			if i%50 != 49 {
				w.Send(placed[i])
			}
		}
		w.Export(left[before:]...)
		switch now := time.Now(); {
		case now.Equal(at(15, 15)) && n.digest:
			r.digested = digested(w, placed[:n.orders])
		case now.Equal(at(21, 25)) && n.stuck:
			w.Market.Change(func(s *amazonsim.Settings) { s.Stuck = amazonsim.InProgress })
		}
		time.Sleep(5 * time.Minute)
	}
	stop()

	r.left, r.stayed, r.throttled = len(left), len(stayed), w.Market.Throttled()
	// A feed is given five minutes before anything is rescued from it.
	r.possible = int(deadline.Sub(at(21, 35)) / directInterval)
	for _, p := range left {
		direct := slices.ContainsFunc(w.Truth(p).Confirmations, func(c ordersim.Confirmation) bool { return c.FeedID == "" && c.Applied })
		switch {
		case !w.OnTime(p):
			r.late, r.needed = r.late+1, r.needed+1
		case direct:
			r.rescued, r.needed = r.rescued+1, r.needed+1
		}
	}
	w.CheckLateOrdersWereAlerted(deadline.Add(time.Second))
	r.readLedger(w, at(12, 0))
	return r
}

func neverLeaves(i int) bool { return i%200 == 100 }

// digested counts the orders that will never leave and that the digest had. Its message names only the first of its orders,
// so this takes the list that it points to, once their totals agree.
func digested(w *world.World, due []*world.Parcel) (n int) {
	listed := map[string]bool{}
	w.Ledger(func(l *ledger.Ledger) {
		w.Must(report.ListOrders(l, w.Config, time.Now(), report.Filter{Due: true}, func(o report.Listed) error { listed[o.Number] = true; return nil }))
	})
	if len(w.Alerts("despatch: "+plain.Count(len(listed), "order")+" due and not left")) != 1 {
		return 0
	}
	for i, p := range due {
		if neverLeaves(i) && listed[p.Order] {
			n++
		}
	}
	return n
}

// readLedger takes the audit's result from the day's last reconciliation.
func (r *nightResult) readLedger(w *world.World, noon time.Time) {
	w.Ledger(func(l *ledger.Ledger) {
		passes, err := l.PassesSince(noon)
		w.Must(err)
		r.unaudited = r.left
		for _, p := range passes {
			if found := p.Summary.Findings; p.Kind == string(schedule.Reconcile) && found != nil {
				r.unaudited = min(r.unaudited, r.left-found["matched"]-found["repaired"])
				r.complete = r.complete || p.Done()
			}
		}
		_, r.undated, err = l.CountOpen(order.FirstAccount)
		w.Must(err)
	})
}

func (n wholeNight) judge(t *testing.T, r nightResult) {
	if r.late > 0 && (n.orders < 100_000 || !n.stuck || r.rescued*100 < 97*min(r.needed, r.possible)) {
		t.Errorf("%d are late, and %d of %d were rescued", r.late, r.rescued, r.needed)
	}
	if n.complete && !r.complete || n.audited && r.unaudited > 0 {
		t.Errorf("complete: %t, with %d parcels not audited", r.complete, r.unaudited)
	}
	if n.digest && r.digested != r.stayed {
		t.Errorf("the digest had %d of the %d orders that never left", r.digested, r.stayed)
	}
}

func printNights(played []wholeNight, results []nightResult) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Night\tLeft\tLate\tConfirmed directly\tNot audited\tComplete\tNever left\tOf those, in the digest\tOpen with no deadline\tThrottled")
	for i, r := range results {
		if r.left > 0 {
			inDigest := "not asked"
			if played[i].digest {
				inDigest = fmt.Sprint(r.digested)
			}
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%t\t%d\t%s\t%d\t%d\n", played[i].name, r.left, r.late, r.rescued, r.unaudited, r.complete, r.stayed, inDigest, r.undated, r.throttled)
		}
	}
	_ = table.Flush()
}
