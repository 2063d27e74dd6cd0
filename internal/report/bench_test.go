package report_test

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/schedule"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

// BenchmarkReading reads a new ledger, and one of a million parcels over 400 days, one in a hundred of them late.
func BenchmarkReading(b *testing.B) {
	for name, locate := range databases {
		for _, days := range []int{0, 400} {
			b.Run(fmt.Sprintf("%s/%d parcels", name, days*ordersADay), func(b *testing.B) {
				location := locate(b)
				s := rt.Open(b, location)
				now := s.At("2026-11-10 12:00")
				fill(s, location, s.Calendar.Day(now).AddDate(0, 0, -days), days)
				for verb, read := range map[string]func() error{
					"status": func() error { _, err := report.ReadStatus(s.Ledger, s.Config, now, 10); return err },
					"order":  func() error { _, err := report.FindOrders(s.Ledger, s.Config, now, "T500000", ""); return err },
					"report": func() error { _, err := report.ReadLateRate(s.Ledger, s.Config, now, ""); return err },
					"watch":  func() error { return report.WatchLateRate(s.Ledger, s.Config, now) },
				} {
					b.Run(verb, func(b *testing.B) {
						for b.Loop() {
							s.Must(read())
						}
					})
				}
			})
		}
	}
}

const ordersADay = 2500

// fill writes orders in SQL, since a million through the state rules would take minutes.
func fill(s *rt.Shop, location string, first time.Time, days int) {
	driver := "sqlite"
	if ledger.IsPostgres(location) {
		driver = "pgx"
	}
	db, err := sql.Open(driver, location)
	s.Must(err)
	defer db.Close()
	orders := fmt.Sprintf(`WITH RECURSIVE count(i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM count WHERE i < %[1]d),
		o AS (SELECT i, '203-' || (1000000 + i * 7919 %% 9000000) || '-' || (1000000 + i) AS number, %[2]d + i / %[3]d * 86400000 AS start FROM count WHERE i < %[1]d) `,
		days*ordersADay, first.UnixMilli(), ordersADay)
	_, err = db.Exec(orders + `INSERT INTO parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number,
		despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id,
		ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at)
		SELECT number, 'T' || i, 1, 'message', i, 'Royal Mail', '', 'T' || i, start + 43200000, 'W' || i % 3, 'null', 'Royal Mail', '', 'Tracked 48',
			'confirmed', '', '', 'accepted in feed 50012', '', '', start, 'null', start, start, start,
			start + CASE WHEN i % 100 = 0 THEN 120000000 ELSE 64800000 END FROM o`)
	s.Must(err)
	_, err = db.Exec(orders + `INSERT INTO marketplace_order (order_number, seen, seen_at, deadline, audited_at, trouble, dismissed_at)
		SELECT number, '{"number":"' || number || '","status":"SHIPPED","items":[{"id":"12345678901234","sku":"SKU-1","ordered":1,"remaining":0}]}',
			start, start + 86399000, start, '', 0 FROM o`)
	s.Must(err)
	if driver == "pgx" { // as autovacuum would have
		_, err = db.Exec(`VACUUM ANALYZE`)
		s.Must(err)
	}
	for _, kind := range []schedule.Kind{schedule.Run, schedule.Reconcile} {
		for _, at := range s.Calendar.Slots(kind, first, first.AddDate(0, 0, days)) {
			s.Pass(kind, at, ledger.Finished, ledger.Summary{})
		}
	}
}
