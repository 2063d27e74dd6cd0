package warehouse

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/test/dbtest"
)

// A testDatabase is empty, and of one kind.
type testDatabase struct {
	*testing.T
	kind, address string
	db            database
}

func onDatabases(t *testing.T, kinds string, test func(testDatabase)) {
	for kind := range strings.FieldsSeq(kinds) {
		t.Run(kind, func(t *testing.T) {
			d := testDatabase{T: t, kind: kind}
			switch kind {
			case "postgres":
				d.address = dbtest.Postgres(t)
			case "mariadb":
				d.address = dbtest.MariaDB(t)
			}
			if kind == "sqlite" {
				path := filepath.Join(t.TempDir(), "ware house#1.db")
				d.address, d.db = "sqlite:"+path, database{DB: must(sql.Open("sqlite", path))}
			} else {
				d.db = must(openDatabase(t.Context(), d.address, "", nil))
			}
			defer d.db.Close()
			d.db.SetMaxOpenConns(1)
			test(d)
		})
	}
}

const allKinds = "postgres mariadb sqlite"

func (d testDatabase) exec(format string, args ...any) {
	d.Helper()
	if _, err := d.db.Exec(fmt.Sprintf(format, args...)); err != nil {
		d.Fatal(err)
	}
}

// fill makes the table afresh. Each row is a tracking number and a date, in SQL.
func (d testDatabase) fill(numberType, dateType string, rows ...string) {
	d.Helper()
	d.exec("DROP TABLE IF EXISTS parcel")
	d.exec("CREATE TABLE parcel (order_id text, carrier text, tracking %s, shipped_at %s NULL)", numberType, dateType)
	for i, row := range rows {
		d.exec("INSERT INTO parcel VALUES ('%s%d', 'DPD', %s)", order1[:18], i+1, row)
	}
}

const daysQuery = "SELECT * FROM parcel WHERE shipped_at >= $1 AND shipped_at < $2 ORDER BY order_id;"

func (d testDatabase) source(query, keys string) *Source {
	if d.kind != "postgres" {
		query = strings.NewReplacer("$1", "?", "$2", "?").Replace(query)
	}
	return source(d, d.TempDir(), fmt.Sprintf("sql: %q, query: %q, %s", d.address, query, keys), nil)
}

func dpd(order int, at string) string { return fmt.Sprintf("%d DPD 15509900000101 2025-%s", order, at) }

func dated(dates ...string) (rows []string) {
	for _, date := range dates {
		rows = append(rows, "'15509900000101', '2025-"+date+"'")
	}
	return rows
}

func TestAQueryIsGivenTheBoundsOfTheDaysRead(t *testing.T) {
	july := time.Date(2025, 7, 4, 0, 0, 0, 0, london)
	onDatabases(t, allKinds, func(d testDatabase) {
		wallClock := map[string]string{"postgres": "timestamp", "mariadb": "datetime(3)", "sqlite": "DATETIME"}[d.kind]
		d.fill("text", wallClock, dated("06-30 23:59:59", "07-01 00:00:01", "07-04 23:59:59", "07-05 00:00:01")...)
		gives(dpd(2, "06-30 23:00"), dpd(3, "07-04 22:59")).from(d, d.source(daysQuery, ""), july)
		gives(dpd(1, "06-30 23:59"), dpd(2, "07-01 00:00")).from(d, d.source(daysQuery, "timezone: UTC"), july)

		d.fill("text", "date", dated("06-30", "07-01", "07-04", "07-05")...)
		for _, zone := range []string{"Europe/London", "UTC", "America/New_York", "Asia/Tokyo"} {
			gives(dpd(2, "07-01 22:59"), dpd(3, "07-04 22:59")).from(d, d.source(daysQuery, "timezone: "+zone), july)
		}
	})
}

func TestAColumnOfInstantsIsReadRightAcrossAChangeOfTheClocks(t *testing.T) {
	onDatabases(t, allKinds, func(d testDatabase) {
		kind, suffix := "timestamptz", "Z"
		if d.kind == "mariadb" {
			kind, suffix = "timestamp", ""
			d.exec("SET time_zone = '+00:00'")
		}
		d.fill("text", kind, dated("10-25 15:00:00"+suffix, "10-26 00:30:00"+suffix, "10-26 01:30:00"+suffix, "10-26 23:30:00"+suffix, "10-27 00:30:00"+suffix)...)
		gives(dpd(1, "10-25 15:00"), dpd(2, "10-26 00:30"), dpd(3, "10-26 01:30"), dpd(4, "10-26 23:30")).
			from(d, d.source(daysQuery, ""), time.Date(2025, 10, 26, 0, 0, 0, 0, london))
	})
}

func TestANumericTrackingColumnKeepsEveryDigitOrIsRefused(t *testing.T) {
	for _, c := range []struct{ kinds, column, value, want string }{
		{allKinds, "bigint", "99000000000009061", "99000000000009061"},
		{allKinds, "numeric(20,4)", "15509900000101", "15509900000101"},
		{"postgres mariadb", "numeric(30,2)", "9900000000000906123456", "9900000000000906123456"},
		{allKinds, "double precision", "15509900000101", "15509900000101"},
		{allKinds, "char(20)", "'0099000000000502'", "0099000000000502"},
		{allKinds, "double precision", "99000000000009061", ""},
		{"postgres mariadb", "float(24)", "15509900000101", ""},
	} {
		t.Run(c.column, func(t *testing.T) {
			onDatabases(t, c.kinds, func(d testDatabase) {
				d.fill(c.column, "date", c.value+", '2025-12-03'")
				want := gives("1 DPD " + c.want + " 2025-12-03 23:59")
				if c.want == "" {
					want = gives().andBad("1: ruined")
				}
				want.from(d, d.source(daysQuery, ""), day)
			})
		})
	}
}

func TestNullsAndBooleansAreReadAsInAFile(t *testing.T) {
	onDatabases(t, allKinds, func(d testDatabase) {
		d.fill("text", "date", append(dated("12-03", "12-03"), "NULL, '2025-12-03'", "'15509900000101', NULL")...)
		d.exec("ALTER TABLE parcel ADD voided %s", map[string]string{"postgres": "boolean", "mariadb": "bit(1)", "sqlite": "boolean"}[d.kind])
		d.exec("UPDATE parcel SET voided = (order_id = '%s')", order2)
		query := strings.Replace(daysQuery, "WHERE", "WHERE shipped_at IS NULL OR", 1)
		gives(dpd(1, "12-03 23:59")).andVoid("15509900000101").andBad("3: no tracking number").from(d, d.source(query, ""), day)
	})
}

func TestAQueryCanChangeNothing(t *testing.T) {
	const where = " WHERE shipped_at >= $1 AND shipped_at < $2"
	onDatabases(t, allKinds, func(d testDatabase) {
		d.fill("text", "date", dated("12-03")...)
		for _, query := range []string{
			"DELETE FROM parcel" + where,
			"DELETE FROM parcel" + where + " RETURNING *",
			"CREATE TABLE other AS SELECT * FROM parcel" + where,
			daysQuery + " COMMIT; DELETE FROM parcel",
			"DROP TABLE parcel",
		} {
			gives().andError("the query failed").from(d, d.source(query, ""), day)
		}
		gives(dpd(1, "12-03 23:59")).from(d, d.source(daysQuery, ""), day)
		if _, err := d.db.Exec("SELECT * FROM other"); err == nil {
			d.Error("a table was made")
		}
	})
}

func TestAWrongQuerySaysWhatItLacks(t *testing.T) {
	onDatabases(t, allKinds, func(d testDatabase) {
		d.fill("text", "date")
		gives().from(d, d.source(daysQuery, ""), day)
		gives().andError("nowhere").from(d, d.source(strings.Replace(daysQuery, "parcel", "nowhere", 1), ""), day)
		gives().andError("known as carrier").from(d, d.source(strings.Replace(daysQuery, "*", "order_id, tracking, shipped_at", 1), ""), day)
	})
	gives().andError("no such file").from(t, source(t, t.TempDir(), "sql: 'sqlite:absent.db', query: SELECT 1", nil), day)
}

func TestThePasswordComesFromTheEnvironmentOrAFileAndIsNeverShown(t *testing.T) {
	const password = "s3cret/@ word"
	onDatabases(t, "postgres mariadb", func(d testDatabase) {
		d.fill("text", "date", dated("12-03")...)
		u := must(url.Parse(d.address))
		user := "reader_" + u.Path[1:]
		if d.kind == "postgres" {
			d.exec("CREATE USER %s PASSWORD '%s'", user, password)
		} else {
			d.exec("CREATE USER %s IDENTIFIED BY '%s'", user, password)
		}
		d.exec("GRANT SELECT ON parcel TO %s", user)
		d.Setenv("RIGHT", password)
		d.Setenv("WRONG", password+"!")
		for _, c := range []struct {
			user        *url.Userinfo
			query, keys string
			want        outcome
		}{
			{url.User(user), daysQuery, "password_env: RIGHT", gives(dpd(1, "12-03 23:59"))},
			{url.User(user), daysQuery, "password_file: " + save(d, d.TempDir(), "secret", password+"\n", evening), gives(dpd(1, "12-03 23:59"))},
			{url.UserPassword(user, password), daysQuery, "", gives(dpd(1, "12-03 23:59"))},
			{url.User(user), daysQuery, "password_env: WRONG", gives().andError("connect")},
			{url.UserPassword(user, password+"!"), daysQuery, "", gives().andError("connect")},
			{url.User(user), daysQuery, "password_env: DESPATCH_TEST_UNSET", gives().andError("DESPATCH_TEST_UNSET")},
			{url.User(user), "SELECT (1 '" + password + "')", "password_env: RIGHT", gives().andError("[password]")},
		} {
			u.User = c.user
			d.address = u.String()
			s := d.source(c.query, c.keys)
			records, err := s.Read(d.Context(), day, 0, nil)
			c.want.check(d, records, err)
			if shown := fmt.Sprint(s.Name(), records, err); strings.Contains(shown, "s3cret") {
				d.Errorf("the password is in %s", shown)
			}
		}
	})
}

func TestAPasswordThatBreaksItsURLIsNeitherShownNorDialled(t *testing.T) {
	for _, mark := range []string{"/", "?", "#", "%"} {
		address := "postgres://reader:123" + mark + "s3cret@127.0.0.1/shop"
		if _, err := openDatabase(t.Context(), address, "", nil); !errors.Is(err, errBadURL) || databaseName(address) != "postgres database" {
			t.Errorf("with %s, the name is %q and the error %v", mark, databaseName(address), err)
		}
	}
}
