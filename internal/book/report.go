package book

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// ReportLag is how far behind a report is reckoned to be. Nothing but the order of the reads depends on it.
	ReportLag = 15 * time.Minute
	// reportLead is how long before a reconciliation a report is asked for, since one may take 45 minutes.
	reportLead = 50 * time.Minute
	// Reports are asked for every reportGap, and each starts that long before the last was asked for, since their lag is not published.
	reportGap = time.Hour
	// A report that is not ready after reportPatience is given up on.
	reportPatience = 2 * time.Hour
	// reportLimit bounds one look at a report, with its download.
	reportLimit = 10 * time.Minute
	// reportedPerCommit bounds a transaction, so that a report delays no confirmation.
	reportedPerCommit = 500
)

// HasReports reports whether the marketplace makes order reports.
func (k *Keeper) HasReports() bool {
	_, has := k.Market.(market.Reporter)
	return has
}

// AskReport asks for what has changed since the last report that was read, going no further back than a time.
// A report proves only what it shows, so its failure is noted in the book's state, and the error is only ever the ledger's.
func (k *Keeper) AskReport(ctx context.Context, from time.Time) error {
	state, err := k.State()
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	asked := time.Now()
	id, failure := k.Market.(market.Reporter).AskReport(limited, plain.Later(from, state.Report.Through.Add(-reportGap)))
	if ctx.Err() != nil && failure != nil {
		return nil
	}
	return k.Ledger.ChangeSync(k.Account, func(s *ledger.Sync) {
		if failure == nil || s.Report.ID == "" { // Another command may have asked meanwhile.
			s.Report.ID, s.Report.AskedAt, s.Report.Failure = id, asked, k.describe(failure)
		}
	})
}

// FollowReport looks once at the report that is being made, if there is one, and puts it into the book when it is ready.
// It returns how the reports then stand. Its error is only ever the ledger's.
func (k *Keeper) FollowReport(ctx context.Context) (ledger.ReportState, error) {
	state, err := k.State()
	r := state.Report
	if err != nil || r.ID == "" {
		return r, err
	}
	ready, failure := k.readReport(ctx, r.ID, state.InUse())
	switch lasting := errors.Is(failure, market.ErrUnsoundReport) || errors.Is(failure, market.ErrCredentials); {
	case ledger.IsFailure(failure):
		return r, failure
	case ready && failure == nil:
		k.Log.Info("order report read", zap.String("account", k.Account), zap.String("report", r.ID))
		r.Through = r.AskedAt
	case ctx.Err() != nil, !lasting && time.Since(r.AskedAt) < reportPatience:
		return r, nil
	default:
		r.Failure = k.describe(cmp.Or(failure, errors.New("it was not ready after "+plain.Duration(reportPatience))))
	}
	return r, k.Ledger.ChangeSync(k.Account, func(s *ledger.Sync) {
		if s.Report.ID == r.ID { // Another command may have read it too, and asked for the next.
			r.ID, s.Report = "", ledger.ReportState{AskedAt: r.AskedAt, Through: r.Through, Failure: r.Failure}
		}
		r = s.Report
	})
}

// readReport keeps the open orders only for a book that is in use, since nothing else would ever close them.
func (k *Keeper) readReport(ctx context.Context, id string, keepOpen bool) (ready bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, reportLimit)
	defer cancel()
	var batch []feed.Order
	flush := func() error {
		defer func() { batch = batch[:0] }()
		return k.Ledger.SaveReported(time.Now(), k.Account, batch)
	}
	ready, err = k.Market.(market.Reporter).ReadReport(ctx, id, func(o feed.Order) error {
		if keepOpen || o.Status == feed.Shipped {
			batch = append(batch, o)
		}
		if len(batch) < reportedPerCommit {
			return nil
		}
		return cmp.Or(flush(), ctx.Err())
	})
	if err != nil {
		return false, err
	}
	return ready, flush()
}

func (k *Keeper) describe(failure error) string {
	if failure == nil {
		return ""
	}
	k.Log.Warn("no order report, so orders are read instead", zap.String("account", k.Account), zap.Error(failure))
	return plain.Text(failure.Error())
}

// nextReport is the first of the hourly times after the last asking. They are set so that one comes [reportLead] before the next reconciliation.
func (k *Keeper) nextReport(last, now time.Time) time.Time {
	next := k.Calendar.Next(schedule.Reconcile, now)
	if next.IsZero() || now.Sub(last) > 2*reportGap {
		return last.Add(reportGap)
	}
	at := next.Add(-reportLead)
	if !at.After(last) {
		return last.Add(reportGap)
	}
	return at.Add(-(at.Sub(last) - 1).Truncate(reportGap))
}
