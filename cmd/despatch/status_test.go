package main

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/internal/web"
	"github.com/despatchfeed/despatch/test/reporttest"
)

// onCall runs a test at 22:12, with no secret and no queue, while another command holds the lock.
func onCall(t *testing.T, test func(*testing.T, *reporttest.Shop)) {
	t.Chdir(t.TempDir())
	t.Setenv("DESPATCH_CONFIG", "")
	synctest.Test(t, func(t *testing.T) {
		s := reporttest.Open(t, "despatch.db")
		s.Must(os.WriteFile("despatch.yaml", []byte("ledger: despatch.db\n"), 0o600))
		time.Sleep(time.Until(s.At("2026-11-10 22:12")))
		_, release, err := s.Ledger.Lock(t.Context(), "reconcile", time.Now())
		s.Must(err)
		defer release()
		test(t, s)
	})
}

func answerOf[T any](t *testing.T, args ...string) (answer T) {
	t.Helper()
	out, _ := expectExit(t, 0, append(args, "--json")...)
	if err := json.Unmarshal([]byte(out), &answer); err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestStatusSaysWhatIsWrongAndWhatToType(t *testing.T) {
	onCall(t, func(t *testing.T, s *reporttest.Shop) {
		now := time.Now()
		number := s.Due(now, 2, "", time.Hour, 0)[0]
		s.Must(s.Ledger.Update(now, []string{number}, reporttest.Refused(now, reporttest.Tracking, "bad carrier").Do, nil))
		s.Pass(schedule.Run, s.At("2026-11-10 17:30"), ledger.Unfinished, ledger.Summary{Causes: []string{"the queue\x1b cannot be reached"}})
		s.Must(s.Ledger.SaveAttempt(ledger.NewAttempt(now, order.FirstAccount, false)))
		s.Must(s.Ledger.QueueAlerts(now, func([]ledger.Problem) []ledger.Alert {
			return []ledger.Alert{{Channel: "webhook", Subject: "1 refused"}}
		}))

		out, _ := expectExit(t, 0, "status")
		expectPhrases(t, out, "Needs a person", "in 1h 48m, at Tue 10 Nov 23:59", "1 owed, 0 awaiting an outcome, 1 refused", "Wed 11 Nov 17:30",
			"run: the queue cannot be reached", "A feed with no id yet", "the run of Tue 10 Nov 21:30", "webhook", "bad carrier; carrier: Royal Mail (1h 47m left)", "despatch retry "+number)
		if status := answerOf[report.Status](t, "status"); status.SecondsToCutOff != 108*60 || status.Problems[0].OrderNumber != number || len(status.Causes) != 1 {
			t.Errorf("got %+v", status)
		}
	})
}

func TestOrderShowsBothNumbersOfACorrectionOrSaysThatItKnowsNone(t *testing.T) {
	onCall(t, func(t *testing.T, s *reporttest.Shop) {
		now := time.Now()
		number := s.Orders(1, reporttest.Leaves(now, feed.Parcel{TrackingNumber: "OLD1"}), reporttest.Leaves(now, feed.Parcel{TrackingNumber: "NEW2", Replaces: "OLD1"}))[0]
		out, _ := expectExit(t, 0, "order", "old1")
		expectPhrases(t, out, number, "OLD1", "replaced by NEW2", "never read", "Next:\n  NEW2  it goes in the next feed\n\n")
		if r := answerOf[report.Found](t, "order", number); len(r.Orders[0].Parcels) != 2 {
			t.Errorf("got %+v", r)
		}
		if out, _ = expectExit(t, 0, "order", number, "--json"); strings.Count(out, `"next"`) != 1 {
			t.Errorf("only the unsettled parcel should have a next step:\n%s", out)
		}
		_, complaint := expectExit(t, 2, "order", "203-0000000-0000000")
		expectPhrases(t, complaint, `no order or tracking number "203-0000000-0000000"`)
	})
}

func TestReportWritesASheetThatHoldsNoFormula(t *testing.T) {
	onCall(t, func(t *testing.T, s *reporttest.Shop) {
		yesterday := time.Now().AddDate(0, 0, -1)
		s.Due(yesterday, 19, "Leeds", time.Hour, 2*time.Hour)
		s.Due(yesterday, 1, "=SUM(1,2)", time.Hour, 25*time.Hour)
		s.Orders(1, reporttest.Leaves(yesterday, feed.Parcel{TrackingNumber: "A"}))

		out, _ := expectExit(t, 0, "report", "--csv", "late.csv")
		expectPhrases(t, out, "our own estimate", "5.00%", "not under the 4% limit", "Leeds, 10 days", "Mon 9 Nov", "1 parcel whose order's deadline was never read")
		sheet, err := os.ReadFile("late.csv")
		s.Must(err)
		expectPhrases(t, string(sheet), "window,2026-10-31,10,,20,0,1,0,0.050000,1\n", `,"'=SUM(1,2)",1,0,1,0,1.000000,`, "day,2026-11-09,1,,20,")
		if r := answerOf[report.LateRate](t, "report"); r.Windows[1].ConfirmedLate != 1 {
			t.Errorf("got %+v", r)
		}
		_, complaint := expectExit(t, 2, "report", "--csv", "nowhere/late.csv")
		expectPhrases(t, complaint, "--csv", "nowhere")
	})
}

func TestTheReadingVerbsTellAccountsApart(t *testing.T) {
	onCall(t, func(t *testing.T, s *reporttest.Shop) {
		if out, _ := expectExit(t, 0, "status"); strings.Contains(out, "Accounts") {
			t.Errorf("one account needs no line:\n%s", out)
		}
		s.Configure(reporttest.Accounts)
		s.Must(os.WriteFile("despatch.yaml", []byte(reporttest.Accounts), 0o600))
		now := time.Now()
		for _, account := range []string{"bq", "decathlon"} {
			s.Of(account, "").Numbered([]string{"1001-A"}, reporttest.Leaves(now, feed.Parcel{TrackingNumber: "A"}), reporttest.Refused(now, "A", "no"))
		}
		german := s.Of("amazon", reporttest.Germany).Due(now.AddDate(0, 0, -1), 1, "", time.Hour, 2*time.Hour)[0]
		s.Of("ebay", "").Due(now.AddDate(0, 0, -1), 2, "", time.Hour, 25*time.Hour)

		out, _ := expectExit(t, 0, "status")
		expectPhrases(t, out, "Accounts:", "1 parcel refused, 1 open problem", "bq refused a parcel", "despatch retry decathlon:1001-A")
		out, _ = expectExit(t, 0, "order", german)
		expectPhrases(t, out, "Sold on:    Amazon DE\nAt Amazon:  accepted the confirmation")
		out, _ = expectExit(t, 0, "order", "1001-A")
		expectPhrases(t, out, "bq:1001-A  ", "At decathlon:  never read")
		if r := answerOf[report.Found](t, "order", "1001-A", "--account", "BQ"); len(r.Orders) != 1 || r.Orders[0].Number != "1001-A" || r.Orders[0].Problem.Account != "bq" {
			t.Errorf("got %+v", r)
		}

		out, _ = expectExit(t, 0, "report", "--csv", "late.csv")
		expectPhrases(t, out, "Amazon DE: Late despatch rate", "ebay: Confirmed after ship-by")
		sheet, err := os.ReadFile("late.csv")
		s.Must(err)
		expectPhrases(t, string(sheet), "no_deadline,account,country,measure\n", ",2,0,2,0,1.000000,0,ebay,,confirmed_after_ship_by\n")
		if out, _ = expectExit(t, 0, "report", "--account", "ebay", "--json"); strings.Contains(out, "limit") || strings.Contains(out, "amazon") {
			t.Errorf("eBay has no limit of ours:\n%s", out)
		}
		for _, args := range [][]string{{"report", "--account", "shop"}, {"order", "1001-A", "--account", "b&q"}} {
			_, complaint := expectExit(t, 2, args...)
			expectPhrases(t, complaint, "use one of amazon, amazon-us, bq, decathlon, ebay")
		}
	})
}

func TestARunSaysHowManyMessagesItForwarded(t *testing.T) {
	var out strings.Builder
	printMessages(&out, job.Messages{Received: 5, Deleted: 5, Forwarded: 2})
	expectPhrases(t, out.String(), "5 received = 5 deleted", "2 of them forwarded")
}

func TestThePageHoldsItsAddressUntilItIsStopped(t *testing.T) {
	t.Setenv("DESPATCH_LISTEN_PASSWORD", "")
	s := reporttest.Open(t, filepath.Join(t.TempDir(), "despatch.db"))
	a, cfg := &app{log: zap.NewNop()}, s.Config
	cfg.Listen = "127.0.0.1:0"
	address, stop, err := a.serveSite(web.Options{Config: cfg, Ledger: s.Ledger, Notice: "a sample"})
	s.Must(err)
	defer stop()
	reply, err := http.Get("http://" + address)
	s.Must(err)
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	s.Must(err)
	expectPhrases(t, string(page), "<html", "a sample")

	_, port, _ := net.SplitHostPort(address)
	for listen, want := range map[string]string{address: "set listen to a free address", ":" + port: "DESPATCH_LISTEN_PASSWORD"} {
		if _, _, err := a.serveSite(web.Options{Config: &config.Config{Listen: listen}, Ledger: s.Ledger}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("listen %s: %v", listen, err)
		}
	}
	stop()
	listener, err := net.Listen("tcp", address)
	s.Must(err)
	s.Must(listener.Close())
}
