package job

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/reconcile"
)

const (
	// lastCall is how long before the cut-off a reconciliation that is still at work says what it has not done.
	lastCall = 8 * time.Minute
	// A marketplace that fails for this long is worth a person's attention.
	outageWorthTelling = 2 * time.Minute
	lookoutPoll        = 10 * time.Second
)

// A ReconcileResult is what a reconciliation found.
type ReconcileResult struct {
	// Complete is set only if every source and every order was checked.
	Complete bool   `json:"complete"`
	Date     string `json:"date"`
	// Orders leaves out the matched.
	Orders  []confirm.Finding `json:"orders"`
	Matched int               `json:"matched"`
	// Sources is the number of warehouse sources that were asked.
	Sources int `json:"sources"`
	Result
}

func (r ReconcileResult) needsPerson() bool {
	return slices.ContainsFunc(r.Orders, func(f confirm.Finding) bool { return f.Finding.NeedsPerson() })
}

// keepLookout tells a person of trouble while the reconciliation is still at work, since it may go on past the cut-off.
func (r *reconciliation) keepLookout(ctx context.Context) (stop func()) {
	started, cutOff := time.Now(), r.confirm.CutOff
	callAt := cutOff.Add(-min(lastCall, cutOff.Sub(started)/2))
	ctx, cancel := context.WithCancel(ctx)
	var lookout sync.WaitGroup
	r.spawn(&lookout, func() {
		told := map[culprit]bool{}
		for ticks := time.Tick(lookoutPoll); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			var marketDown bool
			r.noteGap(func() { marketDown = r.marketGap != "" && time.Since(started) >= outageWorthTelling })
			switch source := r.failingSource(); {
			case !callAt.IsZero() && !time.Now().Before(callAt):
				callAt = time.Time{}
				r.reportAtStake()
				r.remind()
			case marketDown && !told[theMarketplace]:
				told[theMarketplace] = true
				r.reportAtStake()
			case r.sweep.Failing(outageWorthTelling) && !told[theMarketplace]:
				told[theMarketplace] = true
				r.reportIncomplete(theMarketplace, slices.Concat(r.allGaps(), r.sweep.Failures()))
			case source != theMarketplace && !told[source]:
				told[source] = true
				r.reportCulprits(source, r.sourceGaps())
			}
		}
	})
	return func() { cancel(); lookout.Wait() }
}

// reportAtStake judges the orders as they now stand, so that the alert can name them.
func (r *reconciliation) reportAtStake() {
	if findings, err := r.sweep.Findings(); r.ok(err) {
		r.reportCulprits(r.blame(findings), r.shortfalls(findings))
	}
}

func (r *reconciliation) blame(findings []confirm.Finding) culprit {
	if len(r.sweep.Failures()) > 0 || len(r.allGaps()) > len(r.sourceGaps()) || anyUnconfirmed(findings) {
		return theMarketplace
	}
	return r.failingSource()
}

func anyUnconfirmed(findings []confirm.Finding) bool {
	return slices.ContainsFunc(findings, func(f confirm.Finding) bool { return f.Unconfirmed })
}

func anyMissing(findings []confirm.Finding) bool {
	return slices.ContainsFunc(findings, func(f confirm.Finding) bool { return f.Finding == reconcile.Missing })
}

func (r *reconciliation) sourceGaps() (gaps []string) {
	r.noteGap(func() { gaps = slices.Concat(r.queueGaps, r.warehouseGaps) })
	return gaps
}

func (r *reconciliation) allGaps() []string {
	gaps := r.sourceGaps()
	r.noteGap(func() {
		if r.marketGap != "" {
			gaps = append(gaps, r.marketGap)
		}
	})
	return gaps
}

// shortfalls lists everything that keeps the result from being complete.
func (r *reconciliation) shortfalls(findings []confirm.Finding) []string {
	causes := r.allGaps()
	var unconfirmed, accepted []string
	for _, f := range findings {
		if f.Unconfirmed {
			unconfirmed = append(unconfirmed, f.OrderNumber)
		} else if f.Finding == reconcile.Unchecked {
			accepted = append(accepted, f.OrderNumber)
		}
	}
	if len(unconfirmed) > 0 {
		causes = append(causes, "left the warehouse, not known to be confirmed, and not read in time: "+confirm.NameOrders(unconfirmed))
	}
	if len(accepted) > 0 {
		causes = append(causes, "not read back in time: "+confirm.NameOrders(accepted))
	}
	if !r.sweep.Searched() {
		causes = append(causes, "the search of unshipped orders was not finished, so an order that is due may have been missed")
	}
	if len(causes) > 0 || anyMissing(findings) {
		causes = append(causes, r.sweep.Failures()...)
	}
	return causes
}

// conclude judges every order. It says that the day is complete only of what was checked.
func (r *reconciliation) conclude(ctx context.Context) ReconcileResult {
	result := ReconcileResult{Date: r.record.Day, Orders: []confirm.Finding{}, Sources: len(r.Warehouses)}
	findings, err := r.sweep.Findings()
	r.ok(err)
	bad, err := r.badRecords()
	r.ok(err)
	r.record.Summary.SearchedAt = r.sweep.CostlySearch(r.Supervised)
	r.record.Summary.Findings = map[string]int{}
	for _, f := range append(findings, bad...) {
		r.record.Summary.Findings[string(f.Finding)]++
		if f.Finding == reconcile.Matched {
			result.Matched++
		} else {
			result.Orders = append(result.Orders, f)
		}
	}

	// An audit that the next reconciliation will finish before the cut-off is nobody's concern yet.
	onlyAudit := len(r.knownCauses())+len(r.allGaps()) == 0 && r.sweep.Searched() && !anyUnconfirmed(findings)
	for _, cause := range r.shortfalls(findings) {
		r.unfinished(cause)
	}
	if left := r.outstanding(); anyMissing(findings) && left != "" && !r.DryRun && ctx.Err() != nil {
		r.unfinished(left)
	}
	if len(r.knownCauses()) == 0 {
		r.resolveIncomplete()
	} else if r.alive(ctx); !onlyAudit || r.night.Last {
		r.reportCulprits(r.blame(findings), r.knownCauses())
	}
	r.remind()
	return result
}

// noteOpenFeeds makes a reconciliation unfinished, however complete its check, while a missing parcel awaits an outcome.
func (r *reconciliation) noteOpenFeeds(result ReconcileResult) {
	counts, err := r.Ledger.CountUnsettled()
	if r.ok(err) && anyMissing(result.Orders) && counts[order.Sent] > 0 && !r.DryRun {
		r.unfinished(r.outstanding())
	}
}

// remind repeats the alerts of problems whose deadline comes before the next reconciliation.
func (r *reconciliation) remind() {
	before := r.next
	if before.IsZero() {
		before = r.confirm.CutOff
	}
	r.ok(r.Ledger.Remind(time.Now(), r.record.StartedAt, before))
}
