package alert

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/test/dbtest"
	"github.com/despatchfeed/despatch/test/reporttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type inbox struct {
	name   string
	down   bool
	bodies []string
	times  []string
	// cleared has the messages that say only what has closed.
	cleared []string
}

func (i *inbox) Name() string { return i.name }

func (i *inbox) Send(_ context.Context, m Message) error {
	if i.down {
		return errors.New("down")
	}
	body := textOf(m)
	if strings.Contains(m.Subject, "cleared") {
		i.cleared = append(i.cleared, body)
		return nil
	}
	i.bodies, i.times = append(i.bodies, body), append(i.times, time.Now().UTC().Format("15:04"))
	return nil
}

type evening struct {
	*reporttest.Shop
	t             *testing.T
	webhook       *inbox
	raised, beats int
}

// onBoth runs a test on each database.
func onBoth(t *testing.T, test func(*evening)) {
	t.Run("SQLite", func(t *testing.T) { onSQLite(t, test) })
	t.Run("PostgreSQL", func(t *testing.T) { play(t, dbtest.Postgres(t), test) })
}

func onSQLite(t *testing.T, test func(*evening)) {
	play(t, filepath.Join(t.TempDir(), "ledger.db"), test)
}

// play runs a test from 18:00 on a virtual clock.
func play(t *testing.T, location string, test func(*evening)) {
	synctest.Test(t, func(t *testing.T) {
		e := &evening{Shop: reporttest.Open(t, location), t: t, webhook: &inbox{name: "webhook"}}
		time.Sleep(time.Until(e.at("18:00")))
		test(e)
	})
}

func (e *evening) at(clock string) time.Time { return e.At("2026-11-10 " + clock) }

// command returns a new notifier each time, so that only the ledger remembers anything.
func (e *evening) command(channels ...Channel) *Notifier {
	return &Notifier{Ledger: e.Ledger, Channels: channels, Zone: time.UTC, Log: zap.NewNop(),
		Heartbeat: func(context.Context) error { e.beats++; return nil }}
}

func (e *evening) raise(n int, kind ledger.ProblemKind, deadline time.Time) {
	problems := make([]ledger.Problem, n)
	for i := range problems {
		e.raised++
		problems[i] = ledger.Problem{ID: fmt.Sprint("p", e.raised), Kind: kind, Deadline: deadline}
	}
	e.Must(e.Ledger.Raise(time.Now(), problems...))
}

// eachMinuteUntil calls step and then flushes.
func (e *evening) eachMinuteUntil(clock string, step func()) {
	for ; time.Now().Before(e.at(clock)); time.Sleep(time.Minute) {
		step()
		e.command(e.webhook).Flush(e.t.Context())
	}
}

func (e *evening) expect(what string, got, want any) {
	e.t.Helper()
	if got != want {
		e.t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (e *evening) expectAlertsAt(times string) {
	e.t.Helper()
	e.expect("alerts", strings.Join(e.webhook.times, " "), times)
}

func (e *evening) undelivered() int {
	alerts, err := e.Ledger.UndeliveredAlerts()
	e.Must(err)
	return len(alerts)
}

func TestAFloodIsAlertedEachHalfHourWithItsTotalAndHoldsNoOtherKind(t *testing.T) {
	onBoth(t, func(e *evening) {
		flood := func() { e.raise(12, ledger.ParcelRefused, e.at("17:00")) }
		e.eachMinuteUntil("18:10", flood)
		e.eachMinuteUntil("18:13", func() { flood(); e.raise(1, ledger.BadRecord, time.Time{}) })
		e.eachMinuteUntil("18:40", flood)
		e.eachMinuteUntil("19:35", func() {})
		e.eachMinuteUntil("19:37", func() { e.raise(1, ledger.ParcelRefused, time.Time{}) })
		e.expectAlertsAt("18:00 18:10 18:11 18:12 18:30 19:00 19:35 19:36")
		for i, total := range map[int]int{0: 12, 4: 372, 5: 480} {
			e.expect(e.webhook.bodies[i], strings.Contains(e.webhook.bodies[i], fmt.Sprint("Now open: ", total, " problems")), true)
		}
	})
}

func TestAFloodIsAlertedMoreOftenAsItsDeadlineNears(t *testing.T) {
	const times = "23:30 23:45 23:47 23:49 23:51 23:53 23:55 23:56 23:57 23:58"
	for name, deadline := range map[string]time.Time{"known": time.Date(2026, 11, 11, 0, 0, 0, 0, time.UTC), "unknown": {}} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(e *evening) {
				time.Sleep(time.Until(e.at("23:30")))
				e.eachMinuteUntil("23:59", func() { e.raise(floodSize, ledger.Missing, deadline) })
				e.expectAlertsAt(times)
			})
		})
	}
}

func TestHeldProblemsGoOutForAnEarlyCutOffALastCallAndTheEndOfAOneOffCommand(t *testing.T) {
	onBoth(t, func(e *evening) {
		c := e.command(e.webhook)
		pass := func() {
			c.DeliverDuring(e.t.Context(), func() { e.raise(floodSize, ledger.Missing, time.Time{}); time.Sleep(time.Minute) })
		}
		pass()
		c.Lasting = true
		pass()
		e.expectAlertsAt("18:00")
		c.Lasting = false
		pass()
		e.expectAlertsAt("18:00 18:03")

		e.raise(1, ledger.Missing, e.at("23:00"))
		e.expect("held", c.Flush(e.t.Context()), false)
		e.Must(e.Ledger.Remind(time.Now(), time.Now(), e.at("23:00")))
		e.expect("the last call", c.Flush(e.t.Context()), true)

		e.raise(1, ledger.Missing, time.Time{})
		c.NextCutOff = func(string, time.Time) time.Time { return e.at("18:05") }
		e.expect("just before the cut-off", c.Flush(e.t.Context()), true)
	})
}

func TestAnOutageThatComesAndGoesIsAlertedEachHalfHourAndHidesNoOther(t *testing.T) {
	onBoth(t, func(e *evening) {
		flap := func() {
			e.Must(e.Ledger.Resolve(time.Now(), "queue"))
			e.Must(e.Ledger.Raise(time.Now(), ledger.Problem{ID: "queue", Kind: ledger.Outage, Deadline: e.at("19:00")}))
		}
		e.eachMinuteUntil("18:05", flap)
		e.raise(1, ledger.Outage, time.Time{})
		e.eachMinuteUntil("18:48", flap)
		e.expectAlertsAt("18:00 18:05 18:30 18:45 18:47")
		e.expect("undelivered", e.undelivered(), 0)
	})
}

func TestAnOutageThatComesBackToStayIsAlertedWithinMinutes(t *testing.T) {
	onBoth(t, func(e *evening) {
		outage := ledger.Problem{ID: "queue", Kind: ledger.Outage}
		e.Must(e.Ledger.Raise(time.Now(), outage))
		e.eachMinuteUntil("18:05", func() {})
		e.Must(e.Ledger.Resolve(time.Now(), "queue"))
		e.Must(e.Ledger.Raise(time.Now(), outage))
		e.eachMinuteUntil("18:48", func() {})
		e.expectAlertsAt("18:00 18:10")
	})
}

func TestTheHeartbeatIsHeldWhileAnAlertHasReachedNobody(t *testing.T) {
	onBoth(t, func(e *evening) {
		topic := &inbox{name: "sns", down: true}
		c := e.command(e.webhook, topic)
		e.webhook.down = true
		c.Beat(e.t.Context())
		e.expect("beats with nothing to alert", e.beats, 1)
		e.raise(1, ledger.Outage, time.Time{})
		c.Flush(e.t.Context())
		c.Beat(e.t.Context())
		e.expect("beats with both channels down", e.beats, 1)
		topic.down = false
		time.Sleep(retryPause)
		c.Flush(e.t.Context())
		c.Beat(e.t.Context())
		e.expect("beats with one channel down", e.beats, 2)

		e.command(topic).Flush(e.t.Context())
		e.expect("undelivered once that channel is removed", e.undelivered(), 0)
		problems, err := e.Ledger.UnalertedProblems(time.Now())
		e.Must(err)
		e.expect("problems to alert afresh", len(problems), 0)
	})
}

func TestRemovingTheLastChannelDropsItsAlertsAndLosesNoProblem(t *testing.T) {
	onBoth(t, func(e *evening) {
		e.raise(1, ledger.BadRecord, time.Time{})
		e.command(&inbox{name: "sns", down: true}).Flush(e.t.Context())
		c := e.command()
		c.DeliverDuring(e.t.Context(), func() { c.Flush(e.t.Context()) })
		e.expect("undelivered after a command that finishes no pass", e.undelivered(), 1)
		c.Beat(e.t.Context())
		e.expect("undelivered after a pass", e.undelivered(), 0)
		e.expect("beats", e.beats, 1)
		e.command(e.webhook).Flush(e.t.Context())
		e.expectAlertsAt("18:00")
	})
}

func TestAFloodIsPacedByItsOwnAccountAndCutOff(t *testing.T) {
	onBoth(t, func(e *evening) {
		c := e.command(e.webhook)
		c.NextCutOff = func(account string, _ time.Time) time.Time {
			return e.at(map[string]string{"bq": "23:00", "ebay": "18:04"}[account])
		}
		alerted := func(account string, n int) bool {
			for range n {
				e.raised++
				e.Must(e.Ledger.Raise(time.Now(), ledger.Problem{ID: fmt.Sprint(account, ":", e.raised), Account: account, Kind: ledger.ParcelRefused}))
			}
			time.Sleep(time.Second)
			return c.Flush(e.t.Context())
		}
		e.expect("the start of a flood", alerted("bq", floodSize), true)
		e.expect("more of it, just before another account's cut-off", alerted("bq", 1), false)
		e.expect("another account's flood", alerted("ebay", floodSize), true)
		e.expect("more of that, just before its own cut-off", alerted("ebay", 1), true)
		e.expect("the first is still held", strings.Contains(strings.Join(e.webhook.bodies[1:], ""), "bq"), false)
	})
}
