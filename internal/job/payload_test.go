package job_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/sqsdrain"
	"github.com/despatchfeed/despatch/test/world"
)

func usePayloads(w *world.World, bucket awssim.BucketConfig) {
	w.Config.Queue.PayloadBuckets = []string{"payloads"}
	w.AWS.ConfigureBucket("payloads", bucket)
}

func pointerTo(key string) string {
	return fmt.Sprintf(`{"s3BucketName": "payloads", "s3Key": %q}`, key)
}

// padded is a parcel's message with a label of some size in it.
func padded(w *world.World, p *world.Parcel, size int) string {
	body, err := json.Marshal(p)
	w.Must(err)
	return `{"label_pdf": "` + strings.Repeat("x", size) + `",` + string(body[1:])
}

func sendThroughS3(w *world.World, p *world.Parcel, size int) {
	w.AWS.PutObject("payloads", p.Order, []byte(padded(w, p, size)))
	w.SendBody(pointerTo(p.Order), p)
}

func TestAMissingPayloadThatS3RefusesIsAlertedOnceAndSpoilsNoPass(t *testing.T) {
	play(t, func(w *world.World) {
		usePayloads(w, awssim.BucketConfig{DenyList: true})
		good := w.Order()
		sendThroughS3(w, good, 0)
		w.SendBody(pointerTo("expired"))
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 2, Deleted: 1, Released: 1})
		w.WantOnTime(good)
		wantAlerts(w, 1, "//payloads/expired", "s3:GetObject", "s3:ListBucket")

		w.Until("21:30")
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 1, Released: 1})
		wantAlerts(w, 1)
		w.Until("23:00")
		if r := w.Reconcile(); !r.Complete || len(w.Beats()) != 3 {
			w.T.Errorf("got %+v, and heartbeats at %v", r, w.Beats())
		}

		w.Until("41:30")
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 1, DeadLettered: 1})
		want(w, w.Run().Result, ledger.Finished, job.Messages{})
	})
}

func TestARefusedPayloadIsConfirmedByTheNextRunOnceAccessIsGranted(t *testing.T) {
	play(t, func(w *world.World) {
		usePayloads(w, awssim.BucketConfig{DenyGet: true, DenyList: true})
		p := w.Order()
		sendThroughS3(w, p, 0)
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 1, Released: 1})
		usePayloads(w, awssim.BucketConfig{})
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		w.WantOnTime(p)
		wantNoProblems(w)
	})
}

func TestADismissedPayloadsMessageIsDeleted(t *testing.T) {
	play(t, func(w *world.World) {
		usePayloads(w, awssim.BucketConfig{DenyList: true})
		w.SendBody(pointerTo("expired"))
		w.Run()
		w.Start().Request(&ledger.Request{Verb: ledger.DismissProblem, Target: ledger.UnreadableID(pointerTo("expired"))})
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
	})
}

func TestOnAFIFOQueueARefusedPayloadBlocksNoOtherAndCanBeReadAgain(t *testing.T) {
	t.Parallel()
	world.Play(t, world.Setup{Group: world.OneGroup}, func(w *world.World) {
		usePayloads(w, awssim.BucketConfig{DenyGet: true})
		refused, behind := w.Order(), w.Orders(15)
		sendThroughS3(w, refused, 0)
		w.Send(behind...)
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 16, Deleted: 15, DeadLettered: 1})
		w.WantOnTime(behind...)

		usePayloads(w, awssim.BucketConfig{})
		operator := w.Start()
		kept, err := operator.ProposeRereading(context.Background())
		w.Must(err)
		operator.Request(kept.Requests...)
		w.WantOnTime(refused)
	})
}

func TestAnOutageOfS3IsAlertedWithTheObjectsName(t *testing.T) {
	play(t, func(w *world.World) {
		usePayloads(w, awssim.BucketConfig{})
		p := w.Order()
		sendThroughS3(w, p, 0)
		w.AWS.Inject(world.Fail(unavailable, "GetObject"))
		want(w, w.Run().Result, ledger.Unfinished, job.Messages{Received: 1, Released: 1})
		wantAlerts(w, 1, "(outage)", "//payloads/"+p.Order)
		w.Heal()
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		wantNoProblems(w)
	})
}

func TestPayloadsAndExportsAreReadFromBucketsInOtherRegions(t *testing.T) {
	play(t, func(w *world.World) {
		usePayloads(w, awssim.BucketConfig{Region: "eu-west-1"})
		messaged, exported := w.Order(), w.Order()
		sendThroughS3(w, messaged, 0)
		w.Export(exported)
		export, err := os.ReadFile(w.ExportPath())
		w.Must(err)
		w.AWS.ConfigureBucket("exports", awssim.BucketConfig{Region: "eu-central-1"})
		w.AWS.PutObject("exports", "2026-10-06-leeds.csv", export)
		w.Config.Warehouse[0].File = "s3://exports/{date}-*.csv"
		if r := w.Reconcile(); !r.Complete {
			w.T.Errorf("got %+v", r)
		}
		w.WantOnTime(messaged, exported)
	})
}

// slowDownloads takes a second over each download, and notes whether two were ever under way at once.
type slowDownloads struct {
	sqsdrain.ObjectGetter
	busy, overlapped atomic.Bool
}

func (d *slowDownloads) GetObject(ctx context.Context, in *s3.GetObjectInput, options ...func(*s3.Options)) (*s3.GetObjectOutput, error) {
	out, err := d.ObjectGetter.GetObject(ctx, in, options...)
	if err == nil {
		out.Body = io.NopCloser(io.MultiReader(d, out.Body))
	}
	return out, err
}

func (d *slowDownloads) Read([]byte) (int, error) {
	if d.busy.Swap(true) {
		d.overlapped.Store(true)
	}
	time.Sleep(time.Second)
	d.busy.Store(false)
	return 0, io.EOF
}

func TestOnlySmallPayloadsAreDownloadedSideBySide(t *testing.T) {
	for size, together := range map[int]bool{0: true, 8 << 20: false} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			play(t, func(w *world.World) {
				usePayloads(w, awssim.BucketConfig{})
				for _, p := range w.Orders(4) {
					sendThroughS3(w, p, size)
				}
				p := w.Start()
				downloads := &slowDownloads{ObjectGetter: p.Unwrapper.S3}
				p.Unwrapper.S3 = downloads
				want(w, p.Run(job.Options{}).Result, ledger.Finished, allDeleted(4))
				if downloads.overlapped.Load() != together {
					w.T.Errorf("side by side: %t, want %t", !together, together)
				}
			})
		})
	}
}
