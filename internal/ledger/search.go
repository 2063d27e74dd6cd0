package ledger

import "slices"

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
