package ledger

import (
	"slices"
	"time"
)

// Prune deletes history that was settled before a time, and returns the number of orders deleted.
// An order goes whole or not at all, and no unsettled parcel or open problem ever goes. The caller holds the lock.
func (l *Ledger) Prune(before time.Time) (int, error) {
	old, err := l.texts(`
		SELECT order_number FROM (
			SELECT order_number FROM parcel WHERE despatched_at < $1
			UNION SELECT order_number FROM marketplace_order WHERE deadline < $1 AND seen_at < $1 AND dismissed_at < $1
		) AS candidate
		WHERE NOT EXISTS (SELECT 1 FROM parcel WHERE parcel.order_number = candidate.order_number AND (changed_at >= $1 OR `+unsettled+`))
		AND NOT EXISTS (SELECT 1 FROM problem WHERE id = candidate.order_number AND (closed_at = 0 OR closed_at >= $1))`, ms(before))
	if err != nil {
		return 0, err
	}
	for batch := range slices.Chunk(old, batchRows) {
		err := l.writeLocked(func(c conn) error {
			list, args := c.listOf(batch)
			for _, name := range []string{parcels.name, orders.name, events.name} {
				if err := c.exec(`DELETE FROM `+name+` WHERE order_number IN `+list, args...); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return len(old), l.writeLocked(func(c conn) error {
		for _, statement := range []string{
			c.deleteCopies(`deadline BETWEEN 1 AND $1 AND read_at < $1`),
			`DELETE FROM tally WHERE starts_at < $1`,
			`DELETE FROM hour_revision WHERE starts_at < CAST($1 AS BIGINT) - ` + hourMillis,
			`DELETE FROM unreadable WHERE id IN (SELECT id FROM problem WHERE closed_at BETWEEN 1 AND $1)`,
			`DELETE FROM problem WHERE closed_at BETWEEN 1 AND $1`,
			`DELETE FROM attempt WHERE closed_at BETWEEN 1 AND $1`,
			`DELETE FROM operator_action WHERE made_at <= $1`,
			`DELETE FROM request WHERE taken_at BETWEEN 1 AND $1`,
			`DELETE FROM alert WHERE created_at < $1`, // An undelivered alert goes too, since its channel may be gone.
			`DELETE FROM pass WHERE started_at < $1`,
		} {
			if err := c.exec(statement, ms(before)); err != nil {
				return err
			}
		}
		return nil
	})
}

// PruneBook drops the copies that say nothing more: those of audited orders, and those with no deadline that were closed before a time.
// It works through them in steps, so that no transaction grows with the day.
func (l *Ledger) PruneBook(before time.Time) error {
	old, err := l.texts(`SELECT order_number FROM book WHERE deadline = 0 AND state <> 'open' AND reported_at < $1 AND read_at < $1
		UNION ALL SELECT order_number FROM book WHERE (deadline = 0 OR deadline >= $2)
			AND EXISTS (SELECT 1 FROM marketplace_order o WHERE o.order_number = book.order_number AND o.audited_at <> 0 AND (o.deadline <> 0 OR book.deadline = 0))`,
		ms(before), ms(before.AddDate(0, 0, -LeftOutDays)))
	for step := range slices.Chunk(old, ordersPerCommit) {
		if err == nil {
			err = l.write(func(c conn) error {
				for batch := range slices.Chunk(step, batchRows) {
					list, args := c.listOf(batch)
					if err := c.exec(c.deleteCopies(`order_number IN `+list), args...); err != nil {
						return err
					}
				}
				return nil
			})
		}
	}
	return err
}

// deleteCopies is a statement that leaves to the next pruning any row that a sync is writing, since waiting for it could deadlock.
func (c conn) deleteCopies(condition string) string {
	return `DELETE FROM book WHERE order_number IN (SELECT order_number FROM book WHERE ` + condition + c.skipLocked() + `)`
}
