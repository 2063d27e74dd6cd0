package web_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/world"
)

func TestTheRoutesReadAndActWithTheVerbsJSON(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		parcels := s.refused(3, "no such carrier")
		s.serve()
		if status := decoded[report.Status](s.get("api/status").want(200)); status.Parcels.Refused != 3 || len(status.Problems) != 3 {
			t.Errorf("got %+v", status)
		}
		dismissed := decoded[job.DismissReport](s.postJSON("dismiss", fmt.Sprintf("\ufeff{\"ids\": [%q, %[1]q], \"note\": \"recalled\"}\r\n", parcels[2].Order)).want(200))
		retried := decoded[job.RetryReport](s.postJSON("retry", `{"refused": true, "carrier": "UPS"}`).want(200))
		if dismissed.Unsent != 1 || retried.Outcome != ledger.Finished || len(retried.Parcels) != 2 || retried.Orders[1].Standing != job.Confirmed {
			t.Errorf("got %+v and %+v", dismissed, retried)
		}
		s.wantSentByUPS(parcels[:2]...)
		s.wantUnshipped(parcels[2])
		s.get("api/orders/"+parcels[2].Tracking).want(200, "by sam; note: recalled")
		s.get("api/actions/"+dismissed.ActionID).want(200, `"by": "sam"`, `"note": "recalled"`)

		for query, rows := range map[string]int{"": 3, "month=2026-10&account=Amazon": 3, "from=2026-10-07": 0, "late": 0, "late=false": 3, "due=1": 0} {
			if list := decoded[struct{ Orders []struct{ Verdict string } }](s.get("api/orders?" + query).want(200)); len(list.Orders) != rows {
				t.Errorf("%q lists %+v", query, list)
			}
		}
	})
}

func TestTheRoutesRefuseWhatIsWrongAndSayWhy(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		parcels := s.refused(2, "no such carrier")
		both := fmt.Sprintf(`"orders": [%q, %q]`, parcels[0].Order, parcels[1].Order)
		s.serve()
		for _, c := range []struct {
			request, body string
			code          int
			why           string
		}{
			{"POST retry", ``, 422, "name one or more orders"},
			{"POST retry", `{` + both + `, "refused": true}`, 422, "or else"},
			{"POST retry", `{` + both + `, "unreadable": true}`, 422, "by itself"},
			{"POST retry", `{` + both + `, "tracking_number": "A1"}`, 422, "belongs to one order"},
			{"POST retry", `{` + both + `, "carrier": "` + strings.Repeat("x", 201) + `"}`, 422, "over 200 characters"},
			{"POST retry", `{"orders": ["` + parcels[0].Order + `", "203-9999999-9999999"]}`, 422, "203-9999999-9999999"},
			{"POST retry", `{"orders": ["` + parcels[0].Order + `"], "items": [{"sku": "MUG"}]}`, 422, "quantity"},
			{"POST retry", `{"refused": true, "account": "etsy"}`, 422, "no account"},
			{"POST retry", `{` + both + `, "carier": "UPS"}`, 400, "carier"},
			{"POST retry", `{"orders": "1"}`, 400, "orders cannot be a JSON string"},
			{"POST retry", `[]`, 400, "not an object"},
			{"POST retry", `{` + both + `} {}`, 400, "something follows"},
			{"POST retry", `orders=1`, 400, "send JSON such as"},
			{"POST retry?carrier=UPS", `{` + both + `}`, 400, "no query parameters"},
			{"POST retry", `{"note": "` + strings.Repeat("x", 1<<20) + `"}`, 413, "1 MiB"},
			{"POST dismiss", `{"ids": []}`, 422, "name one or more"},
			{"POST dismiss", `{"ids": ["` + parcels[0].Order + `", "nonsense"]}`, 422, "no order or problem"},
			{"POST reconcile", `{"date": "soon"}`, 422, "not a date"},
			{"GET retry", ``, 405, "use POST"},
			{"GET order", ``, 404, "GET /api/orders"},
			{"GET orders/203-9999999-9999999", ``, 404, "whole number"},
			{"GET orders?lait=1", ``, 400, "no query parameter"},
			{"GET orders?due=perhaps", ``, 400, "true or false"},
			{"GET orders?month=2026-10&to=2026-10-06", ``, 400, "either month"},
			{"GET orders?from=soon", ``, 400, "from: "},
			{"GET orders?account=etsy", ``, 400, "one of amazon"},
		} {
			method, route, _ := strings.Cut(c.request, " ")
			got := s.sendIn(s.T.Context(), method, "api/"+route, "application/json", c.body)
			if why := decoded[struct{ Error string }](got).Error; got.Code != c.code || !strings.Contains(why, c.why) {
				t.Errorf("%s %.80s: %d %s", c.request, c.body, got.Code, why)
			}
		}
		for _, route := range []string{"api/retry", "api/dismiss", "api/run", "api/reconcile", "retry", "dismiss", "message", "run", "reconcile"} {
			r, got := httptest.NewRequest("POST", "/"+route, strings.NewReader(`{`+both+`}`)), httptest.NewRecorder()
			r.Header.Set("Authorization", "Bearer "+readersPassword)
			s.site.ServeHTTP(got, r)
			want(t, got, 403)
		}
		if s.wantUnshipped(parcels...); len(s.recorded()) > 0 {
			t.Errorf("recorded: %+v", s.recorded())
		}
	})
}

func TestARetryOutlivesItsRequestAndNeverOutlastsTheWriteTimeout(t *testing.T) {
	playServed(t, world.Setup{}, func(s *served) {
		parcels := s.refused(2, "no such carrier")
		s.serve()
		gone, cancel := context.WithCancel(s.T.Context())
		cancel()
		s.sendIn(gone, "POST", "api/retry", "", fmt.Sprintf(`{"orders": [%q]}`, parcels[0].Order))
		time.Sleep(10 * time.Second)
		s.WantOnTime(parcels[0])

		s.Market.Faults.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Delay: time.Minute, Status: 503} })
		asked := time.Now()
		got := s.postJSON("retry", `{"refused": true}`).want(202, `"handed_over": true`, `"standing": "sending"`)
		if time.Since(asked) > 40*time.Second {
			t.Errorf("it answered after %s", time.Since(asked))
		}
		s.Market.Faults.Inject(nil)
		s.get("api/"+got.Header().Get("Location")).later(15*time.Minute).want(200, `"handed_over": false`, `"standing": "confirmed"`)
	})
}

func TestRunsAskedForWhileTheLockIsHeldAreDoneOnceAfterwards(t *testing.T) {
	playServed(t, noRuns, func(s *served) {
		s.Run()
		s.serve()
		s.Send(s.Order())
		var holder sync.WaitGroup
		holder.Go(func() { s.Run() })
		time.Sleep(10 * time.Second)
		p, since := s.Order(), time.Now()
		s.postJSON("run", "").want(202, `"handed_over": true`)
		asked := s.get("api/" + s.postJSON("run", "{}").want(202).Header().Get("Location")).lacks(`"pass"`)
		holder.Wait()
		s.Send(p)
		asked.later(30*time.Minute).want(200, `"outcome": "finished"`, `"confirmed": 1`)
		if s.WantOnTime(p); !slices.Equal(s.passesSince(since), []string{"run"}) {
			t.Errorf("passes: %v", s.passesSince(since))
		}
	})
}

func TestARunThatIsStoppedIsDoneAfterTheRestart(t *testing.T) {
	playServed(t, noRuns, func(s *served) {
		s.Run()
		s.serve()
		p := s.Order()
		s.Send(p)
		s.postJSON("run", "").want(202)
		time.Sleep(5 * time.Second)
		s.serve()
		time.Sleep(15 * time.Minute)
		if s.WantOnTime(p); s.recorded()[0].EndedAt.IsZero() {
			t.Error("the action is still open")
		}
	})
}

func TestWhatIsAskedForNeverDelaysTheNightsReconciliation(t *testing.T) {
	for asked, passes := range map[string][]string{"22:50": {"run", "reconcile"}, "22:59": {"reconcile"}} {
		t.Run(asked, func(t *testing.T) {
			playServed(t, noRuns, func(s *served) {
				s.Until("22:40")
				s.Run()
				s.serve()
				s.Market.Change(func(m *amazonsim.Settings) {
					m.Outcome = func(int) amazonsim.Outcome { return amazonsim.Outcome{Status: amazonsim.InProgress} }
				})
				s.Until(asked)
				p := s.Order()
				s.Despatch(p)
				s.postJSON("run", "").want(202)
				s.Until("23:00")
				time.Sleep(5 * time.Second)
				if got := s.passesSince(s.At(asked)); !slices.Equal(got, passes) {
					t.Errorf("by 23:00:05: %v", got)
				}
				s.Until("23:39")
				if s.WantOnTime(p); !slices.Equal(s.passesSince(s.At(asked)), passes) {
					t.Errorf("by 23:39: %v", s.passesSince(s.At(asked)))
				}
			})
		})
	}
}

func TestWhileTonightsReconciliationIsUnfinishedNothingElseTakesItsPlace(t *testing.T) {
	playServed(t, noRuns, func(s *served) {
		s.Until("22:50")
		s.Run()
		s.Must(os.Remove(s.ExportPath()))
		s.serve()
		s.Until("23:50")
		p := s.Order()
		s.Send(p)
		yesterday := s.get("api/" + s.postJSON("reconcile", `{"date": "2026-10-05"}`).want(202).Header().Get("Location"))
		run := s.get("api/" + s.postJSON("run", "").want(202).Header().Get("Location"))
		run.later(8*time.Minute).want(200, `"handed_over": false`, `"date": "2026-10-06"`)
		yesterday.later(0).lacks(`"pass"`)
		if s.WantOnTime(p); slices.Contains(s.passesSince(s.At("23:00")), "run") {
			t.Errorf("passes: %v", s.passesSince(s.At("23:00")))
		}
		yesterday.later(13*time.Hour).want(200, `"handed_over": false`)
	})
}
