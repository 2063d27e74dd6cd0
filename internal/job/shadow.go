package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/mirakl"
	"github.com/despatchfeed/despatch/sqsdrain"
)

var errShadow = errors.New("this is a shadow, which sends nothing")

// A marketReader is the calls of any adapter that change nothing.
type marketReader interface {
	Terms() market.Terms
	Orders(ctx context.Context, numbers []string) ([]feed.Order, error)
	Search(ctx context.Context, s market.Search) (market.Page, error)
	Allowance(call market.Call, until time.Time) int
	ServerTime() (at time.Time, skew time.Duration, ok bool)
}

// amazonReader and miraklReader are those adapters' further reads.
type (
	amazonReader interface {
		market.Rationed
		market.Reporter
		FeedsSince(ctx context.Context, since time.Time) ([]market.Feed, error)
	}
	miraklReader interface {
		Shop(ctx context.Context) (mirakl.Shop, error)
	}
)

// A shadowMarket knows its adapter only by the calls that are listed above, so a write that an adapter gains later is hidden too.
type shadowMarket struct{ marketReader }

func (shadowMarket) Confirm(context.Context, market.Shipment) error {
	return fmt.Errorf("%w: %w", errShadow, market.ErrNotApplied)
}

// withoutWrites makes sure that no mistake elsewhere lets a shadow change the marketplace. Its result is never a [market.Batcher].
func withoutWrites(adapter marketReader) market.Market {
	switch more := adapter.(type) {
	case amazonReader:
		return struct {
			shadowMarket
			amazonReader
		}{shadowMarket{adapter}, more}
	case miraklReader:
		return struct {
			shadowMarket
			miraklReader
		}{shadowMarket{adapter}, more}
	}
	return shadowMarket{adapter}
}

// A shadowQueue cannot send to a forward account's queue. It lacks the batch call, and keeps SendMessage for dead letters.
type shadowQueue struct {
	sqsdrain.API
	accounts []config.Account
}

func (q shadowQueue) SendMessage(ctx context.Context, in *sqs.SendMessageInput, options ...func(*sqs.Options)) (*sqs.SendMessageOutput, error) {
	if slices.ContainsFunc(q.accounts, func(a config.Account) bool { return config.SameQueue(a.QueueURL, aws.ToString(in.QueueUrl)) }) {
		return nil, errShadow
	}
	return q.API.SendMessage(ctx, in, options...)
}

// ErrShadow refuses to retry an order under shadow: true.
var ErrShadow = &MistakeError{Text: "nothing will be sent, since despatch is in shadow mode; confirm the order through the old job, or by hand"}
