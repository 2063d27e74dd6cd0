package main

import (
	"database/sql"
	"fmt"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// fillLedger writes so many days up to yesterday, with their passes, and a book of open orders.
// One order in a hundred was late. As many are still due today, and half of tomorrow's have been placed.
func fillLedger(location string, cfg *config.Config, days, perDay int) {
	l, err := ledger.Open(location)
	must(err)
	defer l.Close()
	calendar, now := cfg.Calendar, time.Now()
	first := calendar.AddDays(calendar.Day(now), -days)
	fillHistory(location, first, days, perDay)
	for _, kind := range []schedule.Kind{schedule.Run, schedule.Reconcile} {
		for _, at := range calendar.Slots(kind, first, now) {
			p := ledger.Pass{Kind: string(kind), StartedAt: at, EndedAt: at, Outcome: ledger.Finished}
			if kind == schedule.Reconcile {
				p.Day = at.Format(time.DateOnly)
			}
			must(l.SavePass(&p))
		}
	}
	open := make([]feed.Order, perDay/100+perDay/2)
	for i := range open {
		open[i] = openOrder(i, calendar.CutOff(now).Add(-time.Second))
		if i >= perDay/100 {
			open[i].Deadline = open[i].Deadline.AddDate(0, 0, 1)
		}
	}
	must(l.SaveReadings(order.FirstAccount, open, now))
}

func openOrder(i int, deadline time.Time) feed.Order {
	return feed.Order{Number: fmt.Sprintf("204-%07d-%07d", i*7919%10_000_000, i), Status: feed.Unshipped, Deadline: deadline,
		Items: []feed.OrderItem{{ID: "12345678901234", SKU: "SKU-1", Ordered: 1, Remaining: 1}}}
}

// changeYesterday adds an overdue order to the book, as a sync might.
func changeYesterday(location string, cfg *config.Config) {
	l, err := ledger.Open(location)
	must(err)
	defer l.Close()
	must(l.SaveReadings(order.FirstAccount, []feed.Order{openOrder(parcelsADay, cfg.Calendar.Day(time.Now()).Add(-time.Second))}, time.Now()))
}

// fillHistory writes audited orders in SQL, since so many through the state rules would take many minutes.
func fillHistory(location string, first time.Time, days, perDay int) {
	driver, name := "sqlite", "file:"+location+"?_pragma=synchronous(OFF)&_pragma=cache_size(-500000)"
	if ledger.IsPostgres(location) {
		driver, name = "pgx", location
	}
	db, err := sql.Open(driver, name)
	must(err)
	defer db.Close()
	orders := fmt.Sprintf(`WITH RECURSIVE count(i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM count WHERE i < %[1]d),
		o AS (SELECT i, '203-' || (1000000 + i * 7919 %% 9000000) || '-' || (1000000 + i) AS number, %[2]d + i / %[3]d * 86400000 AS start FROM count WHERE i < %[1]d) `,
		days*perDay, first.UnixMilli(), perDay)
	_, err = db.Exec(orders + `INSERT INTO parcel (order_number, identity, revision, source, sequence, carrier, service, tracking_number,
		despatched_at, warehouse, items, carrier_code, carrier_name, shipping_method, state, closure, replaced_by, reason, route, attempt_id,
		ship_date, lines, recorded_at, changed_at, sent_at, confirmed_at)
		SELECT number, 'T' || i, 1, 'message', i, 'Royal Mail', '', 'T' || i, start + 43200000, 'W' || i % 3, 'null', 'Royal Mail', '', 'Tracked 48',
			'confirmed', '', '', 'accepted in feed 50012', '', '', start, 'null', start, start, start,
			start + CASE WHEN i % 100 = 0 THEN 120000000 ELSE 64800000 END FROM o`)
	must(err)
	_, err = db.Exec(orders + `INSERT INTO marketplace_order (order_number, seen, seen_at, deadline, audited_at, trouble, dismissed_at)
		SELECT number, '{"number":"' || number || '","status":"SHIPPED","items":[{"id":"12345678901234","sku":"SKU-1","ordered":1,"remaining":0}]}',
			start, start + 79200000, start, '', 0 FROM o`)
	must(err)
	if driver == "pgx" { // as autovacuum would have
		_, err = db.Exec(`VACUUM ANALYZE`)
		must(err)
	}
}
