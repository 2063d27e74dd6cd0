package proof

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/sqsdrain"
	"github.com/despatchfeed/despatch/test/world"
)

// deletesOnReceipt does what many queue consumers do.
type deletesOnReceipt struct{ sqsdrain.API }

func (q deletesOnReceipt) ReceiveMessage(ctx context.Context, in *sqs.ReceiveMessageInput, options ...func(*sqs.Options)) (*sqs.ReceiveMessageOutput, error) {
	out, err := q.API.ReceiveMessage(ctx, in, options...)
	if err == nil && len(out.Messages) > 0 {
		m := out.Messages[0]
		_, err = q.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: in.QueueUrl,
			Entries: []types.DeleteMessageBatchRequestEntry{{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle}}})
	}
	return out, err
}

// believesAnEmptyPoll shows an empty queue from the first empty reply on.
type believesAnEmptyPoll struct {
	sqsdrain.API
	empty *atomic.Bool
}

func (q believesAnEmptyPoll) ReceiveMessage(ctx context.Context, in *sqs.ReceiveMessageInput, options ...func(*sqs.Options)) (*sqs.ReceiveMessageOutput, error) {
	if q.empty.Load() {
		time.Sleep(time.Duration(in.WaitTimeSeconds) * time.Second)
		return &sqs.ReceiveMessageOutput{}, nil
	}
	out, err := q.API.ReceiveMessage(ctx, in, options...)
	if err == nil && len(out.Messages) == 0 {
		q.empty.Store(true)
	}
	return out, err
}

func (q believesAnEmptyPoll) GetQueueAttributes(ctx context.Context, in *sqs.GetQueueAttributesInput, options ...func(*sqs.Options)) (*sqs.GetQueueAttributesOutput, error) {
	out, err := q.API.GetQueueAttributes(ctx, in, options...)
	if err == nil && q.empty.Load() {
		out.Attributes[string(types.QueueAttributeNameApproximateNumberOfMessages)] = "0"
	}
	return out, err
}

// resendsBlindly repeats a createFeed whose reply was lost.
type resendsBlindly struct{ confirm.Marketplace }

func (m resendsBlindly) CreateFeed(ctx context.Context, documentID string) (string, error) {
	if id, err := m.Marketplace.CreateFeed(ctx, documentID); err == nil {
		return id, nil
	}
	return m.Marketplace.CreateFeed(ctx, documentID)
}

// trustsAnEmptySearch takes an order that a search lacks for shipped.
type trustsAnEmptySearch struct{ confirm.Marketplace }

func (trustsAnEmptySearch) Order(_ context.Context, number string) (feed.Order, error) {
	return feed.Order{Number: number, Status: feed.Shipped}, nil
}

func (trustsAnEmptySearch) Search(context.Context, market.Search) (market.Page, error) {
	return market.Page{}, nil
}

func TestTheCheckerCatchesEachPlantedFault(t *testing.T) {
	for breach, c := range map[string]struct {
		story func(*world.World, *world.Process)
		plant func(*world.Process)
	}{
		world.EarlyDelete: {
			func(w *world.World, p *world.Process) { w.Send(w.Order()); run(p) },
			func(p *world.Process) { p.Queue = deletesOnReceipt{p.Queue} },
		},
		world.LeftBehind: {
			func(w *world.World, p *world.Process) {
				w.Send(w.Order())
				w.Until("17:30")
				w.AWS.SetQuirks(awssim.Quirks{FalseEmpty: 1})
				time.AfterFunc(time.Second, w.Heal)
				run(p)
			},
			func(p *world.Process) { p.Queue = believesAnEmptyPoll{p.Queue, new(atomic.Bool)} },
		},
		world.SentAgain: {
			func(w *world.World, p *world.Process) {
				w.Send(w.Order())
				w.Market.Faults.Inject(world.FailOnce(sandbox.Fault{LoseReply: true}, "createFeed"))
				run(p)
			},
			func(p *world.Process) { p.Market = resendsBlindly{p.Market} },
		},
		world.FalseAllClear: {
			func(w *world.World, p *world.Process) { w.Export(w.Order()); w.Until("23:00"); reconcile(p) },
			func(p *world.Process) { p.Market = trustsAnEmptySearch{p.Market} },
		},
		world.SilentlyLate: {
			func(w *world.World, p *world.Process) {
				cutOff := w.At("24:00")
				w.Export(w.Order(func(o *amazonsim.Order) { o.Refuse = "never" }))
				reconcile(p)
				w.CheckLateOrdersWereAlerted(cutOff)
			},
			func(p *world.Process) { p.Notifier.Channels = nil },
		},
	} {
		t.Run(breach, func(t *testing.T) {
			world.Play(t, world.Setup{}, func(w *world.World) { c.story(w, w.Start()) }) // without the fault, the same story is clean
			world.Play(t, world.Setup{Planted: true}, func(w *world.World) {
				p := w.Start()
				c.plant(p)
				c.story(w, p)
				if broken := w.Broken(); !slices.ContainsFunc(broken, func(line string) bool { return strings.HasPrefix(line, breach) }) {
					w.T.Errorf("the checker saw only %q", broken)
				}
			})
		})
	}
}
