package proof

import (
	"context"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/proof/chart"
	"github.com/despatchfeed/despatch/test/world"
)

var chartPath = flag.String("chart", "", "replay all of October, not just its first days, and write the chart to this file")

// A night is what one day of the month came to.
type night struct {
	due, late int
	// leftBehind counts the messages that were on the queue before the last run, and still are at midnight.
	leftBehind int
}

type history []night

// rate is the late despatch rate, in per cent, of the days up to and including one.
func (h history) rate(day, days int) float64 {
	var due, late int
	for _, n := range h[max(day+1-days, 0) : day+1] {
		due, late = due+n.due, late+n.late
	}
	return 100 * float64(late) / float64(due)
}

func (h history) leftBehind() (least, most int) {
	counts := make([]int, len(h))
	for i, n := range h {
		counts[i] = n.leftBehind
	}
	return slices.Min(counts), slices.Max(counts)
}

func (h history) month() (m chart.Month) {
	for day, n := range h {
		m.LeftBehind, m.Rate = append(m.LeftBehind, float64(n.leftBehind)), append(m.Rate, h.rate(day, 10))
	}
	return m
}

// replay plays the same seeded days to whatever start starts. slot is called at 17:30 and at 21:30.
func replay(t *testing.T, days int, start func(*world.World) (slot, stop func())) (h history) {
	world.Play(t, world.Setup{Seed: 10, Date: "2026-10-01", Market: amazonsim.Settings{QueueTime: 3 * time.Minute, OrderLag: time.Minute}}, func(w *world.World) {
		slot, stop := start(w)
		defer stop()
		luck := rand.New(rand.NewPCG(10, 0))
		var heldOver []*world.Parcel
		for range days {
			parcels := w.Orders(900 + luck.IntN(200))
			w.Despatch(heldOver...)
			onTime := len(parcels) - 2 - luck.IntN(7) // the warehouse's own lateness, about 0.5%
			heldOver = parcels[onTime:]

			w.Despatch(parcels[:onTime*6/10]...)
			w.Until("17:30")
			slot()
			w.Until("21:00")
			w.Despatch(parcels[onTime*6/10 : onTime]...)
			w.Until("21:30")
			slot()
			w.Until("24:00")

			n := night{due: len(parcels), leftBehind: w.Queue.Counts().Total()}
			for _, p := range parcels {
				if !w.OnTime(p) {
					n.late++
				}
			}
			h = append(h, n)
			w.Until("17:00")
		}
	})
	return h
}

// shortPollLoop is the script that despatch replaces. Its one fault is to take an empty short poll for an empty queue.
func shortPollLoop(w *world.World) (slot, stop func()) {
	ctx, p, queue, url := context.Background(), w.Start(), w.AWS.SQS(), aws.String(w.Queue.URL())
	return func() {
		var (
			parcels []feed.Parcel
			handles []types.DeleteMessageBatchRequestEntry
		)
		for {
			reply, err := queue.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: url, MaxNumberOfMessages: 10, VisibilityTimeout: 3600})
			if w.Must(err); len(reply.Messages) == 0 {
				break
			}
			for _, m := range reply.Messages {
				var said world.Parcel
				w.Must(json.Unmarshal([]byte(*m.Body), &said))
				parcels = append(parcels, feed.Parcel{OrderNumber: said.Order, TrackingNumber: said.Tracking, DespatchedAt: said.Left,
					Shipping: feed.Shipping{Code: said.Carrier, Method: "Next Day"}})
				handles = append(handles, types.DeleteMessageBatchRequestEntry{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle})
			}
		}
		feeds := p.Accounts[0].Market.(market.Batcher)
		id, _, err := feeds.Stage(ctx, parcels)
		w.Must(err)
		_, err = feeds.CreateFeed(ctx, id)
		w.Must(err)
		time.Sleep(10 * time.Minute)
		for batch := range slices.Chunk(handles, 10) {
			_, err := queue.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: url, Entries: batch})
			w.Must(err)
		}
	}, func() { w.Must(p.Ledger.Close()) }
}

func TestOctober(t *testing.T) {
	days := 2
	if *chartPath != "" {
		days = 31
	} else if !*full {
		t.Skip("it is played with -full")
	}
	before := replay(t, days, shortPollLoop)
	after := replay(t, days, func(w *world.World) (slot, stop func()) { return func() {}, w.Start().Serve() })

	for i, h := range []history{before, after} {
		least, most := h.leftBehind()
		t.Logf("%s: %d to %d left behind each night; late rate %.2f%% over %d days",
			[]string{"short-poll loop", "despatch"}[i], least, most, h.rate(days-1, days), days)
	}
	if _, most := after.leftBehind(); most > 0 || after.rate(days-1, days) >= 1 {
		t.Errorf("despatch: %+v", after)
	}
	if _, most := before.leftBehind(); most == 0 {
		t.Errorf("the simulated queue does not mislead a short poll: %+v", before)
	}
	if *chartPath != "" {
		if err := os.WriteFile(*chartPath, chart.SVG(before.month(), after.month()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
