package ledger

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
