package ledger

import (
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/test/dbtest"
)

func TestPostgreSQLKeepsNoPlanThatItMadeForAnEmptyTable(t *testing.T) {
	s := openShop(t, dbtest.Postgres(t))
	s.db.SetMaxOpenConns(1) // The view below shows one session.
	for range 20 {
		check(t, s.SaveReadings(order.FirstAccount, []feed.Order{{Number: "203-1234567-1234567", Status: feed.Unshipped}}, evening))
	}
	var reused, fresh int
	check(t, s.db.QueryRow(`SELECT SUM(generic_plans), SUM(custom_plans) FROM pg_prepared_statements WHERE cardinality(parameter_types) > 0`).Scan(&reused, &fresh))
	if reused > 0 || fresh < 20 {
		t.Errorf("%d queries reused a plan, and %d were planned afresh", reused, fresh)
	}
}
