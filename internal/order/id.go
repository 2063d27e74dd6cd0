package order

import (
	"regexp"
	"strings"
)

// FirstAccount is the name of the amazon: block's account, which a ledger of format 1 holds alone.
const FirstAccount = "amazon"

var accountName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,29}$`)

// IsAccountName reports whether a name can stand in an id, a variable's name and a metric's label.
func IsAccountName(name string) bool { return accountName.MatchString(name) }

// ID names an order, or one of an account's problems, among those of all accounts, as in "bq:1001-A".
// Those of [FirstAccount], and what belongs to no account, have no prefix.
func ID(account, name string) string {
	if account == FirstAccount || account == "" {
		return name
	}
	return account + ":" + name
}

// IDsOf is [ID] for several.
func IDsOf(account string, names []string) []string {
	ids := make([]string, len(names))
	for i, name := range names {
		ids[i] = ID(account, name)
	}
	return ids
}

// SplitID undoes [ID].
func SplitID(id string) (account, name string) {
	if account, name, found := strings.Cut(id, ":"); found && account != FirstAccount && IsAccountName(account) {
		return account, name
	}
	return FirstAccount, id
}

// MarketName is what a person calls an account's marketplace.
func MarketName(account string) string {
	if account == FirstAccount || account == "" {
		return "Amazon"
	}
	return account
}

// ByHand says where a person can confirm an account's order without despatch.
func ByHand(account string) string {
	if account == FirstAccount || account == "" {
		return "in Seller Central"
	}
	return "on the marketplace's own site"
}
