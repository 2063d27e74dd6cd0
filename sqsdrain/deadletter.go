package sqsdrain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

const (
	reasonAttribute = "DeadLetterReason"
	maxReasonRunes  = 1000
	maxAttributes   = 10
	maxMessageBytes = 1 << 20
)

// ErrNoDeadLetterQueue means that the queue has no redrive policy and Options names no dead-letter queue.
var ErrNoDeadLetterQueue = errors.New("the queue has no dead-letter queue")

// A Rejection names a message that will never be of use, and why.
type Rejection struct{ ID, Reason string }

// DeadLetter copies messages to the dead-letter queue, and deletes each whose copy was acknowledged.
// A copy has the same body, the attribute DeadLetterReason, and as many of its own attributes as fit.
// Passing faults are retried until ctx ends. A message that was not copied stays held.
//
// It works in steps, and copies no more until the last step's messages are deleted. When ctx ends, the copies under way
// are finished and their messages deleted, which can take ten seconds more. Call it again to go on.
func (h *Hold) DeadLetter(ctx context.Context, rejections []Rejection) error {
	if len(rejections) == 0 {
		return nil
	}
	if h.polling.Err() != nil {
		return errClosed
	}
	target, err := h.deadLetterURL(ctx)
	if err != nil {
		return err
	}
	ids, reasons := make([]string, len(rejections)), make(map[string]string, len(rejections))
	for i, r := range rejections {
		ids[i], reasons[r.ID] = r.ID, cmp.Or(reasons[r.ID], r.Reason)
	}
	entries, unknown := h.store.find(ids)
	entries = slices.DeleteFunc(entries, h.store.isGone)

	uncopied := func(e *entry) bool { return h.store.content(e) != nil }
	var copyErr, deleteErr error
	// Steps start small, so that few messages are copied if it turns out that none can be deleted.
	for rest, size := entries, batchSize; len(rest) > 0 && deleteErr == nil && !errors.Is(copyErr, ErrRefused); size = min(4*size, h.opts.MaxPollers*batchSize) {
		if ctx.Err() != nil {
			copyErr = gaveUp(ctx, copyErr)
			break
		}
		step := rest[:min(size, len(rest))]
		rest = rest[len(step):]
		copyErr = cmp.Or(h.copyRejected(ctx, target, step, reasons), copyErr)
		deleting, stop := withGrace(ctx)
		deleteErr = h.remove(deleting, slices.DeleteFunc(slices.Clone(step), uncopied))
		stop()
	}
	if total := len(entries); copyErr != nil {
		left := slices.DeleteFunc(entries, func(e *entry) bool { return !uncopied(e) })
		copyErr = fmt.Errorf("%d of %d messages could not be copied to dead-letter queue %s, and stay where they are: %w", len(left), total, target, copyErr)
	}
	return errors.Join(unknown, copyErr, deleteErr)
}

func (h *Hold) deadLetterURL(ctx context.Context) (string, error) {
	if h.opts.DeadLetterURL != "" {
		return h.opts.DeadLetterURL, nil
	}
	arn := strings.Split(h.info.DeadLetterARN, ":") // arn:partition:sqs:region:account:name
	if len(arn) != 6 {
		return "", ErrNoDeadLetterQueue
	}
	var url string
	err := retry(ctx, passing, func(ctx context.Context) error {
		out, err := h.api.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &arn[5], QueueOwnerAWSAccountId: &arn[4]}, singleAttempt)
		if err != nil {
			return err
		}
		if url = aws.ToString(out.QueueUrl); url == "" {
			return errors.New("the reply names no queue")
		}
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("find dead-letter queue %s: %w", h.info.DeadLetterARN, explain(err))
	}
	return url, nil
}

// copyRejected gives each entry whose copy is acknowledged the fate deadLettered.
func (h *Hold) copyRejected(ctx context.Context, target string, entries []*entry, reasons map[string]string) error {
	var copies []*outgoing
	for _, e := range entries {
		if c := h.store.content(e); c != nil { // Otherwise it is already copied or deleted.
			o := &outgoing{entry: e, content: *c}
			o.attributes = fitAttributes(c, reasons[e.id])
			copies = append(copies, o)
		}
	}
	// The dead-letter queue may take smaller messages than SQS does. The body matters most.
	dropAttribute := func(o *outgoing) bool {
		if errorCode(o.err) != "InvalidParameterValue" || len(o.attributes) == 0 {
			return false
		}
		o.attributes = o.attributes[:len(o.attributes)-1]
		return true
	}
	deadLetters := &copier{hold: h, url: target, perCall: 1, amend: dropAttribute}
	err := deadLetters.run(ctx, slices.Collect(slices.Chunk(copies, 1)))
	for _, o := range copies {
		if o.acknowledged {
			h.store.decide([]*entry{o.entry}, deadLettered)
		}
	}
	return err
}

// fitAttributes returns the attributes that SQS has room for, the most useful first:
// those that make the body readable, then the reason, then the rest by name.
func fitAttributes(c *content, reason string) (kept []attribute) {
	candidates := slices.DeleteFunc(slices.Clone(c.attributes), func(a attribute) bool { return a.name == reasonAttribute })
	candidates = append(candidates, attribute{reasonAttribute, "String", sendable(reason)})
	rank := func(a attribute) int {
		return -slices.Index([]string{reasonAttribute, "SQSLargePayloadSize", "ExtendedPayloadSize", pointerAttribute}, a.name)
	}
	slices.SortFunc(candidates, func(a, b attribute) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.name, b.name)) })
	room := maxMessageBytes - len(c.body)
	for _, a := range candidates {
		if len(kept) < maxAttributes && a.size() <= room {
			kept, room = append(kept, a), room-a.size()
		}
	}
	return kept
}

// sendable makes text short, not empty, and free of the characters that SQS refuses.
func sendable(text string) string {
	text = strings.Map(func(r rune) rune {
		if r < ' ' || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.*s", maxReasonRunes, text))
	return cmp.Or(strings.TrimSpace(text), "no reason given")
}
