package job_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

// syncBook is `despatch sync`, as a process of its own.
func syncBook(w *world.World, outcome ledger.Outcome) (r job.SyncResult) {
	w.T.Helper()
	withJob(w, func(j *job.Job) {
		var err error
		j.Notifier.DeliverDuring(w.T.Context(), func() { r, err = j.Sync(w.T.Context(), job.Options{}) })
		w.Must(err)
	})
	if r.Outcome != outcome {
		w.T.Fatalf("the sync was %s: %q", r.Outcome, r.Causes)
	}
	return r
}

func wantOpen(w *world.World, c world.Channel, parcels ...*world.Parcel) {
	w.T.Helper()
	var got, want []string
	w.Ledger(func(l *ledger.Ledger) {
		open, err := l.OpenUnrecorded(c.Account(), time.Now().AddDate(1, 0, 0))
		w.Must(err)
		for _, o := range open {
			got = append(got, o.ID)
		}
	})
	for _, p := range parcels {
		want = append(want, p.ID())
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		w.T.Errorf("the book has %q open, want %q", got, want)
	}
}

func placedNow(o *ordersim.Order) { o.Created = time.Now() }

func amazonCalls(w *world.World, op string) int { return w.Market.Faults.Calls()[op] }

func TestEachAccountsBookFollowsItsOrders(t *testing.T) {
	playOn(t, []world.Channel{world.Ebay, world.BQ}, func(w *world.World) {
		channels, orders := []world.Channel{world.Amazon, world.Ebay, world.BQ}, map[world.Channel][]*world.Parcel{}
		for _, c := range channels {
			orders[c] = w.OrdersAt(c, 3)
		}
		syncBook(w, ledger.Finished)
		w.Until("41:00") // Nothing runs for a day.
		for _, c := range channels {
			wantOpen(w, c, orders[c]...)
			w.Store(c).SetStatus(orders[c][0].Order, ordersim.Cancelled)
			w.Store(c).ShipElsewhere(orders[c][1].Order, "15509999999999")
			orders[c] = append(orders[c][2:], w.OrderAt(c, placedNow))
		}
		syncBook(w, ledger.Finished)
		for _, c := range channels {
			wantOpen(w, c, orders[c]...)
		}
	})
}

func TestASearchThatMissesAnOrderClosesNothingAndIsMadeGood(t *testing.T) {
	play(t, func(w *world.World) {
		known, missed := w.Order(), w.Order(func(o *ordersim.Order) { o.Unsearchable = true })
		syncBook(w, ledger.Finished)
		w.Market.SetQuirks(known.Order, ordersim.Quirks{Unsearchable: true})
		w.Market.SetQuirks(missed.Order, ordersim.Quirks{})
		time.Sleep(20 * time.Minute)
		syncBook(w, ledger.Finished)
		wantOpen(w, world.Amazon, known, missed)
	})
}

func TestAFailedSyncKeepsTheBookAndTellsAPerson(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		before := syncBook(w, ledger.Finished).Accounts[0]
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 503}))
		time.Sleep(20 * time.Minute)
		if after := syncBook(w, ledger.Unfinished).Accounts[0]; after != before {
			w.T.Errorf("the book was %+v, and is %+v", before, after)
		}
		wantOpen(w, world.Amazon, p)
		wantAlerts(w, 1, "(outage)", "order book")
		w.Heal()
		syncBook(w, ledger.Finished)
		wantNoProblems(w)
	})
}

func TestAReconciliationThatCannotSearchNamesWhatTheBookShowsAsDue(t *testing.T) {
	play(t, func(w *world.World) {
		stayed := w.Order()
		w.Export()
		w.Until("22:30")
		syncBook(w, ledger.Finished)
		w.Until("23:00")
		w.Market.Change(func(s *amazonsim.Settings) { s.SecretOverdue = true })
		w.Reconcile()
		wantAlertBy(w, w.At("23:15"), "(incomplete)", "due by the order book", stayed.Order)
	})
}

func TestServeCountsTheTimeThatASyncHangsTowardsItsAlert(t *testing.T) {
	play(t, func(w *world.World) {
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Hang: true}, "searchOrders"))
		defer w.Start().Serve()()
		w.Until("17:07")
		wantAlerts(w, 0, "(outage)")
		w.Until("17:20")
		wantAlertBy(w, w.At("17:10"), "(outage)", "order book")
	})
}

func TestSeparateSyncsCarryOnAndLeaveTheSearchesToTheReconciliation(t *testing.T) {
	play(t, func(w *world.World) {
		w.Until("22:00")
		for range 1900 {
			w.Order(dueNextWeek)
		}
		if r := syncBook(w, ledger.Unfinished).Accounts[0]; r.Open != 1600 || !r.CurrentTo.IsZero() {
			w.T.Errorf("after one sync: %+v", r)
		}
		for time.Now().Before(w.At("23:00")) {
			withJob(w, func(j *job.Job) { _, _ = j.Sync(w.T.Context(), job.Options{}) })
			time.Sleep(5 * time.Minute)
		}
		w.Ledger(func(l *ledger.Ledger) {
			state, err := l.Sync(order.FirstAccount)
			open, _, _ := l.CountOpen(order.FirstAccount)
			if w.Must(err); state.SearchFullAt.After(time.Now()) || open != 1900 {
				w.T.Errorf("the allowance is full at %s, with %d orders in the book", state.SearchFullAt, open)
			}
		})
		if searches := amazonCalls(w, "searchOrders"); searches > 20 || w.Market.Throttled() > 0 {
			w.T.Errorf("%d searches in the last hour, and %d throttled", searches, w.Market.Throttled())
		}
	})
}

func TestARunAsksWhatHasChangedInPlaceOfReadingEachOrder(t *testing.T) {
	play(t, func(w *world.World) {
		parcels := w.Orders(300)
		syncBook(w, ledger.Finished)
		time.Sleep(10 * time.Minute)
		w.Market.ShipElsewhere(parcels[0].Order, "15509999999999")
		w.Market.SetStatus(parcels[1].Order, ordersim.Cancelled)
		w.Send(parcels...)
		searches := amazonCalls(w, "searchOrders")
		w.Run()
		wantFeeds(w, 298)
		if searches = amazonCalls(w, "searchOrders") - searches; searches != 2 || amazonCalls(w, "getOrder") > 0 {
			w.T.Errorf("the run made %d searches and %d reads", searches, amazonCalls(w, "getOrder"))
		}
	})
}

func TestACopyNeverShowsThatAConfirmationFailed(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		w.Send(p)
		w.Run()
		time.Sleep(time.Hour)
		w.Ledger(func(l *ledger.Ledger) {
			o, err := l.Order(time.Now(), p.ID())
			w.Must(err)
			w.Must(l.SaveReadings(order.FirstAccount, []feed.Order{o.Seen}, time.Now()))
			if o, _ = l.Order(time.Now(), p.ID()); o.Seen.Status != feed.Unshipped || !o.Settled() {
				w.T.Errorf("an unshipped copy left it %s, with the parcel %s", o.Seen.Status, o.Parcels[0].State)
			}
		})
	})
}

// busyDay has more orders than a reconciliation can read at once. One message is lost, and one confirmation is accepted and forgotten.
func busyDay(w *world.World) (lost, forgotten *world.Parcel) {
	parcels := w.Orders(2200)
	lost, forgotten = parcels[0], parcels[1]
	w.Market.SetQuirks(forgotten.Order, ordersim.Quirks{Forget: 1})
	w.Export(parcels...)
	w.Send(parcels[1:]...)
	w.Run()
	w.Until("23:00")
	return lost, forgotten
}

func TestABusyDayIsAuditedByReport(t *testing.T) {
	play(t, func(w *world.World) {
		lost, forgotten := busyDay(w)
		r := w.Start().Reconcile(time.Now(), job.Options{Timeout: 5 * time.Minute})
		wantFindings(w, r, ledger.Finished, findings{lost.Order: "repaired", forgotten.Order: "repaired"})
		if r.TrackingNotCompared == 0 || r.TrackingNotCompared > r.Matched || r.Matched != 2198 {
			w.T.Errorf("%d matched, %d of them by report", r.Matched, r.TrackingNotCompared)
		}
	})
}

func TestWithNoReportTheOrdersAreRead(t *testing.T) {
	world.Play(t, world.Setup{Market: amazonsim.Settings{NoReportRole: true}}, func(w *world.World) {
		lost, forgotten := busyDay(w)
		r := w.Reconcile()
		wantFindings(w, r, ledger.Finished, findings{lost.Order: "repaired", forgotten.Order: "repaired"})
		if r.TrackingNotCompared != 0 || amazonCalls(w, "createReport") == 0 {
			w.T.Errorf("%d were not compared, after %d askings", r.TrackingNotCompared, amazonCalls(w, "createReport"))
		}
		wantAlerts(w, 0, "(credentials)")
	})
}

func TestADueOrderInALargeBookIsReadBeforeItIsNamed(t *testing.T) {
	play(t, func(w *world.World) {
		for range 600 {
			w.Order(dueNextWeek)
		}
		stayed, shipped, unread := w.Order(), w.Order(), w.Order()
		syncBook(w, ledger.Finished)
		w.Market.ShipElsewhere(shipped.Order, "15509999999999")
		w.Until("23:00")
		changes := amazonCalls(w, "searchOrders") + 1
		w.Market.Faults.Inject(func(call sandbox.Call) sandbox.Fault {
			if call.Op == "getOrder" || call.Op == "searchOrders" && call.N > changes {
				return sandbox.Fault{Status: 503}
			}
			return sandbox.Fault{}
		})
		r := w.Start().Reconcile(time.Now(), job.Options{Timeout: time.Minute})
		if r.Complete || !strings.Contains(strings.Join(r.Causes, " "), unread.Order) {
			w.T.Errorf("complete: %t, because of %q", r.Complete, r.Causes)
		}
		w.Heal()
		searches := amazonCalls(w, "searchOrders")
		wantFindings(w, w.Reconcile(), ledger.NeedsPerson, findings{stayed.Order: "not_despatched", unread.Order: "not_despatched"})
		if searches = amazonCalls(w, "searchOrders") - searches; searches > 1 {
			w.T.Errorf("it searched %d pages", searches)
		}
	})
}
