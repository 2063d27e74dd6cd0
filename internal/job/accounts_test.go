package job_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

// sellEverywhere places n orders on each channel, in turn.
func sellEverywhere(w *world.World, n int) (parcels []*world.Parcel) {
	for range n {
		parcels = append(parcels, w.Order())
		for _, c := range world.EveryChannel {
			parcels = append(parcels, w.OrderAt(c))
		}
	}
	return parcels
}

// splitOff parts one account's parcels from the others.
func splitOff(parcels []*world.Parcel, c world.Channel) (its, others []*world.Parcel) {
	for _, p := range parcels {
		if p.Channel.Account() == c.Account() {
			its = append(its, p)
		} else {
			others = append(others, p)
		}
	}
	return its, others
}

func wantOnQueue(w *world.World, n int) {
	if w.T.Helper(); len(w.Queue.Bodies()) != n {
		w.T.Errorf("the queue has %q, want %d messages", w.Queue.Bodies(), n)
	}
}

func openProblems(w *world.World) (open []ledger.Problem) {
	w.Ledger(func(l *ledger.Ledger) {
		var err error
		open, err = l.OpenProblems()
		w.Must(err)
	})
	return open
}

// dismiss is the whole command, from what a person types.
func dismiss(w *world.World, account, typed string) (d job.Dismissal) {
	withJob(w, func(j *job.Job) {
		var err error
		d, err = j.ProposeDismissal(account, typed)
		w.Must(err)
	})
	if r := w.Start().Request(d.Requests...); r.Outcome != ledger.Finished {
		w.T.Fatalf("dismiss %s: %+v", typed, r)
	}
	return d
}

func TestOneQueueServesEveryKindOfAccount(t *testing.T) {
	playOn(t, world.EveryChannel, func(w *world.World) {
		parcels := sellEverywhere(w, 3)
		w.Despatch(parcels...)
		want(w, w.Run().Result, ledger.Finished, job.Messages{Received: 18, Deleted: 18, Forwarded: 3})
		w.WantOnTime(parcels...)
		wantFeeds(w, 6)
		w.Until("22:00")
		r := w.Reconcile()
		if wantFindings(w, r, ledger.Finished, findings{}); r.Matched != 15 {
			w.T.Errorf("%d orders matched", r.Matched)
		}
		wantAlerts(w, 0)
	})
}

func TestTheOtherAccountsMessagesAreDeletedWhileAmazonsFeedIsStuck(t *testing.T) {
	byAccount := func(id string) string { account, _ := order.SplitID(id); return account }
	for name, group := range map[string]func(string) string{"standard": nil, "FIFO by order": world.GroupByOrder, "FIFO by account": byAccount} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			world.Play(t, world.Setup{Market: usual, Channels: world.EveryChannel, Group: group}, func(w *world.World) {
				stick(w, amazonsim.InProgress)
				parcels := sellEverywhere(w, 12) // A FIFO group gives up ten at a time.
				amazons, others := splitOff(parcels, world.Amazon)
				w.Send(parcels...)
				var r job.RunResult
				wait := meanwhile(func() { r = w.Run() })
				time.Sleep(5 * time.Minute)
				wantOnQueue(w, len(amazons))
				early := slices.IndexFunc(others, func(p *world.Parcel) bool { return !w.Shows(p) }) < 0
				w.Heal()
				if wait(); !early {
					w.T.Error("another account waited for Amazon")
				}
				want(w, r.Result, ledger.Finished, job.Messages{Received: 72, Deleted: 72, Forwarded: 12})
				w.WantOnTime(parcels...)
			})
		})
	}
}

func TestOneAccountsTroubleDelaysNoOtherAndIsToldAsItsOwn(t *testing.T) {
	for _, c := range []world.Channel{world.Amazon, world.Ebay, world.BQ} {
		for how, fault := range map[string]sandbox.Fault{"down": unavailable, "hanging": {Hang: true}, "throttled": {Status: 429}} {
			t.Run(c.Account()+" "+how, func(t *testing.T) {
				playOn(t, world.EveryChannel, func(w *world.World) {
					parcels := sellEverywhere(w, 1)
					its, others := splitOff(parcels, c)
					w.Send(parcels...)
					w.Faults(c).Inject(world.Fail(fault))
					var r job.RunResult
					wait := meanwhile(func() { r = w.Start().Run(job.Options{Timeout: 20 * time.Minute}) })
					time.Sleep(6 * time.Minute)
					wantOnQueue(w, len(its))
					wait()
					want(w, r.Result, ledger.Unfinished, job.Messages{Received: 6, Deleted: len(others), Released: len(its), Forwarded: 1})
					w.WantOnTime(others...)
					wantAlerts(w, 1)
					if open := openProblems(w); len(open) != 1 || open[0].Account != c.Account() || open[0].Kind != ledger.Outage {
						w.T.Errorf("problems: %+v", open)
					}

					w.Heal()
					want(w, w.Run().Result, ledger.Finished, allDeleted(len(its)))
					w.WantOnTime(its...)
					wantNoProblems(w)
				})
			})
		}
	}
}

func TestParcelsOfAnAccountThatWasRemovedStopEveryStartUntilTheyAreDismissed(t *testing.T) {
	playOn(t, operators, func(w *world.World) {
		p := w.OrderAt(world.BQ)
		w.Send(p)
		w.Faults(world.BQ).Inject(world.Fail(unavailable))
		w.Start().Run(job.Options{Timeout: 2 * time.Minute})
		w.Configure("", "\n  bq:", "\n  # bq:")
		withJob(w, func(j *job.Job) { wantMistake(w, j.CheckAccounts(), `"bq"`, p.Order, "despatch dismiss") })
		if d := dismiss(w, "bq", p.Order); d.Unsent != 1 {
			w.T.Errorf("got %+v", d)
		}
		withJob(w, func(j *job.Job) { w.Must(j.CheckAccounts()) })
		wantNeverSent(w, p)
		w.Configure("")
	})
}

func TestRetryAndDismissTellOneNumberAtTwoOperatorsApart(t *testing.T) {
	playOn(t, operators, func(w *world.World) {
		refused := func(o *ordersim.Order) { o.Refuse = "not today" }
		wanted, unwanted := w.OrderAt(world.BQ, refused), w.OrderAt(world.Decathlon, refused)
		w.Send(wanted, unwanted)
		w.Run()
		w.BQ.SetQuirks(wanted.Order, ordersim.Quirks{})
		var proposal job.Proposal
		withJob(w, func(j *job.Job) {
			_, err := j.Identify(wanted.Order, "")
			wantMistake(w, err, "bq or decathlon", "--account")
			_, err = j.ProposeDismissal("", wanted.Order)
			wantMistake(w, err, "bq or decathlon", "--account")
			id, err := j.Identify(wanted.Order, "BQ")
			w.Must(err)
			proposal, err = j.ProposeRetry(w.T.Context(), job.Retry{Orders: []string{id}})
			w.Must(err)
		})
		w.Start().Request(proposal.Requests...)
		w.WantOnTime(wanted)
		if open := openProblems(w); len(open) != 1 || open[0].Account != "decathlon" {
			w.T.Errorf("problems: %+v", open)
		}
		if dismiss(w, "", unwanted.ID()); w.Shows(unwanted) {
			w.T.Error(world.Describe(w.Truth(unwanted)))
		}
		wantNoProblems(w)
	})
}

func TestAPersonIsToldOnceAMonthBeforeEbaysConsentEnds(t *testing.T) {
	playOn(t, []world.Channel{world.Ebay}, func(w *world.World) {
		runWithConsentOf := func(date string) {
			w.Configure("", "kind: ebay", fmt.Sprintf("kind: ebay, consent_date: %q", date))
			p := w.OrderAt(world.Ebay)
			w.Send(p)
			w.Run()
			w.WantOnTime(p)
		}
		runWithConsentOf("2025-05-20")
		wantAlerts(w, 0)
		runWithConsentOf("2025-04-20")
		runWithConsentOf("2025-04-20")
		wantAlerts(w, 1, "(consent_ending)", "accounts.ebay.consent_date")
		if told := w.Alerts()[0].Text; !strings.Contains(told, "2026-10-") {
			w.T.Errorf("it does not say when: %s", told)
		}
		runWithConsentOf("2026-10-06")
		wantNoProblems(w)
	})
}

func TestFailingDeletesAreAlertedWhileAReconciliationWaitsForAnAccount(t *testing.T) {
	world.Play(t, world.Setup{Market: usual, Channels: world.EveryChannel}, func(w *world.World) {
		w.Despatch(sellEverywhere(w, 1)...)
		w.Until("23:00")
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 503}))
		w.AWS.Inject(world.Fail(sandbox.Fault{Status: 503}, "DeleteMessageBatch"))
		w.Reconcile()
		wantAlertBy(w, w.At("23:15"), "(outage)", "could not be deleted")
	})
}
