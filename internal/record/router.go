package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/internal/plain"
)

// An Account is what routing needs to know of one.
type Account struct {
	// Kind is its company's name, as it begins a key such as ebay_order_id.
	Name, Kind string
	// Channels are the values of a record's channel that pick the account, beside its name. * matches any text.
	Channels []string
	// HasShape knows the usual shape of its order numbers. It is nil if they have none.
	HasShape func(number string) bool
	// IsForeign, unless nil, knows the shapes of other companies' order numbers, whether or not the shop has an account there.
	IsForeign func(number string) bool
	// Strict is set if every one of its order numbers has that shape, as Example does.
	Strict  bool
	Example string
	// Forward is set if another program confirms its orders.
	Forward bool

	patterns Patterns
}

func (a *Account) fits(number string) bool { return a.HasShape != nil && a.HasShape(number) }

// A Router says whose order a record is about. It is safe for concurrent use.
type Router struct {
	accounts []*Account
	channels memo[[]*Account]
}

// NewRouter takes the accounts in the order in which errors list them.
func NewRouter(accounts ...Account) *Router {
	r := &Router{}
	for _, a := range accounts {
		a.patterns = NewPatterns(append([]string{a.Name}, a.Channels...))
		r.accounts = append(r.accounts, &a)
	}
	return r
}

// ReadsChannels is false where the only account knows its orders by their shape, so that a channel can add nothing.
func (r *Router) ReadsChannels() bool { return len(r.accounts) != 1 || !r.accounts[0].Strict }

// Account finds one by its name, or returns nil.
func (r *Router) Account(name string) *Account {
	if i := slices.IndexFunc(r.accounts, func(a *Account) bool { return a.Name == name }); i >= 0 {
		return r.accounts[i]
	}
	return nil
}

// First is the first account that is not a forward one, or nil.
func (r *Router) First() *Account {
	if i := slices.IndexFunc(r.accounts, func(a *Account) bool { return !a.Forward }); i >= 0 {
		return r.accounts[i]
	}
	return nil
}

// ByShape names the accounts whose order numbers have the shape of one that a person typed. [Router.CheckNumber] tidies it.
func (r *Router) ByShape(typed string) []string {
	return namesOf(r.fitting(r.tidy(Clean(typed))))
}

// CheckNumber returns a typed order number as an account knows it, or says why it cannot be one of that account's.
func (r *Router) CheckNumber(account, typed string) (string, error) {
	switch a := r.Account(account); {
	case a == nil:
		return "", fmt.Errorf("no account is named %s; use one of %s", plain.Quote(account), strings.Join(namesOf(r.accounts), ", "))
	case a.Forward:
		return "", fmt.Errorf("the account %s only forwards messages, so it has no orders; use the program that confirms them", a.Name)
	default:
		return a.checkNumber(Clean(typed))
	}
}

// maxOrderNumber bounds, in characters, an order number that has no known shape.
const maxOrderNumber = 100

var errEmptyOrderNumber = errors.New("there is no order number; give the marketplace's own")

func (a *Account) checkNumber(text string) (string, error) {
	if number := bareNumber(text); a.fits(number) {
		return number, nil
	}
	var fault string
	switch {
	case text == "":
		return "", errEmptyOrderNumber
	case a.Strict:
		fault = "is not an order number of the account " + a.Name + ", which looks like " + a.Example + "; correct it"
	case utf8.RuneCountInString(text) > maxOrderNumber:
		fault = fmt.Sprintf("is over %d characters, so it is no order number; give the marketplace's own", maxOrderNumber)
	case strings.ContainsAny(text, ",\n"): // Marketplaces take lists of orders between commas.
		fault = "holds a comma or a line break; give one order number"
	case IsRuined(text):
		fault = "is an order number that a spreadsheet has ruined; keep that column as text"
	case Letters(text) == "", strings.ContainsRune(text, utf8.RuneError):
		fault = "is not an order number; give the marketplace's own"
	default:
		return text, nil
	}
	return "", fmt.Errorf("%s %s", plain.Quote(text), fault)
}

// bareNumber takes away what people add to a number that has a known shape.
func bareNumber(text string) string {
	return strings.ToUpper(strings.ReplaceAll(strings.TrimPrefix(text, "#"), " ", ""))
}

// tidy returns the order number of some account's shape that clean text stands for, or "".
func (r *Router) tidy(text string) string {
	if r.HasShape(text) {
		return text
	}
	if number := bareNumber(text); r.HasShape(number) {
		return number
	}
	return ""
}

// HasShape reports whether text, just as it is, has the shape of any account's order numbers.
func (r *Router) HasShape(text string) bool {
	return slices.ContainsFunc(r.accounts, func(a *Account) bool { return a.fits(text) })
}

func (r *Router) fitting(number string) []*Account {
	return r.those(func(a *Account) bool { return a.fits(number) })
}

// picked lists the accounts that a channel fits.
func (r *Router) picked(channel string) []*Account {
	if len(channel) > maxName {
		return nil
	}
	return r.channels.get(channel, func(channel string) []*Account {
		return r.those(func(a *Account) bool { return a.patterns.Match(channel) })
	})
}

// IsChannel reports whether clean text is a channel of any account.
func (r *Router) IsChannel(text string) bool { return r.ReadsChannels() && len(r.picked(text)) > 0 }

// those returns the accounts that pass a test. It allocates nothing for one, which is the usual answer.
func (r *Router) those(test func(*Account) bool) (found []*Account) {
	for i, a := range r.accounts {
		switch {
		case !test(a):
		case found == nil:
			found = r.accounts[i : i+1 : i+1]
		default:
			found = append(found, a)
		}
	}
	return found
}

func namesOf(accounts []*Account) (names []string) {
	for _, a := range accounts {
		names = append(names, a.Name)
	}
	return names
}
