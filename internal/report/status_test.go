package report_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/schedule"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

func statusAt(s *rt.Shop, clock string) report.Status {
	status, err := report.ReadStatus(s.Ledger, s.Config, s.At(clock), 2)
	s.Must(err)
	return status
}

func TestANewLedgerIsNotCalledUpToDate(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		status := statusAt(s, "2026-10-25 00:30")
		same(t, "state", status.State, report.NotStarted)
		same(t, "the cut-off of a long day", status.TimeLeft()+" to "+status.CutOffText(), "24h 30m to Sun 25 Oct 23:59")
		text, err := json.Marshal(status)
		s.Must(err)
		if strings.Contains(string(text), "null") || strings.Contains(string(text), "0001-01-01") {
			t.Errorf("a script would trip on %s", text)
		}
	})
}

func TestStatusFollowsAnEvening(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		s.Pass(schedule.Run, s.At("2026-11-10 17:30"), ledger.Finished, ledger.Summary{Received: 3, Confirmed: 3})
		status := statusAt(s, "2026-11-10 21:34")
		run := status.Schedule[0]
		same(t, "within the grace", status.State, report.UpToDate)
		same(t, "slots", report.When(run.LastSlot)+", "+report.When(run.NextSlot), "Tue 10 Nov 21:30, Wed 11 Nov 17:30")
		same(t, "the last run", run.LastPass.Summary(), "3 messages, 3 parcels confirmed")

		status = statusAt(s, "2026-11-10 21:40")
		same(t, "past the grace", fmt.Sprint(status.State, status.Overdue), "needs_person[the run of Tue 10 Nov 21:30]")

		s.Pass(schedule.Run, s.At("2026-11-10 21:41"), ledger.Unfinished, ledger.Summary{Causes: []string{"a feed is open"}})
		s.Due(s.At("2026-11-10 12:00"), 4, "", noon, 0)
		attempt := ledger.NewAttempt(s.At("2026-11-10 21:42"), order.FirstAccount, false)
		attempt.FeedID, attempt.Size = "50012", 4
		s.Must(s.Ledger.SaveAttempt(attempt))
		s.Must(s.Ledger.SaveAttempt(ledger.NewAttempt(s.At("2026-11-10 21:42"), order.FirstAccount, true)))
		status = statusAt(s, "2026-11-10 22:00")
		same(t, "unfinished", status.State.Title()+": "+status.Reason(), "Work in hand: 4 unconfirmed parcels, 1 open feed, 1 unfinished run.")
		same(t, "the feed", status.OpenFeeds[0].Summary(), "Feed 50012, of 4 parcels, open since Tue 10 Nov 21:42")
		same(t, "last finished", report.When(status.Schedule[0].LastFinishedAt), "Tue 10 Nov 17:39")

		s.Pass(schedule.Reconcile, s.At("2026-11-10 23:00"), "", ledger.Summary{})
		same(t, "not ended", statusAt(s, "2026-11-10 23:01").Schedule[1].LastPass.Outcome, "not_ended")
	})
}

func TestStatusNamesAFailedPassUntilALaterOneMakesUpForIt(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		after := func(kind schedule.Kind, clock string, outcome ledger.Outcome, summary ledger.Summary, state report.State, causes ...string) {
			t.Helper()
			s.Pass(kind, s.At("2026-11-10 "+clock), outcome, summary)
			status := statusAt(s, "2026-11-10 21:00")
			same(t, "after the pass of "+clock, fmt.Sprint(status.State, status.Causes), fmt.Sprint(state, causes))
		}
		because := func(cause string) ledger.Summary { return ledger.Summary{Causes: []string{cause}} }
		after(schedule.Run, "17:30", ledger.Finished, ledger.Summary{}, report.UpToDate)
		after(schedule.Run, "17:40", "", ledger.Summary{}, report.Unfinished, "run: under way or killed")
		after(schedule.Run, "17:50", ledger.Unfinished, because(`"only_pending":true`), report.Unfinished, `run: "only_pending":true`)
		after(schedule.Run, "18:00", "", because("no queue"), report.Unfinished, "run: no queue")
		after(schedule.Run, "18:10", "", ledger.Summary{}, report.Unfinished, "run: no queue")
		after(schedule.Run, "18:20", ledger.Unfinished, ledger.Summary{OnlyPending: true}, report.UpToDate)

		const failed = "reconciliation of 2026-11-10: no export"
		after(schedule.Reconcile, "18:30", ledger.Unfinished, because("no export"), report.Unfinished, failed)
		s.Must(s.Ledger.SavePass(&ledger.Pass{Kind: "reconcile", Day: "2026-11-09", StartedAt: s.At("2026-11-10 18:40"), Outcome: ledger.Finished}))
		after(schedule.Run, "18:50", ledger.Finished, ledger.Summary{}, report.Unfinished, failed)
		after(schedule.Reconcile, "19:00", ledger.NeedsPerson, ledger.Summary{}, report.UpToDate)
	})
}

func TestStatusCountsEveryProblemAndListsTheMostPressingFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		at := s.At("2026-11-10 18:00")
		refused := s.Orders(3, rt.Leaves(at, feed.Parcel{TrackingNumber: "A"}), rt.Refused(at, "A", "bad carrier"))
		s.Must(s.Ledger.Raise(at.Add(time.Minute), ledger.Problem{ID: "credentials", Kind: ledger.Credentials}, ledger.Problem{ID: "gone", Kind: ledger.FeedStuck}))
		s.Must(s.Ledger.Resolve(at.Add(time.Minute), "gone"))
		s.Must(s.Ledger.QueueAlerts(at, func([]ledger.Problem) []ledger.Alert { return []ledger.Alert{{Channel: "webhook"}} }))

		status := statusAt(s, "2026-11-10 18:05")
		same(t, "reason", status.Reason(), "4 open problems, 1 undelivered alert, 3 unconfirmed parcels.")
		var listed []string
		for _, p := range status.Problems {
			listed = append(listed, p.ID)
		}
		same(t, "listed", listed, []string{"credentials", refused[0], refused[1]})
		if remedy := status.Problems[1].Remedy; !strings.Contains(remedy, "despatch retry "+refused[0]) {
			t.Errorf("remedy: %s", remedy)
		}
	})
}
