package alert

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
)

func (e *evening) expectIn(text string, phrases ...string) {
	e.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			e.t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

// flushFor looks as serve does.
func (e *evening) flushFor(c *Notifier, d time.Duration) {
	for until := time.Now().Add(d); time.Now().Before(until); time.Sleep(time.Minute) {
		c.Flush(e.t.Context())
	}
}

func TestABacklogIsOneMessageWithTheTimeThatIsLeftOnDelivery(t *testing.T) {
	onSQLite(t, func(e *evening) {
		topic := &inbox{name: "sns"}
		c := e.command(e.webhook, topic)
		e.webhook.down = true
		for range 5 {
			e.raise(1, ledger.BadRecord, e.at("23:00"))
			e.flushFor(c, time.Minute)
		}
		e.Must(e.Ledger.Resolve(time.Now(), "p1"))
		time.Sleep(time.Until(e.at("22:30")))
		e.webhook.down = false
		e.flushFor(c, 2*time.Minute)
		e.expect("alerts on the channel that worked", len(topic.bodies), 5)
		e.expectAlertsAt("22:30")
		e.expectIn(e.webhook.bodies[0], "5 problems to look at (critical)", "Time left: 30m", "raised 4h 30m ago", "Closed since this was found: 1 of 5")
	})
}

func TestRetryAfterHoldsTheChannelForEveryCommand(t *testing.T) {
	onBoth(t, func(e *evening) {
		r := &receiver{answer: refuse(http.StatusTooManyRequests, "slow down", "Retry-After", "300")}
		for range 7 {
			e.raise(1, ledger.BadRecord, time.Time{})
			e.command(Webhook{r.endpoint()}).DeliverDuring(e.t.Context(), func() {})
			r.answer = nil
			time.Sleep(time.Minute)
		}
		e.expect("the wait", r.calls[1].Sub(r.calls[0]), 5*time.Minute)
		e.expect("the spacing", r.calls[2].Sub(r.calls[1]), time.Second)
		e.expect("undelivered", e.undelivered(), 0)
	})
}

func TestAOneOffCommandWaitsOutAShortPause(t *testing.T) {
	onSQLite(t, func(e *evening) {
		r := &receiver{}
		r.answer = func(w http.ResponseWriter, request *http.Request) {
			r.answer = nil
			refuse(http.StatusTooManyRequests, "", "Retry-After", "5")(w, request)
		}
		e.command(Teams{r.endpoint()}).DeliverDuring(e.t.Context(), func() { e.raise(1, ledger.BadRecord, time.Time{}) })
		e.expect("delivered", len(r.bodies), 1)
		e.expect("the wait", r.calls[1].Sub(r.calls[0]), 5*time.Second)
	})
}

func TestALastingRefusalIsShownBackedOffAndExpiresOnceNobodyNeedsIt(t *testing.T) {
	onSQLite(t, func(e *evening) {
		r := &receiver{answer: refuse(http.StatusGone, "channel_is_archived")}
		c := e.command(Webhook{r.endpoint()})
		e.raise(1, ledger.BadRecord, time.Time{})
		e.flushFor(c, 40*time.Minute)
		var minutes []float64
		for _, at := range r.calls {
			minutes = append(minutes, at.Sub(r.calls[0]).Minutes())
		}
		e.expect("the minutes of its tries", fmt.Sprint(minutes), "[0 1 3 7 15 25 35]")
		waiting, err := e.Ledger.UndeliveredAlerts()
		e.Must(err)
		e.expect("the reason", waiting[0].Failure, "it answered 410 Gone: channel_is_archived")

		time.Sleep(alertLife)
		c.Flush(e.t.Context())
		c.Beat(e.t.Context())
		e.expect("undelivered and beats while nobody has heard of an open problem", fmt.Sprint(e.undelivered(), e.beats), "1 0")
		e.Must(e.Ledger.Resolve(time.Now(), "p1"))
		c.Flush(e.t.Context())
		c.Beat(e.t.Context())
		e.expect("undelivered and beats once it has closed", fmt.Sprint(e.undelivered(), e.beats), "0 1")

		c = e.command(Webhook{r.endpoint()}, &inbox{name: "sns"})
		e.raise(1, ledger.BadRecord, time.Time{})
		c.Flush(e.t.Context())
		time.Sleep(alertLife)
		c.Flush(e.t.Context())
		e.expect("undelivered once another channel has carried it", e.undelivered(), 0)
	})
}

func TestAChannelThatHangsDelaysNoOther(t *testing.T) {
	onSQLite(t, func(e *evening) {
		hung, sound := &receiver{answer: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }}, &receiver{}
		began := time.Now()
		e.command(Webhook{hung.endpoint()}, Teams{sound.endpoint()}).DeliverDuring(e.t.Context(), func() {
			e.raise(1, ledger.BadRecord, time.Time{})
			time.Sleep(poll + time.Second)
			e.raise(1, ledger.Outage, time.Time{})
			time.Sleep(time.Minute)
		})
		e.expect("the first", sound.calls[0].Sub(began), poll)
		e.expect("the second", sound.calls[1].Sub(began), poll+gap)
	})
}

func TestChatHearsOnceWhenAWholeCauseHasCleared(t *testing.T) {
	onBoth(t, func(e *evening) {
		c := e.command(e.webhook)
		c.Shadow = true
		e.raise(3, ledger.BadRecord, time.Time{})
		e.flushFor(c, time.Minute)
		e.Must(e.Ledger.Resolve(time.Now(), "p1", "p2"))
		e.flushFor(c, time.Minute)
		e.expect("cleared while one is open", len(e.webhook.cleared), 0)
		e.raise(1, ledger.Outage, time.Time{})
		e.Must(e.Ledger.Resolve(time.Now(), "p3", "p4"))
		e.flushFor(c, 10*time.Minute)
		e.expect("cleared", len(e.webhook.cleared), 1)
		e.expectIn(e.webhook.cleared[0], "despatch (shadow): 3 problems cleared (info)", "p3: closed at 18:02")
		e.expectIn(e.webhook.bodies[0], "despatch (shadow): 3 problems to look at", "This is from a shadow")
	})
}
