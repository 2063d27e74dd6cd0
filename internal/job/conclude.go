package job

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/reconcile"
)

// A ReconcileResult is what a reconciliation found.
type ReconcileResult struct {
	// Complete is set only if every source and every order was checked.
	Complete bool   `json:"complete"`
	Date     string `json:"date"`
	// Orders leaves out the matched.
	Orders  []confirm.Finding `json:"orders"`
	Matched int               `json:"matched"`
	// TrackingNotCompared counts the orders that were checked by a report, which has no tracking numbers.
	TrackingNotCompared int `json:"tracking_not_compared"`
	// Sources is the number of warehouse sources that were asked.
	Sources int `json:"sources"`
	Result
}

func (r ReconcileResult) needsPerson() bool {
	return slices.ContainsFunc(r.Orders, func(f confirm.Finding) bool { return f.Finding.NeedsPerson() })
}

func anyMissing(findings []confirm.Finding) bool {
	return slices.ContainsFunc(findings, func(f confirm.Finding) bool { return f.Finding == reconcile.Missing })
}

// lastCall judges an account's orders as they now stand, so that the alerts can name them.
func (r *reconciliation) lastCall(lane *confirm.Lane) error {
	findings, err := lane.Judge()
	if err != nil {
		return err
	}
	if pressing, unaudited := notChecked(lane, findings); len(pressing)+len(unaudited) > 0 {
		err = r.noteGaps(fromAccount(lane.Account()), slices.Concat(pressing, unaudited, lane.Failures()))
	}
	return cmp.Or(err, r.remind())
}

// notChecked says what the marketplace has not been asked: what may hide an unconfirmed order, and what is only the audit of accepted ones.
func notChecked(lane *confirm.Lane, findings []confirm.Finding) (pressing, unaudited []string) {
	var unconfirmed, accepted []string
	for _, f := range findings {
		if f.Unconfirmed {
			unconfirmed = append(unconfirmed, f.OrderID())
		} else if f.Finding == reconcile.Unchecked {
			accepted = append(accepted, f.OrderID())
		}
	}
	if len(unconfirmed) > 0 {
		pressing = append(pressing, "left the warehouse, not known to be confirmed, and not read in time: "+confirm.NameOrders(unconfirmed))
	}
	pressing = append(pressing, lane.Unsearched()...)
	if len(accepted) > 0 {
		unaudited = append(unaudited, "not read back in time: "+confirm.NameOrders(accepted))
	}
	return pressing, unaudited
}

// conclude ends the work and judges every order. It says that the day is complete only of what was checked.
func (r *reconciliation) conclude(ctx context.Context) ReconcileResult {
	p, result := r.pass, ReconcileResult{Date: r.date(), Orders: []confirm.Finding{}, Sources: len(r.job.Warehouses)}
	p.endWork()
	findings := make([][]confirm.Finding, len(p.lanes))
	for i, lane := range p.lanes {
		var err error
		findings[i], err = lane.Judge()
		p.fail(err)
	}
	left, _ := p.finishLanes(ctx)
	bad, err := r.badRecords()
	p.fail(err)
	counts := map[string]int{}
	for _, f := range append(slices.Concat(findings...), bad...) {
		if f.ByReport {
			result.TrackingNotCompared++
		}
		if counts[string(f.Finding)]++; f.Finding == reconcile.Matched {
			result.Matched++
		} else {
			result.Orders = append(result.Orders, f)
		}
	}
	p.mu.Lock()
	p.record.Summary.Findings = counts
	p.mu.Unlock()

	shared, incomplete := p.knownCauses(), map[string]bool{}
	for i, lane := range p.lanes {
		causes := r.concludeAccount(ctx, lane, findings[i], left[i], shared)
		incomplete[lane.Account()] = len(causes) > 0
		p.unfinished(causes...)
	}
	if p.unfinished(r.sourceGaps()...); len(shared)+len(r.sourceGaps()) == 0 && !p.aborted.Load() {
		p.fail(r.resolveEarlier(incomplete))
	}
	p.fail(r.remind())
	return result
}

// concludeAccount says why an account's check is incomplete, if it is, and keeps its problem in step. shared has the causes that are no one account's.
func (r *reconciliation) concludeAccount(ctx context.Context, lane *confirm.Lane, findings []confirm.Finding, left confirm.Left, shared []string) []string {
	p, searchedAt := r.pass, lane.CostlySearch(r.pass.options.Slot.Kind != "")
	p.mu.Lock()
	p.record.Summary.SetSearched(lane.Account(), searchedAt)
	p.mu.Unlock()

	pressing, unaudited := notChecked(lane, findings)
	causes := slices.Concat(shared, pressing)
	if anyMissing(findings) && !p.options.DryRun && (ctx.Err() != nil || len(left.Failures) > 0) && !left.OnlyPending() {
		causes = append(causes, lane.Of(describe(left)))
	}
	// An audit that another reconciliation will finish before the cut-off is nobody's concern yet.
	isLast := (r.next.IsZero() || !r.next.Before(lane.CutOff())) && len(r.sourceGaps()) == 0
	tell := len(causes) > 0 || len(unaudited) > 0 && isLast
	if causes = append(causes, unaudited...); len(causes) > 0 {
		causes = append(causes, lane.Failures()...)
		if why := whyStopped(ctx); why != "" && !slices.Contains(causes, why) {
			causes = append(causes, why)
		}
	}
	var gaps []string
	if tell {
		gaps = causes
	}
	p.fail(r.noteGaps(fromAccount(lane.Account()), gaps))

	// A marketplace that is not configured has a problem of its own.
	unconfigured, err := lane.Unconfigured()
	p.fail(err)
	for _, problem := range unconfigured {
		p.met(problem.ID)
		causes = append(causes, lane.Of(problem.Detail))
	}
	return causes
}

// remind repeats the alerts of problems whose deadline comes before the next reconciliation.
func (r *reconciliation) remind() error {
	return r.job.Ledger.Remind(time.Now(), r.pass.started, cmp.Or(r.next, r.pass.cutOff))
}
