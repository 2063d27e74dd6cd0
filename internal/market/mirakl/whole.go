package mirakl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// sendWhole ships or corrects a whole order. OR23 overwrites whatever number is there, so it is sent only just after a read.
func (c *Client) sendWhole(ctx context.Context, s market.Shipment, t tracking) (err error) {
	const readings = 3
	for range readings {
		if err = c.readAndSendWhole(ctx, s, t); !errors.Is(err, errOldReading) {
			break
		}
	}
	return err
}

func (c *Client) readAndSendWhole(ctx context.Context, s market.Shipment, t tracking) error {
	p := s.Parcel
	list, err := c.listByNumber(ctx, []string{p.OrderNumber})
	if err == nil {
		err = list.firstUnreadable()
	}
	switch {
	case err != nil:
		return notSent(err)
	case list.lacks(p.OrderNumber):
		return market.Refuse("the marketplace has no order %s; check the number and %s", p.OrderNumber, c.setting("shop_id"))
	}
	w := list.orders[0]
	o, soon := w.order(nil, true), soonAfterReading{c.writes, time.Now()}
	switch {
	case isShippedAs(o, p):
		return nil
	case o.Status == feed.Shipped && s.Edit:
		return c.setTracking(ctx, soon, p.OrderNumber, t)
	case o.Status == feed.Shipped:
		return market.Refuse("order %s is already shipped, and not under this parcel's number", o.Number)
	case o.Status == feed.Cancelled:
		return market.Refuse("order %s is cancelled or refunded", o.Number)
	case isTooEarly(o):
		return notSent(fmt.Errorf("order %s is %s, and only one that is SHIPPING can be confirmed", o.Number, w.State))
	case !holdsAllThatRemains(p, o):
		return notSent(fmt.Errorf("the operator takes only whole orders, and this parcel is a part of order %s", o.Number))
	}

	if t != (tracking{}) {
		err = c.setTracking(ctx, soon, p.OrderNumber, t)
	}
	// Untracked post can go without its carrier's name, but not under a number that was left on the order.
	if unnamed := t == (tracking{}) || t.Number == "" && market.RefusedWith(err) == http.StatusBadRequest; unnamed && w.Number != "" {
		return market.Refuse("order %s shows a tracking number that this untracked parcel cannot clear; ship it in the operator's back office", o.Number)
	} else if unnamed || err == nil {
		err = c.call(ctx, c.writes, market.Request{Call: shipOrder, Method: http.MethodPut, Path: orderPath(o.Number, "ship"), Read: readNoContent})
	}
	return c.explainWhole(ctx, p, err)
}

// explainWhole allows for an operator that spaces out its reads, and so never allows one straight after a write.
// The next try starts with a read, and if that is followed by the same refusal, the refusal stands.
func (c *Client) explainWhole(ctx context.Context, p feed.Parcel, failure error) error {
	earlier, _ := c.unexplained.LoadAndDelete(p.OrderNumber)
	explained := c.explainByOrder(ctx, p, failure)
	if market.RefusedWith(failure) == 0 || !errors.Is(explained, market.ErrRateLimited) || saysShipped.MatchString(failure.Error()) {
		return explained
	}
	if earlier == failure.Error() {
		return failure
	}
	c.unexplained.Store(p.OrderNumber, failure.Error())
	return explained
}

func (c *Client) setTracking(ctx context.Context, limiter market.Limiter, number string, t tracking) error {
	return c.call(ctx, limiter, market.Request{Call: setOrderTracking, Method: http.MethodPut, Path: orderPath(number, "tracking"), Body: t, Read: readNoContent})
}

func orderPath(number, action string) string {
	return ordersPath + "/" + url.PathEscape(number) + "/" + action
}

// readNoContent keeps a proxy's web page from passing for Mirakl's 204.
func readNoContent(body []byte) error {
	if len(body) > 0 {
		return errors.New("a body, where Mirakl sends none")
	}
	return nil
}

func holdsAllThatRemains(p feed.Parcel, o feed.Order) bool {
	held := map[string]int{}
	for _, item := range p.Items {
		held[item.ID] += item.Quantity
	}
	for _, item := range o.Items {
		if held[item.ID] < item.Remaining {
			return false
		}
	}
	return true
}

// readingLife is how long a reading of an order is trusted before a write that could overwrite somebody else's.
const readingLife = 5 * time.Second

var errOldReading = fmt.Errorf("%w: the wait was so long that the order must be read again", market.ErrRateLimited)

// soonAfterReading is a [market.Limiter] that gives up a turn which comes too long after the order was read.
type soonAfterReading struct {
	market.Limiter
	read time.Time
}

func (l soonAfterReading) Take(ctx context.Context) error {
	if err := l.Limiter.Take(ctx); err != nil {
		return err
	}
	if time.Since(l.read) > readingLife {
		l.Done(false)
		return errOldReading
	}
	return nil
}
