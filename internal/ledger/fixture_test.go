package ledger

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/test/dbtest"
)

var writeFixtures = flag.Bool("write-fixtures", false, "write the fixtures of the current format, which must not have been released")

func fixture(format int, name string) string {
	return filepath.Join("testdata", fmt.Sprint("format-", format), name)
}

func TestWriteFixtures(t *testing.T) {
	if !*writeFixtures {
		t.Skip("only with -write-fixtures")
	}
	path := func(name string) string { return fixture(FormatVersion, name) }
	check(t, os.RemoveAll(path("")))
	check(t, os.MkdirAll(path(""), 0o755))
	file, server := openShop(t, sqliteFile(t)), openShop(t, dbtest.Postgres(t))
	file.fill()
	must(file.CopyTo(t.Context(), server.Ledger))

	check(t, os.WriteFile(path("contents.json"), append(must(json.Marshal(file.contents())), '\n'), 0o644))
	check(t, file.Close())
	check(t, os.WriteFile(path("sqlite.db"), must(os.ReadFile(file.location)), 0o644))
	// What is left out is for psql, or for one version of the server.
	dump := must(exec.Command("pg_dump", "--column-inserts", "--no-owner", "--no-privileges", server.location).Output())
	dump = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.*|)\n`).ReplaceAll(dump, nil)
	check(t, os.WriteFile(path("postgres.sql"), dump, 0o644))
}

func (s *shop) schema() []string {
	if !IsPostgres(s.location) {
		return rowsOf(s.db, `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL`)
	}
	return rowsOf(s.db, `SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable) FROM information_schema.columns WHERE table_schema = 'public'
		UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
		UNION ALL SELECT conname FROM pg_constraint WHERE connamespace = 'public'::regnamespace`)
}

func TestALedgerOfEveryFormatOpensWhole(t *testing.T) {
	for format := 1; format <= FormatVersion; format++ {
		for name, create := range map[string]func(testing.TB) string{"sqlite": sqliteFile, "postgres": dbtest.Postgres} {
			t.Run(fmt.Sprint(name, "/format ", format), func(t *testing.T) {
				location := create(t)
				if IsPostgres(location) {
					must(direct(t, location).Exec(string(must(os.ReadFile(fixture(format, "postgres.sql"))))))
				} else {
					check(t, os.WriteFile(location, must(os.ReadFile(fixture(format, "sqlite.db"))), 0o600))
				}
				s := openShop(t, location)
				if !slices.Equal(s.schema(), openShop(t, create(t)).schema()) {
					t.Error("its schema differs from a new ledger's, so a migration has been edited; see docs/compatibility.md")
				}
				s.expectEveryKindOfRow(format)

				var got, want any
				check(t, json.Unmarshal(must(json.Marshal(s.contents())), &got))
				check(t, json.Unmarshal(must(os.ReadFile(fixture(format, "contents.json"))), &want))
				expectAtLeast(t, "contents", got, want)
				s.expectWorkToCarryOn()
			})
		}
	}
}

func (s *shop) expectEveryKindOfRow(format int) {
	want := []string{"closed|dismissed", "closed|extra_box", "closed|other_channel", "closed|replaced", "closed|shipped_elsewhere", "confirmed|", "owed|", "refused|", "sent|"}
	if format >= 2 {
		want = append(want, "closed|return", "closed|voided")
	}
	slices.Sort(want)
	expect(s.t, "states and closures", rowsOf(s.db, `SELECT DISTINCT state, closure FROM parcel`), want)
}

// expectWorkToCarryOn finishes the feed and the requests that the fixture left open.
func (s *shop) expectWorkToCarryOn() {
	s.now = midnight
	s.lock("run")
	a := must(s.OpenAttempts())[0]
	for _, key := range must(s.Manifest(&a)) {
		s.play(key.OrderID, accept(key.Identity))
	}
	check(s.t, s.CloseAttempt(s.now, &a))
	expect(s.t, "awaiting an outcome", must(s.OrdersIn(order.Sent)), nil)
	for _, r := range must(s.PendingRequests()) {
		must(s.Take(s.now, &r))
		expect(s.t, "the error of "+string(r.Verb), r.Error, "")
	}
	expect(s.t, "refused", must(s.OrdersIn(order.Refused)), nil)
}

// expectAtLeast compares decoded JSON, and lets objects have fields that a later release has added.
func expectAtLeast(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name := range want {
			expectAtLeast(t, path+"."+name, fields[name], want[name])
		}
	case []any:
		items, _ := got.([]any)
		expect(t, "the length of "+path, len(items), len(want))
		for i := range min(len(items), len(want)) {
			expectAtLeast(t, fmt.Sprintf("%s[%d]", path, i), items[i], want[i])
		}
	default:
		expect(t, path, got, want)
	}
}
