package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

const noticeableSkew, unsafeSkew = 30 * time.Second, 5 * time.Minute

// A Marketplace can only be read.
type Marketplace interface {
	FeedsSince(ctx context.Context, since time.Time) ([]market.Feed, error)
	Search(ctx context.Context, s market.Search) (market.Page, error)
	// ServerTime is the time on the last reply, and how far that was ahead of ours.
	ServerTime() (at time.Time, skew time.Duration, ok bool)
}

func (d *Doctor) checkFeeds(ctx context.Context, n *notes) {
	_, err := d.Market.FeedsSince(ctx, time.Now().Add(-time.Hour))
	if n.answered(err) {
		n.ok("Amazon accepts the credentials for feeds")
	}
}

// checkOrders is needed as well as checkFeeds, because an application's roles can allow one and not the other.
func (d *Doctor) checkOrders(ctx context.Context, n *notes) {
	_, err := d.Market.Search(ctx, market.Search{UpdatedAfter: time.Now().Add(-day), Statuses: []feed.OrderStatus{feed.Unshipped}})
	if n.answered(err) {
		n.ok("Amazon accepts the credentials for orders")
	}
}

// answered reports whether a call to the marketplace worked, and notes why not.
func (n *notes) answered(err error) bool {
	_, refused := errors.AsType[*market.Refusal](err)
	switch {
	case err == nil:
		return true
	case errors.Is(err, market.ErrCredentials):
		n.advised(Failed, err.Error(), "check the client secret, the refresh token and the application's roles")
	case errors.Is(err, market.ErrRateLimited):
		n.add(Warning, err.Error(), "try again in a few minutes; if it lasts, another program is using up this application's rate limit")
	case refused:
		n.add(Failed, err.Error(), "check amazon.marketplace_id and amazon.endpoint")
	default:
		n.add(Failed, err.Error(), "check the network, and amazon.endpoint and amazon.token_url if they are set")
	}
	return false
}

func (d *Doctor) checkClock(_ context.Context, n *notes) {
	_, skew, known := d.Market.ServerTime()
	way := " ahead of"
	if skew > 0 {
		way = " behind"
	}
	const fix = "keep it set by NTP; with systemd: timedatectl set-ntp true"
	is := "this machine's clock is " + plain.Duration(skew.Abs()) + way + " Amazon's"
	switch {
	case !known:
		n.add(Skipped, "not checked, since no reply from Amazon gave the time", "run doctor again once Amazon answers")
	case skew.Abs() >= unsafeSkew:
		n.add(Unsafe, is+", so slots and deadlines are misjudged", fix)
	case skew.Abs() > noticeableSkew:
		n.add(Warning, is, fix)
	default:
		n.ok("within %s of Amazon's", plain.Duration(noticeableSkew))
	}
}
