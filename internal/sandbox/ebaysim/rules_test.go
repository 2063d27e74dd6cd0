package ebaysim_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const fulfil = "/it/shipping_fulfillment"

// ask signs in and makes one call under /order, which is a POST if it has a body.
func ask(t *testing.T, s *ebaysim.Server, path, body string) *httptest.ResponseRecorder {
	t.Helper()
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {ebaysim.RefreshToken}}
	r, w := httptest.NewRequest(http.MethodPost, ebaysim.TokenPath, strings.NewReader(form.Encode())), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.SetBasicAuth(ebaysim.ClientID, ebaysim.ClientSecret)
	s.ServeHTTP(w, r)
	var grant struct {
		Token string `json:"access_token"`
	}
	if err := json.Unmarshal(w.Body.Bytes(), &grant); err != nil {
		t.Fatal(err)
	}
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	r, w = httptest.NewRequest(method, "/sell/fulfillment/v1/order"+path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header = http.Header{"Authorization": {"Bearer " + grant.Token}, "Content-Type": {"application/json"}}
	s.ServeHTTP(w, r)
	return w
}

func withOrder(quantity int) *ebaysim.Server {
	s := ebaysim.New(ebaysim.Settings{})
	s.Place(ordersim.Order{Number: "it", Items: []ordersim.Item{{ID: "1", Quantity: quantity}}})
	return s
}

func TestWhatNoCorrectClientSendsIsRefusedAndNoted(t *testing.T) {
	const lines = `{"lineItems":[{"lineItemId":"1"}]`
	for _, c := range []struct{ path, body, id string }{
		{"?orderIds=" + strings.Repeat("it,", 50) + "it", "", "30900"},
		{"?limit=201", "", "31100"},
		{"?filter=orderfulfillmentstatus:{NOT_STARTED|IN_PROGRESS}", "", "30800"},
		{"?filter=orderfulfillmentstatus:%7BFULFILLED%7D", "", "30800"},
		{"?filter=shipbydate:1", "", "30700"},
		{"?filter=creationdate:%5B2026-01-01..%5D", "", "30810"},
		{"?filter=creationdate:%5B1990-01-01T00:00:00.000Z..%5D", "", "30830"},
		{fulfil, `{}`, "32600"},
		{fulfil, lines + `,"shipmentTrackingNumber":"A1"}`, "32600"},
		{fulfil, lines + `,"trackingNumber":"A1"}`, "32300"},
		{fulfil, lines + `,"trackingNumber":"A-1","shippingCarrierCode":"DPD"}`, "32300"},
		{fulfil, lines + `,"shippedDate":"2999-01-01T00:00:00.000Z"}`, "32500"},
		{fulfil, `{"lineItems":[{"lineItemId":"1"},{"lineItemId":"1"}]}`, "32210"},
	} {
		s := withOrder(1)
		got := ask(t, s, c.path, c.body)
		if o, _ := s.Order("it"); got.Code != 400 || !strings.Contains(got.Body.String(), c.id) || len(s.Violations()) != 1 || o.Status != ordersim.Unshipped {
			t.Errorf("%.60s %s got %d %s, with the violations %q", c.path, c.body, got.Code, got.Body, s.Violations())
		}
	}
}

func TestUntrackedPostIsARepeatOnlyWhenItHoldsMoreThanRemains(t *testing.T) {
	s := withOrder(2)
	for range 3 {
		if got := ask(t, s, fulfil, `{"lineItems":[{"lineItemId":"1"}]}`); got.Code != 201 || !strings.HasSuffix(got.Header().Get("Location"), fulfil+"/999") {
			t.Fatalf("got %d %v", got.Code, got.Header())
		}
	}
	var repeats []bool
	for _, c := range s.Orders()[0].Confirmations {
		repeats = append(repeats, c.Repeat)
	}
	if !slices.Equal(repeats, []bool{false, false, true}) {
		t.Errorf("got %v", repeats)
	}
}

func TestOnlyAWellFormedNumberIsInventedAndItCarriesTheBuyer(t *testing.T) {
	s := ebaysim.New(ebaysim.Settings{InventOrders: true})
	if got := ask(t, s, "?orderIds=03-12345-67890,1001", ""); !strings.Contains(got.Body.String(), ebaysim.Buyer) || len(s.Orders()) != 1 {
		t.Errorf("got %s", got.Body)
	}
}
