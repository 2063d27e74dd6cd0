package ledger

import (
	"context"
	"database/sql/driver"
	"errors"
	"os"
	"testing"
)

func inEachDirection(t *testing.T, test func(t *testing.T, from, to *shop)) {
	for source, createSource := range databases {
		for destination, create := range databases {
			t.Run(source+" to "+destination, func(t *testing.T) {
				from := openShop(t, createSource(t))
				from.fill()
				test(t, from, openShop(t, create(t)))
			})
		}
	}
}

func TestACopyHasEveryRowOfEveryTable(t *testing.T) {
	inEachDirection(t, func(t *testing.T, from, to *shop) {
		check(t, from.Update(from.now, numbered(2*batchRows+1), boxA.leaves, nil))
		counts, want := must(from.CopyTo(t.Context(), to.Ledger)), from.everyRow()
		expect(t, "rows", to.everyRow(), want)
		delete(want, "format")
		delete(want, signIns.name) // A copy leaves sessions behind.
		for name, rows := range want {
			if len(rows) == 0 || counts[name] != len(rows) {
				t.Errorf("%s has %d rows, and %d are said to be copied", name, len(rows), counts[name])
			}
		}
	})
}

func TestACopyIsOfOneMomentThoughTheLedgerIsBeingWritten(t *testing.T) {
	inEachDirection(t, func(t *testing.T, from, to *shop) {
		writer, before := from.another(), from.everyRow()
		interrupted := must(OpenThrough(to.location, func(c driver.Connector) driver.Connector {
			return meddler{c, func() { writer.play(first, boxA.leaves, send, refuse("A1")) }}
		}))
		defer interrupted.Close()
		must(from.CopyTo(t.Context(), interrupted))
		expect(t, "the copy", to.everyRow(), before)
		expect(t, "parcels written meanwhile", len(from.everyRow()["parcel"]), len(before["parcel"])+1)
	})
}

func TestACopyNeverMixesTwoLedgers(t *testing.T) {
	inEachDirection(t, func(t *testing.T, from, to *shop) {
		// Passes come late in a copy, so much must be undone.
		check(t, to.SavePass(&Pass{Kind: "run", StartedAt: evening}))
		before := to.everyRow()
		if _, err := from.CopyTo(t.Context(), to.Ledger); !errors.Is(err, ErrNotEmpty) {
			t.Errorf("got %v", err)
		}
		expect(t, "rows", to.everyRow(), before)
	})
}

func TestAScratchCopyIsWholeAndLeavesNoTrace(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.fill()
		temporary, before := t.TempDir(), s.everyRow()
		t.Setenv("TMPDIR", temporary)
		l, remove, err := s.Scratch(t.Context())
		check(t, err)
		scratch := &shop{l, t, l.Name(), s.now}
		expect(t, "the copy", scratch.everyRow(), before)
		scratch.play(first, boxA.leaves)
		remove()
		expect(t, "the original", s.everyRow(), before)
		expect(t, "files left", len(must(os.ReadDir(temporary))), 0)
	})
}

// A meddler acts when a copy to its database has done the parcels, and no other table.
type meddler struct {
	driver.Connector
	act func()
}

func (m meddler) Connect(ctx context.Context) (driver.Conn, error) {
	c, err := m.Connector.Connect(ctx)
	return meddledConn{c, m.act}, err
}

type meddledConn struct {
	driver.Conn
	act func()
}

func (c meddledConn) Prepare(query string) (driver.Stmt, error) {
	if query == `SELECT COUNT(*) FROM `+orders.name {
		c.act()
	}
	return c.Conn.Prepare(query)
}
