package job

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/book"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// syncGap is the time between serve's syncs, and syncRetry that after one which did not finish.
	syncGap, syncRetry = 20 * time.Minute, 3 * time.Minute
	// syncAlertAfter is how long serve's syncs may fail before a person is told.
	syncAlertAfter = 8 * time.Minute
)

// A SyncResult is how the order book stands after a sync. Its JSON is part of the command line's contract.
type SyncResult struct {
	Outcome  ledger.Outcome `json:"outcome"`
	Accounts []SyncedBook   `json:"accounts"`
	Causes   []string       `json:"causes"`
}

// A SyncedBook is one account's.
type SyncedBook struct {
	Account string `json:"account"`
	// Open counts the open orders of which nothing has left, and WithoutDeadline those of them that could not be read yet.
	Open            int `json:"open"`
	WithoutDeadline int `json:"without_deadline"`
	// CurrentTo is the time up to which every change is known. It is zero until a first listing has finished.
	CurrentTo time.Time `json:"current_to,omitzero"`
}

func (j *Job) keeper(a Account) *book.Keeper {
	return &book.Keeper{Ledger: j.Ledger, Account: a.Name, Market: a.Market, Calendar: j.Config.Calendar, Log: j.Log}
}

// Sync brings each account's order book up to date, side by side. It takes no lock.
func (j *Job) Sync(ctx context.Context, o Options) (r SyncResult, err error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.Timeout, DefaultTimeout))
	defer cancel()
	failures := make([]error, len(j.Accounts))
	var syncing sync.WaitGroup
	for i, a := range j.Accounts {
		syncing.Go(func() { failures[i] = j.syncAccount(ctx, a, 0) })
	}
	syncing.Wait()

	r = SyncResult{Outcome: ledger.Finished, Causes: []string{}}
	for i, a := range j.Accounts {
		state, stateErr := j.Ledger.Sync(a.Name)
		open, unread, countErr := j.Ledger.CountOpen(a.Name)
		if ledger.IsFailure(failures[i]) {
			return r, failures[i]
		} else if err := cmp.Or(stateErr, countErr); err != nil {
			return r, err
		}
		synced := SyncedBook{Account: a.Name, Open: open, WithoutDeadline: unread}
		if through := state.Open.Through; !through.IsZero() {
			synced.CurrentTo = through.In(j.Config.Calendar.Zone()).Truncate(time.Second)
		}
		if r.Accounts = append(r.Accounts, synced); failures[i] != nil {
			r.Outcome, r.Causes = ledger.Unfinished, append(r.Causes, a.Name+": "+plain.Text(failures[i].Error()))
		}
	}
	return r, nil
}

// syncAccount returns why the sync did not finish. A marketplace's failure opens a problem once the syncs have failed for alertAfter.
func (j *Job) syncAccount(ctx context.Context, a Account, alertAfter time.Duration) error {
	now := time.Now()
	auditFrom := j.Config.Calendar.AddDays(j.Config.Calendar.DayToReconcile(now), -j.Config.Reconcile.LookbackDays)
	failure := plain.Recover(j.Log, func() error { return j.keeper(a).Sync(ctx, auditFrom) })
	if ledger.IsFailure(failure) || wasStopped(ctx) {
		return failure
	}
	state, err := j.Ledger.Sync(a.Name)
	switch asked := !plain.Later(state.Open.PageAt, state.Shipped.PageAt).Before(now.Truncate(time.Millisecond)); {
	case err != nil:
	case isMarketFailure(failure):
		since := plain.Earlier(cmp.Or(state.Open.FailingSince, now), now)
		err = j.Ledger.ChangeSync(a.Name, func(s *ledger.Sync) { s.Failure, s.Open.FailingSince = plain.Text(failure.Error()), since })
		if err == nil && time.Since(since) >= alertAfter {
			err = j.reportSyncFailure(a.Name, failure)
		}
	case asked && state.Failure != "":
		if err = j.Ledger.Resolve(time.Now(), ledger.SyncID(a.Name)); err == nil {
			err = j.Ledger.ChangeSync(a.Name, func(s *ledger.Sync) { s.Failure, s.Open.FailingSince = "", time.Time{} })
		}
	}
	return cmp.Or(err, failure)
}

func isMarketFailure(err error) bool { return err != nil && !errors.Is(err, book.ErrBehind) }

// reportSyncFailure gives early word of an outage or of refused credentials, unless a run or a reconciliation has given it already.
func (j *Job) reportSyncFailure(account string, failure error) error {
	p := ledger.Problem{ID: ledger.SyncID(account), Account: account, Kind: ledger.Outage, Deadline: j.Config.Calendar.OfAccount(account).NextCutOff(time.Now()),
		Detail: "the order book cannot be brought up to date, and parcels may not be confirmed either: " + failure.Error()}
	if errors.Is(failure, market.ErrCredentials) {
		p.Kind = ledger.Credentials
	}
	const most = 100
	open, err := j.Ledger.OpenProblemsOf(p.Kind, most)
	if err != nil || slices.ContainsFunc(open, func(other ledger.Problem) bool { return other.Account == account && other.ID != p.ID }) {
		return err
	}
	return j.Ledger.Raise(time.Now(), p)
}

// syncRepeatedly syncs an account until ctx ends, and between syncs follows its report.
func (j *Job) syncRepeatedly(ctx context.Context, a Account) {
	for next := j.firstSync(a); j.awaitSync(ctx, a, next); {
		started := time.Now()
		err := j.syncAccount(ctx, a, syncAlertAfter)
		if next = started.Add(syncGap); err != nil {
			next = time.Now().Add(syncRetry)
		}
		if isMarketFailure(err) && ctx.Err() == nil {
			j.Log.Warn("could not bring the order book up to date", zap.String("account", a.Name), zap.Error(err))
		}
	}
}

// firstSync keeps a server that restarts again and again from spending the searches.
func (j *Job) firstSync(a Account) time.Time {
	state, _ := j.Ledger.Sync(a.Name) // A ledger that fails will say so at the sync.
	return state.Open.PageAt.Add(syncRetry)
}

// awaitSync waits for a time, or for that of the next report if it is sooner. It reports false once ctx has ended.
func (j *Job) awaitSync(ctx context.Context, a Account, at time.Time) bool {
	keeper := j.keeper(a)
	for {
		reportAt, pending, _ := keeper.NextReportWork(j.Config.Feed.Poll) // The sync meets any failure of the ledger too.
		if !pending && reportAt.After(time.Now()) {
			at = plain.Earlier(at, reportAt)
		}
		if !pending || !reportAt.Before(at) {
			return plain.Sleep(ctx, time.Until(at)) && ctx.Err() == nil
		}
		if !plain.Sleep(ctx, time.Until(reportAt)) {
			return false
		}
		_ = plain.Recover(j.Log, func() error { _, err := keeper.FollowReport(ctx); return err })
	}
}
