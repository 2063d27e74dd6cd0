package ledger

import "time"

// A Listing is how far one of the searches that keep an account's book has come.
type Listing struct {
	// Scope is what its searches covered.
	Scope string `json:"scope,omitempty"`
	// Through is the time up to which every change has been listed. It is zero until a first listing has finished.
	Through time.Time `json:"through,omitzero"`
	// After, Before, Began and Token are those of a listing that is under way, or of the last. Next is what Through becomes at its end.
	After  time.Time `json:"after,omitzero"`
	Before time.Time `json:"before,omitzero"`
	Began  time.Time `json:"began,omitzero"`
	Next   time.Time `json:"next,omitzero"`
	Token  string    `json:"token,omitempty"`
	// WholeAt is when a listing of all the open orders, changed or not, last began and then finished.
	WholeAt time.Time `json:"whole_at,omitzero"`
	// PageAt is when a page was last asked for.
	PageAt time.Time `json:"page_at,omitzero"`
	// FailingSince is when the syncs began to fail. Only the listing of the open orders has it.
	FailingSince time.Time `json:"failing_since,omitzero"`
}

// A ReportState is that of an account's latest order report.
type ReportState struct {
	// ID is empty unless one is being made. AskedAt is when the latest was asked for, whatever became of that.
	ID      string    `json:"id,omitempty"`
	AskedAt time.Time `json:"asked_at,omitzero"`
	// Through is when the last one that was read had been asked for, and Failure says why the latest was not read.
	Through time.Time `json:"through,omitzero"`
	Failure string    `json:"failure,omitempty"`
}

// A Sync is how an account's order book stands. Its parts are written apart, so that commands do not undo each other's.
type Sync struct {
	Account string
	// Open lists the orders that are open or cancelled, and Shipped the others. Where searches are not scarce, Open lists them all.
	Open, Shipped Listing
	Report        ReportState
	// SearchFullAt is when the account's search allowance is full again, by what all commands have spent.
	SearchFullAt time.Time
	// Failure says why the last sync failed, if it did.
	Failure string
}

var syncs = table[Sync]{
	name: "book_sync", keys: 1,
	columns: []string{"account", "open_listing", "shipped_listing", "report", "search_full_at", "failure"},
	fields: func(s *Sync) []any {
		return []any{&s.Account, asJSON(&s.Open), asJSON(&s.Shipped), asJSON(&s.Report), millis{&s.SearchFullAt}, &s.Failure}
	},
}

// InUse reports whether the account's book has ever been synced. Until then runs and reconciliations neither keep nor trust it.
func (s Sync) InUse() bool { return !s.Open.PageAt.IsZero() }

// Sync returns how an account's book stands.
func (l *Ledger) Sync(account string) (Sync, error) {
	s, err := syncs.one(l, account)
	s.Account = account
	return s, err
}

// ChangeSync changes that in one commit, and needs no lock. change must not use the ledger.
func (l *Ledger) ChangeSync(account string, change func(*Sync)) error {
	return l.write(func(c conn) error {
		s := &Sync{Account: account}
		// The write comes first so that it locks the row.
		_, err := syncs.insert(c, `ON CONFLICT (account) DO UPDATE SET account = excluded.account`, s)
		if err == nil {
			err = syncs.eachOf(c, []string{account}, func(found *Sync) { s = found })
		}
		if err != nil {
			return err
		}
		change(s)
		return syncs.save(c, s)
	})
}
