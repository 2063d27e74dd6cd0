package book

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// OpenAge is how far back a listing of all the open orders goes. It is far past the week after which Amazon cancels an unconfirmed order, to take in long handling times.
	OpenAge = 90 * 24 * time.Hour
	// shippedAge bounds a listing of shipped orders after a gap. What it passes over is read by number once it is overdue.
	shippedAge = 48 * time.Hour
	// Each listing starts a little before the last one ended: by overlap, or by statedOverlap if the marketplace said where that was.
	overlap, statedOverlap = 5 * time.Minute, 30 * time.Second
	// A listing that has an end stops this far back, which allows for our clock being ahead of the marketplace's.
	endMargin = 10 * time.Minute
	// tokenLife is inside the 24 hours for which Amazon honours a page's token.
	tokenLife = 20 * time.Hour
)

// ErrEndlessPages means that a search would never end.
var ErrEndlessPages = errors.New("the marketplace keeps returning the same page")

// A Kind is one of the searches that keep a book. Each has its own place in the ledger.
type Kind int

// The kinds of listing.
const (
	// OpenChanges lists the open and cancelled orders that have changed. The first of them lists all that are open.
	OpenChanges Kind = iota
	// AllOpen lists all the open orders, which finds any that an earlier search missed.
	AllOpen
	// OtherChanges lists the orders that have been shipped or cancelled. Where searches are not rationed it lists every change.
	OtherChanges
)

func (kind Kind) of(s *ledger.Sync) *ledger.Listing {
	if kind == OtherChanges {
		return &s.Shipped
	}
	return &s.Open
}

// A Page is one that has been put into the book.
type Page struct {
	market.Page
	// Asked is when it was asked for, and Began when the first page of its listing was.
	Asked, Began time.Time
	// bounded is set if its listing stops short of the present.
	bounded bool
}

// Completes reports whether the page ends a listing that has every change up to a time.
func (p Page) Completes(upTo time.Time) bool {
	return p.Next == "" && !p.bounded && !p.Began.Before(upTo)
}

// ReadPage reads the next page of the listing that is under way, or else starts one of a kind. The page's orders are committed before its place is.
func (k *Keeper) ReadPage(ctx context.Context, kind Kind) (Page, error) {
	state, err := k.State()
	if err != nil {
		return Page{}, err
	}
	at, now := *kind.of(&state), time.Now().Truncate(time.Millisecond)
	if scope := k.Market.Terms().SearchScope; at.Scope != scope { // A marketplace that has been added has orders that no list of changes would show.
		at = ledger.Listing{Scope: scope}
	}
	if at.Token == "" || now.Sub(at.Began) > tokenLife {
		at = k.start(kind, at, now)
	}
	found, failure := k.Market.Search(ctx, market.Search{UpdatedAfter: at.After, UpdatedBefore: at.Before, Statuses: k.statuses(kind, at), Token: at.Token})
	if failure == nil && found.Next != "" && found.Next == at.Token {
		failure = ErrEndlessPages
	}
	page := Page{found, now, at.Began, !at.Before.IsZero()}
	if _, refused := errors.AsType[*market.Refusal](failure); refused || errors.Is(failure, ErrEndlessPages) {
		at.Token = "" // The next try starts again from the last listing that finished.
	} else if failure == nil {
		if err := k.save(page); err != nil {
			return page, err
		}
		advance(&at, page)
	}
	at.PageAt = now
	err = k.Ledger.ChangeSync(k.Account, func(s *ledger.Sync) {
		k.noteSpending(s)
		at.FailingSince = kind.of(s).FailingSince
		if *kind.of(s) = at; !k.isRationed() { // One listing of changes then serves for both.
			s.Open.Through, s.Shipped.Through = plain.Later(s.Open.Through, s.Shipped.Through), cmp.Or(s.Shipped.Through, s.Open.Through)
		}
	})
	return page, cmp.Or(err, failure)
}

// start begins the listing that follows the last.
func (k *Keeper) start(kind Kind, last ledger.Listing, now time.Time) ledger.Listing {
	at := last
	at.Token, at.Began, at.After, at.Before = "", now, last.Through, time.Time{}
	if kind == OtherChanges {
		at.After = plain.Later(at.Through, now.Add(-shippedAge))
	} else if kind == AllOpen || at.Through.IsZero() {
		at.After = now.Add(-OpenAge)
	}
	// A listing that waits for the allowance may take in orders that change meanwhile, and the next would list them again.
	// A busy account would then never catch up, so after one such listing the next is given an end.
	if end := now.Add(-endMargin); k.isRationed() && last.PageAt.Sub(last.Began) > overlap && last.Token == "" && end.After(at.After) && !isWhole(at) {
		at.Before = end
	}
	return at
}

func isWhole(at ledger.Listing) bool { return at.Began.Sub(at.After) >= OpenAge }

func (k *Keeper) statuses(kind Kind, at ledger.Listing) []feed.OrderStatus {
	switch {
	case kind == OtherChanges && !k.isRationed():
		return nil
	case kind == OtherChanges:
		return []feed.OrderStatus{feed.Shipped, feed.Cancelled, feed.Unfulfillable}
	case isWhole(at):
		return []feed.OrderStatus{feed.Unshipped, feed.PartiallyShipped}
	}
	// Nearly every order is pending for a while, so listing those too would double the pages.
	return []feed.OrderStatus{feed.Unshipped, feed.PartiallyShipped, feed.Cancelled}
}

// save keeps an order that could not be understood as one that is still to be read.
func (k *Keeper) save(page Page) error {
	return cmp.Or(k.Ledger.SaveReadings(k.Account, page.Orders, page.Asked), k.Ledger.SaveUnreadable(k.Account, page.Unreadable))
}

func advance(at *ledger.Listing, page Page) {
	if at.Token == "" {
		if at.Next = at.Began.Add(-overlap); !at.Before.IsZero() {
			at.Next = at.Before.Add(-statedOverlap)
		} else if !page.Through.IsZero() {
			at.Next = plain.Earlier(page.Through, at.Began).Add(-statedOverlap)
		}
	}
	if at.Token = page.Next; page.Next != "" {
		return
	}
	if at.Through = at.Next; isWhole(*at) {
		at.WholeAt = at.Began
	}
}
