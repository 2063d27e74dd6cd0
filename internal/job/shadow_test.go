package job_test

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/reconcile"
	"github.com/despatchfeed/despatch/test/world"
)

var confirmedChannels = []world.Channel{world.Amazon, world.Ebay, world.BQ, world.Decathlon}

func playShadow(t *testing.T, story func(*world.World)) {
	t.Helper()
	t.Parallel()
	world.Play(t, world.Setup{Market: usual, Channels: world.EveryChannel, Config: "shadow: true"}, story)
}

func oldJobConfirms(w *world.World, parcels ...*world.Parcel) {
	for _, p := range parcels {
		w.Store(p.Channel).ShipElsewhere(p.Order, p.Tracking)
	}
}

// countWrites counts a process's calls that could change a marketplace or a forward account's queue.
func countWrites(p *world.Process, writes *atomic.Int64) *world.Process {
	p.WrapHTTP = func(r *http.Request, next world.RoundTripper) (*http.Response, error) {
		harmless := r.Method == http.MethodGet || r.URL.Path == "/hook" || strings.HasSuffix(r.URL.Path, "/token") ||
			strings.HasPrefix(r.URL.Path, "/reports/") || r.Header.Get("X-Amz-Target") != "" && !p.World().IsForward(r)
		if !harmless {
			writes.Add(1)
		}
		return next(r)
	}
	return p
}

func TestAShadowWritesNothingAndTheSameShopWithoutItDoes(t *testing.T) {
	playShadow(t, func(w *world.World) {
		var writes atomic.Int64
		var parcels []*world.Parcel
		for _, c := range confirmedChannels {
			urgent := w.OrderAt(c, func(o *ordersim.Order) { o.Deadline = w.At("17:08") })
			parcels = append(parcels, urgent, w.OrderAt(c))
		}
		w.Send(append(parcels, w.OrderAt(world.Shop))...)
		want(w, countWrites(w.Start(), &writes).Run(job.Options{}).Result, ledger.Finished, job.Messages{Received: 9, Deleted: 1, Released: 8})
		for _, p := range parcels {
			countWrites(w.Start(), &writes).Request(&ledger.Request{Verb: ledger.RetryOrder, Target: p.ID()})
		}
		stop := countWrites(w.Start(), &writes).Serve()
		w.Until("24:30")
		stop()
		wantFeeds(w)
		wantCopies(w, 0)
		for _, p := range parcels {
			if got := w.Truth(p).Confirmations; len(got) > 0 {
				t.Errorf("%s was sent: %+v", p.ID(), got)
			}
		}
		if writes.Load() > 0 {
			t.Errorf("the shadow made %d writes", writes.Load())
		}

		w.Configure("")
		want(w, countWrites(w.Start(), &writes).Run(job.Options{}).Result, ledger.Finished, allDeleted(8))
		if writes.Load() == 0 {
			t.Error("the count misses real writes")
		}
	})
}

func TestAShadowsAdaptersCannotWriteWhateverIsDecided(t *testing.T) {
	playShadow(t, func(w *world.World) {
		var writes atomic.Int64
		p := countWrites(w.Start(), &writes)
		for _, a := range p.Accounts {
			_, feeds := a.Market.(market.Batcher)
			if err := a.Market.Confirm(t.Context(), market.Shipment{Parcel: feed.Parcel{OrderNumber: "1"}}); feeds || !errors.Is(err, market.ErrNotApplied) {
				t.Errorf("%s takes feeds (%t), or answers a confirmation with %v", a.Name, feeds, err)
			}
		}
		if _, reports := p.Accounts[0].Market.(market.Reporter); !reports {
			t.Error("Amazon has lost its order reports")
		}
		if _, err := p.Queue.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: aws.String(w.Forwarded.URL()), MessageBody: aws.String("{}")}); err == nil {
			t.Error("a message was forwarded")
		}
		w.SendBody("not a parcel")
		want(w, p.Run(job.Options{}).Result, ledger.NeedsPerson, job.Messages{Received: 1, DeadLettered: 1})
		if writes.Load() > 0 {
			t.Errorf("the shadow made %d writes", writes.Load())
		}
	})
}

func TestWaitingForTheOldJobCausesNoAlertAndNoRepeatedRun(t *testing.T) {
	playShadow(t, func(w *world.World) {
		stop := w.Start().Serve()
		defer stop()
		tomorrow := w.Order(func(o *ordersim.Order) { o.Deadline = o.Deadline.Add(24 * time.Hour) })
		tonight := append(w.Orders(60), w.OrderAt(world.Ebay), w.OrderAt(world.BQ))
		w.Despatch(append(tonight, tomorrow)...)
		w.Until("21:45")
		oldJobConfirms(w, tonight...)
		w.Until("25:00")
		wantAlerts(w, 0)
		if left := w.Queue.Messages(); len(left) != 1 || !strings.Contains(left[0].Body, tomorrow.Order) {
			t.Errorf("the queue has %+v, want only tomorrow's order", left)
		}
		w.Ledger(func(l *ledger.Ledger) {
			passes, err := l.RecentPasses(100)
			w.Must(err)
			for i, p := range passes {
				if p.Outcome != ledger.Finished || i > 0 && passes[i-1].StartedAt.Sub(p.StartedAt) < 15*time.Minute && p.StartedAt.After(w.At("17:30").AddDate(0, 0, -1)) {
					t.Errorf("unfinished or repeated: %+v", p)
				}
			}
			if len(w.Beats()) != len(passes) {
				t.Errorf("%d heartbeats for %d passes", len(w.Beats()), len(passes))
			}
		})
	})
}

func TestAShadowNamesWhatTheOldJobMissedOrSentDifferently(t *testing.T) {
	playShadow(t, func(w *world.World) {
		right, missed, wrong := w.Order(), w.Order(), w.OrderAt(world.Ebay)
		hidden, onlyExported := w.Order(func(o *ordersim.Order) { o.HideTracking = true }), w.Order()
		w.Despatch(right, missed, wrong, hidden)
		w.Export(onlyExported)
		oldJobConfirms(w, right, hidden)
		w.Ebay.ShipElsewhere(wrong.Order, "15509999999999")
		w.Until("23:00")
		r := w.Reconcile()
		wantFindings(w, r, ledger.NeedsPerson, findings{missed.Order: reconcile.Missing, onlyExported.Order: reconcile.Missing, wrong.Order: reconcile.TrackingDiffers})
		want(w, r.Result, ledger.NeedsPerson, job.Messages{Received: 4, Deleted: 3, Released: 1})
		wantAlerts(w, 1, missed.Order, "the old job has not confirmed it", "from a shadow", "Confirm it through the old job")

		oldJobConfirms(w, missed, onlyExported)
		w.Until("23:40")
		wantFindings(w, w.Reconcile(), ledger.NeedsPerson, findings{wrong.Order: reconcile.TrackingDiffers})
	})
}

func TestAShadowsRunSpendsFewReadsOnManyOrders(t *testing.T) {
	playShadow(t, func(w *world.World) {
		parcels := w.Orders(300)
		w.Send(parcels...)
		oldJobConfirms(w, parcels[:250]...)
		w.Until("17:10")
		want(w, w.Run().Result, ledger.Finished, job.Messages{Received: 300, Deleted: 250, Released: 50})
		if calls := w.Market.Faults.Calls(); calls["getOrder"] > 20 || calls["searchOrders"] > 6 {
			t.Errorf("the run made these calls: %v", calls)
		}
	})
}

func TestTheSwitchSendsWhatIsOpenAndNothingThatTheOldJobSent(t *testing.T) {
	playShadow(t, func(w *world.World) {
		theirs, ours := w.Orders(80), []*world.Parcel{w.Order(), w.OrderAt(world.Ebay)}
		theirs = append(theirs, w.OrderAt(world.Ebay), w.OrderAt(world.BQ))
		w.Send(append(theirs, ours...)...)
		want(w, w.Run().Result, ledger.Finished, job.Messages{Received: 84, Released: 84})
		oldJobConfirms(w, theirs...)
		w.Until("17:10")

		// With no searches, an ordinary run would send so many orders unread.
		w.Market.Faults.Inject(world.Fail(unavailable, "searchOrders"))
		w.Configure("")
		want(w, w.Run().Result, ledger.Finished, allDeleted(84))
		w.WantOnTime(ours...)
		for _, p := range theirs {
			if got := w.Truth(p).Confirmations; len(got) > 0 {
				t.Fatalf("%s was sent again: %+v", p.ID(), got)
			}
		}
	})
}

func TestAPartThatIsUploadedDuringAnOutageIsNotSentAgain(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order(func(o *ordersim.Order) {
			o.Items, o.Deadline = []ordersim.Item{{SKU: "MUG", Quantity: 3}}, o.Deadline.Add(24*time.Hour)
		})
		p.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
		w.Send(p)
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: http.StatusTooManyRequests}, "createFeedDocument", "confirmShipment"))
		go func() {
			w.Until("17:10")
			now := w.Market.Lock()
			o := w.Market.Find(p.Order)
			o.Put(0, ordersim.Package{Carrier: "Royal Mail", TrackingNumber: p.Tracking, ShipDate: now, Items: []ordersim.Item{{ID: o.Items[0].ID, Quantity: 1}}}, now)
			w.Market.Unlock()
			w.Until("17:15")
			w.Heal()
		}()
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		if w.Until("17:20"); len(w.Truth(p).Confirmations) > 0 {
			t.Errorf("it was sent again: %+v", w.Truth(p).Confirmations)
		}
	})
}
