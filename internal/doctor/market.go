package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const noticeableSkew, unsafeSkew = 30 * time.Second, 5 * time.Minute

// A Marketplace can only be read.
type Marketplace interface {
	Search(ctx context.Context, s market.Search) (market.Page, error)
	// ServerTime is the time on the last reply, and how far that was ahead of ours.
	ServerTime() (at time.Time, skew time.Duration, ok bool)
}

// MarketsOf gives a job's adapters by their accounts' names.
func MarketsOf(j *job.Job) map[string]Marketplace {
	markets := map[string]Marketplace{}
	for _, a := range j.Accounts {
		markets[a.Name], _ = a.Market.(Marketplace)
	}
	return markets
}

// An account is one whose orders despatch confirms.
type account struct {
	config.Account
	// market is nil if it could not be built.
	market Marketplace
	// calendar has only this account's cut-offs.
	calendar *schedule.Calendar
}

func (a account) checks() []check {
	orders := a.remote("orders", a.checkOrders)
	switch a.Kind {
	case config.Amazon:
		return []check{a.remote("feeds", a.checkFeeds), orders, {"ship from", a.Name, a.checkShipFrom}}
	case config.Ebay:
		return []check{orders, {"consent", a.Name, a.checkConsent}}
	default:
		return []check{a.remote("shop", a.checkShop), orders}
	}
}

// remote is a check that needs the marketplace.
func (a account) remote(name string, look func(context.Context, *notes)) check {
	return check{name, a.Name, look}.onlyIf(a.market != nil && a.Complete() && a.RequireSecrets() == nil)
}

func (a account) company() string {
	switch a.Kind {
	case config.Amazon:
		return "Amazon"
	case config.Ebay:
		return "eBay"
	default:
		return "the operator"
	}
}

// checkOrders is needed as well as Amazon's checkFeeds, because an application's roles can allow one and not the other.
func (a account) checkOrders(ctx context.Context, n *notes) {
	page, err := a.market.Search(ctx, market.Search{UpdatedAfter: time.Now().Add(-day), Statuses: []feed.OrderStatus{feed.Unshipped}})
	if !a.answered(n, err) {
		return
	}
	n.ok("%s accepts the credentials for orders", a.company())
	n.check = "deadlines"
	a.checkDeadlines(n, page.Orders)
}

// answered reports whether a call to the marketplace worked, and notes why not.
func (a account) answered(n *notes, err error) bool {
	credentials, asked, reached := "the client secret, the refresh token and the application's roles", a.Key("endpoint"), a.Key("endpoint")+" and "+a.Key("token_url")+" if they are set"
	switch a.Kind {
	case config.Amazon:
		asked = a.Key("marketplace_id") + " and " + asked
	case config.Mirakl:
		credentials, asked, reached = "the API key", a.Key("shop_id")+" and "+asked, a.Key("endpoint")
	case config.Ebay, config.Forward:
	}
	_, refused := errors.AsType[*market.Refusal](err)
	switch {
	case err == nil:
		return true
	case errors.Is(err, market.ErrCredentials):
		n.advised(Failed, err.Error(), "check "+credentials)
	case errors.Is(err, market.ErrRateLimited):
		n.add(Warning, err.Error(), "try again in a few minutes; if it lasts, another program is using up this application's rate limit")
	case refused:
		n.add(Failed, err.Error(), "check "+asked)
	default:
		n.add(Failed, err.Error(), "check the network, and "+reached)
	}
	return false
}

func (a account) checkClock(_ context.Context, n *notes) {
	_, skew, known := a.market.ServerTime()
	way := " ahead of"
	if skew > 0 {
		way = " behind"
	}
	const fix = "keep it set by NTP; with systemd: timedatectl set-ntp true"
	is := "this machine's clock is " + plain.Duration(skew.Abs()) + way + " " + a.company() + "'s"
	switch {
	case !known:
		n.add(Skipped, "not checked, since no reply from "+a.company()+" gave the time", "run doctor again once "+a.company()+" answers")
	case skew.Abs() >= unsafeSkew:
		n.add(Unsafe, is+", so slots and deadlines are misjudged", fix)
	case skew.Abs() > noticeableSkew:
		n.add(Warning, is, fix)
	default:
		n.ok("within %s of %s's", plain.Duration(noticeableSkew), a.company())
	}
}
