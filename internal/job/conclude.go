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

// lastCall judges the orders as they now stand, so that the alerts can name them.
func (r *reconciliation) lastCall() error {
	findings, err := r.pass.lane.Judge()
	if err != nil {
		return err
	}
	if pressing, unaudited := r.notChecked(findings); len(pressing)+len(unaudited) > 0 {
		err = r.noteGaps(fromMarketplace, slices.Concat(pressing, unaudited, r.pass.lane.Failures()))
	}
	return cmp.Or(err, r.remind())
}

// notChecked says what the marketplace has not been asked: what may hide an unconfirmed order, and what is only the audit of accepted ones.
func (r *reconciliation) notChecked(findings []confirm.Finding) (pressing, unaudited []string) {
	var unconfirmed, accepted []string
	for _, f := range findings {
		if f.Unconfirmed {
			unconfirmed = append(unconfirmed, f.OrderNumber)
		} else if f.Finding == reconcile.Unchecked {
			accepted = append(accepted, f.OrderNumber)
		}
	}
	if len(unconfirmed) > 0 {
		pressing = append(pressing, "left the warehouse, not known to be confirmed, and not read in time: "+confirm.NameOrders(unconfirmed))
	}
	if !r.pass.lane.Searched() {
		pressing = append(pressing, "the search of unshipped orders was not finished, so an order that is due may have been missed")
	}
	if len(accepted) > 0 {
		unaudited = append(unaudited, "not read back in time: "+confirm.NameOrders(accepted))
	}
	return pressing, unaudited
}

// conclude ends the work and judges every order. It says that the day is complete only of what was checked.
func (r *reconciliation) conclude(ctx context.Context) ReconcileResult {
	p, result := r.pass, ReconcileResult{Date: r.date(), Orders: []confirm.Finding{}, Sources: len(r.job.Warehouses)}
	p.endWork()
	findings, err := p.lane.Judge()
	p.fail(err)
	left := p.finishLane(ctx)
	bad, err := r.badRecords()
	p.fail(err)
	counts, searchedAt := map[string]int{}, p.lane.CostlySearch(p.options.Slot.Kind != "")
	for _, f := range append(findings, bad...) {
		if counts[string(f.Finding)]++; f.Finding == reconcile.Matched {
			result.Matched++
		} else {
			result.Orders = append(result.Orders, f)
		}
	}
	p.mu.Lock()
	p.record.Summary.Findings, p.record.Summary.SearchedAt = counts, searchedAt
	p.mu.Unlock()

	pressing, unaudited := r.notChecked(findings)
	p.unfinished(pressing...)
	if anyMissing(findings) && !p.options.DryRun && (ctx.Err() != nil || len(left.Failures) > 0) && !left.OnlyPending() {
		p.unfinished(describe(left))
	}
	// An audit that another reconciliation will finish before the cut-off is nobody's concern yet.
	isLast := (r.next.IsZero() || !r.next.Before(p.cutOff)) && len(r.sourceGaps()) == 0
	tell := len(p.knownCauses()) > 0 || len(unaudited) > 0 && isLast
	if p.unfinished(unaudited...); len(p.knownCauses()) > 0 {
		p.unfinished(p.lane.Failures()...)
		p.noteWhyStopped(ctx)
	}
	var causes []string
	if tell {
		causes = p.knownCauses()
	}
	p.fail(r.noteGaps(fromMarketplace, causes))
	if p.unfinished(r.sourceGaps()...); len(p.knownCauses()) == 0 {
		p.fail(r.resolveEarlier())
	}
	p.fail(r.remind())
	return result
}

// remind repeats the alerts of problems whose deadline comes before the next reconciliation.
func (r *reconciliation) remind() error {
	return r.job.Ledger.Remind(time.Now(), r.pass.started, cmp.Or(r.next, r.pass.cutOff))
}
