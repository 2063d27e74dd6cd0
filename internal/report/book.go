package report

import (
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

// staleBook is the age past which a book has missed several syncs.
const staleBook = time.Hour

// A Book says how far one account's order book can be relied on.
type Book struct {
	Account string `json:"account"`
	Synced  bool   `json:"synced"`
	// CurrentTo is the time up to which every change is known. It is zero until a first listing has finished.
	CurrentTo time.Time `json:"current_to,omitzero"`
	// WithoutDeadline counts the open orders of which nothing has left, and which no list has for want of a deadline.
	WithoutDeadline int `json:"without_deadline"`
	// Failure says why the last sync failed, if it did.
	Failure string `json:"failure,omitempty"`
}

// ReadBooks reads that of one account that despatch confirms for, or of them all if the name is empty.
func ReadBooks(l *ledger.Ledger, cfg *config.Config, account string) ([]Book, error) {
	books := []Book{}
	for _, a := range cfg.Confirmed() {
		if account != "" && a.Name != account {
			continue
		}
		state, err := l.Sync(a.Name)
		b := Book{Account: a.Name, Synced: state.InUse(), CurrentTo: local(state.Open.Through, cfg.Calendar.Zone()), Failure: state.Failure}
		if err == nil {
			b.WithoutDeadline, err = l.CountOpenWithoutDeadline(a.Name)
		}
		if err != nil {
			return nil, err
		}
		books = append(books, b)
	}
	return books, nil
}

// IsWhole reports whether an empty list of the account's due orders means that there are none.
func (b Book) IsWhole(now time.Time) bool {
	return now.Sub(b.CurrentTo) <= staleBook && b.WithoutDeadline == 0
}

// Summary is one or more sentences.
func (b Book) Summary(now time.Time) string {
	text := "The order book is up to date as of " + When(b.CurrentTo) + "."
	switch age := now.Sub(b.CurrentTo); {
	case !b.Synced:
		text = "The order book has never been synced, so orders may be missing. Running despatch sync fills it."
	case b.CurrentTo.IsZero():
		text = "The order book has not yet listed every open order, so some may be missing."
	case age > staleBook:
		text = "The order book is " + plain.Duration(age.Truncate(time.Minute)) + " old, from " + When(b.CurrentTo) + ", so orders may be missing."
	}
	if b.WithoutDeadline > 0 {
		text += " Not listed, and perhaps due: " + plain.Count(b.WithoutDeadline, "open order") + " with no known deadline."
	}
	if b.Failure != "" {
		text += " The last sync failed: " + plain.Clip(b.Failure, 160)
	}
	return text
}
