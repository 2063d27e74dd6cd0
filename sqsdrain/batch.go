package sqsdrain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// A batchCall sends up to ten receipts, numbered by position, and returns SQS's two lists.
type batchCall func(context.Context, []receipt) (succeeded []*string, failed []types.BatchResultErrorEntry, err error)

// A batchJob applies one batch call to many messages.
type batchJob struct {
	call batchCall
	done func(receipt) // optional
	// A stubborn job repeats even a call that SQS refuses: credentials can be renewed in time.
	stubborn bool

	mu       sync.Mutex
	queue    []*entry  // still to try in this round
	again    []*entry  // for the next round
	refused  []receipt // SQS will not take these handles
	refusal  error     // the last reason for that
	fault    error     // the last passing fault
	fatal    error     // SQS refuses the call itself
	failures int       // whole calls that have failed in a row
}

// run works in rounds of parallel calls, so that failing entries never starve the rest
// and are retried in full batches. It returns how many were neither done nor refused, and why.
func (h *Hold) run(ctx context.Context, job *batchJob, entries []*entry) (left int, err error) {
	job.queue = entries
	for round := 0; ; round++ {
		var workers sync.WaitGroup
		for range min(h.opts.MaxPollers, (len(job.queue)+batchSize-1)/batchSize) {
			workers.Go(func() {
				for ctx.Err() == nil {
					batch := job.next()
					if len(batch) == 0 {
						return
					}
					job.send(ctx, h.store.receipts(batch))
				}
			})
		}
		workers.Wait()
		job.queue, job.again, job.failures = slices.Concat(job.queue, job.again), nil, 0
		switch {
		case len(job.queue) == 0:
			return 0, nil
		case job.fatal != nil:
			return len(job.queue), explain(job.fatal)
		case !sleep(ctx, backoff(round)):
			return len(job.queue), gaveUp(ctx, job.fault)
		}
	}
}

// outage is the number of calls failing in a row that cuts a round short.
const outage = 10

func (j *batchJob) next() []*entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.fatal != nil || j.failures >= outage {
		return nil
	}
	n := min(batchSize, len(j.queue))
	batch := j.queue[:n]
	j.queue = j.queue[n:]
	return batch
}

func (j *batchJob) send(ctx context.Context, receipts []receipt) {
	if len(receipts) == 0 {
		return
	}
	succeeded, failed, err := j.call(ctx, receipts)
	switch {
	case err == nil:
		j.answered(receipts, succeeded, failed)
	case !aboutAHandle(errorCode(err)):
		j.failed(receipts, err, ctx.Err() != nil)
	case len(receipts) == 1:
		j.answered(receipts, nil, []types.BatchResultErrorEntry{
			{Id: position(0), Code: aws.String(errorCode(err)), Message: aws.String(err.Error()), SenderFault: true},
		})
	default: // some servers refuse a whole call for one entry
		for one := range slices.Chunk(receipts, 1) {
			j.send(ctx, one)
		}
	}
}

func aboutAHandle(code string) bool {
	return code == "InvalidParameterValue" || code == "ReceiptHandleIsInvalid" ||
		code == "MessageNotInflight" || code == "AWS.SimpleQueueService.MessageNotInflight"
}

func (j *batchJob) failed(receipts []receipt, err error, cutShort bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.failures++
	for _, r := range receipts {
		j.again = append(j.again, r.entry)
	}
	if !passing(err) && !j.stubborn {
		j.fatal = err
	} else if !cutShort {
		j.fault = err
	}
}

// answered treats an entry as done only if the reply says so.
func (j *batchJob) answered(receipts []receipt, succeeded []*string, failed []types.BatchResultErrorEntry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.failures = 0
	for i, r := range receipts {
		isMine := func(id *string) bool { return aws.ToString(id) == strconv.Itoa(i) }
		if slices.ContainsFunc(succeeded, isMine) {
			if j.done != nil {
				j.done(r)
			}
			continue
		}
		at := slices.IndexFunc(failed, func(f types.BatchResultErrorEntry) bool { return isMine(f.Id) })
		if at < 0 {
			j.again, j.fault = append(j.again, r.entry), errors.New("the reply left out an entry")
			continue
		}
		code := aws.ToString(failed[at].Code)
		err := fmt.Errorf("%s: %s", code, aws.ToString(failed[at].Message))
		if failed[at].SenderFault && !passingCode(code) {
			j.refused, j.refusal = append(j.refused, r), err
		} else {
			j.again, j.fault = append(j.again, r.entry), err
		}
	}
}

func position(i int) *string { return aws.String(strconv.Itoa(i)) }
