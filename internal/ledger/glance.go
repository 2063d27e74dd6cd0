package ledger

// LastPass returns the latest pass of a kind, however it ended. Its ID is empty if there is none.
func (l *Ledger) LastPass(kind string) (Pass, error) { return l.lastPass(`kind = $1`, kind) }

// LastDonePass is [Ledger.LastPass] among the passes that need no repeating.
func (l *Ledger) LastDonePass(kind string) (Pass, error) {
	return l.lastPass(`kind = $1 AND outcome IN ($2, $3)`, kind, string(Finished), string(NeedsPerson))
}

func (l *Ledger) lastPass(where string, args ...any) (Pass, error) {
	found, err := passes.list(l, `WHERE `+where+` ORDER BY started_at DESC, ended_at DESC, id DESC LIMIT 1`, args...)
	if err != nil || len(found) == 0 {
		return Pass{}, err
	}
	return found[0], nil
}

// CountOpenProblems returns the number of open problems of each kind that has any.
func (l *Ledger) CountOpenProblems() (map[ProblemKind]int, error) {
	type row struct {
		kind ProblemKind
		n    int
	}
	rows, err := list(l, func(r *row) []any { return []any{(*string)(&r.kind), &r.n} },
		`SELECT kind, COUNT(*) FROM problem WHERE closed_at = 0 GROUP BY kind`)
	counts := map[ProblemKind]int{}
	for _, r := range rows {
		counts[r.kind] = r.n
	}
	return counts, err
}

// OpenProblemsOf lists a kind's open problems, oldest first, up to a limit.
func (l *Ledger) OpenProblemsOf(kind ProblemKind, limit int) ([]Problem, error) {
	return problems.list(l, `WHERE closed_at = 0 AND kind = $1 ORDER BY opened_at, id LIMIT $2`, string(kind), limit)
}
