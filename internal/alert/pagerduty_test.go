package alert

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
)

// expectIncidents plays the events as PagerDuty would, and compares how many incidents were ever opened and how many still are.
func (e *evening) expectIncidents(when string, r *receiver, opened, stillOpen int) {
	e.t.Helper()
	open, all := map[string]bool{}, 0
	for _, body := range r.bodies {
		var got event
		e.Must(json.Unmarshal([]byte(body), &got))
		if got.Action == "resolve" {
			delete(open, got.DedupKey)
		} else if !open[got.DedupKey] {
			open[got.DedupKey], all = true, all+1
		}
	}
	e.expect("incidents opened and still open "+when, fmt.Sprint(all, len(open)), fmt.Sprint(opened, stillOpen))
}

// oneOff runs a command of its own.
func (e *evening) oneOff(work func(), channels ...Channel) {
	e.command(channels...).DeliverDuring(e.t.Context(), work)
	time.Sleep(time.Minute)
}

func (e *evening) refuse(number, carrier string) {
	e.Must(e.Ledger.Raise(time.Now(), ledger.Problem{ID: number, Account: "amazon", OrderNumber: number, Kind: ledger.ParcelRefused, Deadline: e.at("23:00"),
		Detail: "order " + number + " has a bad number, JD00" + number + "; carrier: " + carrier}))
}

func (e *evening) resolve(ids ...string) func() {
	return func() { e.Must(e.Ledger.Resolve(time.Now(), ids...)) }
}

func TestACauseIsOneIncidentUntilItsLastProblemHasClosed(t *testing.T) {
	onBoth(t, func(e *evening) {
		r := &receiver{}
		e.oneOff(func() {
			e.refuse("201-1", "Speedy Van")
			e.refuse("201-2", "Speedy Van")
			e.refuse("201-3", "DPD")
			e.raise(1, ledger.LateRate, time.Time{})
		}, r.pagerDuty(), e.webhook)
		e.expectIncidents("at first", r, 2, 2)
		e.expect("the spacing", r.calls[1].Sub(r.calls[0]), time.Second)
		e.expectIn(e.webhook.bodies[0], "2 have this reason: order … has a bad number, …; carrier: Speedy Van", "Try: despatch retry 201-1 201-2\n")

		e.oneOff(func() { e.refuse("201-4", "Speedy Van") }, r.pagerDuty())
		e.oneOff(e.resolve("201-1", "201-2"), r.pagerDuty())
		e.expectIncidents("with one order of each left", r, 2, 2)
		e.oneOff(e.resolve("201-3"), r.pagerDuty())
		e.expectIncidents("with one cause gone", r, 2, 1)

		e.oneOff(func() { e.Must(e.Ledger.Remind(time.Now(), time.Now(), e.at("23:00"))) }, r.pagerDuty())
		e.expectIncidents("after the last call", r, 3, 2)
		e.oneOff(e.resolve("201-4"), e.webhook)
		e.oneOff(func() {}, r.pagerDuty(), e.webhook)
		e.expectIncidents("once a command with the routing key has run", r, 3, 0)
	})
}

func TestANewOrderNearItsDeadlinePagesThoughItsCauseIsOld(t *testing.T) {
	onSQLite(t, func(e *evening) {
		r := &receiver{}
		e.oneOff(func() { e.refuse("201-1", "DPD") }, r.pagerDuty())
		time.Sleep(time.Until(e.at("22:42")))
		e.oneOff(func() { e.refuse("201-2", "DPD") }, r.pagerDuty())
		e.oneOff(func() { e.refuse("201-3", "DPD") }, r.pagerDuty())
		e.expectIncidents("", r, 2, 2)
	})
}

func TestAThousandReasonsAreAFewIncidents(t *testing.T) {
	onSQLite(t, func(e *evening) {
		r := &receiver{}
		var problems []ledger.Problem
		var ids []string
		for i := range 1000 {
			ids = append(ids, fmt.Sprint("message-", i))
			problems = append(problems, ledger.Problem{ID: ids[i], Kind: ledger.UnreadableMessage, Detail: fmt.Sprint("error ", i)})
		}
		e.oneOff(func() { e.Must(e.Ledger.Raise(time.Now(), problems...)) }, r.pagerDuty())
		e.expectIncidents("at first", r, mostCauses+1, mostCauses+1)
		e.oneOff(e.resolve(ids[:999]...), r.pagerDuty())
		e.expectIncidents("with one left", r, mostCauses+1, 1)
	})
}

func TestAPagerThatWasDownEndsUpWithWhatIsOpen(t *testing.T) {
	onSQLite(t, func(e *evening) {
		r := &receiver{}
		e.oneOff(func() { e.refuse("201-1", "DPD") }, r.pagerDuty())
		r.answer = refuse(http.StatusServiceUnavailable, "")
		e.oneOff(e.resolve("201-1"), r.pagerDuty())
		e.oneOff(func() { e.refuse("201-2", "DPD"); e.refuse("201-3", "Evri") }, r.pagerDuty())
		e.oneOff(e.resolve("201-3"), r.pagerDuty())
		r.answer = nil
		e.oneOff(func() {}, r.pagerDuty())
		e.expectIncidents("", r, 1, 1)
		e.expect("undelivered", e.undelivered(), 0)
	})
}

func TestAShellWithoutTheRoutingKeyLeavesAWaitingPageAlone(t *testing.T) {
	onBoth(t, func(e *evening) {
		r := &receiver{answer: refuse(http.StatusServiceUnavailable, "")}
		e.oneOff(func() { e.refuse("201-1", "DPD") }, r.pagerDuty(), e.webhook)
		e.oneOff(func() {}, e.webhook)
		e.expect("undelivered after the shell's command", e.undelivered(), 1)
		r.answer, r.bodies = nil, nil
		e.oneOff(func() {}, r.pagerDuty(), e.webhook)
		e.expectIncidents("once the pager is back", r, 1, 1)

		r.answer = refuse(http.StatusServiceUnavailable, "")
		e.oneOff(e.resolve("201-1"), r.pagerDuty(), e.webhook)
		e.oneOff(func() {}, e.webhook)
		e.expect("undelivered with a resolve waiting", e.undelivered(), 1)
		time.Sleep(31 * time.Minute)
		e.oneOff(func() {}, e.webhook)
		e.expect("undelivered once nothing has tried the pager for half an hour", e.undelivered(), 0)
	})
}

func TestAPageDoesNotExcuseAProblemThatOnlyChatWasToCarry(t *testing.T) {
	onSQLite(t, func(e *evening) {
		c := e.command((&receiver{}).pagerDuty(), &inbox{name: "webhook", down: true})
		e.raise(1, ledger.Missing, time.Time{})
		e.flushFor(c, time.Minute)
		c.Beat(e.t.Context())
		e.raise(1, ledger.Missing, time.Time{})
		e.raise(1, ledger.OrderCancelled, time.Time{})
		e.flushFor(c, time.Minute)
		c.Beat(e.t.Context())
		e.expect("beats", e.beats, 1)
	})
}

func TestADigestAndATestLeaveNoIncident(t *testing.T) {
	onSQLite(t, func(e *evening) {
		r := &receiver{}
		c := e.command(r.pagerDuty(), e.webhook)
		e.Must(c.PostDigest(e.t.Context(), time.Now(), "despatch: due", "despatch: due\n\namazon:\n- 201-1: @here"))
		e.expect("the digest", e.webhook.bodies[0], "despatch: due (info)\n\namazon:\n- 201-1: [@]here")
		e.expectIncidents("after a digest", r, 0, 0)
		e.Must(c.Test(e.t.Context(), r.pagerDuty(), "here"))
		e.expectIncidents("after a test", r, 1, 0)
	})
}

func TestAStopPagesWithoutTheLedgerAndAnotherProcessResolvesIt(t *testing.T) {
	onSQLite(t, func(e *evening) {
		r, dead := &receiver{}, &inbox{name: "sns", down: true}
		c := e.command(r.pagerDuty(), e.webhook, dead)
		c.Ledger = nil
		for range 10 {
			e.expect("all were told", c.NotifyLedgerDown(e.t.Context(), "the disk is full"), false)
			time.Sleep(15 * time.Second)
		}
		e.expectAlertsAt("18:00")
		time.Sleep(time.Until(e.at("23:52")))
		c.NotifyShutOut(e.t.Context(), e.at("23:59"), errors.New("run holds it"))
		e.expectIncidents("near the cut-off", r, 2, 2)

		e.command(r.pagerDuty()).NotifyWorking(e.t.Context())
		e.expectIncidents("once it works", r, 2, 0)
		c.NotifyWorking(e.t.Context())
		c.NotifyWorking(e.t.Context())
		e.expect("chat", strings.Join(e.webhook.cleared, "|"), "despatch: cleared, it is working again (info)")
	})
}

func TestARunsOutageJoinsThatOfTheSync(t *testing.T) {
	onSQLite(t, func(e *evening) {
		r := &receiver{}
		outage := func(id, deadline string) func() {
			return func() {
				e.Must(e.Ledger.Raise(time.Now(), ledger.Problem{ID: id, Account: "amazon", Kind: ledger.Outage, Deadline: e.at(deadline)}))
			}
		}
		for _, step := range []func(){outage("sync", "23:00"), outage("outage", "23:00"), e.resolve("sync")} {
			e.oneOff(step, r.pagerDuty(), e.webhook)
		}
		e.expectAlertsAt("18:00")
		e.expectIncidents("while the run's is open", r, 1, 1)
		for _, step := range []func(){e.resolve("outage"), outage("sync", "23:00"), outage("outage", "19:00")} {
			e.oneOff(step, r.pagerDuty(), e.webhook)
		}
		e.expectAlertsAt("18:00 18:04 18:05") // A nearer deadline is news.
		e.expectIncidents("in the second outage", r, 2, 1)
	})
}
