package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/schedule"
	rt "github.com/despatchfeed/despatch/test/reporttest"
	"github.com/despatchfeed/despatch/test/world"
)

var unavailable = world.Fail(sandbox.Fault{Status: 503})

func statusOf(w *world.World) (s report.Status) {
	w.Ledger(func(l *ledger.Ledger) {
		var err error
		s, err = report.ReadStatus(l, w.Config, time.Now(), 0)
		w.Must(err)
	})
	return s
}

func wantFailure(w *world.World, title string, since time.Time) {
	w.T.Helper()
	s := statusOf(w)
	if len(s.Failures) != 1 || s.State == report.UpToDate {
		w.T.Fatalf("%s, with the failures %+v", s.State, s.Failures)
	}
	if f := s.Failures[0]; f.Title() != title || !strings.Contains(f.Cause, "503") || f.Since.Sub(since).Abs() > 30*time.Second {
		w.T.Errorf("got %+v, want %q since %s", f, title, since)
	}
}

func wantNoFailure(w *world.World) {
	w.T.Helper()
	if s := statusOf(w); len(s.Failures) > 0 {
		w.T.Errorf("still failing: %+v", s.Failures)
	}
}

func TestAFailingQueueIsDatedFromTheFirstOfTheRunsThatMetIt(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		w.AWS.Inject(unavailable)
		began := time.Now()
		w.Run()
		wantFailure(w, "The queue is not answering", began)
		w.Run()
		wantFailure(w, "The queue is not answering", began)
		w.Heal()
		w.Run()
		wantNoFailure(w)
	})
}

func TestAFailingMarketplaceIsShownBeforeAnyAlertIsDue(t *testing.T) {
	for _, start := range []string{"17:05", "17:30"} { // At the first only the order book is at work.
		world.Play(t, world.Setup{}, func(w *world.World) {
			w.Until(start)
			w.Faults(world.Amazon).Inject(unavailable)
			began := time.Now()
			defer w.Start().Serve()()
			time.Sleep(40 * time.Second)
			wantFailure(w, "Amazon is not answering", began)
			same(t, "the headline", statusOf(w).Headline(), "Amazon is not answering")
			time.Sleep(40 * time.Minute)
			wantFailure(w, "Amazon is not answering", began)
			w.Heal()
			time.Sleep(20 * time.Minute)
			wantNoFailure(w)
		})
	}
}

func TestOneFailedPollIsNoFailureOnceTheQueueHasAnswered(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		w.Despatch(w.Order())
		w.AWS.Inject(world.FailOnce(sandbox.Fault{Status: 503}, "ReceiveMessage"))
		w.Run()
		wantNoFailure(w)
	})
}

func TestAFailureEndsOnceARunThatIsUnderWayHasBeenAnswered(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		began := s.At("2026-11-10 17:30")
		failuresAfter := func(d time.Duration) int {
			status, err := report.ReadStatus(s.Ledger, s.Config, began.Add(d), 0)
			s.Must(err)
			return len(status.Failures)
		}
		var summary ledger.Summary
		summary.SetFailing(began, "amazon", []string{"HTTP 503"})
		s.Pass(schedule.Run, began, ledger.Unfinished, summary)
		s.Pass(schedule.Run, began.Add(10*time.Minute), "", ledger.Summary{})
		same(t, "as the next run starts", failuresAfter(10*time.Minute), 1)
		same(t, "once it has gone on without a failure", failuresAfter(13*time.Minute), 0)

		summary.SetFailing(began, "amazon", nil)
		s.Pass(schedule.Run, began.Add(11*time.Minute), "", summary)
		same(t, "once it has recovered", failuresAfter(11*time.Minute), 0)
	})
}
