package sqsdrain_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/sqsdrain"
)

const (
	receiveOp = "ReceiveMessage"
	deleteOp  = "DeleteMessageBatch"
	hideOp    = "ChangeMessageVisibilityBatch"
	sendOp    = "SendMessage"
	countOp   = "GetQueueAttributes"
)

// A world is a simulated queue with its dead-letter queue, and one hold on it, on virtual time.
type world struct {
	*testing.T
	aws         *awssim.Server
	queue, dead *awssim.Queue
	api         sqsdrain.API
	opts        sqsdrain.Options
	hold        *sqsdrain.Hold
	got         []sqsdrain.Message
	began       time.Time

	mu       sync.Mutex
	warnings []string
}

func standard(t *testing.T, test func(*world)) { t.Helper(); inWorld(t, 1, "", test) }
func fifo(t *testing.T, test func(*world))     { t.Helper(); inWorld(t, 1, ".fifo", test) }

func inWorld(t *testing.T, seed uint64, suffix string, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, aws: awssim.New(seed), began: time.Now()}
		w.dead = w.aws.CreateQueue(awssim.QueueConfig{Name: "dead" + suffix})
		w.queue = w.aws.CreateQueue(awssim.QueueConfig{Name: "parcels" + suffix, DeadLetter: w.dead})
		w.api = w.aws.SQS()
		w.opts.Warn = func(err error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.warnings = append(w.warnings, err.Error())
		}
		defer func() {
			w.aws.Inject(nil)
			if w.hold != nil {
				_ = w.hold.Close(w.within(time.Minute))
			}
			time.Sleep(time.Minute) // lets delayed calls end
		}()
		test(w)
	})
}

func (w *world) send(n int) {
	for i := range n {
		w.queue.Send(fmt.Sprint("parcel ", i))
	}
}

func (w *world) within(d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(w.Context(), d)
	w.Cleanup(cancel)
	return ctx
}

func (w *world) open() *sqsdrain.Hold {
	w.Helper()
	if w.hold == nil {
		var err error
		w.hold, err = sqsdrain.Open(w.Context(), w.api, w.queue.URL(), w.opts)
		w.must(err)
	}
	return w.hold
}

func (w *world) keep(messages []sqsdrain.Message) error {
	w.got = append(w.got, messages...)
	return nil
}

func (w *world) drain() sqsdrain.Result {
	w.Helper()
	result, err := w.open().Drain(w.Context(), w.keep)
	w.must(err)
	return result
}

// drains demands a finished drain of n new messages.
func (w *world) drains(n int) sqsdrain.Result {
	w.Helper()
	result := w.drain()
	if result.Received != n || result.Unfinished != "" {
		w.Fatalf("drain ended as %+v, want %d received and finished", result, n)
	}
	return result
}

// holding sends n messages and drains them.
func (w *world) holding(n int) {
	w.Helper()
	w.send(n)
	w.drains(n)
}

func (w *world) unfinished(why string) sqsdrain.Result {
	w.Helper()
	result := w.drain()
	if !strings.Contains(result.Unfinished, why) {
		w.Fatalf("drain ended as %+v, want it unfinished for %q", result, why)
	}
	return result
}

func (w *world) ids() (ids []string) {
	for _, m := range w.got {
		ids = append(ids, m.ID)
	}
	return ids
}

func (w *world) deleteAll() error { return w.hold.Delete(w.within(time.Minute), w.ids()) }

func (w *world) closesWith(want sqsdrain.Totals) {
	w.Helper()
	w.must(w.hold.Close(w.within(time.Minute)))
	equal(w.T, "totals", w.hold.Totals(), want)
}

// spoil applies fault to the given calls of op, or to all of them.
func (w *world) spoil(op string, fault sandbox.Fault, calls ...int) {
	w.aws.Inject(func(c sandbox.Call) sandbox.Fault {
		if c.Op == op && (len(calls) == 0 || slices.Contains(calls, c.N)) {
			return fault
		}
		return sandbox.Fault{}
	})
}

// quirkOn applies quirks to the given polls alone.
func (w *world) quirkOn(quirks awssim.Quirks, polls ...int) {
	w.aws.Inject(func(c sandbox.Call) sandbox.Fault {
		if c.Op == receiveOp && slices.Contains(polls, c.N) {
			w.aws.SetQuirks(quirks)
		} else {
			w.aws.SetQuirks(awssim.Quirks{})
		}
		return sandbox.Fault{}
	})
}

// steal receives up to ten messages as another reader would, and hides them for an hour.
func (w *world) steal() int {
	w.Helper()
	out, err := w.aws.SQS().ReceiveMessage(w.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: new(w.queue.URL()), MaxNumberOfMessages: 10, WaitTimeSeconds: 1, VisibilityTimeout: 3600,
	})
	w.must(err)
	return len(out.Messages)
}

func (w *world) calls(op string) int { return w.aws.Calls()[op] }

// elapsed is virtual time.
func (w *world) elapsed() time.Duration { return time.Since(w.began) }

func (w *world) queueIs(want awssim.Counts) {
	w.Helper()
	equal(w.T, "queue", w.queue.Counts(), want)
}

func (w *world) warned(text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.warnings, func(warning string) bool { return strings.Contains(warning, text) })
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func failsWith(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

type (
	receiveFunc func() (*sqs.ReceiveMessageOutput, error)
	deleteFunc  func() (*sqs.DeleteMessageBatchOutput, error)
)

// A tap stands between the hold and the SDK, to watch calls or to alter replies.
type tap struct {
	sqsdrain.API
	receive func(*sqs.ReceiveMessageInput, receiveFunc) (*sqs.ReceiveMessageOutput, error)
	delete  func(*sqs.DeleteMessageBatchInput, deleteFunc) (*sqs.DeleteMessageBatchOutput, error)
}

func (t tap) ReceiveMessage(ctx context.Context, in *sqs.ReceiveMessageInput, opts ...func(*sqs.Options)) (*sqs.ReceiveMessageOutput, error) {
	call := func() (*sqs.ReceiveMessageOutput, error) { return t.API.ReceiveMessage(ctx, in, opts...) }
	if t.receive == nil {
		return call()
	}
	return t.receive(in, call)
}

func (t tap) DeleteMessageBatch(ctx context.Context, in *sqs.DeleteMessageBatchInput, opts ...func(*sqs.Options)) (*sqs.DeleteMessageBatchOutput, error) {
	call := func() (*sqs.DeleteMessageBatchOutput, error) { return t.API.DeleteMessageBatch(ctx, in, opts...) }
	if t.delete == nil {
		return call()
	}
	return t.delete(in, call)
}

// A gauge records the most calls that were in flight at once.
type gauge struct {
	mu        sync.Mutex
	now, most int
}

func (g *gauge) add(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.most = max(g.most, g.now)
}

// gauges adds 15 ms to every call, and measures the polls and deletes in flight.
func (w *world) gauges() (polls, deletes *gauge) {
	polls, deletes = new(gauge), new(gauge)
	w.aws.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Delay: 15 * time.Millisecond} })
	w.api = tap{
		API: w.api,
		receive: func(_ *sqs.ReceiveMessageInput, call receiveFunc) (*sqs.ReceiveMessageOutput, error) {
			polls.add(1)
			defer polls.add(-1)
			return call()
		},
		delete: func(_ *sqs.DeleteMessageBatchInput, call deleteFunc) (*sqs.DeleteMessageBatchOutput, error) {
			deletes.add(1)
			defer deletes.add(-1)
			return call()
		},
	}
	return polls, deletes
}
