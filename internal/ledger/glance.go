package ledger

import (
	"slices"

	"github.com/despatchfeed/despatch/internal/order"
)

// LastPass returns the latest pass of a kind, however it ended. Its ID is empty if there is none.
func (l *Ledger) LastPass(kind string) (Pass, error) { return l.lastPass(`kind = $1`, kind) }

// LastDonePass is [Ledger.LastPass] among the passes that need no repeating.
func (l *Ledger) LastDonePass(kind string) (Pass, error) {
	return l.lastPass(`kind = $1 AND `+passDone, kind)
}

// passDone is [Pass.Done] in SQL. A cause cannot match the pattern, because JSON escapes the quotes in a string.
const passDone = `(outcome IN ('finished', 'needs_person') OR summary LIKE '%"only_pending":true%')`

// UnfinishedPasses lists, oldest first, the passes that are not done and that no later one has made up for.
// Any done run makes up for a run. A reconciliation needs a done one of its own day or a later day.
func (l *Ledger) UnfinishedPasses() ([]Pass, error) {
	return passes.list(l, `WHERE NOT `+passDone+` AND NOT EXISTS (
		SELECT 1 FROM pass AS later WHERE later.kind = pass.kind AND later.day >= pass.day AND `+passDone+`
		AND later.started_at >= pass.started_at AND (later.started_at, later.ended_at, later.id) > (pass.started_at, pass.ended_at, pass.id)
	) ORDER BY started_at, ended_at, id`)
}

func (l *Ledger) lastPass(where string, args ...any) (Pass, error) {
	found, err := passes.list(l, `WHERE `+where+` ORDER BY started_at DESC, ended_at DESC, id DESC LIMIT 1`, args...)
	if err != nil || len(found) == 0 {
		return Pass{}, err
	}
	return found[0], nil
}

// ProblemCounts holds the number of open problems by account and kind, where there are any.
type ProblemCounts map[string]map[ProblemKind]int

// InGroupOf counts those that [GroupProblems] would put with a problem.
func (c ProblemCounts) InGroupOf(p Problem) int {
	if account := p.namedAccount(); account != "" {
		return c[account][p.Kind]
	}
	return c[""][p.Kind] + c[order.FirstAccount][p.Kind]
}

// CountOpenProblems counts them all.
func (l *Ledger) CountOpenProblems() (ProblemCounts, error) {
	type row struct {
		account string
		kind    ProblemKind
		n       int
	}
	rows, err := list(l, func(r *row) []any { return []any{&r.account, (*string)(&r.kind), &r.n} },
		`SELECT account, kind, COUNT(*) FROM problem WHERE closed_at = 0 GROUP BY account, kind`)
	counts := ProblemCounts{}
	for _, r := range rows {
		if counts[r.account] == nil {
			counts[r.account] = map[ProblemKind]int{}
		}
		counts[r.account][r.kind] = r.n
	}
	return counts, err
}

// OpenProblemsOf lists a kind's open problems, oldest first. The limit is for each account, so that one's flood hides no other's.
func (l *Ledger) OpenProblemsOf(kind ProblemKind, limit int) ([]Problem, error) {
	return problems.list(l, `WHERE id IN (SELECT id FROM (
		SELECT id, ROW_NUMBER() OVER (PARTITION BY account ORDER BY opened_at, id) AS place FROM problem WHERE closed_at = 0 AND kind = $1
	) AS ranked WHERE place <= $2) ORDER BY opened_at, id`, string(kind), limit)
}

// These must be spelt as in the indexes parcel_number, marketplace_order_number and book_number, or neither database will use them.
const (
	hasAccount = `order_number LIKE '%:%'`
	// afterAccount is what is left of such an id from its colon on.
	afterAccount = `LTRIM(order_number, 'abcdefghijklmnopqrstuvwxyz0123456789-')`
)

func looseNumber(text string) string {
	return `UPPER(REPLACE(REPLACE(REPLACE(` + text + `, '-', ''), ' ', ''), '#', ''))`
}

var (
	sameNumber    = hasAccount + ` AND ` + looseNumber(afterAccount) + ` = ` + looseNumber(`CAST($1 AS TEXT)`)
	numberedQuery = `SELECT order_number FROM parcel WHERE ` + sameNumber + ` UNION ALL SELECT order_number FROM marketplace_order WHERE ` + sameNumber +
		` UNION ALL SELECT order_number FROM book WHERE ` + sameNumber
)

// OrdersNumbered lists the orders that have a number at any account but amazon, configured or not. Case, spaces, hyphens and # do not matter.
func (l *Ledger) OrdersNumbered(number string) ([]string, error) {
	ids, err := l.texts(numberedQuery, ":"+number)
	slices.Sort(ids)
	return slices.Compact(ids), err
}
