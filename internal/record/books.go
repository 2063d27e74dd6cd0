package record

import (
	"errors"
	"fmt"
	"slices"

	"github.com/despatchfeed/despatch/internal/plain"
)

// Books says what the accounts' order books hold. It is asked only about a number that no channel or shape has placed.
type Books interface {
	// Holds reports whether an account is known to have an order.
	Holds(account, number string) (bool, error)
	// IsCurrent reports whether an account's book is new enough to show that it has no such order.
	IsCurrent(account string) (bool, error)
}

// ErrBooksUnread wraps a failure of [Books]. It is no fault of the record, which must be read again later.
var ErrBooksUnread = errors.New("the order books could not be read")

// orderByBook finds the one account whose book holds an entry's number. unplaced is what the shape left of it, and why says what that lacks.
func (e *Entry) orderByBook(unplaced Order, why error) (Order, error) {
	if e.Books == nil || e.NamesOtherChannel() {
		return unplaced, why
	}
	var (
		found   Order
		holders []*Account
	)
	for _, a := range e.Router.accounts {
		if a.Forward || unplaced.Claimed && !a.fits(unplaced.Number) || !unplaced.Claimed && a.Strict {
			continue
		}
		order, err := e.orderAt(a, Value{})
		if err != nil {
			continue
		}
		held, err := e.Books.Holds(a.Name, order.Number)
		if err != nil {
			return unplaced, fmt.Errorf("%w: %w", ErrBooksUnread, err)
		}
		if held {
			found, holders = order, append(holders, a)
		}
	}
	if len(holders) == 0 {
		return unplaced, why
	}
	stale, err := e.Router.staleRivals(holders[0], found.Number, e.Books)
	unclear := Order{Number: found.Number, Claimed: true}
	switch {
	case err != nil:
		return unplaced, fmt.Errorf("%w: %w", ErrBooksUnread, err)
	case len(holders) > 1:
		return unclear, fmt.Errorf("%s is an order of %s; %s", plain.Quote(found.Number), describeAccounts(holders), e.channelAdvice())
	case len(stale) > 0:
		return unclear, fmt.Errorf("%s is an order of %s, but may also be one of %s, whose order book is not up to date; %s; or %s",
			plain.Quote(found.Number), describeAccounts(holders), describeAccounts(stale), e.channelAdvice(), e.syncAdvice())
	}
	return found, nil
}

// StaleRivals names the accounts that may have an order with the same number as one of the holder's, though their books show none.
func (r *Router) StaleRivals(holder, number string, books Books) ([]string, error) {
	stale, err := r.staleRivals(r.Account(holder), number, books)
	return namesOf(stale), err
}

// staleRivals has none for a number of the holder's own shape, since one company gives out those and uses each once.
func (r *Router) staleRivals(holder *Account, number string, books Books) (stale []*Account, err error) {
	for _, a := range r.accounts {
		if a == holder || a.Forward || a.HasShape != nil || holder.fits(number) {
			continue
		}
		current, err := books.IsCurrent(a.Name)
		if err != nil {
			return nil, err
		}
		if !current {
			stale = append(stale, a)
		}
	}
	return stale, nil
}

func (e *Entry) syncAdvice() string {
	if e.message {
		return "run despatch sync, then despatch retry --unreadable"
	}
	return "run despatch sync"
}

// takesAnyNumber reports whether any account's book could hold a number of no known shape.
func (r *Router) takesAnyNumber() bool {
	return slices.ContainsFunc(r.accounts, func(a *Account) bool { return !a.Forward && !a.Strict })
}
