package job_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

func TestAKMSRefusalOnAnyQueueIsAlertedAtOnceWithThePermission(t *testing.T) {
	for name, c := range map[string]struct {
		prepare    func(*world.World) *awssim.Queue
		permission string
	}{
		"ours":        {func(w *world.World) *awssim.Queue { w.Send(w.Order()); return w.Queue }, "kms:Decrypt"},
		"dead-letter": {func(w *world.World) *awssim.Queue { w.SendBody("{"); return w.DeadLetters }, "kms:GenerateDataKey"},
		"forward":     {func(w *world.World) *awssim.Queue { w.Send(w.OrderAt(world.Shop)); return w.Forwarded }, "kms:GenerateDataKey"},
	} {
		t.Run(name, func(t *testing.T) {
			playOn(t, []world.Channel{world.Shop}, func(w *world.World) {
				queue := c.prepare(w)
				queue.BreakKey("KmsAccessDenied")
				if r := w.Run(); r.Outcome != ledger.Unfinished || w.Queue.Counts().Visible != 1 {
					w.T.Fatalf("got %+v, with %+v on the queue", r, w.Queue.Counts())
				}
				wantAlertBy(w, w.At("17:02"), "(credentials)", c.permission)

				queue.BreakKey("")
				r := w.Run()
				for _, p := range readStatus(w).Problems {
					if p.Kind == ledger.Credentials {
						w.T.Errorf("still open: %+v", p)
					}
				}
				if r.Outcome == ledger.Unfinished || w.Queue.Counts().Total() != 0 {
					w.T.Errorf("got %+v", r)
				}
			})
		})
	}
}

func TestAShortRunThatMeetsErrorsAlertsBeforeItExits(t *testing.T) {
	broken := sandbox.Fault{Status: http.StatusInternalServerError}
	for name, begin := range map[string]func(*world.World){
		"all of Amazon":  func(w *world.World) { w.Market.Faults.Inject(world.Fail(broken)) },
		"createFeed 500": func(w *world.World) { w.Market.Faults.Inject(world.Fail(broken, "createFeed")) },
		"createFeed 400": func(w *world.World) {
			w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: http.StatusBadRequest}, "createFeed"))
		},
		"all of SQS": func(w *world.World) { w.AWS.Inject(world.Fail(broken)) },
		"receives":   func(w *world.World) { w.AWS.Inject(world.Fail(broken, "ReceiveMessage")) },
		"deletes":    func(w *world.World) { w.AWS.Inject(world.Fail(broken, "DeleteMessageBatch")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			world.Play(t, world.Setup{}, func(w *world.World) {
				w.Send(w.Order())
				begin(w)
				r := w.Start().Run(job.Options{Timeout: 90 * time.Second})
				if r.Outcome == ledger.Unfinished && len(w.Alerts("(outage)")) != 1 || r.Outcome != ledger.Unfinished && r.Parcels.Confirmed != 1 {
					w.T.Errorf("got %+v, and the alerts %+v", r, w.Alerts())
				}
			})
		})
	}
}

// floodOfSlowCopies takes over a minute to dead-letter.
func floodOfSlowCopies(w *world.World) (messages int) {
	const flood = 1500
	w.AWS.OnDelete(nil) // The world's check reads the whole dead-letter queue at each delete.
	for i := range flood {
		w.SendBody(fmt.Sprint("junk ", i))
	}
	w.AWS.Inject(world.Fail(sandbox.Fault{Delay: 4500 * time.Millisecond}, "SendMessage", "DeleteMessageBatch"))
	return flood
}

func TestAFloodIsDeadLetteredOnceHoweverLongItTakes(t *testing.T) {
	t.Run("by one run", func(t *testing.T) {
		play(t, func(w *world.World) {
			flood := floodOfSlowCopies(w)
			want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: flood, DeadLettered: flood})
			if copies := w.DeadLetters.Counts().Total(); copies != flood {
				w.T.Errorf("%d copies of %d messages", copies, flood)
			}
		})
	})
	t.Run("by a run that times out, and the next", func(t *testing.T) {
		play(t, func(w *world.World) {
			flood := floodOfSlowCopies(w)
			first := w.Start().Run(job.Options{Timeout: 50 * time.Second}).Messages
			if copies := w.DeadLetters.Counts().Total(); first.Released == 0 || copies == 0 || copies != first.DeadLettered {
				w.T.Fatalf("%d copies after %+v", copies, first)
			}
			w.Run()
			if copies := w.DeadLetters.Counts().Total(); copies != flood || w.Queue.Counts().Total() != 0 {
				w.T.Errorf("%d copies of %d messages, and %+v left", copies, flood, w.Queue.Counts())
			}
		})
	})
}

// overfill sends more than the 128 MiB that a pass can hold. The bulk is in an attribute, which is quicker to simulate than a body.
func overfill(w *world.World, adjust ...func(*ordersim.Order)) (parcels []*world.Parcel) {
	w.AWS.OnDelete(nil) // The world does not know these messages.
	label := map[string]string{"label": strings.Repeat("x", 1000<<10)}
	for range 150 {
		p := w.Order(adjust...)
		w.Vouch(p)
		w.Queue.SendMessage(awssim.Message{Body: padded(w, p, 0), Attributes: label})
		parcels = append(parcels, p)
	}
	return parcels
}

func TestARunThatCannotHoldTheWholeQueueAlertsIfItIsStuckAndOtherwiseGoesOn(t *testing.T) {
	play(t, func(w *world.World) {
		parcels := overfill(w)
		if r := w.Start().Run(job.Options{Timeout: time.Minute}); r.Messages.Received >= len(parcels) {
			w.T.Fatalf("it had room, so this shows nothing: %+v", r)
		}
		wantAlerts(w, 1, "(outage)", "the hold is full")
		want(w, w.Run().Result, ledger.Finished, allDeleted(len(parcels)))
		w.WantOnTime(parcels...)
		wantNoProblems(w)
	})
}
