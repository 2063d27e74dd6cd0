package web_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/schedule"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

var guarded = []string{"/", "/order?q=" + rt.Tracking, "/metrics", "/assets/page.css"}

func TestAPasswordGuardsAllButHealth(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		s.Due(time.Now(), 1, "", time.Hour, 0)
		s.password = "open: sesame"
		basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
		for _, path := range guarded {
			for offer, code := range map[string]int{
				"": 401, "Bearer ": 401, "Bearer open": 401, basic("me:wrong"): 401, "open: sesame": 401,
				"Bearer open: sesame": 200, "bearer open: sesame": 200, basic("anyone:open: sesame"): 200,
			} {
				want(t, s.ask("GET http://despatch.example"+path, "Authorization", offer), code)
			}
		}
		if challenge := s.ask("GET /").Header().Get("WWW-Authenticate"); !strings.HasPrefix(challenge, "Basic ") {
			t.Errorf("a browser would not ask for the password: %q", challenge)
		}
		want(t, s.ask("GET /healthz"), 200)

		s.password = "rotated"
		want(t, s.ask("GET /", "Authorization", "Bearer open: sesame"), 401)
		s.password, s.passwordErr = "", errors.New("the file is gone")
		want(t, s.ask("GET /"), 503, "password cannot be read")
	})
}

func TestWithoutAPasswordOnlyThisMachinesNamesAreAnswered(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		s.Due(time.Now(), 1, "", time.Hour, 0)
		for host, code := range map[string]int{
			"localhost": 200, "LOCALHOST:8480": 200, "127.0.0.1:8480": 200, "[::1]:8480": 200,
			"other.example": 403, "localhost.other.example:8480": 403, "127.0.0.1.other.example": 403,
		} {
			for _, path := range guarded {
				want(t, s.ask("GET http://"+host+path), code)
			}
			want(t, s.ask("GET http://"+host+"/healthz"), 200)
		}
	})
}

func TestTheSiteIsReadOnlyAndEveryReplyCarriesThePolicy(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		for request, code := range map[string]int{
			"GET /": 200, "HEAD /healthz": 200, "POST /": 405, "DELETE /order": 405, "GET /order": 404,
			"GET /nothing": 404, "GET /assets/": 404, "GET /templates/frame.html": 404,
		} {
			reply := s.ask(request)
			if policy := reply.Header().Get("Content-Security-Policy"); reply.Code != code || !strings.HasPrefix(policy, "default-src 'none'") {
				t.Errorf("%s: %d, with policy %q", request, reply.Code, policy)
			}
		}
	})
}

func TestHealthFailsUntilAnOverdueSlotIsMadeUp(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		want(t, s.ask("GET /healthz"), 200, "ok")
		s.Pass(schedule.Run, s.At("2026-11-10 17:30"), ledger.Finished, ledger.Summary{})
		want(t, s.ask("GET /healthz"), 503, "1 overdue slot", "the run of Tue 10 Nov 21:30")
		want(t, s.ask("GET /"), 200, "Needs a person", "1 scheduled run missed")
		want(t, s.ask("GET /metrics"), 200, "despatch_overdue_slots 1\n")
		s.Pass(schedule.Run, time.Now(), "", ledger.Summary{})
		want(t, s.ask("GET /healthz"), 200)
	})
}

// series are what the Prometheus rules rely on, other than the two that need no ledger, each with a value.
func series(value string) (lines []string) {
	for _, name := range []string{
		`parcels{state="owed"}`, `parcels{state="sent"}`, `parcels{state="refused"}`, `overdue_slots`, `undelivered_alerts`,
		`last_finished_timestamp_seconds{kind="run"}`, `last_finished_timestamp_seconds{kind="reconcile"}`,
		`late_ratio{window="10d"}`, `late_ratio{window="30d"}`,
	} {
		lines = append(lines, "\ndespatch_"+name+" "+value+"\n")
	}
	for _, kind := range ledger.ProblemKinds {
		lines = append(lines, fmt.Sprintf("\ndespatch_open_problems{kind=%q} %s\n", kind, value))
	}
	return lines
}

func seconds(name string, at time.Time) string {
	return fmt.Sprintf("%s %g\n", name, float64(at.Unix()))
}

func TestMetricsAreAlwaysPresentAndFollowTheLedger(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		want(t, s.ask("GET /metrics"), 200, append(series("0"), "despatch_ledger_up 1\n")...)

		now := time.Now()
		s.Due(now.AddDate(0, 0, -2), 3, "", time.Hour, 2*time.Hour)
		s.Due(now.AddDate(0, 0, -2), 1, "", time.Hour, 0)
		s.Due(now.AddDate(0, 0, -20), 6, "", time.Hour, 2*time.Hour)
		s.Orders(2, rt.Leaves(now, feed.Parcel{TrackingNumber: "A"}), rt.Refused(now, "A", "no"))
		s.Pass(schedule.Run, s.At("2026-11-10 21:30"), ledger.NeedsPerson, ledger.Summary{})
		s.Must(s.Ledger.QueueAlerts(now, func([]ledger.Problem) []ledger.Alert {
			return []ledger.Alert{{Channel: "webhook", Subject: "2 refused"}}
		}))
		want(t, s.ask("GET /metrics"), 200, `parcels{state="owed"} 1`, `parcels{state="refused"} 2`, `open_problems{kind="refused"} 2`,
			`late_ratio{window="10d"} 0.25`, `late_ratio{window="30d"} 0.1`, `due_orders{window="30d"} 10`, "despatch_undelivered_alerts 1",
			seconds(`finished_timestamp_seconds{kind="run"}`, s.At("2026-11-10 21:39")))
		want(t, s.ask("GET /"), 200, "1 alert not delivered", "2 refused")
	})
}

func TestTheHeadlineNamesWhatIsFailing(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		s.Pass(schedule.Run, s.At("2026-11-10 21:30"), ledger.Unfinished, ledger.Summary{OnlyPending: true})
		s.Pass(schedule.Run, time.Now(), "", ledger.Summary{Causes: []string{"the queue cannot be reached"}})
		want(t, s.ask("GET /"), 200, "Work in hand", "run: the queue cannot be reached")
		want(t, s.ask("GET /metrics"), 200, seconds(`finished_timestamp_seconds{kind="run"}`, s.At("2026-11-10 21:39")))
	})
}

func TestALedgerThatCannotBeReadNeverLooksHealthy(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		want(t, s.ask("GET /"), 200, "Not started")
		s.Must(s.Ledger.Close())
		want(t, s.ask("GET /"), 503, "The ledger cannot be read", "database is closed")
		want(t, s.ask("GET /order?q=A"), 503, "The ledger cannot be read")
		want(t, s.ask("GET /metrics"), 200, append(series("NaN"), "despatch_ledger_up 0\n", seconds("despatch_cut_off_timestamp_seconds", s.At("2026-11-11 00:00")))...)
		health := s.ask("GET /healthz")
		if want(t, health, 503, "the ledger cannot be read"); strings.Contains(health.Body.String(), s.Ledger.Name()) {
			t.Errorf("anyone can learn where the ledger is: %s", health.Body)
		}
	})
}

func TestTheOrderPageSaysWhatHappensNextUntilAParcelIsSettled(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		owed, confirmed := s.Due(time.Now(), 1, "", time.Hour, 0)[0], s.Due(time.Now(), 1, "", time.Hour, 2*time.Hour)[0]
		want(t, s.ask("GET /order?q="+owed), 200, "Next: it goes in the next feed.")
		if page := s.ask("GET /order?q=" + confirmed).Body.String(); strings.Contains(page, "Next:") {
			t.Errorf("a confirmed parcel has a next step:\n%s", page)
		}
	})
}

func TestASearchThatFindsNothingSaysSo(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		want(t, s.ask("GET /order?q="+url.QueryEscape("\x00"+markup)), 404, "No such order", "&lt;b&gt;bold")
	})
}

func TestThePageAndTheMetricsShowEachAccount(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		if page := s.ask("GET /").Body.String(); !strings.Contains(page, "Awaiting Amazon") {
			t.Errorf("a shop with one account has another page:\n%s", page)
		}
		s.withAccounts(time.Now())
		want(t, s.ask("GET /"), 200, "Awaiting answer", "3 parcels not confirmed yet", "cut-off Tue 10 Nov 22:59 (DE)", "bq refused a parcel",
			`href="order?q=bq%3a10%20%26%201-A"`, "ebay: Confirmed after ship-by", "past 5%, under the 10% limit")
		for query, orders := range map[string]int{"10+%26+1-A": 2, "bq%3a10%20%26%201-A": 1, "10+%26+1-A&account=decathlon": 1} {
			if page := s.ask("GET /order?q=" + query).Body.String(); strings.Count(page, ":10 &amp; 1-A</h1>") != orders || strings.Contains(page, "Amazon") {
				t.Errorf("%s should find %d:\n%s", query, orders, page)
			}
		}

		metrics := s.ask("GET /metrics")
		want(t, metrics, 200, `despatch_parcels{state="owed"} 4`, `despatch_account_parcels{account="ebay",state="owed"} 3`,
			`despatch_account_open_problems{account="bq",kind="refused"} 1`, `despatch_due_orders{window="10d"} 0`,
			`despatch_account_late_ratio{account="amazon",marketplace="DE",window="10d"} 0.0625`,
			`despatch_account_late_limit_ratio{account="bq",marketplace=""} 0.1`,
			seconds(`despatch_account_cut_off_timestamp_seconds{account="amazon-us",marketplace="US"}`, s.At("2026-11-11 08:00")))
		s.Must(s.Ledger.Close())
		unreadable := s.ask("GET /metrics")
		want(t, unreadable, 200, `despatch_account_late_ratio{account="ebay",marketplace="",window="30d"} NaN`)
		if before, after := strings.Count(metrics.Body.String(), "\n"), strings.Count(unreadable.Body.String(), "\n"); before != after {
			t.Errorf("%d lines became %d", before, after)
		}
	})
}
