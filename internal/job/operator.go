package job

import (
	"context"
	"fmt"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

const (
	// holderPatience is how long an operator's command follows what the lock's holder does with its requests.
	holderPatience = 40 * time.Second
	holderPoll     = 500 * time.Millisecond
)

// A RequestResult is what became of an operator's requests.
type RequestResult struct {
	Outcome ledger.Outcome `json:"outcome"`
	// HandedOver is set when another command holds the lock, and is still sending what was asked for.
	HandedOver bool      `json:"handed_over"`
	Causes     []string  `json:"causes"`
	Problems   []Problem `json:"problems"`
}

// Request records an operator's requests and sees them acted on: by this command if the lock is free, and otherwise by its holder.
// Only a request that may send something needs the marketplace.
func (j *Job) Request(ctx context.Context, verb string, o Options, requests ...*ledger.Request) (RequestResult, error) {
	if err := j.Ledger.Submit(time.Now(), requests...); err != nil {
		return RequestResult{}, err
	}
	var ids []string
	for _, r := range requests {
		ids = append(ids, r.Orders()...)
	}
	for until := time.Now().Add(holderPatience); ; time.Sleep(holderPoll) {
		var causes []string
		busy := j.Locked(ctx, verb, func(ctx context.Context) error {
			causes = j.actOnRequests(ctx, o, ids)
			return nil
		})
		if busy != nil && !ledger.IsBusy(busy) {
			return RequestResult{}, busy
		}
		result, taken, left, err := j.review(requests, ids)
		switch {
		case err != nil:
			return result, err
		case taken && left == 0:
		case busy == nil:
			result.Causes = append(append(result.Causes, causes...), "not confirmed yet; the next run or reconciliation follows it up")
		case ctx.Err() == nil && time.Now().Before(until):
			j.progress("waiting, since " + busy.Error())
			continue
		case taken:
			result.HandedOver = true
		default:
			result.Causes = append(result.Causes, "the request is recorded but not yet acted on: "+busy.Error())
		}
		if len(result.Causes) > 0 {
			result.Outcome = ledger.Unfinished
		}
		return result, nil
	}
}

// actOnRequests applies the waiting requests and gets the orders confirmed. It returns the causes of any failure.
func (j *Job) actOnRequests(ctx context.Context, o Options, ids []string) []string {
	limit := j.otherLockDeadline(time.Now())
	if !limit.at.IsZero() { // It is worth a few seconds of a reconciliation's time.
		limit.at = plain.Later(limit.at, time.Now().Add(holderPatience/2))
	}
	ctx, p := j.begin(ctx, o, limit, true)
	defer p.abandon()
	if len(ids) == 0 {
		p.fail(p.takeRequests())
		return p.knownCauses()
	}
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
	return p.knownCauses()
}

// review says whether the requests have been taken, and how many of their orders are still being sent.
func (j *Job) review(requests []*ledger.Request, ids []string) (result RequestResult, taken bool, left int, err error) {
	result, taken = RequestResult{Outcome: ledger.Finished, Causes: []string{}, Problems: []Problem{}}, true
	for _, made := range requests {
		r, err := j.Ledger.Request(made.ID)
		if err != nil {
			return result, false, 0, err
		}
		if taken = taken && !r.TakenAt.IsZero(); r.Error != "" {
			result.Causes = append(result.Causes, plain.Text(r.Error))
		}
	}
	err = j.Ledger.View(time.Now(), ids, func(o *order.Order) {
		if o.Has(order.Owed) || o.Has(order.Sent) {
			left++
		}
	})
	if err != nil {
		return result, false, 0, err
	}
	if result.Problems, err = j.stillOpen(ids); len(result.Problems) > 0 {
		result.Outcome = ledger.NeedsPerson
	}
	return result, taken, left, err
}

// A Rereading is a kept message as it reads under today's configuration.
type Rereading struct {
	// ID is its problem's.
	ID      string
	Records []order.Record
	// Unreadable says what is still wrong with it.
	Unreadable string
}

// Reread reads the kept bodies of unreadable messages again. It changes nothing and needs no lock.
func (j *Job) Reread(ctx context.Context) ([]Rereading, error) {
	ids, err := j.Ledger.OpenUnreadableIDs()
	if err != nil {
		return nil, err
	}
	all, books := make([]Rereading, len(ids)), newBooks(j.Ledger)
	for i, id := range ids {
		kept, err := j.Ledger.Unreadable(id)
		if err != nil {
			return nil, err
		}
		c := j.read(ctx, sqsdrain.Message{ID: kept.MessageID, Body: string(kept.Body), Attributes: kept.Attributes, SentAt: kept.SentAt}, books)
		if ledger.IsFailure(c.postponed) {
			return nil, c.postponed
		}
		if c.postponed != nil {
			c.unreadable = fmt.Sprintf("its payload could not be fetched: %v", c.postponed)
		}
		for _, name := range c.forward {
			copied, err := j.Ledger.Forwarded(name, []string{kept.MessageID})
			if err != nil {
				return nil, err
			}
			if len(copied) == 0 && c.unreadable == "" {
				c.unreadable = "it is now for " + name + ", to which only a message on the queue can be forwarded; move it back from the dead-letter queue"
			}
		}
		all[i] = Rereading{id, c.records, c.unreadable}
	}
	return all, nil
}
