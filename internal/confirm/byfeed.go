package confirm

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// ordersPerStep is how many orders are added to a feed before its size is measured again.
const ordersPerStep = 1000

// A picker chooses which of an order's parcels to send. It runs inside the update that records the intent.
type picker func(*order.Order) []order.Consignment

// sendFeed sends one feed with as many of the picked parcels as fit. It returns the attempt, or nil if no feed can have been created.
func (c *Confirmer) sendFeed(ctx context.Context, numbers []string, pick picker) (*ledger.Attempt, error) {
	a, end, err := c.begin(false)
	defer end()
	if err != nil {
		return nil, err
	}
	document, keys, err := c.intendFeed(a, numbers, pick)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return nil, c.ledger.CloseAttempt(time.Now(), a)
	}

	c.Progress("sending a feed of " + plain.Count(len(keys), "parcel"))
	documentID, err := c.market.Upload(ctx, document)
	if err != nil {
		return nil, errors.Join(c.failed(ctx, "upload the feed", err), c.withdraw(a, "the feed could not be uploaded"))
	}
	// From this commit on, a crash leaves the outcome unknown.
	if err := c.ledger.SaveUpload(a, documentID, keys); err != nil {
		return nil, err
	}
	a.FeedID, err = c.market.CreateFeed(ctx, documentID)
	if errors.Is(err, market.ErrNotApplied) {
		return nil, errors.Join(c.failed(ctx, "create the feed", err), c.withdraw(a, "the feed was not created"))
	}
	c.locked(func() {
		for _, key := range keys {
			c.feedSends[key]++
		}
	})
	if err != nil { // never repeated blindly: watching looks for the feed, and then at the orders
		return a, onlyFatal(c.failed(ctx, "learn whether the feed was created", err))
	}
	c.Log.Info("feed created", zap.String("feed", a.FeedID), zap.Int("parcels", len(keys)))
	c.locked(func() { c.tally.Feeds = append(c.tally.Feeds, a.FeedID) })
	return a, c.ledger.SaveAttempt(a)
}

// intendFeed commits the intent for one feed's worth of parcels, and returns its document and its parcels in order.
func (c *Confirmer) intendFeed(a *ledger.Attempt, numbers []string, pick picker) (document []byte, keys []order.Key, err error) {
	var parcels []feed.Parcel
	size := 0
	for step := range slices.Chunk(numbers, ordersPerStep) {
		before := len(parcels)
		err := c.Update(step, func(o *order.Order) {
			for _, picked := range pick(o) {
				o.Intend(picked, a.ID, a.Direct)
				parcels, keys = append(parcels, picked.ByFeed), append(keys, picked.Parcel.Key())
			}
		})
		if err != nil {
			return nil, nil, err
		}
		if len(parcels) > before {
			part, _, _ := feed.Document(c.SellerID, parcels[before:]) // its error comes again below
			if size += len(part); size > feed.MaxDocumentBytes {
				break
			}
		}
	}
	if len(parcels) == 0 {
		return nil, nil, nil
	}
	document, taken, err := feed.Document(c.SellerID, parcels)
	if err != nil {
		return nil, nil, errors.Join(err, c.withdraw(a, "the feed could not be written"))
	}
	return document, keys[:taken], c.updateParcels(keys[taken:], func(o *order.Order, identity string, _ int) {
		o.Withdraw(identity, a.ID, "the feed was full")
	})
}

// updateParcels applies change to each parcel, with its index in keys.
func (c *Confirmer) updateParcels(keys []order.Key, change func(o *order.Order, identity string, i int)) error {
	numbers := make([]string, len(keys))
	indexes := make(map[string][]int, len(keys))
	for i, key := range keys {
		numbers[i], indexes[key.OrderNumber] = key.OrderNumber, append(indexes[key.OrderNumber], i)
	}
	return c.Update(numbers, func(o *order.Order) {
		for _, i := range indexes[o.Number] {
			change(o, keys[i].Identity, i)
		}
	})
}

// withdraw ends an attempt that is known to have had no effect, and makes its parcels owed again.
func (c *Confirmer) withdraw(a *ledger.Attempt, why string) error {
	numbers, err := c.awaiting(a)
	if err == nil {
		err = c.Update(numbers, func(o *order.Order) { withdrawAll(o, a, why) })
	}
	if err != nil {
		return err
	}
	return c.ledger.CloseAttempt(time.Now(), a)
}

func withdrawAll(o *order.Order, a *ledger.Attempt, why string) {
	for _, p := range o.Parcels {
		o.Withdraw(p.Identity, a.ID, why)
	}
}

func (c *Confirmer) awaiting(a *ledger.Attempt) ([]string, error) {
	return c.ledger.Awaiting(a, math.MaxInt32)
}
