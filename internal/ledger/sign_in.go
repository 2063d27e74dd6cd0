package ledger

import "time"

// A SignIn is one browser's session on the page. Nothing in it can be turned back into the browser's cookie.
//
// [Ledger.CopyTo] leaves sessions behind, so that restoring a backup cannot undo a sign-out.
type SignIn struct {
	TokenHash string
	// Method is how the person proved who they are, and Subject is their entry in that method's list of people.
	Method, Subject string
	Name            string
	// Credential stops matching when the password or the provider changes.
	Credential string
	ExpiresAt  time.Time
}

var signIns = table[SignIn]{
	name: "sign_in", keys: 1,
	columns: []string{"token_hash", "method", "subject", "name", "credential", "expires_at"},
	fields: func(s *SignIn) []any {
		return []any{&s.TokenHash, &s.Method, &s.Subject, &s.Name, &s.Credential, millis{&s.ExpiresAt}}
	},
}

// SaveSignIn records a new session, and deletes those that have expired. It needs no lock.
func (l *Ledger) SaveSignIn(now time.Time, s *SignIn) error {
	return l.write(func(c conn) error {
		err := c.exec(`DELETE FROM sign_in WHERE token_hash IN (SELECT token_hash FROM sign_in WHERE expires_at <= $1`+c.skipLocked()+`)`, ms(now))
		if err != nil {
			return err
		}
		return signIns.save(c, s)
	})
}

// SignIn returns a session, which may have expired, or the zero SignIn if there is none.
func (l *Ledger) SignIn(tokenHash string) (SignIn, error) { return signIns.one(l, tokenHash) }

// EndSignIn deletes a session, if it exists.
func (l *Ledger) EndSignIn(tokenHash string) error {
	return l.write(func(c conn) error { return c.exec(`DELETE FROM sign_in WHERE token_hash = $1`, tokenHash) })
}

// EndSignInsOf deletes every session of one person, and returns how many had not yet expired.
func (l *Ledger) EndSignInsOf(now time.Time, name string) (ended int, err error) {
	err = l.write(func(c conn) error {
		return each(c, signIns.fields, func(*SignIn) error { ended++; return nil },
			`DELETE FROM sign_in WHERE expires_at > $1 AND (LOWER(name) = LOWER($2) OR subject = $2)`+signIns.returning(), ms(now), name)
	})
	return ended, err
}
