package sqsdrain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	maxHandOver = 4096             // messages in one call of handle
	extraDrains = 2                // for messages that the counters show after the empty polls
	rereads     = 3                // of counters that may not have caught up
	counterLag  = 90 * time.Second // how long the counters may take to show a change
)

// Result is how a drain ended.
type Result struct {
	// Received counts the messages that handle took in this drain.
	Received int
	// Unfinished is empty if the queue was drained. Otherwise it says why not, in words for a person.
	Unfinished string
	// Delayed is the queue's count of messages that cannot be received yet.
	Delayed int
	// Full is set if the drain stopped because the hold has no more room. Delete what it holds, and drain again.
	Full bool
}

// counts are the queue's counters, with our own messages left out of the hidden ones.
type counts struct{ visible, hidden, delayed int }

// Drain receives until the queue is empty, and holds what it receives.
//
// It calls handle, on the calling goroutine, with the messages that have arrived since the last call,
// while polling goes on. A hold hands each message over once, however often SQS delivers it.
// Drain returns only when no poll is open and all are handed over, even if ctx has ended.
// If handle fails, the drain stops, and the next one offers that call's messages again.
//
// The error is ctx's, handle's, or a fault of the queue that outlasted MaxDrain or cannot pass.
// Result is valid even then. On a FIFO queue, drain again after Delete to reach the messages behind.
func (h *Hold) Drain(ctx context.Context, handle func([]Message) error) (Result, error) {
	if !take(h.drainTurn) {
		return failed(errors.New("another drain of this hold is running"))
	}
	defer func() { <-h.drainTurn }()
	if h.polling.Err() != nil || !take(h.pollTurn) {
		return failed(errClosed)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(h.polling, func() { stop(errClosed) })()

	var result Result
	var err error
	polled := make(chan struct{})
	go func() {
		result, err = h.collect(ctx)
		<-h.pollTurn
		close(polled)
	}()
	received, handleErr := h.handOver(polled, handle)
	if handleErr != nil {
		stop(handleErr)
		<-polled
		result, err = failed(handleErr)
	}
	result.Received = received
	return result, err
}

func failed(err error) (Result, error) { return Result{Unfinished: err.Error()}, err }

func (h *Hold) handOver(polled <-chan struct{}, handle func([]Message) error) (received int, err error) {
	for last := false; ; {
		if messages, entries := h.store.handOver(maxHandOver); len(messages) > 0 {
			if err := handle(messages); err != nil {
				h.store.takeBack(entries)
				return received, err
			}
			received += len(messages)
			continue
		}
		if last {
			return received, nil
		}
		select {
		case <-h.store.arrived:
		case <-polled:
			last = true
		}
	}
}

// collect polls until the queue is quiet, and checks that against its counters.
func (h *Hold) collect(ctx context.Context) (Result, error) {
	p := &poller{Hold: h, deadline: time.Now().Add(h.opts.MaxDrain - h.opening), startedLate: h.opening > h.opts.MaxDrain/2}
	h.opening = 0
	inTime, cancel := context.WithDeadline(ctx, p.deadline)
	defer cancel()
	left := counts{visible: h.info.Visible}
	for extra := 0; ; extra++ {
		refusal := p.untilQuiet(inTime, left.visible)
		if ctx.Err() != nil {
			return failed(fmt.Errorf("the drain was stopped: %w", stopCause(ctx)))
		}
		if err := cmp.Or(refusal, p.failure); err != nil {
			return failed(fmt.Errorf("receive from queue %s: %w", h.url, explain(err)))
		}
		var err error
		if left, err = p.count(ctx, inTime); err != nil {
			return failed(err)
		}
		if left.visible == 0 || extra == extraDrains || !p.quiet() || p.blocked() || inTime.Err() != nil {
			return Result{Unfinished: p.verdict(left), Delayed: left.delayed, Full: p.outOfRoom()}, nil
		}
	}
}

// stopCause matches both ctx's error and its cause.
func stopCause(ctx context.Context) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, ctx.Err()) {
		return cause
	}
	return fmt.Errorf("%w (%w)", cause, ctx.Err())
}

// count reads the counters. Since they lag, it reads them a few more times before it believes
// in another reader, or that a recent failed poll hid nothing.
func (p *poller) count(ctx, inTime context.Context) (counts, error) {
	// A drain that ran out of time is still owed one look.
	ctx, cancel := context.WithTimeout(ctx, max(time.Until(p.deadline), callTimeout/2))
	defer cancel()
	for reread := 0; ; reread++ {
		info, err := describe(ctx, p.api, p.url, passing)
		if err != nil {
			return counts{}, err
		}
		left := counts{visible: info.Visible, delayed: info.Delayed, hidden: max(0, info.Hidden-p.store.held().messages)}
		clean := left.hidden == 0 && time.Since(p.failedAt) > counterLag
		// Messages that we have just deleted may still be counted, and only time tells them from another reader's.
		lagging := left.hidden > 0 && time.Since(p.store.lastDeleted()) <= counterLag
		if clean || left.visible > 0 || !p.quiet() || reread >= rereads && !lagging || !sleep(inTime, p.opts.Wait/2) {
			return left, nil
		}
	}
}

func (p *poller) quiet() bool { return p.empties >= p.opts.EmptyPolls }

func (p *poller) outOfRoom() bool { return !p.quiet() && p.room() <= 0 }

// blocked reports whether messages that we hold may be keeping the rest of their groups back.
func (p *poller) blocked() bool { return p.info.FIFO && p.store.held().messages > 0 }

// trickling reports whether new messages are what kept the empty polls from adding up.
func (p *poller) trickling() bool {
	return !p.quiet() && !p.startedLate && time.Since(p.arrivedAt) <= time.Duration(p.opts.EmptyPolls+1)*p.opts.Wait
}

// verdict says why the queue cannot be called drained, or nothing.
func (p *poller) verdict(left counts) string {
	held := p.store.held()
	switch {
	case p.outOfRoom():
		return fmt.Sprintf("the hold is full, at %d messages and %d MiB; the rest wait on the queue", held.messages, held.bytes>>20)
	case p.full:
		return fmt.Sprintf("messages were still arriving in full batches after %s", p.opts.MaxDrain)
	case held.damaged > 0:
		return fmt.Sprintf("%s went back to the queue unread, because of a wrong checksum", counted(held.damaged))
	case left.visible > 0 && p.blocked():
		return fmt.Sprintf("held messages of the same FIFO groups keep back %s", counted(left.visible))
	// SQS may send short batches from a deep queue, so only the counters can tell a backlog from a trickle.
	case left.visible >= batchSize, left.visible > 0 && !p.trickling():
		return fmt.Sprintf("the queue still shows %s that polling did not bring", counted(left.visible))
	case left.hidden > 0:
		return fmt.Sprintf("the queue has %s hidden by another reader, a lost reply or a run that died, until the visibility timeout ends", counted(left.hidden))
	case !p.quiet() && !p.trickling():
		return fmt.Sprintf("%d empty polls of %s in a row were not seen within %s", p.opts.EmptyPolls, p.opts.Wait, p.opts.MaxDrain)
	}
	return ""
}

func counted(messages int) string {
	if messages == 1 {
		return "1 message"
	}
	return fmt.Sprint(messages, " messages")
}
