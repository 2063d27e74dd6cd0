package report

import (
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
)

// Due is what is due and has not left, at one moment.
type Due struct {
	At time.Time
	// Orders come by account, and then by deadline.
	Orders []Listed
	Books  []Book
}

// ReadDue reads all that [Filter.Due] picks, which is what a digest tells of.
func ReadDue(l *ledger.Ledger, cfg *config.Config, now time.Time) (d Due, err error) {
	d.At = local(now, cfg.Calendar.Zone())
	if d.Books, err = ReadBooks(l, cfg, ""); err != nil {
		return d, err
	}
	err = ListOrders(l, cfg, now, Filter{Due: true}, func(o Listed) error { d.Orders = append(d.Orders, o); return nil })
	return d, err
}
