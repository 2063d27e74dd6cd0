package book

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// A sync leaves openReserve of a rationed allowance for runs and operators. It lists shipped orders, or
	// the open ones again, only with what would be back before the next sync anyway.
	openReserve, spareReserve = 0.2, 0.65
	// A book of up to smallBook open orders is listed whole by each sync, and a larger one after wholeGap.
	smallBook, wholeGap = 90, 6 * time.Hour
	// BusyBook is about how many orders a rationed search can list at once. Past it, reports take the place of whole listings.
	BusyBook = 2000
	// mostReads bounds one sync's reads by number.
	mostReads = 1000
)

// ErrBehind means that the rate limits did not let a sync list every change. The next one carries on.
var ErrBehind = errors.New("the rate limit allows no more searches just now, since the reconciliation needs them; the next sync carries on from here")

// Sync brings the book up to date, as far as the limits allow without waiting for a rationed search.
// auditFrom is the start of the days that a reconciliation would check.
func (k *Keeper) Sync(ctx context.Context, auditFrom time.Time) error {
	last, err := k.Ledger.LastPass(string(schedule.Reconcile))
	if err = cmp.Or(err, k.RecallSpending()); err != nil {
		return err
	}
	if k.isRationed() && last.ID != "" && !last.Done() && k.needsTheLimits(last) {
		return ErrBehind
	}
	behind := k.list(ctx)
	if behind != nil && !errors.Is(behind, ErrBehind) {
		return behind
	}
	return cmp.Or(k.keepReports(ctx, auditFrom), k.readDoubtful(ctx), behind)
}

// needsTheLimits reports whether an unfinished reconciliation is still at work, or is about to try again before its cut-off.
func (k *Keeper) needsTheLimits(unfinished ledger.Pass) bool {
	recent := time.Since(unfinished.StartedAt) < time.Hour
	return recent && (unfinished.EndedAt.IsZero() || time.Until(k.Calendar.NextCutOff(unfinished.StartedAt)).Abs() < time.Hour)
}

func (k *Keeper) list(ctx context.Context) error {
	state, stateErr := k.State()
	open, countErr := k.Ledger.SizeOfBook(k.Account, BusyBook)
	if err := cmp.Or(stateErr, countErr); err != nil {
		return err
	}
	now, paced := time.Now().Truncate(time.Millisecond), k.Market.Terms().SyncGap > 0
	whole := open <= smallBook && !paced || now.Sub(state.Open.WholeAt) > wholeGap && (!k.isRationed() || open < BusyBook)
	var err error
	switch {
	case whole && (!k.isRationed() || k.MaySearch(now, spareReserve)):
		err = k.finish(ctx, AllOpen, now, openReserve)
	case k.isRationed() || state.Open.Token != "":
		err = k.finish(ctx, OpenChanges, now, openReserve)
	}
	if err != nil || paced && state.Open.Through.IsZero() { // Nothing can have changed in a book that is new.
		return err
	}
	if err := k.finish(ctx, OtherChanges, now, spareReserve); !errors.Is(err, ErrBehind) {
		return err
	}
	return nil // Reports, and reads by number, close what that listing has not reached.
}

// finish reads pages until a listing has every change up to a time.
func (k *Keeper) finish(ctx context.Context, kind Kind, upTo time.Time, reserve float64) error {
	for tokens := map[string]bool{}; ; {
		state, err := k.State()
		if err = cmp.Or(err, k.RecallSpending()); err != nil {
			return err
		}
		if !k.MaySearch(time.Now(), reserve) {
			return ErrBehind
		}
		if !plain.Sleep(ctx, time.Until(plain.Later(state.Open.PageAt, state.Shipped.PageAt).Add(k.Market.Terms().SyncGap))) {
			return context.Cause(ctx)
		}
		limited, cancel := context.WithTimeout(ctx, order.CallLimit)
		page, err := k.ReadPage(limited, kind)
		switch cancel(); {
		case err != nil || page.Completes(upTo):
			return err
		case tokens[page.Next]:
			return cmp.Or(k.Ledger.ChangeSync(k.Account, func(s *ledger.Sync) { kind.of(s).Token = "" }), ErrEndlessPages)
		case page.Next != "":
			tokens[page.Next] = true
		case kind == AllOpen && k.isRationed(): // It has ended an earlier sync's listing, and only what has changed since is worth more pages.
			kind = OpenChanges
			fallthrough
		default:
			clear(tokens)
		}
	}
}

// keepReports asks for a report each hour, if the account has more orders than reads could audit. It waits for none.
func (k *Keeper) keepReports(ctx context.Context, auditFrom time.Time) error {
	if !k.HasReports() {
		return nil
	}
	reports, err := k.FollowReport(ctx)
	if now := time.Now(); err != nil || reports.ID != "" || now.Before(k.nextReport(reports.AskedAt, now)) {
		return err
	}
	open, openErr := k.Ledger.SizeOfBook(k.Account, BusyBook)
	unaudited, unauditedErr := k.Ledger.CountUnaudited(k.Account, auditFrom, BusyBook)
	if err := cmp.Or(openErr, unauditedErr); err != nil || open+unaudited < BusyBook {
		return err
	}
	return k.AskReport(ctx, auditFrom)
}

// readDoubtful reads by number the copies that no listing accounts for. It spends half of what can be read at once, so that a lane never waits long.
func (k *Keeper) readDoubtful(ctx context.Context) error {
	state, err := k.State()
	now, terms := time.Now(), k.Market.Terms()
	if err != nil {
		return err
	}
	ids, err := k.Ledger.DoubtfulCopies(k.Account, now, state.Open.WholeAt, min(terms.ReadsPerCall*max(k.Market.Allowance(market.GetOrder, now)/2, 1), mostReads))
	for batch := range slices.Chunk(ids, terms.ReadsPerCall) {
		for i, id := range batch {
			_, batch[i] = order.SplitID(id)
		}
		limited, cancel := context.WithTimeout(ctx, order.CallLimit)
		asked := time.Now()
		seen, failure := k.Market.Orders(limited, batch)
		if cancel(); failure != nil { // One bad order must not fail the sync, and an outage shows in the next listing.
			k.Log.Warn("could not read an order for the book", zap.String("account", k.Account), zap.Error(failure))
		}
		if err := k.Ledger.SaveReadings(k.Account, seen, asked); err != nil || failure != nil {
			return err
		}
	}
	return err
}

// NextReportWork is when a sync would next look at a report, or ask for one. It is zero if the account has had none lately.
func (k *Keeper) NextReportWork(poll time.Duration) (at time.Time, pending bool, err error) {
	state, err := k.State()
	switch now := time.Now(); {
	case state.Report.ID != "":
		return now.Add(poll), true, err
	case now.Sub(state.Report.AskedAt) < 2*reportGap:
		return k.nextReport(state.Report.AskedAt, now), false, err
	}
	return time.Time{}, false, err
}
