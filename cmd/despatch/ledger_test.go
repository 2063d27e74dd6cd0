package main

import (
	"os"
	"testing"

	"github.com/despatchfeed/despatch/test/cluster/loopback"
)

func TestLedgerCopyBacksUpALedgerThatIsInUse(t *testing.T) {
	s := enterShop(t, "")
	number := s.Sell()
	expectExit(t, 0, "retry", number, "--carrier=DPD", "--tracking="+loopback.Tracking(number), "--yes")
	holdLock(t, s)
	expectJSON(t, 0, `{"rows": {"parcel": 1, "request": 1}}`, "ledger", "copy", "despatch.db", "backup.db")
	_, log := expectExit(t, 2, "ledger", "copy", "despatch.db", "backup.db")
	expectPhrases(t, log, "copy to a new file")

	s.Configure("ledger: backup.db\n")
	out, _ := expectExit(t, 0, "order", number)
	expectPhrases(t, out, loopback.Tracking(number), "confirmed")
}

func TestLedgerCopyMakesNoBackupOfAMistypedName(t *testing.T) {
	offline(t, map[string]string{"notes.txt": "These are notes, and no database of any kind.\n", "empty.db": ""})
	for name, want := range map[string]string{"dispatch.db": "there is no ledger", "notes.txt": "is not a ledger", "empty.db": "is not a ledger"} {
		_, log := expectExit(t, 2, "ledger", "copy", name, "backup.db")
		expectPhrases(t, log, name, want)
	}
	if files, _ := os.ReadDir("."); len(files) != 2 {
		t.Errorf("files were left behind: %v", files)
	}
}
