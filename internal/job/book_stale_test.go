package job_test

import (
	"net/http"
	"strings"
	"sync"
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

// fillLargeBook places enough orders that a reconciliation searches only what has changed.
func fillLargeBook(w *world.World) {
	for range 510 {
		w.Order(dueNextWeek)
	}
	syncBook(w, ledger.Finished)
}

func TestANewlyConfiguredMarketplaceIsListedWhole(t *testing.T) {
	playOn(t, []world.Channel{world.Germany}, func(w *world.World) {
		w.Configure("", ", other_marketplaces: [DE]", "")
		stayed := w.OrderAt(world.Germany)
		fillLargeBook(w)
		w.Configure("")
		w.Until("22:30")
		wantFindings(w, w.Reconcile(), ledger.NeedsPerson, findings{stayed.Order: "not_despatched"})
	})
}

func TestAnOrderThatAReportShowsAsShippedIsReadBeforeItGoesInAFeed(t *testing.T) {
	play(t, func(w *world.World) {
		var parcels []*world.Parcel
		for range 30 {
			parcels = append(parcels, w.Order(dueNextWeek))
		}
		syncBook(w, ledger.Finished)
		w.Market.ShipElsewhere(parcels[0].Order, "15509999999999")
		w.Until("24:00") // The listing of shipped orders is now too far behind for a run.
		w.Ledger(func(l *ledger.Ledger) {
			w.Must(l.SaveReported(time.Now(), order.FirstAccount, []feed.Order{{Number: parcels[0].Order, Status: feed.Shipped, FromReport: true}}))
		})
		w.Send(parcels...)
		w.Run()
		wantFeeds(w, 29)
	})
}

func TestACopyOfAnOrderThatWasNotFoundRefusesNoParcel(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		w.Ledger(func(l *ledger.Ledger) {
			w.Must(l.SaveReadings(order.FirstAccount, []feed.Order{{Number: p.Order, Status: feed.NotFound}}, time.Now()))
		})
		time.Sleep(time.Hour)
		w.Send(p)
		w.Run()
		w.WantOnTime(p)
	})
}

func TestAReportThatNeverComesDoesNotKeepTheSearchesFromTheAudit(t *testing.T) {
	t.Parallel()
	world.Play(t, world.Setup{Market: amazonsim.Settings{ReportTime: 9 * time.Hour}}, func(w *world.World) {
		lost, forgotten := busyDay(w)
		r := w.Start().Reconcile(time.Now(), job.Options{Timeout: 30 * time.Minute})
		wantFindings(w, r, ledger.Finished, findings{lost.Order: "repaired", forgotten.Order: "repaired"})
	})
}

func TestARunKeepsCountOfWhatASyncSpendsBesideIt(t *testing.T) {
	play(t, func(w *world.World) {
		w.Send(w.Orders(30)...)
		fullAt := time.Now().Add(30 * time.Minute).Truncate(time.Second)
		run := w.Start()
		var once sync.Once
		run.WrapHTTP = func(r *http.Request, next world.RoundTripper) (*http.Response, error) {
			if strings.HasSuffix(r.Header.Get("X-Amz-Target"), "ReceiveMessage") {
				once.Do(func() {
					w.Must(run.Ledger.ChangeSync(order.FirstAccount, func(s *ledger.Sync) { s.SearchFullAt = fullAt }))
				})
			}
			return next(r)
		}
		run.Run(job.Options{})
		w.Ledger(func(l *ledger.Ledger) {
			state, err := l.Sync(order.FirstAccount)
			if w.Must(err); !state.SearchFullAt.After(fullAt) {
				w.T.Errorf("the allowance is full at %s, want after %s", state.SearchFullAt, fullAt)
			}
		})
	})
}

func TestAForgottenConfirmationFromBeforeTheLookBackIsRepairedWhenDue(t *testing.T) {
	t.Parallel()
	world.Play(t, world.Setup{Config: "reconcile: {lookback_days: 0}"}, func(w *world.World) {
		p := w.Order(func(o *ordersim.Order) { o.Deadline, o.Forget = o.Deadline.AddDate(0, 0, 1), 1 })
		fillLargeBook(w)
		w.Send(p)
		w.Run()
		w.Until("47:00")
		w.ExportText("")
		w.Reconcile()
		w.WantOnTime(p)
	})
}

func TestALargeBookIsListedWholeAgainAndFindsWhatWasMissed(t *testing.T) {
	play(t, func(w *world.World) {
		missed := w.Order(dueNextWeek, func(o *ordersim.Order) { o.Unsearchable = true })
		fillLargeBook(w)
		w.Market.SetQuirks(missed.Order, ordersim.Quirks{})
		w.Until("25:00")
		syncBook(w, ledger.Finished)
		w.Ledger(func(l *ledger.Ledger) {
			w.Must(l.ViewKnown(time.Now(), []string{missed.ID()}, func(k ledger.Known) error {
				if k.Copy == nil {
					w.T.Error("the book has no copy of it")
				}
				return nil
			}))
		})
	})
}

func TestARunDoesNotTrustABookThatWasSyncedLongAgo(t *testing.T) {
	play(t, func(w *world.World) {
		var parcels []*world.Parcel
		for range 30 {
			parcels = append(parcels, w.Order(dueNextWeek))
		}
		syncBook(w, ledger.Finished)
		w.Market.ShipElsewhere(parcels[0].Order, "15509999999999")
		w.Until("24:00")
		w.Send(parcels...)
		w.Run()
		wantFeeds(w, 29)
	})
}

func TestARowIsNotSentOnACopyAloneWhileReadsAreDown(t *testing.T) {
	play(t, func(w *world.World) {
		shipped, lost := w.Order(), w.Order()
		fillLargeBook(w)
		w.Market.ShipElsewhere(shipped.Order, "15509999999999")
		w.Export(shipped, lost)
		w.Until("23:30")
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 503}, "getOrder"))
		w.Reconcile()
		wantNeverSent(w, shipped)
		w.WantOnTime(lost)
	})
}
