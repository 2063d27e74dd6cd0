package confirm

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

const (
	// unshippedAge is far past the week after which Amazon cancels an unconfirmed order, to take in long handling times.
	unshippedAge = 90 * 24 * time.Hour
	// clockSkew is how far the marketplace's clock may be from ours.
	clockSkew = 5 * time.Minute
	// callLimit bounds one read with its retries, so that one throttled call does not stall the others.
	callLimit = 45 * time.Second
)

var errEndlessPages = errors.New("the marketplace keeps returning the same page")

// A search pages through orders as the rate limit allows. Absence from one proves nothing.
type search struct {
	query market.Search
	// maxPages bounds it, and reserve is how many of the scarce search calls it leaves for later.
	maxPages, reserve int
	// toTheEnd is set when all its orders are wanted, not only some that are being looked for.
	toTheEnd bool

	pages    int
	tokens   map[string]bool
	finished bool
	err      error // of its last call
	failures int
	retryAt  time.Time
}

func unshippedOrders() *search {
	return &search{maxPages: math.MaxInt, query: market.Search{
		UpdatedAfter: time.Now().Add(-unshippedAge), Statuses: []feed.OrderStatus{feed.Unshipped, feed.PartiallyShipped},
	}}
}

func ordersShippedSince(since time.Time) *search {
	return &search{maxPages: math.MaxInt, query: market.Search{UpdatedAfter: since.Add(-clockSkew), Statuses: []feed.OrderStatus{feed.Shipped}}}
}

// over reports whether it will give no more pages.
func (s *search) over() bool {
	return s.finished || s.pages >= s.maxPages || errors.Is(s.err, errEndlessPages)
}

// ready reports whether a page can be had without waiting.
func (c *Confirmer) ready(s *search) bool {
	now := time.Now()
	return !s.over() && !now.Before(s.retryAt) && c.market.Allowance(market.SearchOrders, now) > s.reserve
}

// nextPage reads a page into the ledger and returns its orders. Its error is the ledger's; the marketplace's stays in s.
func (c *Confirmer) nextPage(ctx context.Context, s *search) ([]feed.Order, error) {
	limited, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	asked := time.Now()
	page, err := c.market.Search(limited, s.query)
	if err != nil {
		if s.err == nil || ctx.Err() == nil {
			s.err = err
		}
		s.failures++
		s.retryAt = time.Now().Add(pause(s.failures))
		return nil, onlyFatal(c.failed(ctx, "search the orders", err))
	}
	s.pages++
	s.err, s.failures, s.finished, s.query.Token = nil, 0, page.Next == "", page.Next
	if s.tokens == nil {
		s.tokens = map[string]bool{}
	}
	if s.tokens[page.Next] {
		s.err = errEndlessPages
	}
	s.tokens[page.Next] = true
	return page.Orders, c.observe(page.Orders, asked)
}
