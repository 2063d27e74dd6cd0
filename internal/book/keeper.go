// Package book keeps the ledger's copy of an account's open orders current, within the marketplace's limits.
// It only reads the marketplace, and takes no lock. All of its state is in the ledger, so any command carries on where another stopped.
package book

import (
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A Keeper keeps one account's book. Its methods return the marketplace's errors and the ledger's, which [ledger.IsFailure] tells apart.
type Keeper struct {
	Ledger  *ledger.Ledger
	Account string
	Market  market.Market
	// Calendar is the whole shop's.
	Calendar *schedule.Calendar
	Log      *zap.Logger
}

// State is how the book stands.
func (k *Keeper) State() (ledger.Sync, error) { return k.Ledger.Sync(k.Account) }

// RecallSpending tells the client what other commands have spent of a rationed search allowance.
func (k *Keeper) RecallSpending() error {
	rationed, is := k.Market.(market.Rationed)
	if !is {
		return nil
	}
	state, err := k.State()
	rationed.Spent(state.SearchFullAt)
	return err
}

// RecordSpending tells other commands. It follows each search.
func (k *Keeper) RecordSpending() error {
	if !k.isRationed() {
		return nil
	}
	return k.Ledger.ChangeSync(k.Account, k.noteSpending)
}

func (k *Keeper) noteSpending(s *ledger.Sync) {
	if rationed, is := k.Market.(market.Rationed); is {
		s.SearchFullAt = rationed.Ration().FullAt
	}
}

// MaySearch reports whether one more search leaves a share of the allowance unspent, and all of it back by the next reconciliation. It makes no call.
func (k *Keeper) MaySearch(now time.Time, reserve float64) bool {
	rationed, is := k.Market.(market.Rationed)
	if !is {
		return true
	}
	r := rationed.Ration()
	fullAt, next := plain.Later(r.FullAt, now).Add(r.Interval), k.Calendar.Next(schedule.Reconcile, now)
	spent := float64(fullAt.Sub(now)) / float64(r.Interval)
	return spent <= (1-reserve)*float64(r.Burst) && (next.IsZero() || !fullAt.After(next))
}

func (k *Keeper) isRationed() bool {
	_, is := k.Market.(market.Rationed)
	return is
}
