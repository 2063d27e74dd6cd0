package ledger

import (
	"github.com/despatchfeed/despatch/internal/order"
)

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
