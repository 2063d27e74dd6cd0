package job

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// digestPatience is how long a digest waits for its run, which may be waiting for a feed.
	digestPatience = 15 * time.Minute
	// A digest that has not been posted digestLapse after its time never is.
	digestLapse = time.Hour
)

// postDigests posts each digest once its run has ended, until ctx ends. The run is serve's own work, since a digest's time is a run's slot.
func (j *Job) postDigests(ctx context.Context) {
	calendar, started := j.Config.Calendar, time.Now()
	slot := calendar.Last(schedule.Digest, started)
	if slot.IsZero() || len(j.Notifier.Channels) == 0 {
		return
	}
	for wait := time.Duration(0); plain.Sleep(ctx, wait) && ctx.Err() == nil; {
		if wait = min(time.Until(slot), idlePoll); wait > 0 {
			continue
		}
		var done bool
		// A server that starts late gives the run as long as it would have had.
		patience := slot.Add(digestPatience)
		if started.After(patience) {
			patience = plain.Earlier(started, slot.Add(digestLapse-2*digestPatience)).Add(digestPatience)
		}
		err := plain.Recover(j.Log, func() (err error) { done, err = j.tryDigest(ctx, slot, patience); return err })
		switch {
		case err != nil:
			j.Log.Warn("could not post the digest, and will try again", zap.Error(err))
			wait = faultPause
		case done: // Of several that have come meanwhile, only the last is posted.
			slot = plain.Later(calendar.Next(schedule.Digest, slot), calendar.Last(schedule.Digest, time.Now()))
		default:
			wait = lockPoll
		}
	}
}

// tryDigest reports whether nothing more is to be done for a slot. Past its patience it does not wait for the run.
func (j *Job) tryDigest(ctx context.Context, slot, patience time.Time) (done bool, err error) {
	if time.Since(slot) > digestLapse {
		return true, nil
	}
	if owed, err := j.Notifier.OwesDigest(slot); err != nil || !owed {
		return err == nil, err
	}
	ended, warning, err := j.runOfDigest(slot)
	if err != nil || !ended && time.Now().Before(patience) {
		return false, err
	}
	due, err := report.ReadDue(j.Ledger, j.Config, time.Now())
	if err != nil {
		return false, err
	}
	subject, body := due.Digest(warning)
	return true, j.Notifier.PostDigest(ctx, slot, subject, body)
}

// runOfDigest reports whether a pass that began at or after a slot has ended, and warns if none is known to have collected the queue.
func (j *Job) runOfDigest(slot time.Time) (ended bool, warning string, err error) {
	passes, err := j.Ledger.PassesSince(slot)
	warning = "The run has not finished, so an order whose message is still on the queue may be listed."
	for _, p := range passes {
		if ended = ended || !p.EndedAt.IsZero(); p.Summary.Drained {
			warning = ""
		}
	}
	return ended, warning, err
}
