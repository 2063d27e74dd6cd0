package main

import (
	"encoding/csv"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/test/reporttest"
)

func wantIn(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in:\n%s", word, text)
		}
	}
}

// bookMugs puts into the book an order that is due tonight, and whose SKU looks like a formula.
func bookMugs(s *reporttest.Shop, number string) string {
	return s.Booked(time.Now(), feed.Order{Number: number, Status: feed.Unshipped, Deadline: s.At("2026-11-10 23:59"), CancellationRequested: true,
		Items: []feed.OrderItem{{ID: "12345678901234", SKU: "=MUG\x1b", Ordered: 2, Remaining: 2}}})
}

func TestOrdersAndOrderShowWhatOnlyTheBookKnows(t *testing.T) {
	onCall(t, func(t *testing.T, s *reporttest.Shop) {
		id := bookMugs(s, "")
		bookMugs(s.Of("bq", ""), "1001-A")
		out, _ := expectExit(t, 0, "orders", "--due")
		wantIn(t, out, id, "1h 47m", "the buyer has asked to cancel; 2 x =MUG\n", "1 order due and not left", "never been synced")
		out, _ = expectExit(t, 0, "order", "1001a")
		wantIn(t, out, "bq:1001-A", "2 x =MUG", "Only the order book knows it")
	})
}

func TestOrdersWritesASheetInWhichTextStaysText(t *testing.T) {
	onCall(t, func(t *testing.T, s *reporttest.Shop) {
		late := s.Due(time.Now().AddDate(0, 0, -1), 1, "=Leeds", time.Hour, 25*time.Hour)[0]
		bookMugs(s, "")
		out, _ := expectExit(t, 0, "orders", "--month", "2026-11", "--csv", "appeal.csv")
		wantIn(t, out, "2 orders, written to appeal.csv")
		text, err := os.ReadFile("appeal.csv")
		s.Must(err)
		if rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll(); err != nil || len(rows) != 3 {
			t.Errorf("%v in %s", err, text)
		}
		wantIn(t, string(text), late+",amazon,2026-11-09T23:59:59Z,confirmed_late,'=Leeds,Royal Mail,AB123456785GB,2026-11-09T01:00:00Z,,2026-11-10T01:00:00Z,50012,")
	})
}

func TestReportGivesOneRateForAPeriod(t *testing.T) {
	onCall(t, func(t *testing.T, s *reporttest.Shop) {
		s.Due(s.At("2026-08-31 12:00"), 5, "", time.Hour, 2*time.Hour)
		s.Due(s.At("2026-09-01 12:00"), 3, "", time.Hour, 2*time.Hour)
		s.Due(s.At("2026-09-30 12:00"), 1, "", time.Hour, 25*time.Hour)
		s.Due(s.At("2026-10-01 12:00"), 7, "", time.Hour, 2*time.Hour)
		for _, flags := range [][]string{{"--month", "2026-09"}, {"--from", "1 Sep 2026", "--to", "30/09/2026"}, {"--to", "2026-09-30"}} {
			windows := answerOf[report.LateRate](t, append([]string{"report"}, flags...)...).Windows
			if len(windows) != 1 || windows[0].Label() != "2026-09-01 to 2026-09-30" || windows[0].Orders != 4 || windows[0].Late != 1 {
				t.Errorf("%q: %+v", flags, windows)
			}
		}
	})
}

func TestABadDateOrAnUnknownAccountIsAUsageError(t *testing.T) {
	onCall(t, func(t *testing.T, _ *reporttest.Shop) {
		for flags, cause := range map[string]string{
			"--from 2026-02-30":                 "not a date",
			"--to 03/04/2026":                   "could be",
			"--from 0001-01-02":                 "check its year",
			"--month 2026-13":                   "not a month",
			"--from 2026-11-02 --to 2026-11-01": "is after",
			"--month 2026-11 --to 2026-11-03":   "either",
			"--account ebay":                    "no account named",
			"--csv despatch.db":                 "holds something else",
		} {
			for _, verb := range []string{"orders", "report"} {
				_, complaint := expectExit(t, 2, strings.Fields(verb+" "+flags)...)
				wantIn(t, complaint, cause)
			}
		}
		_, complaint := expectExit(t, 2, "report", "--from", "2001-01-01")
		wantIn(t, complaint, "at most 1,100 days")
	})
}
