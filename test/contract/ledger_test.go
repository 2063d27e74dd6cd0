package contract

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// releasedLedgerFiles has the SHA-256 of each released migration and fixture. A release adds to it, and changes nothing in it.
var releasedLedgerFiles = map[string]string{
	"migrations/001_initial.sql":      "fd121a07d7a84d3913a1e562ae7e4e642fff2a9f3b865b925e08a446e268026e",
	"testdata/format-1/contents.json": "0de5f96ecc0e694251e46bad80f1806d4a05b48ae36298fbc32d654ecadf3a87",
	"testdata/format-1/postgres.sql":  "13b05b12847a91d596812a4f28560e8027fdbf1eb22785836d0c135c3febb4e0",
	"testdata/format-1/sqlite.db":     "3a8bcdc544b394da55e5c8aca0b3a105590857e3403522183c4d0e183ba78911",
}

func TestContractReleasedMigrationsAndFixturesAreNeverEdited(t *testing.T) {
	for name, want := range releasedLedgerFiles {
		if got := fmt.Sprintf("%x", sha256.Sum256(ReadInternalFile(t, name))); got != want {
			t.Errorf("%s was edited: its SHA-256 is %s, but was %s. Restore it, and make the change in a new migration.", name, got, want)
		}
	}
}
