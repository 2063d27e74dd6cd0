package miraklsim_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

func send(s *miraklsim.Server, method, target, body string) *httptest.ResponseRecorder {
	return sendWith(context.Background(), s, method, target, body)
}

func sendWith(ctx context.Context, s *miraklsim.Server, method, target, body string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequestWithContext(ctx, method, target, strings.NewReader(body)), httptest.NewRecorder()
	r.Header = http.Header{"Authorization": {miraklsim.APIKey}, "Accept": {"application/json"}, "Content-Type": {"application/json"}}
	s.ServeHTTP(w, r)
	return w
}

func TestWhatNoCorrectClientSendsIsAViolation(t *testing.T) {
	for _, c := range [][3]string{
		{"PUT", "/api/orders/1-A/accept", `{}`},
		{"GET", "/api/orders?max=101"},
		{"GET", "/api/orders?order_ids=" + strings.Repeat("1,", 101)},
		{"GET", "/api/orders?order_state_codes=UNSHIPPED"},
		{"GET", "/api/orders?order_id=1-A"},
		{"PUT", "/api/orders/1-A/tracking", `{"tracking_url":"x"}`},
		{"PUT", "/api/shipments/tracking", `{}`},
		{"POST", "/api/shipments", `{"shipments":[]}`},
		{"POST", "/api/shipments", `{"shipments":[{"order_id":"1-A"}]}`},
	} {
		s := miraklsim.New(miraklsim.Settings{Shipments: true, InventOrders: true})
		if send(s, c[0], c[1], c[2]); len(s.Violations()) != 1 {
			t.Errorf("%.60q gave the violations %q", c, s.Violations())
		}
	}
}

func TestOverlappingAndImpatientReadsAreViolationsOfASingleClient(t *testing.T) {
	for many, want := range map[bool]int{false: 2, true: 0} {
		synctest.Test(t, func(t *testing.T) {
			s := miraklsim.New(miraklsim.Settings{RetryAfter: time.Minute, ManyClients: many})
			s.Faults.Inject(func(sandbox.Call) sandbox.Fault {
				return sandbox.Fault{Delay: time.Second, Status: http.StatusTooManyRequests}
			})
			go send(s, "GET", "/api/orders", "")
			wait := send(s, "GET", "/api/orders", "").Header().Get("Retry-After")
			time.Sleep(time.Second)
			if send(s, "GET", "/api/orders", ""); len(s.Violations()) != want || wait != "60" {
				t.Errorf("Retry-After is %q, and the violations are %q", wait, s.Violations())
			}
		})
	}
}

// A client that gives up on a read starts its next at once, and the two can arrive in either order.
func TestAReadThatItsClientGaveUpOverlapsNoOther(t *testing.T) {
	for _, givenUp := range []string{"first", "second"} {
		synctest.Test(t, func(t *testing.T) {
			s := miraklsim.New(miraklsim.Settings{})
			s.Faults.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Delay: time.Second} })
			ended, cancel := context.WithCancel(t.Context())
			cancel()
			first, second := ended, t.Context()
			if givenUp == "second" {
				first, second = second, first
			}
			go sendWith(first, s, "GET", "/api/orders", "")
			synctest.Wait()
			if sendWith(second, s, "GET", "/api/orders", ""); len(s.Violations()) != 0 {
				t.Errorf("with the %s read given up, the violations are %q", givenUp, s.Violations())
			}
		})
	}
}

func TestAClientIsHeldOnlyToARetryAfterThatItHeard(t *testing.T) {
	for givesUp, want := range map[string]int{"never": 1, "before the answer": 0, "as it is answered": 0} {
		synctest.Test(t, func(t *testing.T) {
			s := miraklsim.New(miraklsim.Settings{RetryAfter: time.Minute})
			s.Faults.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Status: http.StatusTooManyRequests} })
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			client := sandbox.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if givesUp == "before the answer" {
					giveUp()
				}
				if s.ServeHTTP(w, r); givesUp == "as it is answered" {
					giveUp()
				}
			}))
			if response, err := client.Transport.RoundTrip(httptest.NewRequestWithContext(ctx, "GET", "/api/orders", nil)); err == nil {
				_ = response.Body.Close()
			}
			time.Sleep(time.Second)
			if send(s, "GET", "/api/orders", ""); len(s.Violations()) != want {
				t.Errorf("with a client that gives up %s, the violations are %q", givesUp, s.Violations())
			}
		})
	}
}

func TestARepeatedPartMakesASecondShipmentWhileQuantityRemains(t *testing.T) {
	s := miraklsim.New(miraklsim.Settings{Shipments: true})
	s.Place(ordersim.Order{Number: "1-A", Items: []ordersim.Item{{ID: "mug", Quantity: 2}}})
	for range 3 {
		if w := send(s, "POST", "/api/shipments", `{"shipments":[{"order_id":"1-A","shipped":true,
			"shipment_lines":[{"order_line_id":"mug","quantity":1}],"tracking":{"carrier_code":"0002","tracking_number":"N"}}]}`); w.Code != http.StatusCreated {
			t.Fatalf("got %d %s", w.Code, w.Body)
		}
	}
	o, _ := s.Order("1-A")
	if c := o.Confirmations; len(o.Packages) != 2 || c[0].Repeat || !c[1].Repeat || !c[1].Applied || c[2].Refusal == "" {
		t.Errorf("got %+v", o)
	}
}
