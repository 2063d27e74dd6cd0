package sqsdrain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/sqsurl"
)

// Forward copies messages that Drain handed over to another queue, with their bodies and attributes unchanged.
// It returns the ids whose copies that queue acknowledged, in the order given, even with an error.
// It deletes nothing: the messages stay held, and a second Forward copies them again.
//
// If either queue is FIFO, the messages of a group are sent in their queue's order, whatever the order of ids,
// and none is sent after one that failed or arrived damaged. A copy on a FIFO queue has the message's group, or a group of its own
// if there is none, and the message's id as its deduplication id. On a standard queue, a lost reply can leave two copies.
//
// The queue may be in another region than the client's. Passing faults are retried until ctx ends,
// and calls that are open then have five seconds to finish.
// A missing queue, refused credentials or an unusable KMS key end the call at once, with ErrRefused.
// Messages go ten to a call if the API also has SendMessageBatch, as *sqs.Client does.
//
// Forward is safe beside any other call on the hold, including another Forward. Order is kept only within one call.
// It copies the messages as they were when it began; one that was already given to Delete or dead-lettered is an error.
func (h *Hold) Forward(ctx context.Context, queueURL string, ids []string) (copied []string, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	if h.polling.Err() != nil {
		return nil, errClosed
	}
	if err := h.checkTarget(queueURL); err != nil {
		return nil, refused{err}
	}
	entries, unusable := h.store.find(ids)
	copies := make(map[*entry]*outgoing, len(entries))
	for _, e := range entries {
		if c := h.store.content(e); c != nil {
			copies[e] = &outgoing{entry: e, content: *c}
		} else {
			unusable = fmt.Errorf("message %q was already deleted or dead-lettered", e.id)
		}
	}
	for _, e := range h.store.behindDamaged() {
		if h.info.FIFO && copies[e] != nil {
			delete(copies, e)
			unusable = fmt.Errorf("message %q must wait for an earlier one of its group, which had a wrong checksum", e.id)
		}
	}

	target := &copier{hold: h, url: queueURL, perCall: 1}
	if _, ok := h.api.(batchSender); ok {
		target.perCall = batchSize
	}
	err = target.run(ctx, h.sequences(copies, h.info.FIFO || target.fifo()))
	for _, e := range entries {
		if o := copies[e]; o != nil && o.acknowledged {
			copied = append(copied, e.id)
		}
	}
	if err != nil {
		err = fmt.Errorf("%d of %d messages could not be forwarded to %s, and stay where they are: %w",
			len(copies)-len(copied), len(copies), queueURL, err)
	}
	return copied, errors.Join(unusable, err)
}

// checkTarget refuses what is no URL, and the hold's own queue under any of its hosts.
func (h *Hold) checkTarget(queueURL string) error {
	target, err := url.Parse(queueURL)
	if err != nil || target.Host == "" {
		return fmt.Errorf("%q is not a queue's URL; it should look like https://sqs.REGION.amazonaws.com/ACCOUNT/NAME", queueURL)
	}
	region := sqsurl.Region(queueURL)
	arnEnd := region + strings.ReplaceAll(target.Path, "/", ":") // The region is the client's if the URL names none.
	if queueURL == h.url || target.Path != "" && strings.HasSuffix(h.info.ARN, arnEnd) {
		return fmt.Errorf("queue %s cannot be forwarded to itself; name another queue", queueURL)
	}
	return nil
}

// sequences puts the copies of each group in one sequence, if order matters. Every other copy is a sequence of one.
func (h *Hold) sequences(copies map[*entry]*outgoing, ordered bool) (sequences [][]*outgoing) {
	// A FIFO queue delivers each group in order. On a standard queue, only the time of sending shows an order.
	entries := h.store.inArrivalOrder(func(e *entry) bool { return copies[e] != nil })
	if !h.info.FIFO {
		slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(copies[a].sentAt, copies[b].sentAt) })
	}
	places := map[string]int{}
	for _, e := range entries {
		o := copies[e]
		if at, seen := places[o.group]; seen && ordered && o.group != "" {
			sequences[at] = append(sequences[at], o)
		} else {
			places[o.group], sequences = len(sequences), append(sequences, []*outgoing{o})
		}
	}
	return sequences
}
