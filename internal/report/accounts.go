package report

import (
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A Marketplace is one of Amazon's. It is empty at any other company, and where it is not known.
type Marketplace struct {
	MarketplaceID string `json:"marketplace_id,omitempty"`
	Country       string `json:"country,omitempty"`
}

func marketplaceOf(id string) Marketplace { return Marketplace{id, config.Country(id)} }

// A CutOff is the next one of a marketplace.
type CutOff struct {
	Marketplace
	At time.Time `json:"at"`
}

// An Account is one account's share of tonight.
type Account struct {
	Name string `json:"account"`
	// Kind is empty if the account is no longer configured.
	Kind          config.Kind                `json:"kind,omitempty"`
	Parcels       Parcels                    `json:"parcels"`
	ProblemCounts map[ledger.ProblemKind]int `json:"problem_counts"`
	OpenFeeds     int                        `json:"open_feeds"`
	// CutOff is the earliest of CutOffs. An account that confirms nothing has none.
	CutOff  time.Time `json:"cut_off,omitzero"`
	CutOffs []CutOff  `json:"cut_offs"`
}

func newAccount(name string, kind config.Kind) Account {
	return Account{Name: name, Kind: kind, ProblemCounts: map[ledger.ProblemKind]int{}, CutOffs: []CutOff{}}
}

func configuredAccounts(cfg *config.Config, now time.Time) (all []Account) {
	for _, configured := range cfg.All {
		a := newAccount(configured.Name, configured.Kind)
		for _, each := range cfg.Calendar.CutOffs() {
			if each.Account == a.Name {
				at := nextCutOff(cfg, a.Name, each.Marketplace, now)
				a.CutOff, a.CutOffs = earliest(a.CutOff, at), append(a.CutOffs, CutOff{marketplaceOf(each.Marketplace), at})
			}
		}
		all = append(all, a)
	}
	return all
}

func nextCutOff(cfg *config.Config, account, marketplaceID string, now time.Time) time.Time {
	return cfg.Calendar.OfAccount(account).OfMarketplace(marketplaceID).NextCutOff(now)
}

// account adds one that is no longer configured, so that the accounts' lines add up to the totals.
func (s *Status) account(name string) *Account {
	i := slices.IndexFunc(s.Accounts, func(a Account) bool { return a.Name == name })
	if i < 0 {
		i, s.Accounts = len(s.Accounts), append(s.Accounts, newAccount(name, ""))
	}
	return &s.Accounts[i]
}

// HasSeveralAccounts reports whether the totals need a line for each account. An account with several marketplaces does too.
func (s Status) HasSeveralAccounts() bool {
	return len(s.Accounts) > 1 || slices.ContainsFunc(s.Accounts, func(a Account) bool { return len(a.CutOffs) > 1 })
}

// OpenProblems counts those of every kind.
func (a Account) OpenProblems() int { return sum(a.ProblemCounts) }

func sum(counts map[ledger.ProblemKind]int) (all int) {
	for _, n := range counts {
		all += n
	}
	return all
}

// State is the account's own. What all accounts share, such as the queue and the schedule, has no part in it.
func (a Account) State() State {
	switch {
	case a.OpenProblems()+a.Parcels.Refused > 0 || a.Kind == "":
		return NeedsPerson
	case a.Parcels.Owed+a.Parcels.Sent+a.OpenFeeds > 0:
		return Unfinished
	}
	return UpToDate
}

// Summary lists what is open.
func (a Account) Summary() string {
	var parts []string
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	add(a.Parcels.Owed, plain.Count(a.Parcels.Owed, "parcel")+" owed")
	add(a.Parcels.Sent, plain.Count(a.Parcels.Sent, "parcel")+" awaiting an outcome")
	add(a.Parcels.Refused, plain.Count(a.Parcels.Refused, "parcel")+" refused")
	add(a.OpenFeeds, plain.Count(a.OpenFeeds, "open feed"))
	add(a.OpenProblems(), plain.Count(a.OpenProblems(), "open problem"))
	if len(parts) == 0 {
		return "nothing open"
	}
	return strings.Join(parts, ", ")
}

// CutOffText gives the next cut-off, and whose it is if the account's marketplaces differ. Without one, it says why.
func (a Account) CutOffText() string {
	switch a.Kind {
	case "":
		return "no longer configured"
	case config.Forward:
		return "forwards its messages"
	default:
	}
	var first []string
	for _, each := range a.CutOffs {
		if each.At.Equal(a.CutOff) {
			first = append(first, each.Country)
		}
	}
	text := "cut-off " + plain.Deadline(a.CutOff)
	if len(first) < len(a.CutOffs) {
		text += " (" + strings.Join(first, ", ") + ")"
	}
	return text
}
