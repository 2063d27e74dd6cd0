package main

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const evening, million = 300, 1_000_000

// history compares a new ledger with one that holds a million settled parcels.
func history() {
	dir, err := os.MkdirTemp("", "despatch-bench-")
	must(err)
	defer os.RemoveAll(dir)
	young, old := filepath.Join(dir, "young.db"), filepath.Join(dir, "old.db")
	timeRun(evening, old)
	age(old)

	fmt.Println("\nA new ledger, and one of a million parcels")
	status := func(path string) func() timing {
		return func() timing {
			s := newStage(0)
			defer s.close()
			command, started := s.despatch(path, "status"), time.Now()
			s.execute(command)
			return timing{whole: time.Since(started)}
		}
	}
	results := medians(whole, status(young), status(old), runOf(evening, young), runOf(evening, old))
	for i, name := range []string{"status", "a run of 300"} {
		fmt.Printf("  %-14s %.3f s and %.3f s\n", name, results[2*i].whole.Seconds(), results[2*i+1].whole.Seconds())
	}
}

// age repeats a ledger's one evening, under other numbers, back over a year.
func age(path string) {
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=synchronous(OFF)&_pragma=cache_size(-1000000)")
	must(err)
	defer db.Close()
	tx, err := db.Begin()
	must(err)
	const copies = million / evening
	step := (365 * 24 * time.Hour / copies).Milliseconds()
	for table, earlier := range map[string]string{
		"parcel":            "identity = (identity * 7 + 1) % 99999999999999, despatched_at = despatched_at - $1, changed_at = changed_at - $1, confirmed_at = confirmed_at - $1",
		"marketplace_order": "deadline = deadline - $1, seen_at = seen_at - $1",
		"event":             "happened_at = happened_at - $1",
	} {
		_, err := tx.Exec(`CREATE TEMP TABLE evening AS SELECT * FROM ` + table)
		must(err)
		for i := range copies {
			_, err := tx.Exec(`UPDATE evening SET `+earlier+`, order_number = printf('203-%07d-%04d', $2 * 7919 % 10000000, $2 + 1) || substr(order_number, -3)`, step, i)
			must(err)
			_, err = tx.Exec(`INSERT INTO ` + table + ` SELECT * FROM evening`)
			must(err)
		}
		_, err = tx.Exec(`DROP TABLE evening`)
		must(err)
	}
	must(tx.Commit())
}
