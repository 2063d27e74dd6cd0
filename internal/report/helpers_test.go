package report_test

import (
	"path/filepath"
	"reflect"
	"testing"

	"github.com/despatchfeed/despatch/test/dbtest"
	"github.com/despatchfeed/despatch/test/reporttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

var databases = map[string]func(testing.TB) string{
	"SQLite":     func(t testing.TB) string { return filepath.Join(t.TempDir(), "ledger.db") },
	"PostgreSQL": dbtest.Postgres,
}

func onBoth(t *testing.T, test func(*testing.T, *reporttest.Shop)) {
	for name, location := range databases {
		t.Run(name, func(t *testing.T) { test(t, reporttest.Open(t, location(t))) })
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
