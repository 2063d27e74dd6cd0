package job

import (
	"errors"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
)

const (
	// currentFor is how long after a sync a book still shows that its account has no order with some number.
	// Few orders are placed and despatched within it.
	currentFor = time.Hour
	// singleLookUps is how many numbers are looked up at one account before all of its orders are loaded instead.
	singleLookUps = 1000
)

// Books answers routing's questions from the ledger. It remembers answers, so one serves one reading of exports or one batch of messages.
// It is safe for concurrent use.
type Books struct {
	mu sync.Mutex
	// open, unless nil, has yet to be called for the ledger. With no ledger every book is empty.
	open    func() (*ledger.Ledger, error)
	ledger  *ledger.Ledger
	failure error

	lookUps map[string]int
	loaded  map[string]map[string]bool
	current map[string]bool
}

func newBooks(l *ledger.Ledger) *Books {
	return &Books{ledger: l, lookUps: map[string]int{}, loaded: map[string]map[string]bool{}, current: map[string]bool{}}
}

// OpenBooks is for a command that has no ledger open. It opens one only when asked a question, and never creates or migrates it.
func OpenBooks(cfg *config.Config) (books *Books, closeBooks func()) {
	b := newBooks(nil)
	b.open = func() (*ledger.Ledger, error) {
		location, err := cfg.LedgerLocation()
		if err != nil {
			return nil, err
		}
		l, err := ledger.OpenExisting(location)
		if errors.Is(err, ledger.ErrLocation) {
			return nil, nil
		}
		return l, err
	}
	return b, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.open = nil; b.ledger != nil {
			_ = b.ledger.Close()
		}
	}
}

// ask puts a question to the ledger, if there is one. After a failure it asks no more, since each try may be a long wait.
func (b *Books) ask(question func() (bool, error)) (answer bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open != nil {
		b.ledger, b.failure = b.open()
		b.open = nil
	}
	if b.ledger != nil && b.failure == nil {
		answer, b.failure = question()
	}
	return answer, b.failure
}

// Holds implements [record.Books].
func (b *Books) Holds(account, number string) (bool, error) {
	return b.ask(func() (_ bool, err error) {
		id := order.ID(account, number)
		if b.lookUps[account]++; b.lookUps[account] <= singleLookUps {
			return b.ledger.Holds(id)
		}
		if b.loaded[account] == nil {
			b.loaded[account], err = b.ledger.HeldOrders(account)
		}
		return b.loaded[account][id], err
	})
}

// IsCurrent implements [record.Books].
func (b *Books) IsCurrent(account string) (bool, error) {
	return b.ask(func() (bool, error) {
		if current, known := b.current[account]; known {
			return current, nil
		}
		s, err := b.ledger.Sync(account)
		b.current[account] = s.Open.Through.After(time.Now().Add(-currentFor))
		return b.current[account], err
	})
}
