package job_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/test/world"
)

var operators = []world.Channel{world.BQ, world.Decathlon}

func playOn(t *testing.T, channels []world.Channel, story func(*world.World)) {
	t.Helper()
	t.Parallel()
	world.Play(t, world.Setup{Market: usual, Channels: channels}, story)
}

// fillBook syncs one channel's account, and no other.
func fillBook(w *world.World, c world.Channel) {
	withJob(w, func(j *job.Job) {
		j.Accounts = slices.DeleteFunc(j.Accounts, func(a job.Account) bool { return a.Name != c.Account() })
		_, err := j.Sync(w.T.Context(), job.Options{})
		w.Must(err)
	})
}

func sendWithNoChannel(w *world.World, p *world.Parcel) {
	bare := *p
	bare.Channel = ""
	body, err := json.Marshal(bare)
	w.Must(err)
	w.SendBody(string(body), p)
}

func rowWithNoChannel(p *world.Parcel) string {
	return fmt.Sprintf("%s,DPD,%s,%s,,\n", p.Order, p.Tracking, p.Left.Format(time.RFC3339))
}

// withJob is a command that only looks, such as the first half of a retry.
func withJob(w *world.World, look func(*job.Job)) {
	p := w.Start()
	defer p.Ledger.Close()
	defer p.Stop()
	look(p.Job)
}

func wantMistake(w *world.World, err error, words ...string) {
	w.T.Helper()
	mistake, ok := errors.AsType[*job.MistakeError](err)
	for _, word := range words {
		if !ok || !strings.Contains(mistake.Text, word) {
			w.T.Fatalf("got %v, want a mistake with %q", err, word)
		}
	}
}

func TestAMessageWithNoChannelWaitsUntilEveryOperatorsBookCanSayWhoseItIs(t *testing.T) {
	playOn(t, operators, func(w *world.World) {
		fillBook(w, world.Decathlon)
		w.Until("18:30")
		p := w.OrderAt(world.BQ)
		fillBook(w, world.BQ)
		sendWithNoChannel(w, p)
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 1, DeadLettered: 1})
		wantAlerts(w, 1, "decathlon, whose order book is not up to date")
		wantNeverSent(w, p)
		withJob(w, func(j *job.Job) {
			_, err := j.Identify(p.Order, "")
			wantMistake(w, err, "bq or decathlon", "--account", "despatch sync")
		})

		fillBook(w, world.Decathlon)
		var proposal job.Proposal
		withJob(w, func(j *job.Job) {
			id, err := j.Identify(p.Order, "")
			if id != p.ID() {
				w.T.Errorf("typed, it is %q: %v", id, err)
			}
			proposal, err = j.ProposeRereading(w.T.Context())
			w.Must(err)
		})
		w.Start().Request(proposal.Requests...)
		w.WantOnTime(p)
		wantNoProblems(w)
	})
}

func TestRowsWithNoChannelGoByTheBooksUnlessTwoHoldTheNumber(t *testing.T) {
	playOn(t, operators, func(w *world.World) {
		w.Until("23:00")
		shared, twin, own := w.OrderAt(world.BQ), w.OrderAt(world.Decathlon), w.OrderAt(world.BQ)
		fillBook(w, world.BQ)
		fillBook(w, world.Decathlon)
		w.Vouch(own)
		w.ExportText(rowWithNoChannel(shared) + rowWithNoChannel(own))
		w.Reconcile()
		w.WantOnTime(own)
		wantNeverSent(w, shared)
		wantNeverSent(w, twin)
		wantAlerts(w, 1, "(bad_record)", "is an order of the accounts bq and decathlon")
	})
}

func TestALedgerThatFailsALookUpLeavesTheMessageOnTheQueueAndTheExportUnread(t *testing.T) {
	playOn(t, []world.Channel{world.BQ}, func(w *world.World) {
		p := w.OrderAt(world.BQ)
		fillBook(w, world.BQ)
		db, err := sql.Open("sqlite", filepath.Join(w.Dir, "despatch.db"))
		w.Must(err)
		defer db.Close()
		_, err = db.Exec(`ALTER TABLE book RENAME TO lost`)
		w.Must(err)
		sendWithNoChannel(w, p)
		w.ExportText(rowWithNoChannel(p))
		want(w, w.Run().Result, ledger.Unfinished, job.Messages{Received: 1, Released: 1})
		withJob(w, func(j *job.Job) {
			books, closeBooks := job.OpenBooks(j.Config)
			defer closeBooks()
			if rows, err := j.Warehouses[0].Read(w.T.Context(), w.At("00:00"), 0, books); !ledger.IsFailure(err) || len(rows.Bad) > 0 {
				w.T.Errorf("the export gave %+v, %v", rows, err)
			}
		})

		_, err = db.Exec(`ALTER TABLE lost RENAME TO book`)
		w.Must(err)
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		w.WantOnTime(p)
	})
}

func TestTheBooksAnswerAlikeOnceALongExportHasLoadedThem(t *testing.T) {
	playOn(t, operators, func(w *world.World) {
		w.Ledger(func(l *ledger.Ledger) {
			w.Must(l.SaveReadings("bq", []feed.Order{{Number: "7-A", Status: feed.Unshipped}, {Number: "8-A", Status: feed.NotFound}}, time.Now()))
			w.Must(l.SaveReadings("decathlon", []feed.Order{{Number: "9-A", Status: feed.Unshipped}}, time.Now()))
		})
		books, closeBooks := job.OpenBooks(w.Config)
		defer closeBooks()
		for i := range 400 {
			for number, want := range map[string]bool{"7-A": true, "8-A": false, "9-A": false} {
				if held, err := books.Holds("bq", number); held != want || err != nil {
					w.T.Fatalf("round %d, %s: %v, %v", i, number, held, err)
				}
			}
		}
	})
}
