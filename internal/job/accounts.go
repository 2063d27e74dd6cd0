package job

import (
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
)

// ConsentWarning is how long before an account's consent ends a person is told.
const ConsentWarning = 31 * 24 * time.Hour

const consentID = "consent"

// account finds one by its name.
func (j *Job) account(name string) (Account, bool) {
	if i := slices.IndexFunc(j.Accounts, func(a Account) bool { return a.Name == name }); i >= 0 {
		return j.Accounts[i], true
	}
	return Account{}, false
}

// CheckAccounts returns a [*MistakeError] if the ledger has unsettled parcels that no account would send.
func (j *Job) CheckAccounts() error {
	names, err := j.Ledger.UnsettledAccounts()
	for _, name := range names {
		if _, configured := j.account(name); configured {
			continue
		}
		ids, err := j.Ledger.UnsettledOrders(name)
		if err != nil {
			return err
		}
		slices.Sort(ids)
		return &MistakeError{Text: fmt.Sprintf("the ledger has unsettled parcels of the account %q, which is no longer configured: %s. "+
			"Nothing was done. Put the account back until they are settled, or close them with despatch dismiss",
			name, confirm.NameOrders(slices.Compact(ids)))}
	}
	return err
}

// watchConsents keeps a problem open for each account whose seller must soon consent again, which only a person can do.
func (j *Job) watchConsents(now time.Time) (err error) {
	for i := 0; i < len(j.Accounts) && err == nil; i++ {
		switch a := j.Accounts[i]; {
		case a.ConsentEnds.IsZero():
		case a.ConsentEnds.Sub(now) > ConsentWarning:
			err = j.Ledger.Resolve(now, order.ID(a.Name, consentID))
		default:
			err = j.Ledger.Raise(now, ledger.Problem{ID: order.ID(a.Name, consentID), Account: a.Name, Kind: ledger.ConsentEnding, Deadline: a.ConsentEnds,
				Detail: fmt.Sprintf("the refresh token of %s stops working on %s, and no parcel can be confirmed there after that. "+
					"Have the seller consent again, then set the new token and accounts.%[1]s.consent_date", a.Name, a.ConsentEnds.Format(time.DateOnly))})
		}
	}
	return err
}
