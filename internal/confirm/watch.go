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
	reported bool      // as stuck
	relisted bool      // after a lost reply, once more before its parcels are sent again
	nextRead time.Time // of its orders, while its outcome is in doubt
}

// An outlook is what the open attempts ask of the command.
type outlook struct {
	// waiting is set while time alone may settle a parcel.
	waiting bool
	// ownFeed is set while a feed of this command is within its wait.
	ownFeed bool
	// toRead lists orders that must be read to learn an outcome, none of which was sent before readSince.
	toRead    []string
	readSince time.Time
}

// watch takes one look at each open attempt, oldest first, and records what it learns. Its error is the ledger's.
func (c *Confirmer) watch(ctx context.Context) (outlook, error) {
	var (
		open []ledger.Attempt
		err  error
	)
	c.locked(func() {
		open, err = c.ledger.OpenAttempts()
		open = slices.DeleteFunc(open, func(a ledger.Attempt) bool { return c.active[a.ID] })
	})
	ahead := outlook{readSince: time.Now()}
	for i := 0; i < len(open) && err == nil && ctx.Err() == nil; i++ {
		a := &open[i]
		if c.watches[a.ID] == nil {
			c.watches[a.ID] = &watch{}
		}
		if err = c.advance(ctx, a); err == nil && a.ClosedAt.IsZero() {
			err = c.foresee(ctx, a, &ahead)
		}
	}
	return ahead, err
}

// advance moves an attempt on until its outcome is recorded, or must be waited for, or is in doubt.
func (c *Confirmer) advance(ctx context.Context, a *ledger.Attempt) error {
	switch {
	case a.Doubt != "":
		return nil
	case a.Direct:
		return c.doubt(a, earlier(time.Now(), a.IntentAt.Add(directBatchTakes)), "a command stopped while it was confirming directly")
	case a.DocumentID == "":
		return c.withdraw(a, "a command stopped before the feed was created")
	case a.FeedID == "":
		found, err := c.adopt(ctx, a)
		if err != nil {
			return onlyFatal(err)
		}
		if !found {
			return c.doubt(a, a.IntentAt, "the reply to createFeed was lost, and no such feed is listed")
		}
	}

	f, err := c.market.Feed(ctx, a.FeedID)
	if _, unknown := errors.AsType[*market.Refusal](err); unknown && time.Since(a.IntentAt) >= c.Wait {
		return c.doubt(a, time.Now(), "the marketplace does not know feed "+a.FeedID)
	}
	if err != nil {
		return onlyFatal(c.failed(ctx, "read feed "+a.FeedID, err))
	}
	if f.Status == market.InQueue {
		if f.Status, err = c.cancelIfStuck(ctx, a); err != nil {
			return err
		}
	}
	if err := c.noteStatus(a, f); err != nil || !f.Status.Ended() {
		return err
	}
	return c.conclude(ctx, a, f)
}

func (c *Confirmer) noteStatus(a *ledger.Attempt, f market.Feed) error {
	if f.Status == a.Status {
		return nil
	}
	c.Log.Info("feed status", zap.String("feed", f.ID), zap.String("status", string(f.Status)),
		zap.String("waited", plain.Duration(time.Since(a.IntentAt))))
	if a.Status = f.Status; f.Status.Ended() {
		if a.EndedAt = time.Now(); f.Ended.After(a.IntentAt) {
			a.EndedAt = earlier(f.Ended, a.EndedAt)
		}
	}
	if f.Status == market.Done || f.Status == market.Fatal {
		if err := c.noteLanding(a); err != nil {
			return err
		}
	}
	return c.ledger.SaveAttempt(a)
}

// noteLanding looks for corrections that a feed may just have undone. There are none if all of it still awaits its outcome.
func (c *Confirmer) noteLanding(a *ledger.Attempt) error {
	awaiting, err := c.awaiting(a)
	if err != nil || len(awaiting) == a.Size {
		return err
	}
	keys, err := c.ledger.Manifest(a)
	if err != nil {
		return err
	}
	return c.updateParcels(keys, func(o *order.Order, identity string, _ int) { o.Landed(identity, a.EndedAt.Add(clockSkew)) })
}

// conclude records the outcome of a feed that has ended. DONE alone proves nothing.
func (c *Confirmer) conclude(ctx context.Context, a *ledger.Attempt, f market.Feed) error {
	switch {
	case a.Adopted:
		return c.doubt(a, a.EndedAt, "the reply to createFeed was lost, and feed "+f.ID+" may be another program's")
	case f.Status == market.Cancelled:
		return c.withdraw(a, "feed "+f.ID+" was cancelled")
	case f.Status == market.Fatal:
		return c.doubt(a, a.EndedAt, "feed "+f.ID+" ended FATAL")
	case f.ReportID == "":
		return c.doubt(a, a.EndedAt, "feed "+f.ID+" has no report")
	}
	report, err := c.market.Report(ctx, f.ReportID)
	if err != nil {
		if err := onlyFatal(c.failed(ctx, "fetch the report of feed "+f.ID, err)); err != nil {
			return err
		}
		if ctx.Err() != nil || !lasting(err) && time.Since(a.EndedAt) < c.Settle {
			return nil
		}
		return c.doubt(a, a.EndedAt, fmt.Sprintf("the report of feed %s could not be fetched: %v", f.ID, err))
	}
	defer report.Close()
	verdicts, err := feed.ReadReport(report, a.Size)
	if err != nil {
		return c.doubt(a, a.EndedAt, fmt.Sprintf("feed %s: %v", f.ID, err))
	}
	return c.recordVerdicts(a, verdicts)
}

func (c *Confirmer) recordVerdicts(a *ledger.Attempt, verdicts []feed.Verdict) error {
	keys, err := c.ledger.Manifest(a)
	if err != nil {
		return err
	}
	rejected := 0
	err = c.updateParcels(keys, func(o *order.Order, identity string, i int) {
		switch v, p := verdicts[i], o.Parcel(identity); {
		case p != nil && p.Route == order.Again && p.AttemptID != a.ID: // its values have changed since
		case !v.Accepted:
			rejected++
			o.Reject(identity, a.ID, "feed "+a.FeedID+": "+v.Reason)
		case v.Reason != "":
			o.Accept(identity, a.EndedAt, "accepted in feed "+a.FeedID+" with a warning: "+v.Reason)
		default:
			o.Accept(identity, a.EndedAt, "accepted in feed "+a.FeedID)
		}
	})
	if err != nil {
		return err
	}
	c.Log.Info("feed report read", zap.String("feed", a.FeedID), zap.Int("accepted", len(keys)-rejected), zap.Int("errors", rejected))
	return c.withdraw(a, "the feed was full") // those of a command that stopped as it trimmed the feed
}

// foresee adds to the outlook what an attempt that stays open needs.
func (c *Confirmer) foresee(ctx context.Context, a *ledger.Attempt, ahead *outlook) error {
	if a.Doubt != "" {
		return c.weighDoubt(ctx, a, ahead)
	}
	waited := time.Since(a.IntentAt)
	if waited >= c.Wait && !a.Status.Ended() {
		return c.reportStuck(a, "It stays open and is watched; the reconciliation confirms directly what is due tonight.")
	}
	some, err := c.ledger.Awaiting(a, 1)
	if len(some) > 0 && (!a.Status.Ended() || time.Since(a.EndedAt) < c.Settle+c.Wait) {
		ahead.waiting = true
		ahead.ownFeed = ahead.ownFeed || !a.IntentAt.Before(c.started)
		c.Progress(fmt.Sprintf("feed %s: %s after %s", a.FeedID, describe(a.Status), plain.Duration(waited)))
	}
	return err
}

func describe(s market.FeedStatus) string {
	if s == "" {
		return "of unknown status"
	}
	return string(s)
}
