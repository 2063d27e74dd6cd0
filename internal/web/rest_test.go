package web

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/test/reporttest"
)

func TestALateRateThatWasSlowToReadIsKeptForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shop := reporttest.Open(t, filepath.Join(t.TempDir(), "ledger.db"))
		s := &site{Options: Options{Ledger: shop.Ledger, Config: shop.Config}}
		wantOrders := func(want int) {
			t.Helper()
			if rate, err := s.lateRate(); err != nil || rate.Longest().Orders != want {
				t.Errorf("got %d orders (%v), want %d", rate.Longest().Orders, err, want)
			}
		}
		// Other work holds the one connection for a second.
		go func() {
			_ = shop.Ledger.Update(time.Now(), []string{"any"}, func(*order.Order) { time.Sleep(time.Second) }, nil)
		}()
		synctest.Wait()
		wantOrders(0)

		shop.Due(time.Now().AddDate(0, 0, -2), 1, "", time.Hour, 0)
		time.Sleep((rateRest - 1) * time.Second)
		wantOrders(0)
		time.Sleep(time.Second)
		wantOrders(1)
	})
}
