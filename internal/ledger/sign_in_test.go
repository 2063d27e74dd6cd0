package ledger

import (
	"testing"
	"time"
)

func TestSessionsEndAndAreNeverCopied(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		for hash, name := range map[string]string{"phone": "Sam", "desk": "Sam", "tablet": "Sam", "other": "kim"} {
			check(t, s.SaveSignIn(evening, &SignIn{TokenHash: hash, Name: name, ExpiresAt: evening.Add(time.Hour)}))
		}
		backup := openShop(t, sqliteFile(t))
		must(s.CopyTo(t.Context(), backup.Ledger))
		expect(t, "in a copy", must(backup.SignIn("phone")), SignIn{})

		check(t, s.EndSignIn("phone"))
		expect(t, "ended", must(s.EndSignInsOf(evening, "sam")), 2)
		expect(t, "another's", must(s.SignIn("other")).Name, "kim")
		check(t, s.SaveSignIn(evening.Add(time.Hour), &SignIn{TokenHash: "later", ExpiresAt: evening.Add(2 * time.Hour)}))
		expect(t, "left", rowsOf(s.db, `SELECT token_hash FROM sign_in`), []string{"later"})
	})
}
