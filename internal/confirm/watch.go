package confirm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A watch is what one command remembers about an open attempt.
type watch struct {
	reported bool // as stuck
	relisted bool // after a lost reply, once more before its parcels are sent again
}

// manyErrors in one report are worth telling of at once, since each will take some seconds to settle.
const manyErrors = 50

// watch takes one look at each open attempt, oldest first, and records what it learns.
func (l *Lane) watch(ctx context.Context) (err error) {
	var (
		open    []ledger.Attempt
		planned time.Time
	)
	l.locked(func() {
		open, err = l.openAttempts()
		open, planned = slices.DeleteFunc(open, func(a ledger.Attempt) bool { return l.attempts[a.ID].Phase == order.InCall }), l.loop.nextWatch
	})
	for i := 0; i < len(open) && err == nil && ctx.Err() == nil; i++ {
		a := &open[i]
		if l.watches[a.ID] == nil {
			l.watches[a.ID] = &watch{}
		}
		err = l.follow(ctx, a)
	}
	l.locked(func() { l.loop.watched = l.loop.watched || l.loop.nextWatch.Equal(planned) })
	return err
}

// follow moves an attempt on until its outcome is recorded, or must be waited for, or must be read from the orders.
func (l *Lane) follow(ctx context.Context, a *ledger.Attempt) (err error) {
	phase := order.NoResult
	switch {
	case a.Doubt != "":
	case a.Direct:
		err = l.outcomeUnknown(a, plain.Earlier(time.Now(), a.IntentAt.Add(directBatchTakes)), "a command stopped while it was confirming directly")
	case a.DocumentID == "":
		err = l.withdraw(a, "a command stopped before the feed was created")
	case l.feeds == nil:
		err = l.outcomeUnknown(a, time.Now(), "the marketplace takes no feeds")
	default:
		phase, err = l.followFeed(ctx, a)
	}
	switch {
	case err != nil || !a.ClosedAt.IsZero():
		return err
	case a.Doubt != "":
		return l.resolveUnknownOutcome(ctx, a)
	case time.Since(a.IntentAt) >= l.settings.Wait && !a.Status.Ended():
		err = l.reportStuck(a, "It stays open and is watched. Each tracked parcel is confirmed directly before it is due, by serve or by a reconciliation.")
	}
	// No command leaves a feed as overdue until a person has been told of it.
	l.note(a, phase)
	return err
}

func (l *Lane) followFeed(ctx context.Context, a *ledger.Attempt) (order.Phase, error) {
	if a.FeedID == "" {
		switch found, listed, err := l.findLostFeed(ctx, a); {
		case err != nil || !listed:
			return order.NoResult, err
		case !found:
			return order.NoResult, l.outcomeUnknown(a, a.IntentAt, "the reply to createFeed was lost, and no such feed is listed")
		}
	}
	f, failure := l.readFeed(ctx, a.FeedID)
	if _, unknown := errors.AsType[*market.Refusal](failure); unknown && time.Since(a.IntentAt) >= l.settings.Wait {
		return order.NoResult, l.outcomeUnknown(a, time.Now(), "the marketplace does not know feed "+a.FeedID)
	}
	if failure != nil {
		return order.NoResult, nil
	}
	var err error
	if f.Status == market.InQueue {
		f.Status, err = l.cancelIfStuck(ctx, a)
	}
	if err == nil {
		err = l.noteStatus(a, f)
	}
	if err != nil || !f.Status.Ended() {
		return order.InFeed, err
	}
	l.note(a, order.NoResult)
	return order.NoResult, l.conclude(ctx, a, f)
}

func (l *Lane) readFeed(ctx context.Context, id string) (f market.Feed, failure error) {
	failure = l.call(ctx, watching, order.CallLimit, "read feed "+id, func(ctx context.Context) (err error) {
		f, err = l.feeds.Feed(ctx, id)
		return err
	})
	return f, failure
}

func (l *Lane) noteStatus(a *ledger.Attempt, f market.Feed) error {
	if f.Status == a.Status {
		return nil
	}
	l.settings.Log.Info("feed status", zap.String("feed", f.ID), zap.String("status", string(f.Status)),
		zap.String("waited", plain.Duration(time.Since(a.IntentAt))))
	if a.Status = f.Status; f.Status.Ended() {
		if a.EndedAt = time.Now(); f.Ended.After(a.IntentAt) {
			a.EndedAt = plain.Earlier(f.Ended, a.EndedAt)
		}
	}
	if f.Status == market.Done || f.Status == market.Fatal {
		if err := l.noteFeedEnded(a); err != nil {
			return err
		}
	}
	return l.ledger.SaveAttempt(a)
}

// noteFeedEnded looks for corrections that a feed may just have undone. There are none if all of it still awaits its outcome.
func (l *Lane) noteFeedEnded(a *ledger.Attempt) error {
	awaiting, err := l.awaiting(a)
	if err != nil || len(awaiting) == a.Size {
		return err
	}
	keys, err := l.ledger.Manifest(a)
	if err != nil {
		return err
	}
	return l.updateParcels(keys, func(o *order.Order, identity string, _ int) { o.FeedEnded(identity, a.EndedAt.Add(clockSkew)) })
}

// conclude records the outcome of a feed that has ended. DONE alone proves nothing.
func (l *Lane) conclude(ctx context.Context, a *ledger.Attempt, f market.Feed) error {
	switch {
	case a.Adopted:
		return l.outcomeUnknown(a, a.EndedAt, "the reply to createFeed was lost, and feed "+f.ID+" may be another program's")
	case f.Status == market.Cancelled:
		return l.withdraw(a, "feed "+f.ID+" was cancelled")
	case f.Status == market.Fatal:
		return l.outcomeUnknown(a, a.EndedAt, "feed "+f.ID+" ended FATAL")
	case f.ReportID == "":
		return l.outcomeUnknown(a, a.EndedAt, "feed "+f.ID+" has no report")
	}
	var verdicts []feed.Verdict
	failure := l.call(ctx, watching, feedCallLimit, "fetch the report of feed "+f.ID, func(ctx context.Context) (err error) {
		verdicts, err = l.feeds.Verdicts(ctx, f, a.Size)
		return err
	})
	switch {
	case failure == nil:
		return l.recordVerdicts(a, verdicts)
	case ctx.Err() != nil, !isPermanent(failure) && !errors.Is(failure, market.ErrUnsoundReport) && time.Since(a.EndedAt) < l.settings.Settle:
		return nil
	}
	return l.outcomeUnknown(a, a.EndedAt, fmt.Sprintf("feed %s: %v", f.ID, failure))
}

func (l *Lane) recordVerdicts(a *ledger.Attempt, verdicts []feed.Verdict) error {
	keys, err := l.ledger.Manifest(a)
	if err != nil {
		return err
	}
	rejected, example := 0, ""
	err = l.updateParcels(keys, func(o *order.Order, identity string, i int) {
		switch v, p := verdicts[i], o.Parcel(identity); {
		case p != nil && p.Route == order.Again && p.AttemptID != a.ID: // Its values have changed since.
		case !v.Accepted:
			if p != nil && p.AttemptID == a.ID {
				rejected, example = rejected+1, o.ID()+": "+v.Reason
			}
			o.Reject(identity, a.ID, "feed "+a.FeedID+": "+v.Reason)
		default:
			o.AcceptInFeed(identity, a.EndedAt, a.FeedID, v.Reason)
		}
	})
	if err == nil && rejected >= manyErrors {
		err = l.ledger.Raise(time.Now(), l.problem(ledger.Problem{ID: feedErrorsID, Kind: ledger.FeedErrors, Deadline: l.CutOff(),
			Detail: fmt.Sprintf("feed %s has errors for %d of its %s, such as %s. Each order is now read, and tried directly if it is unshipped",
				a.FeedID, rejected, plain.Count(len(keys), "parcel"), example)}))
	}
	if err != nil {
		return err
	}
	l.settings.Log.Info("feed report read", zap.String("feed", a.FeedID), zap.Int("parcels", len(keys)), zap.Int("errors", rejected))
	return l.withdraw(a, "the feed was full") // These are those of a command that stopped as it trimmed the feed.
}
