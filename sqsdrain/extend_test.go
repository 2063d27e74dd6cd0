package sqsdrain_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// staysHidden demands that no message shows during d.
func (w *world) staysHidden(d time.Duration) {
	w.Helper()
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Second) {
		if counts := w.queue.Counts(); counts.Visible > 0 {
			w.Fatalf("after %s the queue is %+v", w.elapsed(), counts)
		}
	}
}

func TestMessagesAreKeptHiddenFromTheFirstReceive(t *testing.T) {
	standard(t, func(w *world) {
		w.opts.Visibility = 2 * time.Second // far less than the closing polls take
		time.AfterFunc(7*time.Second, func() { w.send(3) })
		w.send(5)
		w.drains(8)
		w.staysHidden(time.Minute)
		equal(w.T, "most receives", w.queue.MostReceives(), 1)
		equal(w.T, "warned", w.warned(""), false)
	})
}

func TestExtendingOutlastsFaults(t *testing.T) {
	for name, trouble := range map[string]func(*world){
		"failing entries": func(w *world) { w.aws.SetQuirks(awssim.Quirks{EntryFailure: 0.3}) },
		"silent calls":    func(w *world) { w.spoil(hideOp, sandbox.Fault{Hang: true}, 1, 2, 3, 4) },
		"a minute's outage": func(w *world) {
			w.spoil(hideOp, sandbox.Fault{Status: http.StatusInternalServerError})
			time.AfterFunc(260*time.Second-w.elapsed(), func() { w.aws.Inject(nil) })
		},
		"credentials refused for a moment": func(w *world) {
			w.spoil(hideOp, sandbox.Fault{Status: http.StatusForbidden}, 1, 2, 3)
		},
	} {
		t.Run(name, func(t *testing.T) {
			standard(t, func(w *world) {
				w.holding(30)
				trouble(w)
				w.staysHidden(20 * time.Minute)
			})
		})
	}
}

func TestALapseIsWarnedOfAndMadeGood(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(30)
		w.spoil(hideOp, sandbox.Fault{Status: http.StatusInternalServerError})
		time.Sleep(10 * time.Minute)
		equal(w.T, "warned", w.warned("30 messages could not be kept hidden"), true)
		w.aws.Inject(nil)
		time.Sleep(time.Minute)
		w.queueIs(awssim.Counts{Hidden: 30})
	})
}

func TestAMessageTakenByAnotherReaderIsGivenUp(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(15)
		w.spoil(hideOp, sandbox.Fault{Drop: true})
		time.Sleep(6 * time.Minute)
		equal(w.T, "stolen", w.steal(), 10)
		w.aws.Inject(nil)
		time.Sleep(time.Minute)
		equal(w.T, "warned", w.warned("10 messages are no longer held"), true)
		w.closesWith(sqsdrain.Totals{Received: 15, Released: 15})
		w.queueIs(awssim.Counts{Visible: 5, Hidden: 10})
	})
}

func TestHidingStopsAtTwelveHoursWithoutAskingForMore(t *testing.T) {
	for _, visibility := range []time.Duration{5 * time.Minute, 7 * time.Hour, 12 * time.Hour} {
		standard(t, func(w *world) {
			w.opts.Visibility = visibility
			w.holding(3)
			w.staysHidden(12*time.Hour - 15*time.Second - w.elapsed())
			time.Sleep(time.Minute)
			w.queueIs(awssim.Counts{Visible: 3})
			time.Sleep(visibility)
			equal(w.T, "warned of the cap", w.warned("3 messages have been held for the 12 hours"), true)
			equal(w.T, "an extension was refused", w.warned("no longer held"), false)
		})
	}
}
