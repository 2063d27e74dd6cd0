package web_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

func TestOrdersOfOneCauseAreShownAndThenSentAsShown(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		shown, other := s.refused(3, "no such carrier"), s.refused(1, "the address is wrong")
		s.Market.SetQuirks(shown[2].Order, ordersim.Quirks{Refuse: "not UPS either"})
		s.serve()
		question := s.get("retry?cause="+s.causeOf(shown[0].ID())).want(200, "Retry 3 orders", `<option value="Evri">`, `<option value="Second class">`).
			lacks(`name="tracking"`, other[0].Order).
			submit("carrier", " ups ").want(200, "Confirm 3 parcels?", "charges the buyer", "<b>UPS</b>", shown[0].Tracking, shown[2].Tracking)
		if s.wantUnshipped(shown...); len(s.recorded()) > 0 {
			t.Error("the question recorded an action")
		}

		s.stop()
		joined := s.refused(1, "no such carrier")
		s.serve()
		outcome := question.submit("note", "the depot\r\nchanged").later(time.Minute)
		outcome.want(200, "Not all confirmed", "1 refused again, 2 confirmed", "not UPS either", `href="retry?order=`+shown[2].Order, "sam retried")
		s.wantSentByUPS(shown[:2]...)
		s.wantUnshipped(shown[2], other[0], joined[0])
		s.get("order?q="+shown[0].Order).want(200, "by sam; carrier: ups; note: the depot changed")
	})
}

func TestAnAlertsLinkStillShowsAnOrderThatWasRefusedAgainForAnotherReason(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		p := s.refused(1, "no such carrier")[0]
		s.Market.SetQuirks(p.Order, ordersim.Quirks{Refuse: "not UPS either"})
		cause := s.causeOf(p.ID())
		s.serve()
		s.get("retry?cause="+cause).submit("carrier", "Evri").want(200, "<b>Hermes</b>", "You typed “Evri”")
		s.get("retry?cause="+cause).submit("carrier", "ups").lacks("You typed").submit().later(time.Minute).want(200, "Refused again")
		s.get("problems?cause="+cause).want(200, "not UPS either", "retry?order="+p.Order).lacks("has cleared")
	})
}

func TestADoubleTapAReloadAndTheBackButtonDoNothingTwice(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		p := s.refused(1, "no such carrier")[0]
		s.Market.SetQuirks(p.Order, ordersim.Quirks{Refuse: "no such carrier"}) // So the order stands as before, and only the key stops a repeat.
		s.serve()
		question := s.get("retry?order=" + p.Order).submit()
		before := len(s.Truth(p).Confirmations)
		var taps sync.WaitGroup
		for range 3 {
			taps.Go(func() { question.submit().want(200, "sam retried") })
		}
		taps.Wait()
		time.Sleep(time.Minute)
		question.submit().want(200, "Refused again", "no such carrier")
		question.later(time.Minute).want(200, "Already done", "See the outcome").lacks(`name="digest"`)
		if sent := len(s.Truth(p).Confirmations) - before; sent != 1 || len(s.recorded()) != 1 {
			t.Errorf("sent %d times, for %+v", sent, s.recorded())
		}
	})
}

func TestAnOrderThatChangedSinceTheQuestionIsAskedAboutAgain(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		p := s.refused(1, "no such carrier")[0]
		s.serve()
		question := s.get("retry?order="+p.Order).submit("carrier", "DHL")
		s.postJSON("retry", fmt.Sprintf(`{"orders": [%q], "carrier": "UPS"}`, p.Order)).want(200)
		question.submit().want(409, "Nothing was done", "as SHIPPED")
		time.Sleep(10 * time.Minute)
		s.wantSentByUPS(p)
	})
}

func TestAnOrderWithNoParcelNeedsItsCarrierAndNumber(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		p := s.Order()
		s.Run()
		s.serve()
		values := s.get("retry?order="+p.Order).want(200, "Nothing says that it left")
		values.submit().want(422, "give its carrier and its tracking number").lacks("--carrier")
		values.submit("carrier", "DPD", "tracking", "https://track.example/").want(422, "is a link", `value="DPD"`)
		s.Vouch(p)
		values.submit("carrier", "DPD", "tracking", p.Tracking).want(200, "Confirm 1 parcel?", "as UNSHIPPED").submit().later(time.Minute).want(200, "<h1>Confirmed")
		s.WantOnTime(p)
	})
}

func TestTheRestOfAHalfShippedOrderIsAskedForAsANewParcel(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		first := s.Order(func(o *ordersim.Order) {
			o.Items = []ordersim.Item{{ID: "11111111111111", SKU: "MUG", Quantity: 1}, {ID: "22222222222222", SKU: "PEN", Quantity: 1}}
		})
		first.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
		s.Despatch(first)
		s.serve()
		s.Until("23:20")
		rest := s.Another(first, feed.Item{SKU: "PEN", Quantity: 1})
		s.Vouch(rest)
		s.get("retry?order="+first.Order).want(200, "the rest of the order", `spellcheck="false" required`).lacks("only what should change").
			submit("carrier", "DPD", "tracking", rest.Tracking).want(200, "Confirm 1 parcel?").submit().later(time.Minute).want(200, "<h1>Confirmed")
		s.WantOnTime(first, rest)
	})
}

func TestAnOrderInSeveralParcelsAsksWhichOne(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		first := s.Order(func(o *ordersim.Order) {
			o.Items = []ordersim.Item{{ID: "11111111111111", SKU: "MUG", Quantity: 1}, {ID: "22222222222222", SKU: "PEN", Quantity: 1}}
		})
		first.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
		second := s.Another(first, feed.Item{SKU: "PEN", Quantity: 1})
		s.Market.SetQuirks(first.Order, ordersim.Quirks{Refuse: "invalid number"})
		s.Send(first, second)
		s.Run()
		s.Market.SetQuirks(first.Order, ordersim.Quirks{})
		s.serve()
		mended := s.Correction(second)
		s.Vouch(mended)
		s.get("retry?order="+first.Order).want(200, "Parcel to change", "<option>"+second.Tracking).
			submit("tracking", mended.Tracking, "replaces", second.Tracking).want(200, "Confirm 2 parcels?", "PEN").
			submit().later(20*time.Minute).want(200, "<h1>Confirmed")
		s.get("retry?order="+first.Order).submit("carrier", "UPS").want(422, "Choose the one to change").lacks("--replaces")
		if !s.Shows(first) || !s.Shows(mended) {
			t.Error(world.Describe(s.Truth(first)))
		}
	})
}

func TestTheOutcomeFollowsARetryThroughAnOutageAndARestart(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		p := s.refused(1, "no such carrier")[0]
		s.serve()
		s.Market.Faults.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Status: 503} })
		outcome := s.get("retry?order="+p.Order).submit("carrier", "UPS").submit().want(200, "<h1>Being sent", `data-live="2"`)
		s.stop()
		s.Market.Faults.Inject(nil)
		s.serve()
		outcome.later(time.Minute).want(200, "<h1>Confirmed", `data-live="20"`)
		s.wantSentByUPS(p)
	})
}

func TestADismissalSaysWhatItStopsAndKeepsItsNote(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		parcels := s.refused(2, "no such carrier")
		s.serve()
		address := "dismiss?cause=" + s.causeOf(parcels[0].ID())
		question := s.get(address).want(200, "Dismiss 2 problems?", "will not confirm 2 parcels")
		question.submit("note", strings.Repeat("n", 501)).want(422, "shorten it to 500")
		question.submit("note", markup).want(200, "<h1>Dismissed", "&lt;img").lacks("<img src=x")
		question.later(0).want(200, "Already done")
		s.get(address).want(200, "Nothing to do")
		s.get("order?q="+parcels[1].Order).want(200, "by sam; note: &lt;img")
		s.get("actions").want(200, "sam dismissed "+parcels[0].Order).lacks("<img src=x")
		s.get("api/status").want(200, `"problems": []`)
	})
}

func TestAnUnreadableMessageIsShownAsTextAndThenReadAgain(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		p := s.Order()
		body := fmt.Sprintf(`{"x": {"y": %q}, "carrier": "DPD", "tracking": %q, "z": "<script>%s"}`, p.Order, p.Tracking, strings.Repeat("é", 9000))
		s.SendBody(body, p)
		s.Run()
		s.serve()
		address := "message?id=" + ledger.UnreadableID(body)
		s.get(address).want(200, p.Order, "&lt;script&gt;", "are not shown", "Still not understood", "Enter it by hand").lacks("<script>", "Confirm 1")

		s.Configure("message: {fields: {order_number: x.y}}")
		s.serve()
		s.get("message?cause="+s.causeOf(ledger.UnreadableID(body))).want(200, "Confirm 1 parcel", "charges the buyer").submit().later(time.Minute).want(200, "<h1>Confirmed")
		s.WantOnTime(p)
		s.get(address).want(200, "no longer needs a person")
		s.get("order?q="+p.Order).want(200, "message read again", "by sam")
	})
}

func TestMessagesOfOneCauseAreReadAgainTogether(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		parcels, body := []*world.Parcel{s.Order(), s.Order()}, ""
		for _, p := range parcels {
			body = fmt.Sprintf(`{"x": {"y": %q}, "carrier": "DPD", "tracking": %q}`, p.Order, p.Tracking)
			s.SendBody(body, p)
		}
		s.Run()
		s.Configure("message: {fields: {order_number: x.y}}")
		s.serve()
		address := "message?cause=" + s.causeOf(ledger.UnreadableID(body))
		s.get("problems").want(200, `href="`+address+`">Read all 2`)
		s.get(address).want(200, "Confirm 2 parcels").submit().later(time.Minute)
		s.WantOnTime(parcels...)
	})
}

func TestAnUnreadableMessagesParcelIsEnteredByHand(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		p := s.Order()
		body := "sent " + p.Order + " by DPD\r\n\u202e"
		s.SendBody(body, p)
		s.Run()
		s.serve()
		values := s.get("retry?message="+ledger.UnreadableID(body)).want(200, "sent "+p.Order, `value="1" checked`).lacks("\u202e")
		values.submit("number", "203-9999999-9999999", "carrier", "DPD", "tracking", p.Tracking).want(422, "check the number")
		values.submit("number", p.Order+" ", "carrier", "DPD", "tracking", p.Tracking, "only", "1").want(200, "problem is then closed").submit().later(time.Minute)
		s.WantOnTime(p)
		s.get("api/status").want(200, `"problems": []`)
	})
}

func TestARunAndAReconciliationStartAtOnceFromThePage(t *testing.T) {
	playServed(t, noRuns, func(s *served) {
		s.Run()
		s.serve()
		queued, lost, since := s.Order(), s.Order(), time.Now()
		s.Despatch(queued)
		question := s.get("run").want(200, "Run now?")
		question.submit().later(time.Second).want(200, "The run has started").later(15*time.Minute).want(200, "The run has finished", "1 parcel confirmed", "sam asked for a run")
		question.submit().want(200, "The run has finished")
		s.Export(lost)
		question = s.get("reconcile").want(200, `value="2026-10-06"`)
		question.submit("date", "2026-10-07").want(422, "has not come yet")
		question.submit("date", "2026-10-06").later(15*time.Minute).want(200, "The reconciliation has finished", "1 repaired")
		if s.WantOnTime(queued, lost); !slices.Equal(s.passesSince(since), []string{"run", "reconcile"}) {
			t.Errorf("passes: %v", s.passesSince(since))
		}
	})
}

func TestAnAddressOrAFormThatIsWrongSaysSo(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		s.Run()
		s.serve()
		s.get("retry").want(400, "names no order")
		s.get("retry?cause=refused-000000000000").want(200, "Nothing to do")
		s.get("retry?order=%00nonsense").submit().want(422, "order number")
		s.get("retry?"+strings.Repeat("order=1&", 1001)).want(422, "at most 1000")
		s.get("dismiss?id=nonsense").want(422, "no order or problem")
		s.get("message?id=nonsense").want(404, "No message")
		s.get("action?id=%ff").want(404, "no such action")
		s.get("run").submit("key", "").want(400, "incomplete")
		if len(s.recorded()) > 0 {
			t.Errorf("recorded: %+v", s.recorded())
		}
	})
}

func TestInShadowThePageSaysThatNothingIsSent(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		unread := s.Order()
		body := fmt.Sprintf(`{"x": {"y": %q}, "carrier": "DPD", "tracking": %q}`, unread.Order, unread.Tracking)
		s.SendBody(body, unread)
		p := s.refused(1, "no such carrier")[0]
		s.Configure("shadow: true\nmessage: {fields: {order_number: x.y}}")
		s.serve()
		s.get("run").want(200, "Nothing will be sent").lacks("is charged as")
		s.get("retry?order="+p.Order).want(422, "Nothing will be sent")
		s.postJSON("retry", `{"refused": true}`).want(422, "shadow mode")
		s.get("message?id="+ledger.UnreadableID(body)).want(200, "Nothing will be sent").lacks("charges the buyer").
			submit().later(time.Minute).want(200, "<h1>Not sent", "shadow mode")
		s.wantUnshipped(p, unread)
	})
}
