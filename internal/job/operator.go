package job

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// followLimit is how long an operator's command follows what the lock's holder does with its requests.
	followLimit = 40 * time.Second
	followPoll  = 500 * time.Millisecond

	// LongestNote is in characters, and leaves a line of history room for the rest.
	LongestNote = 500
)

// submit records an action. An action whose key has been used is not an error: its caller follows the first one.
func (j *Job) submit(a *ledger.Action, requests []*ledger.Request) error {
	a.By.Name, a.By.Note = plain.Text(a.By.Name), plain.Text(strings.Join(strings.Fields(a.By.Note), " "))
	if n := utf8.RuneCountInString(a.By.Note); n > LongestNote {
		return &MistakeError{Text: fmt.Sprintf("the note has %d characters; shorten it to %d", n, LongestNote)}
	}
	if err := j.Ledger.Submit(time.Now(), a, requests...); !errors.Is(err, ledger.ErrRepeated) {
		return err
	}
	return nil
}

// Request records an operator's action and sees it acted on: by this command if the lock is free, and otherwise by its holder.
// Only a request that may send something needs the marketplace.
func (j *Job) Request(ctx context.Context, a ledger.Action, o Options, requests ...*ledger.Request) (result RequestResult, err error) {
	if err := j.submit(&a, requests); err != nil {
		return result, err
	}
	j.Notifier.DeliverDuring(ctx, func() { result, err = j.actOrFollow(ctx, a, o) })
	return result, err
}

func (j *Job) actOrFollow(ctx context.Context, a ledger.Action, o Options) (RequestResult, error) {
	for until := time.Now().Add(followLimit); ; time.Sleep(followPoll) {
		var causes []string
		busy := j.Locked(ctx, string(a.Kind), func(ctx context.Context) (err error) {
			causes, err = j.actOn(ctx, o, a)
			return err
		})
		if busy != nil && !ledger.IsBusy(busy) {
			return RequestResult{}, busy
		}
		result, err := j.review(a)
		switch {
		case err != nil:
			return result, err
		case result.Settled():
			return result, j.Ledger.EndActions(time.Now(), nil, a)
		case busy == nil:
			result.unfinished(append(causes, leftToNextPass)...)
		case ctx.Err() == nil && time.Now().Before(until):
			j.progress("waiting, since " + busy.Error())
			continue
		case result.taken:
			result.HandedOver = true
		default:
			result.unfinished("the request is recorded but not yet acted on: " + busy.Error())
		}
		return result, nil
	}
}

// actOn applies the waiting requests, gets the actions' orders confirmed, and ends the actions. It returns the causes of any failure.
// Actions that are cut short by a signal or a fault stay open, for serve to finish. The caller holds the lock.
func (j *Job) actOn(ctx context.Context, o Options, actions ...ledger.Action) (causes []string, err error) {
	var ids []string
	for _, a := range actions {
		requests, err := j.Ledger.RequestsOf(a)
		if err != nil {
			return nil, err
		}
		for _, r := range requests {
			if r.Error == "" {
				ids = append(ids, r.Orders()...)
			}
		}
	}
	limit := j.otherLockDeadline(time.Now())
	if !limit.at.IsZero() { // It is worth a few seconds of a reconciliation's time.
		limit.at = plain.Later(limit.at, time.Now().Add(followLimit/2))
	}
	working, p := j.begin(ctx, o, limit, true)
	defer p.abandon()
	if len(ids) == 0 {
		p.fail(p.takeRequests())
	} else {
		p.confirmAsked(working, ids)
	}
	if causes = p.knownCauses(); ctx.Err() != nil || p.aborted.Load() {
		return causes, nil
	}
	return causes, j.Ledger.EndActions(time.Now(), causes, actions...)
}

func (p *pass) confirmAsked(ctx context.Context, ids []string) {
	var concerned confirm.Lanes
	err := p.startLanes(ctx)
	if err == nil {
		concerned, err = p.lanes.Follow(ids)
	}
	if p.fail(err); err == nil {
		concerned.Await(ctx, confirm.AllDone, func(confirm.Lanes) bool { return false })
	}
	_, left := p.finishLanes(ctx)
	p.unfinished(left.Failures...)
	p.unfinished(whyStopped(ctx))
}
