package ledger

// ProblemsNaming lists up to limit open problems of unreadable messages and rows whose detail or kept body matches.
// Such a problem belongs to no order, so only its text can say which order it is about. match must not use the ledger.
func (l *Ledger) ProblemsNaming(match func(text string) bool, limit int) (found []Problem, err error) {
	type row struct {
		id, detail string
		body       []byte
	}
	var ids []string
	err = l.read(func(c conn) error {
		err := each(c, func(r *row) []any { return []any{&r.id, &r.detail, &r.body} }, func(r *row) error {
			if len(ids) < limit && (match(r.detail) || match(string(r.body))) {
				ids = append(ids, r.id)
			}
			return nil
		}, `SELECT id, detail, body FROM problem LEFT JOIN unreadable USING (id) WHERE closed_at = 0 AND kind IN ($1, $2)`,
			string(UnreadableMessage), string(BadRecord))
		if err != nil || len(ids) == 0 {
			return err
		}
		return problems.eachOf(c, ids, func(p *Problem) { found = append(found, *p) })
	})
	return found, err
}
