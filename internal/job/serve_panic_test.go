package job_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/despatchfeed/despatch/internal/alert"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/sqsdrain"
	"github.com/despatchfeed/despatch/test/world"
)

type panicking struct{ job.Warehouse }

func (panicking) Read(context.Context, time.Time, int, record.Books) (intake.Rows, error) {
	panic("planted")
}

func TestAPanicInOneSlotDoesNotStopTheNext(t *testing.T) {
	world.Play(t, world.Setup{Planted: true}, func(w *world.World) {
		p, panicked := w.Start(), false
		p.Warehouses[0] = panicking{p.Warehouses[0]}
		p.Progress = func(text string) {
			if !panicked && strings.HasPrefix(text, "sending a feed") {
				panicked = true
				panic("planted")
			}
		}
		defer p.Serve()()
		w.Until("17:10")
		parcel := w.Order()
		w.Send(parcel)
		w.Until("22:00")
		w.WantOnTime(parcel)
		wantAlerts(w, 1, "a fault in despatch itself")
		w.Until("23:30")
		wantAlerts(w, 1, "(incomplete)", "planted")
	})
}

type panickingS3 struct{}

func (panickingS3) GetObject(context.Context, *s3.GetObjectInput, ...func(*s3.Options)) (*s3.GetObjectOutput, error) {
	panic("planted")
}

func TestAMessageThatCausesAPanicIsSetAsideAndTheRestAreSent(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		p, parcel := w.Start(), w.Order()
		p.Unwrapper = sqsdrain.Unwrapper{S3: panickingS3{}, Buckets: []string{"payloads"}}
		w.SendBody(`{"s3BucketName": "payloads", "s3Key": "a parcel"}`)
		w.Send(parcel)
		defer p.Serve()()
		w.Until("17:25")
		w.WantOnTime(parcel)
		wantAlerts(w, 1, "a fault in despatch itself: planted")
		if kept := w.DeadLetters.Counts().Total(); kept != 1 {
			w.T.Errorf("%d messages were dead-lettered, want 1", kept)
		}
	})
}

type panickingMarket struct{ *amazon.Client }

func (panickingMarket) Confirm(context.Context, market.Shipment) error { panic("planted") }

func TestAParcelWhoseDirectConfirmationPanicsGoesByFeed(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		p, lost := w.Start(), w.Order()
		p.Accounts[0].Market = panickingMarket{p.Accounts[0].Market.(*amazon.Client)}
		w.Export(lost)
		defer p.Serve()()
		w.Until("24:00")
		w.WantOnTime(lost)
	})
}

func TestAPanicInTheReconciliationsSenderIsAlertedAndTheParcelIsStillSent(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		p, lost := w.Start(), w.Order()
		var panicked atomic.Bool
		p.Progress = func(text string) {
			if strings.HasPrefix(text, "confirming directly") && !panicked.Swap(true) {
				panic("planted")
			}
		}
		w.Export(lost)
		defer p.Serve()()
		w.Until("23:30")
		w.WantOnTime(lost)
		wantAlerts(w, 1, "(incomplete)", "planted")
	})
}

func TestProblemsThatCannotBePutIntoWordsAreStillNamed(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		p, neverLeft := w.Start(), w.Order()
		p.Notifier.Zone = nil // time.In panics
		w.Export()
		defer p.Serve()()
		w.Until("23:30")
		wantAlerts(w, 1, neverLeft.Order+" (not_despatched)", "a fault in despatch itself", "despatch status")
	})
}

type panickingChannel struct{}

func (panickingChannel) Name() string { return "planted" }

func (panickingChannel) Send(context.Context, alert.Message) error { panic("planted") }

func TestAChannelThatPanicsStopsNeitherTheWorkNorTheOtherChannel(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		p, parcel := w.Start(), w.Order()
		p.Notifier.Channels = append([]alert.Channel{panickingChannel{}}, p.Notifier.Channels...)
		w.SendBody("not a parcel")
		w.Send(parcel)
		defer p.Serve()()
		w.Until("17:25")
		w.WantOnTime(parcel)
		wantAlerts(w, 1, "unreadable")
	})
}
