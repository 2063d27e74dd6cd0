package amazon_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

func (b *bench) setOutcome(outcome amazonsim.Outcome) {
	b.sim.Change(func(s *amazonsim.Settings) { s.Outcome = func(int) amazonsim.Outcome { return outcome } })
}

func TestAFeedGoesFromUploadToVerdicts(t *testing.T) {
	for _, gzip := range []bool{false, true} {
		onBench(t, func(b *bench) {
			b.setOutcome(amazonsim.Outcome{Gzip: gzip})
			b.sim.Change(func(s *amazonsim.Settings) { s.QueueTime, s.ProcessTime = time.Hour, time.Hour })
			unknown := parcel()
			unknown.OrderNumber = "203-0000000-0000000"
			began, id := time.Now(), b.sendFeed(unknown, parcel())
			for _, want := range []market.FeedStatus{market.InQueue, market.InProgress, market.Done} {
				f, err := b.Feed(b.Context(), id)
				if err != nil || f.Status != want || !f.Created.Equal(began) || f.Ended.IsZero() == want.Ended() {
					b.Fatalf("got %+v, %v; want %s", f, err, want)
				}
				time.Sleep(time.Hour)
			}
			verdicts, err := b.verdicts(b.reportID(id), 2)
			if err != nil || verdicts[0].Accepted || !strings.HasPrefix(verdicts[0].Reason, "18028") || !verdicts[1].Accepted {
				b.Errorf("got %+v, %v", verdicts, err)
			}
		})
	}
}

func TestNoUnsoundReportGivesAVerdict(t *testing.T) {
	for kind, want := range map[amazonsim.ReportKind]string{
		amazonsim.NoReport:        "not a report id",
		amazonsim.UnlistedError:   "does not add up",
		amazonsim.TruncatedReport: "not sound XML",
		amazonsim.FlatFileReport:  "not XML",
		amazonsim.FeedRejected:    "whole feed",
	} {
		onBench(t, func(b *bench) {
			b.setOutcome(amazonsim.Outcome{Report: kind})
			_, err := b.verdicts(b.reportID(b.sendFeed(parcel())), 1)
			b.WantError(err, nil, want)
		})
	}
}

func TestAFailedUploadStartsAgainWithANewDocument(t *testing.T) {
	for _, fault := range []sandbox.Fault{{Status: http.StatusForbidden}, {LoseReply: true}, {Hang: true}} {
		onBench(t, func(b *bench) {
			b.Spoil("upload", 1, fault)
			b.sendFeed(parcel())
			b.WantCalls("createFeedDocument", 2)
			b.wantConfirmedOnce()
		})
	}
}

func TestADownloadAsksForANewURLOnlyWhenTheOldOneIsRefused(t *testing.T) {
	for status, urls := range map[int]int{http.StatusServiceUnavailable: 1, http.StatusForbidden: 3} {
		onBench(t, func(b *bench) {
			b.Spoil("download", 2, sandbox.Fault{Status: status})
			_, err := b.verdicts(b.reportID(b.sendFeed(parcel())), 1)
			b.Must(err)
			b.WantCalls("getFeedDocument", urls)
		})
	}
}

func TestAReportOverTheLimitIsRefusedForGoodAndOneCutShortIsNot(t *testing.T) {
	for length, want := range map[int64]string{256<<20 + 1: "larger than 256 MiB", 256 << 20: "unexpected EOF"} {
		onBench(t, func(b *bench) {
			id := b.reportID(b.sendFeed(parcel()))
			b.Intercept = func(r *http.Request) (*http.Response, error) {
				if !strings.HasPrefix(r.URL.Path, "/storage") {
					return nil, nil
				}
				reply := adaptertest.Response(http.StatusOK, "<AmazonEnvelope>")
				reply.ContentLength = length
				return reply, nil
			}
			_, err := b.verdicts(id, 1)
			b.WantError(err, nil, want)
			if _, refused := errors.AsType[*market.Refusal](err); refused != (length > 256<<20) {
				b.Errorf("%v is a refusal: %t", err, refused)
			}
		})
	}
}

func TestFeedsSinceListsEveryPageOrFails(t *testing.T) {
	onBench(t, func(b *bench) {
		old := b.sendFeed(parcel())
		time.Sleep(time.Hour)
		since := time.Now()
		for range 101 {
			b.sendFeed(parcel())
		}
		feeds, err := b.FeedsSince(b.Context(), since)
		ids := map[string]bool{}
		for _, f := range feeds {
			ids[f.ID] = true
		}
		if err != nil || len(feeds) != 101 || len(ids) != 101 || ids[old] {
			b.Errorf("got %d feeds, %v", len(feeds), err)
		}

		b.Answer("nextToken", http.StatusOK, "{}")
		if feeds, err := b.FeedsSince(b.Context(), since); err == nil || feeds != nil {
			b.Errorf("half a list was passed off as the whole: %d feeds, %v", len(feeds), err)
		}
	})
}

func TestCancellingSucceedsOnlyIfTheFeedWillNeverLand(t *testing.T) {
	onBench(t, func(b *bench) {
		b.sim.Change(func(s *amazonsim.Settings) { s.Stuck = amazonsim.InQueue })
		b.Must(b.CancelFeed(b.Context(), b.sendFeed(parcel())))
		b.Spoil("cancelFeed", 1, sandbox.Fault{LoseReply: true})
		b.Must(b.CancelFeed(b.Context(), b.sendFeed(parcel())))

		b.sim.Change(func(s *amazonsim.Settings) { s.Stuck = amazonsim.InProgress })
		b.WantError(b.CancelFeed(b.Context(), b.sendFeed(parcel())), market.ErrNotApplied, "cannot be cancelled")
		b.sim.Change(func(s *amazonsim.Settings) { s.Stuck = "" })
		b.wantConfirmedOnce()
	})
}

func TestShareIsOverOneExactlyWhenAFeedIsFull(t *testing.T) {
	onBench(t, func(b *bench) {
		parcels := slices.Repeat([]feed.Parcel{parcel()}, 25_000)
		_, taken, err := b.Stage(b.Context(), parcels)
		b.Must(err)
		if full, over := b.Share(parcels[:taken]), b.Share(parcels[:taken+1]); full < 0.999 || full > 1 || over <= 1 {
			b.Errorf("%d parcels have a share of %f, and one more %f", taken, full, over)
		}
	})
}
