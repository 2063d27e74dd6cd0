package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

const britain, france = "A1F83G8C2ARO7P", "A13V1IB3VIYZZH"

func withAccounts(t *testing.T, test func(*testing.T, *rt.Shop)) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		s.Configure(rt.Accounts)
		test(t, s)
	})
}

func TestANumberIsFoundUnderEveryAccountThatHasIt(t *testing.T) {
	withAccounts(t, func(t *testing.T, s *rt.Shop) {
		at := s.At("2026-07-10 12:00")
		const atAmazon = "203-1234567-1234567"
		for account, numbers := range map[string][]string{"amazon": {atAmazon}, "amazon-us": {atAmazon}, "ebay": {"12-34567-89012"},
			"bq": {"1001-A", "100-1A", "web:é7"}, "decathlon": {"1001-A"}, "removed": {"1001-A"}} {
			s.Of(account, "").Numbered(numbers, rt.Leaves(at, feed.Parcel{TrackingNumber: "T" + account}))
		}
		s.Of("bq", "").Numbered([]string{"2002-A"}, rt.Step{At: at, Do: func(o *order.Order) { o.Dismiss(); o.NoteAction("dismissed", order.Operator{}, "") }})

		for _, c := range []struct{ typed, account, want string }{
			{"1001-A", "", "bq:1001-A decathlon:1001-A removed:1001-A"},
			{"1001-A", "decathlon", "decathlon:1001-A"},
			{"BQ:1001–A", "", "bq:1001-A"},
			{"removed:1001-A", "", "removed:1001-A"},
			{"#1001 a", "bq", "bq:100-1A bq:1001-A"},
			{"web:é7", "", "bq:web:é7"},
			{"bq:web:é7", "bq", "bq:web:é7"},
			{"2002-A", "", "bq:2002-A"},
			{"123456789012", "", "ebay:12-34567-89012"},
			{atAmazon, "", atAmazon + " amazon-us:" + atAmazon},
			{"amazon:" + atAmazon, "", atAmazon},
			{"tebay", "", "ebay:12-34567-89012"},
			{"tebay", "bq", ""},
			{"bq:1001-A", "decathlon", ""},
			{"bq:", "", ""},
			{"1001%", "", ""},
		} {
			found, err := report.FindOrders(s.Ledger, s.Config, at, c.typed, c.account)
			s.Must(err)
			var ids []string
			for _, o := range found {
				ids = append(ids, o.Account+":"+o.Number)
			}
			same(t, c.typed+" at "+c.account, strings.TrimPrefix(strings.Join(ids, " "), "amazon:"), c.want)
		}
	})
}

func TestTheNextStepRestsOnTheAccountsOwnRoutesAndCutOff(t *testing.T) {
	s := rt.Open(t, databases["SQLite"](t))
	s.Configure(rt.Accounts)
	at := s.At("2026-07-10 22:55")
	for _, c := range []struct{ account, marketplace, tracking, want string }{
		{"amazon", britain, "A1", "next feed"},
		{"amazon", rt.Germany, "A1", "urgent"},
		{"ebay", "", "", "goes directly"},
		{"bq", "", "A1", "goes directly"},
		{"removed", "", "A1", "no longer configured"},
	} {
		id := s.Of(c.account, "").Orders(1, rt.Leaves(at, feed.Parcel{TrackingNumber: c.tracking}),
			rt.Read(at, feed.Order{Status: feed.Unshipped, Marketplace: c.marketplace, Items: []feed.OrderItem{{ID: "1", Ordered: 1, Remaining: 1}}}))[0]
		found, err := report.FindOrders(s.Ledger, s.Config, at, id, "")
		s.Must(err)
		if got := found[0].Parcels[0].Next; !strings.Contains(got, c.want) || found[0].MarketplaceID != c.marketplace {
			t.Errorf("%+v: %q at %q", c, got, found[0].MarketplaceID)
		}
	}
}

func TestTheRoutesOfEachKindAreThoseOfItsAdapter(t *testing.T) {
	s := rt.Open(t, databases["SQLite"](t))
	s.Configure(rt.Accounts)
	for _, a := range s.Config.Confirmed() {
		a.SellerID, a.ClientID = "SELLER", "client"
		built, err := job.BuildAccount(s.Config, a, job.Services{})
		s.Must(err)
		_, hasFeeds := built.Market.(market.Batcher)
		terms := built.Market.Terms()
		same(t, a.Name, report.RoutesOf(a.Kind), order.Facts{HasFeeds: hasFeeds, DirectUntracked: terms.DirectUntracked, RepeatAdds: !terms.RepeatIsSafe})
	}
}

func TestStatusDividesItsTotalsAmongTheAccounts(t *testing.T) {
	withAccounts(t, func(t *testing.T, s *rt.Shop) {
		at := s.At("2026-11-10 15:00")
		left, refused := rt.Leaves(at, feed.Parcel{TrackingNumber: "A"}), rt.Refused(at, "A", "no")
		s.Orders(2, left)
		s.Of("bq", "").Orders(5, left, refused)
		s.Of("ebay", "").Orders(1, left, rt.Refused(at.Add(time.Minute), "A", "no"))
		s.Of("removed", "").Orders(1, left)
		s.Must(s.Ledger.SaveAttempt(ledger.NewAttempt(at, "amazon-us", false)))
		s.Must(s.Ledger.Raise(at, ledger.Problem{ID: "outage-queue", Kind: ledger.Outage}))

		status := statusAt(s, "2026-11-10 15:30")
		var lines, listed []string
		for _, a := range status.Accounts {
			lines = append(lines, a.Name+"; "+a.CutOffText()+"; "+a.Summary())
		}
		same(t, "accounts", lines, []string{
			"amazon; cut-off Tue 10 Nov 22:59 (DE); 2 parcels owed",
			"amazon-us; cut-off Wed 11 Nov 07:59; 1 open feed",
			"bq; cut-off Tue 10 Nov 15:59; 5 parcels refused, 5 open problems",
			"decathlon; cut-off Tue 10 Nov 23:59; nothing open",
			"ebay; cut-off Tue 10 Nov 23:59; 1 parcel refused, 1 open problem",
			"shop; forwards its messages; nothing open",
			"removed; no longer configured; 1 parcel owed",
		})
		same(t, "totals", status.Reason()+" "+status.TimeLeft(), "7 open problems, 9 unconfirmed parcels, 1 open feed. 30m")
		for _, p := range status.Problems {
			listed = append(listed, p.Account)
		}
		same(t, "a flood hides no other account's problem", listed, []string{"", "bq", "bq", "ebay"})
	})
}

func TestEachMarketplaceHasItsOwnRateByItsOwnDays(t *testing.T) {
	withAccounts(t, func(t *testing.T, s *rt.Shop) {
		day, today := s.At("2026-11-09 00:00"), s.At("2026-11-10 00:00")
		const halfPastEleven = 23*time.Hour + 30*time.Minute // in London, and so late only in Germany
		s.Of("amazon", britain).Due(day, 3, "", noon, halfPastEleven)
		s.Of("amazon", "").Due(day, 1, "", noon, evening)
		s.Of("amazon", france).Due(day, 9, "", noon, 0)
		s.Of("amazon", rt.Germany).Due(day, 1, "", noon, halfPastEleven)
		s.Of("amazon", rt.Germany).Due(day, 4, "", noon, evening)
		s.Of("amazon-us", "").Due(day, 2, "", noon, 30*time.Hour)
		s.Of("bq", "").Due(today, 6, "", noon, noon)
		s.Of("ebay", "").Due(day, 7, "", noon, nextMorning)
		s.Of("removed", "").Due(day, 8, "", noon, 0)
		for account, marketplace := range map[string]string{"amazon": rt.Germany, "ebay": ""} {
			s.Of(account, "").Orders(1, rt.Leaves(day.Add(noon), feed.Parcel{TrackingNumber: "A"}),
				rt.Read(day.Add(noon), feed.Order{Status: feed.Unshipped, Marketplace: marketplace}), rt.Accepted(day.Add(halfPastEleven), "A"))
		}

		all, err := report.ReadLateRate(s.Ledger, s.Config, today.Add(evening), "")
		s.Must(err)
		var lines []string
		for _, r := range all.Accounts {
			w, last := r.Windows[0], r.Days[len(r.Days)-1]
			lines = append(lines, fmt.Sprintf("%s, %s: %d/%d, %d on %s, left out %d/%d", all.Heading(r), r.Limit, w.Late, w.Orders, last.Orders, last.Date, w.NoDeadlineSlow, w.NoDeadline))
		}
		same(t, "rates", lines, []string{
			"Amazon UK: Late despatch rate, 4%: 0/4, 4 on 2026-11-09, left out 0/0",
			"Amazon DE: Late despatch rate, 4%: 1/5, 5 on 2026-11-09, left out 1/1",
			"amazon-us US: Late despatch rate, 4%: 0/2, 2 on 2026-11-09, left out 0/0",
			"bq: Late despatch rate, 10%: 0/6, 6 on 2026-11-10, left out 0/0",
			"decathlon: Late despatch rate, 0%: 0/0, 0 on 2026-11-09, left out 0/0",
			"ebay: Confirmed after ship-by, 0%: 7/7, 7 on 2026-11-09, left out 0/1",
		})
		same(t, "the released figures", all.Rate, all.Accounts[0])
		one, err := report.ReadLateRate(s.Ledger, s.Config, today.Add(evening), "bq")
		s.Must(err)
		same(t, "one account", append(one.Accounts, one.Rate), []report.Rate{all.Accounts[3], all.Accounts[3]})
	})
}

func TestOnlyARateWithALimitOpensAProblem(t *testing.T) {
	s := rt.Open(t, databases["SQLite"](t))
	s.Configure(rt.Accounts)
	day, now := s.At("2026-11-10 12:00"), s.At("2026-11-12 12:00")
	watch := func() (lines []string) {
		s.Must(report.WatchLateRate(s.Ledger, s.Config, now))
		open, err := s.Ledger.OpenProblems()
		s.Must(err)
		for _, p := range open {
			_, limit, _ := strings.Cut(p.Detail, "; ")
			lines = append(lines, p.ID+"; "+limit+"; "+p.Remedy())
		}
		return lines
	}
	for account, marketplace := range map[string]string{"amazon": rt.Germany, "ebay": "", "decathlon": ""} {
		s.Of(account, marketplace).Due(day, 50, "", noon, nextMorning)
	}
	s.Of("bq", "").Due(day, 19, "", noon, noon)
	s.Of("bq", "").Due(day, 1, "", noon, nextMorning)
	germany := "late-rate-de; Amazon's limit is 4%; despatch report"
	same(t, "bq at half its limit", watch(), []string{germany})
	s.Of("bq", "").Due(day, 1, "", noon, nextMorning)
	same(t, "bq past it", watch(), []string{"bq:late-rate; bq's limit is 10%; despatch report --account bq", germany})
	s.Configure(`accounts: {bq: {kind: mirakl, endpoint: "https://bq.example", late_limit: 10}}`)
	same(t, "bq alone", watch(), []string{"late-rate; bq's limit is 10%; despatch report --account bq"})
}
