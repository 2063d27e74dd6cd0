package job_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/world"
)

// passes lists what has been started since a time, such as "run 17:30" and "reconcile 23:00 of 2026-10-06".
func passes(w *world.World, since time.Time, onlyDone bool) (all []string) {
	w.Ledger(func(l *ledger.Ledger) {
		found, err := l.PassesSince(since)
		w.Must(err)
		for _, p := range found {
			text := p.Kind + p.StartedAt.In(w.Config.Calendar.Zone()).Format(" 15:04")
			if p.Day != "" {
				text += " of " + p.Day
			}
			if p.Outcome.Done() || !onlyDone {
				all = append(all, text)
			}
		}
	})
	return all
}

func wantPasses(w *world.World, since time.Time, want ...string) {
	w.T.Helper()
	if got := passes(w, since, false); !slices.Equal(got, want) {
		w.T.Errorf("passes: %q\nwant:   %q", got, want)
	}
}

func TestAFirstStartRunsAtOnceAndTwoServersDoEachSlotOnce(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		w.Until("22:00")
		started := time.Now()
		defer w.Start().Serve()()
		defer w.Start().Serve()()
		w.Until("24:00")
		wantPasses(w, started, "run 22:00", "reconcile 23:00 of 2026-10-06", "reconcile 23:40 of 2026-10-06")
		if wantAlerts(w, 0); len(w.Beats()) != 3 {
			w.T.Errorf("heartbeats at %v", w.Beats())
		}
	})
}

func TestMissedSlotsAreMadeUpOnceEachForItsOwnDate(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		w.Run()
		w.Until("41:00")
		w.Export()
		w.Until("34:00")
		back := time.Now()
		stop := w.Start().Serve()
		w.Until("11:00")
		stop()
		defer w.Start().Serve()()
		w.Until("12:00")
		wantPasses(w, back, "reconcile 10:00 of 2026-10-07", "reconcile 10:00 of 2026-10-06", "run 10:01")
		wantAlerts(w, 1)
		wantAlerts(w, 1, "(missed_slot)", "8 slots")
	})
}

func TestASlotKeptWaitingByAnotherCommandIsNotMissed(t *testing.T) {
	world.Play(t, world.Setup{Market: amazonsim.Settings{QueueTime: 30 * time.Minute}}, func(w *world.World) {
		defer w.Start().Serve()()
		w.Until("17:25")
		w.Send(w.Order())
		w.Run()
		w.Until("18:30")
		wantPasses(w, w.At("17:20"), "run 17:25", "run 17:55")
		wantAlerts(w, 0)
	})
}

func TestACommandThatHangsWithTheLockIsAlertedAsAMissedSlot(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		defer w.Start().Serve()()
		w.Until("22:30")
		w.Ledger(func(l *ledger.Ledger) {
			_, release, err := l.Lock(w.T.Context(), "run", time.Now())
			w.Must(err)
			defer release()
			w.Until("23:07")
			wantAlerts(w, 1, "(missed_slot)", "reconcile at 23:00")
		})
	})
}

func TestARetryThatAwaitsAFeedReceivesNothing(t *testing.T) {
	world.Play(t, world.Setup{Market: amazonsim.Settings{Stuck: amazonsim.InProgress}}, func(w *world.World) {
		w.Until("17:31")
		p := w.Order()
		w.Send(p)
		defer w.Start().Serve()()
		w.Until("20:00")
		if tries := passes(w, time.Time{}, false); len(tries) < 5 || len(tries) > 15 || w.Queue.MostReceives() != 1 {
			w.T.Errorf("%d receives, in %q", w.Queue.MostReceives(), tries)
		}
		w.Heal()
		w.Until("20:35")
		if w.WantOnTime(p); w.Queue.Counts().Total() != 0 {
			w.T.Error("the message waited for the next slot")
		}
	})
}

func TestARunsRetryNeverComesBetweenTheTriesOfAReconciliation(t *testing.T) {
	world.Play(t, world.Setup{Market: amazonsim.Settings{Stuck: amazonsim.InProgress}}, func(w *world.World) {
		w.Until("21:00")
		w.Send(w.Order().Untracked())
		w.Must(os.Remove(w.ExportPath()))
		defer w.Start().Serve()()
		w.Until("23:52")
		late, since := w.Order(), w.At("23:00")
		w.Export(late)
		w.Until("24:00")
		w.WantOnTime(late)
		if tries := passes(w, since, false); slices.ContainsFunc(tries, func(p string) bool { return p[:6] == "run 23" && p < "run 23:52" }) {
			w.T.Errorf("passes: %q", tries)
		}
	})
}

func TestALedgerThatFailsIsAlertedWithoutItAndWorkResumes(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		p, parcel := w.Start(), w.Order()
		defer p.Serve()()
		w.Until("17:10")
		w.Send(parcel)
		p.ProtectLedger()
		w.Until("19:00")
		wantAlerts(w, 1, "cannot work", "readonly")
		p.MendDisk()
		w.Until("19:05")
		w.WantOnTime(parcel)
	})
}

func TestAnAlertThatCannotBeDeliveredIsKeptAndHoldsUpNothing(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		w.Webhook.Inject(world.Fail(sandbox.Fault{Hang: true}))
		p := w.Order()
		w.SendBody("junk")
		w.Send(p)
		defer w.Start().Serve()()
		time.Sleep(time.Minute)
		w.WantOnTime(p)
		w.Until("19:00")
		w.Heal()
		w.Until("19:01")
		wantAlerts(w, 1)
		wantAlerts(w, 1, "(unreadable)", "could not be delivered until now")
	})
}
