package dbtest

import (
	"database/sql"
	"net/url"
	"testing"
	"testing/synctest"
)

func TestMain(m *testing.M) { Main(m) }

func TestEachDatabaseStartsEmptyEvenOnVirtualTime(t *testing.T) {
	for driver, newDSN := range map[string]func(testing.TB) string{
		"pgx": Postgres,
		"mysql": func(t testing.TB) string {
			u, _ := url.Parse(MariaDB(t))
			return "root@tcp(" + u.Host + ")" + u.Path
		},
	} {
		t.Run(driver, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				for range 2 {
					db, err := sql.Open(driver, newDSN(t))
					if err != nil {
						t.Fatal(err)
					}
					if _, err := db.Exec("CREATE TABLE parcel (id integer)"); err != nil {
						t.Error(err)
					}
					db.Close()
				}
			})
		})
	}
}
