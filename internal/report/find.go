package report

import (
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

// FindOrders returns the orders with a number, or else the first hundred that have or had it as a tracking number.
// Case, spaces and hyphens do not matter. It looks under every account in the ledger, unless one is given or comes first, as in "bq:1001-A".
func FindOrders(l *ledger.Ledger, cfg *config.Config, now time.Time, typed, account string) ([]Order, error) {
	typed = record.Clean(plain.Text(typed))
	name, number, hasColon := strings.Cut(typed, ":")
	if name = strings.ToLower(name); hasColon && order.IsAccountName(name) && (account == "" || account == name) {
		if found, err := findAt(l, cfg, now, number, name); err != nil || len(found) > 0 {
			return found, err
		}
	}
	return findAt(l, cfg, now, typed, account) // The colon may be part of the number.
}

func findAt(l *ledger.Ledger, cfg *config.Config, now time.Time, number, account string) ([]Order, error) {
	key := feed.TrackingKey(number)
	if key == "" {
		return nil, nil
	}
	elsewhere := func(id string) bool { name, _ := order.SplitID(id); return account != "" && name != account }
	ids, err := l.OrdersNumbered(number)
	if err != nil {
		return nil, err
	}
	ids = closest(slices.DeleteFunc(ids, elsewhere), number)
	if id := amazonNumber(key); id != "" && !elsewhere(id) {
		ids = slices.Insert(ids, 0, id)
	}
	if found, err := readOrders(l, cfg, now, ids); err != nil || len(found) > 0 {
		return found, err
	}
	if ids, err = l.OrdersTracked(key); err != nil {
		return nil, err
	}
	return readOrders(l, cfg, now, slices.DeleteFunc(ids, elsewhere))
}

// closest drops an account's near matches, such as 100-1A, if it has the very number that was typed.
func closest(ids []string, number string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		account, own := order.SplitID(id)
		return own != number && slices.Contains(ids, order.ID(account, number))
	})
}

// amazonNumber puts the hyphens back. It is empty if the key cannot be one of Amazon's order numbers.
func amazonNumber(key string) string {
	if len(key) == len("20312345671234567") {
		if number := key[:3] + "-" + key[3:10] + "-" + key[10:]; feed.IsOrderNumber(number) {
			return number
		}
	}
	return ""
}
