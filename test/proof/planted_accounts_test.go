package proof

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/sqsdrain"
	"github.com/despatchfeed/despatch/test/world"
)

// copiesLater acknowledges each copy at once, and makes it after a wait.
type copiesLater struct {
	sqsdrain.API
	wait func(body string) time.Duration
}

func (q copiesLater) SendMessage(ctx context.Context, in *sqs.SendMessageInput, options ...func(*sqs.Options)) (*sqs.SendMessageOutput, error) {
	time.AfterFunc(q.wait(*in.MessageBody), func() { _, _ = q.API.SendMessage(context.WithoutCancel(ctx), in, options...) })
	return &sqs.SendMessageOutput{MessageId: aws.String("later")}, nil
}

func forwardsTwoBoxes(w *world.World, p *world.Process) {
	first := w.OrderAt(world.Shop)
	w.Send(first, w.Another(first))
	run(p)
	time.Sleep(time.Minute)
}

// rewrites changes the text of the calls that are picked.
func rewrites(picked func(*http.Request) bool, from, to string) httpFault {
	return func(r *http.Request, next world.RoundTripper) (*http.Response, error) {
		if picked(r) {
			r = withBody(r.Context(), r, strings.ReplaceAll(readAll(r.Body), from, to))
		}
		return next(r)
	}
}

// blamesDecathlon gives each of B&Q's problems to the other operator.
var blamesDecathlon = inHTTP(rewrites(isAlert, "bq:", "decathlon:"))

// bqIsDown has a run meet an outage at B&Q, for long enough to matter to an order that is due at 17:55.
func bqIsDown(w *world.World, p *world.Process) {
	w.Until("17:29")
	w.Send(w.OrderAt(world.BQ, func(o *ordersim.Order) { o.Deadline = w.At("17:55") }))
	w.Faults(world.BQ).Inject(world.Fail(sandbox.Fault{Status: 503}))
	w.Until("17:30")
	p.Run(job.Options{Timeout: 26 * time.Minute})
	w.CheckLateOrdersWereAlerted(time.Now())
}

// losesReply has a run confirm one parcel, and not hear that it did.
func losesReply(c world.Channel, operation string) func(*world.World, *world.Process) {
	return func(w *world.World, p *world.Process) {
		w.Send(w.OrderAt(c))
		w.Faults(c).Inject(world.FailOnce(sandbox.Fault{LoseReply: true}, operation))
		run(p)
	}
}

func confirmsAtEbay(w *world.World, p *world.Process) { w.Send(w.OrderAt(world.Ebay)); run(p) }

var plantedAccountFaults = []plantedFault{
	{"a repeat at eBay without a read", world.ConfirmedTwice, inHTTP(resendsBlindly("/shipping_fulfillment")), losesReply(world.Ebay, "createShippingFulfillment")},
	{"a repeat at Mirakl without a read", world.ConfirmedTwice, inHTTP(resendsBlindly("/ship")), losesReply(world.BQ, "OR24")},
	{"a delete before the copy", world.NotCopied,
		func(p *world.Process) {
			p.Queue = copiesLater{p.Queue, func(string) time.Duration { return time.Second }}
		}, forwardsTwoBoxes},
	{"a copy that overtakes another", world.OutOfOrder,
		func(p *world.Process) {
			wait := time.Minute
			p.Queue = copiesLater{p.World().AWS.SQS(), func(string) time.Duration { wait /= 2; return wait }}
		}, forwardsTwoBoxes},
	{"a copy with other attributes", world.WrongCopy,
		func(p *world.Process) { p.WrapHTTP = rewrites(p.World().IsForward, "Leeds", "Hull") }, forwardsTwoBoxes},
	{"another account's outage alert, for an outage", world.SilentOutage, blamesDecathlon, bqIsDown},
	{"another account's outage alert, for a late order", world.SilentlyLate, blamesDecathlon, bqIsDown},
	{"an alert about the same number at another operator", world.SilentlyLate, blamesDecathlon,
		func(w *world.World, p *world.Process) {
			w.Send(w.OrderAt(world.BQ, func(o *ordersim.Order) { o.Refuse = "never" }))
			run(p)
			w.CheckLateOrdersWereAlerted(w.At("24:00"))
		}},
	{"an alert after Germany's midnight and before London's", world.SilentlyLate, inHTTP(alertsHoursLater),
		func(w *world.World, p *world.Process) {
			w.Export(w.OrderAt(world.Germany, func(o *ordersim.Order) { o.Refuse = "never" }))
			w.Until("20:30")
			reconcile(p)
			w.Until("23:59")
			w.CheckLateOrdersWereAlerted(time.Now())
		}},
	{"a buyer in the log", world.BuyerShown, func(p *world.Process) { p.Log = p.Log.With(zap.String("buyer", ebaysim.Buyer)) }, confirmsAtEbay},
	{"a buyer in the ledger", world.BuyerShown,
		func(p *world.Process) {
			p.World().Must(p.Ledger.SavePass(&ledger.Pass{Summary: ledger.Summary{Causes: []string{miraklsim.Buyer}}}))
		}, confirmsAtEbay},
	{"a buyer in an alert", world.BuyerShown, inHTTP(rewrites(isAlert, "bq:", miraklsim.Buyer)),
		func(w *world.World, p *world.Process) { w.Send(w.NoSuchOrder(world.BQ)); run(p) }},
}

func TestTheCheckerCatchesEachFaultPlantedInOneAccount(t *testing.T) {
	wantCaught(t, world.Setup{Channels: world.EveryChannel, Group: world.GroupByOrder}, plantedAccountFaults)
}
