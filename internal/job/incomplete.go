package job

import (
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A culprit ends the id of an incomplete day's problem. Each has its own, so that a person who has
// heard of a missing export, or has dismissed it, still hears of an outage.
type culprit string

const (
	theMarketplace culprit = ""
	theQueue       culprit = "-queue"
	theWarehouse   culprit = "-warehouse"
	// tooEarly is any failure before the day's first slot, which says nothing about the night.
	tooEarly culprit = "-early"
)

func (r *reconciliation) incompleteID(c culprit) string {
	return "incomplete-" + r.night.Day.Format(time.DateOnly) + string(c)
}

// failingSource is the source to blame when the marketplace is not.
func (r *reconciliation) failingSource() (c culprit) {
	r.noteGap(func() {
		if len(r.queueGaps) > 0 {
			c = theQueue
		} else if len(r.warehouseGaps) > 0 {
			c = theWarehouse
		}
	})
	return c
}

// reportCulprits gives the chief culprit all the causes, and a failing source its own. It clears those that have since answered.
func (r *reconciliation) reportCulprits(chief culprit, causes []string) {
	r.reportIncomplete(chief, causes)
	var (
		gaps     map[culprit][]string
		answered map[culprit]bool
	)
	r.noteGap(func() {
		gaps = map[culprit][]string{theQueue: r.queueGaps, theWarehouse: r.warehouseGaps}
		answered = map[culprit]bool{theQueue: r.readQueue, theWarehouse: r.readWarehouse}
	})
	answered[theMarketplace] = r.sweep.Searched() && len(r.sweep.Failures()) == 0
	for _, c := range []culprit{theMarketplace, theQueue, theWarehouse} {
		switch {
		case c == chief:
		case len(gaps[c]) > 0:
			r.reportIncomplete(c, gaps[c])
		case answered[c]:
			r.ok(r.Ledger.Resolve(time.Now(), r.incompleteID(c)))
		}
	}
}

func (r *reconciliation) reportIncomplete(c culprit, causes []string) {
	if len(causes) == 0 {
		return
	}
	first := r.Config.Calendar.Next(schedule.Reconcile, r.night.Day)
	if first.Before(r.night.Until) && r.record.StartedAt.Add(r.Runway()).Before(first) {
		c = tooEarly
	} else {
		r.ok(r.Ledger.Resolve(time.Now(), r.incompleteID(tooEarly)))
	}
	r.ok(r.Ledger.Raise(time.Now(), ledger.Problem{ID: r.incompleteID(c), Kind: ledger.Incomplete, Deadline: r.night.CutOff,
		Detail: "the reconciliation of " + r.night.Day.Format(time.DateOnly) + " is incomplete: " + strings.Join(causes, "; ")}))
}

// resolveIncomplete covers earlier days too: whatever they missed is still among the unshipped orders that were just searched.
func (r *reconciliation) resolveIncomplete() {
	open, err := r.Ledger.OpenProblems()
	ids := []string{r.incompleteID(theMarketplace), r.incompleteID(theQueue), r.incompleteID(theWarehouse), r.incompleteID(tooEarly)}
	for _, p := range open {
		if p.Kind == ledger.Incomplete && p.ID < ids[0] {
			ids = append(ids, p.ID)
		}
	}
	if r.ok(err) {
		r.ok(r.Ledger.Resolve(time.Now(), ids...))
	}
}
