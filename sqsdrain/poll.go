package sqsdrain

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// A poll is one long poll and its outcome.
type poll struct {
	epoch int // the poller's, when the poll began
	limit int // messages asked for
	wait  time.Duration

	messages, bytes int
	took            time.Duration
	err             error
}

// receive is deaf to the drain's context: a cancelled poll can still take messages
// on the server, and they would stay hidden with nobody to release them.
func (h *Hold) receive(p poll) poll {
	ctx, cancel := context.WithTimeout(h.calling, p.wait+min(callTimeout, max(h.opts.MaxDrain/2, 2*time.Second)))
	defer cancel()
	began := time.Now()
	out, err := h.api.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl:                    &h.url,
		MaxNumberOfMessages:         int32(p.limit),
		WaitTimeSeconds:             seconds(p.wait),
		VisibilityTimeout:           seconds(h.opts.Visibility),
		MessageAttributeNames:       []string{"All"},
		MessageSystemAttributeNames: systemAttributes,
	}, singleAttempt)
	if p.took, p.err = time.Since(began), err; err != nil {
		return p
	}
	deliveries := make([]delivery, 0, len(out.Messages))
	for _, m := range out.Messages {
		d := parseDelivery(m)
		if d.id == "" || d.handle == "" {
			p.err = fmt.Errorf("a reply held a message (%q) without its id or receipt handle", d.id)
			continue
		}
		deliveries = append(deliveries, d)
		p.messages, p.bytes = p.messages+1, p.bytes+d.content.size()
	}
	// On a FIFO queue these block their groups, so they cannot wait for Close.
	if unwanted := h.store.admit(deliveries, began); len(unwanted) > 0 {
		ctx, cancel := context.WithTimeout(ctx, lastDeleteTime)
		defer cancel()
		if err := h.remove(ctx, unwanted); err != nil {
			h.opts.Warn(err)
		}
	}
	return p
}

// messagesPerPoller trades speed against the empty poll that each poller ends on.
const messagesPerPoller = 30

// A poller decides how many polls to keep open, and which empty ones count.
// One goroutine owns it.
type poller struct {
	*Hold
	// startedLate is set if an outage took most of the time, so that what is left may be a backlog and not a trickle.
	startedLate bool

	deadline time.Time

	width    int       // polls to keep open
	open     int       // polls open now
	reserved int       // messages that they may bring
	resume   time.Time // no poll starts before this
	setbacks int       // failed or early replies in a row

	expected int // messages that the counters promise
	streak   int // messages since the last empty reply
	size     int // mean bytes a message in the last reply

	// An empty poll counts only if nothing has happened since it began:
	// no message, no failure and no other counted poll. Each of those starts an epoch.
	epoch, empties int

	full      bool      // polls are coming back full
	arrivedAt time.Time // when the last message did
	failure   error     // the last poll's, if it failed
	failedAt  time.Time // when a poll last failed, which may have hidden messages
}

// untilQuiet polls until enough polls in a row are empty, the hold is full, ctx ends,
// or SQS refuses for good, which is its only error. It leaves no poll open.
func (p *poller) untilQuiet(ctx context.Context, expected int) (refusal error) {
	if p.info.FIFO {
		expected = 0 // most may be blocked behind their groups
	}
	p.expected, p.empties = expected, 0
	p.widen()
	replies := make(chan poll)
	for {
		wanted := ctx.Err() == nil && refusal == nil && p.empties < p.opts.EmptyPolls
		pause := time.Until(p.resume)
		for wanted && pause <= 0 && p.open < p.width && p.room() > 0 {
			next := p.begin()
			go func() { replies <- p.receive(next) }()
		}
		var resumed <-chan time.Time
		var stopped <-chan struct{}
		if wanted && pause > 0 {
			resumed, stopped = time.After(pause), ctx.Done()
		} else if p.open == 0 {
			return refusal
		}
		select {
		case <-resumed:
		case <-stopped:
		case reply := <-replies:
			if reply.err != nil && !passing(reply.err) {
				refusal = reply.err
			}
			p.end(reply)
			p.opts.Progress(Progress{Held: p.store.held().messages, EmptyPolls: p.empties})
		}
	}
}

// room is how many more messages may be asked for. It allows one past MaxHeld,
// since only a poll can tell a queue of exactly that many from a longer one.
func (p *poller) room() int {
	held := p.store.held()
	if held.bytes+p.reserved*p.size >= maxHeldBytes {
		return 0
	}
	return p.opts.MaxHeld - held.messages - p.reserved + 1
}

func (p *poller) begin() poll {
	next := poll{
		epoch: p.epoch,
		limit: max(1, min(batchSize, p.room())),
		wait:  max(time.Second, min(p.opts.Wait, wholeSeconds(time.Until(p.deadline)))),
	}
	p.open, p.reserved = p.open+1, p.reserved+next.limit
	return next
}

func (p *poller) end(reply poll) {
	p.open, p.reserved = p.open-1, p.reserved-reply.limit
	current := reply.epoch == p.epoch
	if reply.err != nil {
		if p.failure == nil && passing(reply.err) {
			p.opts.Warn(fmt.Errorf("a poll failed and will be repeated: %w", reply.err))
		}
		p.epoch, p.empties, p.width, p.failure, p.failedAt = p.epoch+1, 0, 1, reply.err, time.Now()
		p.backOff(current)
		return
	}
	p.failure, p.full = nil, reply.messages == batchSize
	if reply.messages > 0 {
		p.epoch, p.empties, p.setbacks, p.resume, p.arrivedAt = p.epoch+1, 0, 0, time.Time{}, time.Now()
		p.expected, p.streak, p.size = p.expected-reply.messages, p.streak+reply.messages, reply.bytes/reply.messages
		if reply.messages >= batchSize/2 {
			p.widen()
		}
		return
	}
	p.width, p.streak = 1, 0
	switch {
	case reply.took < p.opts.Wait-p.opts.Wait/20: // the allowance is for the two clocks
		p.backOff(current && p.open == 0)
	case current:
		p.epoch, p.empties, p.setbacks = p.epoch+1, p.empties+1, 0
	}
}

// widen follows the queue's depth: by its counters, or by what keeps coming if they understate it.
func (p *poller) widen() {
	p.width = min(p.opts.MaxPollers, 1+max(p.expected, p.streak)/messagesPerPoller)
	if p.size == 0 {
		p.width = min(p.width, maxHeldBytes/(batchSize*maxMessageBytes)) // until their size is known
	}
}

// backOff pauses polling. Polls that went wrong together lengthen the pause only once.
func (p *poller) backOff(longer bool) {
	p.resume = time.Now().Add(min(backoff(p.setbacks), p.opts.Wait))
	if longer {
		p.setbacks++
	}
}
