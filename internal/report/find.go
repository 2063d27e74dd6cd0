package report

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

// FindOrders returns the orders with a number, or else the first hundred that have or had it as a tracking number.
// Case, spaces, hyphens and the punctuation around a number do not matter. It looks under every account in the ledger, unless one is given or comes first, as in "bq:1001-A".
func FindOrders(l *ledger.Ledger, cfg *config.Config, now time.Time, typed, account string) ([]Order, error) {
	whole, bare := cleaned(typed)
	found, err := findTyped(l, cfg, now, whole, account) // An operator's number may itself end in punctuation.
	if err != nil || len(found) > 0 || bare == whole {
		return found, err
	}
	return findTyped(l, cfg, now, bare, account)
}

// cleaned drops what is invisible. bare also lacks what comes with a number that is copied from a sentence, such as a # or a comma.
func cleaned(typed string) (whole, bare string) {
	whole = record.Clean(plain.Text(typed))
	return whole, strings.TrimFunc(whole, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// shortestMention keeps a search for "1" from matching every message.
const shortestMention = 4

// FindProblems returns the open problem with an id, or those of the unreadable messages and rows that name an order or a tracking number.
func FindProblems(l *ledger.Ledger, cfg *config.Config, typed string) (found []Problem, err error) {
	_, bare := cleaned(typed)
	named, err := l.Problem(bare)
	if err != nil {
		return nil, err
	}
	if named.ID != "" && named.ClosedAt.IsZero() && named.ID != order.ID(named.Account, named.OrderNumber) {
		return []Problem{ProblemOf(named, cfg)}, nil
	}
	_, number := order.SplitID(bare)
	if len(plain.Fold(number)) < shortestMention {
		return nil, nil
	}
	problems, err := l.ProblemsNaming(mentionOf(number), mostOrders)
	for _, p := range problems {
		found = append(found, ProblemOf(p, cfg))
	}
	return found, err
}

// mentionOf matches a text that has the number, however it is spaced, and not as part of a longer one.
func mentionOf(number string) func(string) bool {
	key := plain.Fold(number)
	var letters []string
	for _, r := range key {
		letters = append(letters, regexp.QuoteMeta(string(r)))
	}
	pattern := regexp.MustCompile(`(?i)(?:^|\D)` + strings.Join(letters, `[-_\s]*`) + `(?:$|\D)`)
	return func(text string) bool {
		text = record.Clean(text)
		return strings.Contains(plain.Fold(text), key) && pattern.MatchString(text) // The pattern alone is slow.
	}
}

func findTyped(l *ledger.Ledger, cfg *config.Config, now time.Time, typed, account string) ([]Order, error) {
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
