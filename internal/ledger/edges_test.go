package ledger

import (
	"errors"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

func TestTheRecordsOfACorrectedNumberCountInAnyOrder(t *testing.T) {
	aMugs, aJug := box{number: "A1", minute: 1, items: mugs}.leaves, box{number: "A1", minute: 1, items: jug}.leaves
	row := box{number: "A1", minute: 1, source: order.FromWarehouse}.leaves
	s := openShop(t, sqliteFile(t))
	expect(t, "a message for each item", outcome(s.play(second, aMugs, bForA.leaves, aJug, unshipped)), outcome(s.play(first, aMugs, aJug, bForA.leaves, unshipped)))
	s = openShop(t, sqliteFile(t))
	expect(t, "the export first", outcome(s.play(second, bForA.leaves, row, aMugs, unshipped)), outcome(s.play(first, bForA.leaves, aMugs, row, unshipped)))
}

func TestTwoNumbersThatReplaceEachOtherNeedAPerson(t *testing.T) {
	s, back := openShop(t, sqliteFile(t)), box{number: "A1", minute: 3, replaces: "B1"}.leaves
	expect(t, "trouble", s.play(first, boxA.leaves, bForA.leaves, back).Trouble, order.TrackingDiffers)
	expect(t, "trouble after a mere repeat", s.play(second, boxA.leaves, bForA.leaves, bForA.leaves).Trouble, "")
}

func TestAnotherProgramsDatabaseIsLeftAlone(t *testing.T) {
	path := sqliteFile(t)
	db := direct(t, path)
	must(db.Exec(`CREATE TABLE customers (name TEXT)`))
	if _, err := Open(path); !errors.Is(err, ErrLocation) {
		t.Errorf("got %v; its tables are now %v", err, tableNames(db, path))
	}
}

func TestASlowFailureDoesNotUndoAnotherCommandsDelivery(t *testing.T) {
	s := openShop(t, sqliteFile(t))
	check(t, s.Raise(s.now, Problem{ID: "p", Kind: Credentials}))
	check(t, s.QueueAlerts(s.now, anAlertEach))
	slow := s.claim(time.Second)
	s.deliver()
	check(t, s.ReturnAlerts(s.now, s.now, slow, "it timed out"))
	expect(t, "delivered again", s.deliver(), nil)
}
