package confirm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const marketplacePrefix = "marketplace-"

// cutOffs has one cut-off for each of an account's marketplaces, and one for an order whose marketplace is not known.
type cutOffs struct {
	byMarketplace map[string]time.Time
	unknown       time.Time
}

func eachCutOff(account *schedule.Calendar, pick func(*schedule.Calendar) time.Time) cutOffs {
	c := cutOffs{byMarketplace: map[string]time.Time{}, unknown: pick(account)}
	for _, each := range account.CutOffs() {
		if each.Marketplace != "" {
			c.byMarketplace[each.Marketplace] = pick(account.OfMarketplace(each.Marketplace))
		}
	}
	return c
}

func (c cutOffs) of(marketplace string) time.Time {
	if at, known := c.byMarketplace[marketplace]; known {
		return at
	}
	return c.unknown
}

// due is [order.Progress.Due] for a whole order.
func (l *Lane) due(o *order.Order) time.Time {
	return cmp.Or(o.Seen.Deadline, l.cutOffs.of(o.Seen.Marketplace))
}

// reportUnconfigured opens a problem for each marketplace that is read of and not configured. Nothing searches it, so
// its orders that never left go unnoticed, and no reconciliation is timed for it.
func (l *Lane) reportUnconfigured(orders []feed.Order) error {
	for _, o := range orders {
		if _, known := l.cutOffs.byMarketplace[o.Marketplace]; known || o.Marketplace == "" || o.FulfilledByAmazon || len(l.cutOffs.byMarketplace) == 0 {
			continue
		}
		key := "accounts." + l.account
		if l.account == order.FirstAccount {
			key = l.account
		}
		p, met := l.problem(ledger.Problem{ID: marketplacePrefix + o.Marketplace, Kind: ledger.OtherMarketplace,
			Detail: fmt.Sprintf("order %s is of the marketplace %s, whose other orders are not being checked; add that id to %s.other_marketplaces", o.Number, o.Marketplace, key)}), false
		l.locked(func() { met, l.flagged[p.ID] = l.flagged[p.ID], true })
		if met {
			continue
		}
		if err := l.ledger.Raise(time.Now(), p); err != nil {
			return err
		}
	}
	return nil
}

// resolveConfigured closes those problems once their marketplaces are configured.
func (l *Lane) resolveConfigured() error {
	open, err := l.Unconfigured()
	for i := 0; i < len(open) && err == nil; i++ {
		if _, known := l.cutOffs.byMarketplace[strings.TrimPrefix(open[i].ID, order.ID(l.account, marketplacePrefix))]; known {
			err = l.ledger.Resolve(time.Now(), open[i].ID)
		}
	}
	return err
}

// Unconfigured lists the account's open problems of that kind. No reconciliation is complete while there is one.
func (l *Lane) Unconfigured() ([]ledger.Problem, error) {
	const most = 100
	open, err := l.ledger.OpenProblemsOf(ledger.OtherMarketplace, most)
	return slices.DeleteFunc(open, func(p ledger.Problem) bool { return p.Account != l.account }), err
}
