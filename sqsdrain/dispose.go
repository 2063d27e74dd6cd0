package sqsdrain

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// remove deletes entries whose fate is decided.
func (h *Hold) remove(ctx context.Context, entries []*entry) error {
	job := &batchJob{call: h.deleteBatch, done: h.store.markGone}
	left, err := h.run(ctx, job, entries)
	if left += len(job.refused); left > 0 {
		return fmt.Errorf("%d of %d messages could not be deleted, and will be delivered again: %w",
			left, len(entries), cmp.Or(err, job.refusal))
	}
	return nil
}

// release makes entries visible. A refused handle is no fault: it no longer hides anything.
func (h *Hold) release(ctx context.Context, entries []*entry) error {
	job := &batchJob{call: func(ctx context.Context, receipts []receipt) ([]*string, []types.BatchResultErrorEntry, error) {
		return h.hideBatch(ctx, receipts, 0)
	}}
	if left, err := h.run(ctx, job, entries); err != nil {
		return fmt.Errorf("%d of %d messages could not be released, and will return to the queue within %s: %w",
			left, len(entries), h.opts.Visibility, err)
	}
	return nil
}

func (h *Hold) deleteBatch(ctx context.Context, receipts []receipt) ([]*string, []types.BatchResultErrorEntry, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	in := &sqs.DeleteMessageBatchInput{QueueUrl: &h.url}
	for i := range receipts {
		in.Entries = append(in.Entries, types.DeleteMessageBatchRequestEntry{Id: position(i), ReceiptHandle: &receipts[i].handle})
	}
	out, err := h.api.DeleteMessageBatch(ctx, in, singleAttempt)
	if err != nil {
		return nil, nil, err
	}
	succeeded := make([]*string, len(out.Successful))
	for i, entry := range out.Successful {
		succeeded[i] = entry.Id
	}
	return succeeded, out.Failed, nil
}

// hideBatch hides messages for d from now, or for what is left of their 12 hours.
func (h *Hold) hideBatch(ctx context.Context, receipts []receipt, d time.Duration) ([]*string, []types.BatchResultErrorEntry, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	in := &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: &h.url}
	for i := range receipts {
		in.Entries = append(in.Entries, types.ChangeMessageVisibilityBatchRequestEntry{
			Id: position(i), ReceiptHandle: &receipts[i].handle,
			VisibilityTimeout: seconds(min(d, max(hidingLeft(receipts[i].asked), time.Second))),
		})
	}
	out, err := h.api.ChangeMessageVisibilityBatch(ctx, in, singleAttempt)
	if err != nil {
		return nil, nil, err
	}
	succeeded := make([]*string, len(out.Successful))
	for i, entry := range out.Successful {
		succeeded[i] = entry.Id
	}
	return succeeded, out.Failed, nil
}
