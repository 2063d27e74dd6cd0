//go:build models

package models

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/mirakl"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/markettest"
)

func miraklVendor() vendor {
	return vendor{
		name: "Mirakl", subjects: markettest.MiraklSubjects(), tour: tourMirakl,
		unused: []string{"OR21"}, // The simulator serves it only to report that an order was accepted.
		load: func(t *testing.T) *checker {
			return &checker{models: []model{loadModel(t, "mirakl/mmp-seller-extract.json", "", mendMirakl)}}
		},
		plants: []plant{
			{`"carrier_code"`, `"carrier"`, "OR23 request: unknown field .carrier"},
			{`"shipped":`, `"is_shipped":`, "ST01 request: unknown field .shipments[].is_shipped"},
			{"shipping_deadline", "ship_deadline", "OR11 reply 200: unknown field .orders[].ship_deadline"},
			{"multi_shipment", "multi_shipments", "PC01 reply 200: unknown field .features.shipment.multi_shipments"},
			{"order_ids", "orderIds", "OR11 request: unknown parameter orderIds"},
			{`"SHIPPING"`, `"TO_SHIP"`, "order_state: value is not one of the allowed values"},
		},
	}
}

// mendMirakl adds what Mirakl's general notes and real replies show, and its model lacks.
func mendMirakl(doc *openapi3.T) {
	doc.OpenAPI = "3.0.3" // Only that version has "nullable".
	enforceProseEnums(doc)
	eachProperty(doc, func(owner string, property *openapi3.Schema) {
		property.Nullable = property.Nullable || strings.Contains(owner, "_Response_")
	})
	addParameter := func(o *openapi3.Operation, name string, schema *openapi3.Schema) {
		o.AddParameter(openapi3.NewQueryParameter(name).WithSchema(schema))
	}
	orders, shipments := doc.Paths.Value("/api/orders").Get, doc.Paths.Value("/api/shipments").Get
	pageSize := openapi3.NewIntegerSchema().WithMin(1).WithMax(100)
	addParameter(orders, "max", pageSize)
	addParameter(orders, "offset", openapi3.NewIntegerSchema().WithMin(0))
	addParameter(shipments, "limit", pageSize)
	addParameter(shipments, "page_token", openapi3.NewStringSchema())

	// The states are a comma-joined list, which the model declares as one value.
	states := orders.Parameters.GetByInAndName(openapi3.ParameterInQuery, "order_state_codes")
	states.Schema, states.Explode = openapi3.NewArraySchema().WithItems(states.Schema.Value).NewRef(), new(false)
}

func tourMirakl(t *testing.T, watch markettest.Watch) {
	markettest.Play(t, markettest.MiraklSubjects()[0], watch, func(s *markettest.Scene) {
		_, err := s.Market.(*mirakl.Client).Shop(s.Context())
		s.Must(err)

		const boxes = 101 // more than a page of shipments
		o, sim := s.Place(ordersim.Order{Items: []ordersim.Item{{Quantity: boxes + 3}}}), s.Sim.Handler.(*miraklsim.Server)
		sim.Cancel(o.Number, o.Items[0].ID, 1)
		sim.Refund(o.Number, o.Items[0].ID, 1)
		for range boxes {
			box := markettest.Shipment(o, 1, ordersim.Item{ID: o.Items[0].ID, Quantity: 1})
			box.Parcel.TrackingNumber = "" // Each untracked box is a new one.
			s.Must(s.Market.Confirm(s.Context(), box))
		}
		if got := s.Read(o); len(got.Packages) != boxes || got.Items[0].Remaining != 1 {
			s.Errorf("read %d packages, and %+v", len(got.Packages), got.Items)
		}
	})
}

func miraklReply(t *testing.T, path, file string) recording {
	return recording{http.MethodGet, path, http.StatusOK, readFile(t, "mirakl/"+file)}
}

func TestMiraklsRealOrderAndOwnExamplesAreRead(t *testing.T) {
	withShipments, without := markettest.MiraklSubjects()[0], markettest.MiraklSubjects()[1]
	for file, want := range map[string]string{
		"real-OR11-shipping.json": "00000000000000000000000000001_1-A UNSHIPPED by 2025-01-21T22:59:59.999Z 00000000000000000000000000001_1-A-1:SKU-1:1/1",
		"example-OR11.json":       "Order_00010-A SHIPPED by 2019-09-01T23:59:59.999Z Order_00010-A-1:S2000:0/3 [2344]",
	} {
		replay(t, without, []recording{miraklReply(t, "/orders", file)}, func(s *markettest.Scene) {
			wantRead(s, want)
			wantFound(s, want)
		})
	}

	replay(t, withShipments, []recording{miraklReply(t, "/configuration", "example-PC01.json"), miraklReply(t, "/carriers", "example-SH21.json")}, func(s *markettest.Scene) {
		shop, err := s.Market.(*mirakl.Client).Shop(s.Context())
		if err != nil || !shop.Shipments || shop.OnlyListedCarriers || len(shop.Carriers) != 5 || shop.Carriers[0].String() != "FED (Fed Ex)" {
			s.Errorf("got %+v, %v", shop, err)
		}
	})

	shipments := miraklReply(t, "/shipments", "example-ST11.json")
	shipments.body = keeping(t, shipments.body, "data", -1) // Its token for a next page would never end.
	replay(t, withShipments, []recording{shipments}, func(s *markettest.Scene) {
		s.Sim.Place(exampleOrder("ORDER_01-A", 5))
		wantRead(s, "ORDER_01-A PARTIALLY_SHIPPED ORDER_01-A-1:SKU-1:0/1 ORDER_01-A-2:SKU-2:2/5 [1315A26]")
	})
}

// exampleOrder has the two lines that the model's examples give an order.
func exampleOrder(number string, secondQuantity int) ordersim.Order {
	return ordersim.Order{Number: number, Items: []ordersim.Item{{ID: number + "-1", Quantity: 1}, {ID: number + "-2", Quantity: secondQuantity}}}
}

// keeping cuts a reply down to one of its lists, and that to its ith element unless i is negative.
func keeping(t *testing.T, reply []byte, list string, i int) []byte {
	elements := decode[[]json.RawMessage](t, decode[map[string]json.RawMessage](t, reply)[list])
	if i >= 0 {
		elements = elements[i : i+1]
	}
	cut, err := json.Marshal(map[string][]json.RawMessage{list: elements})
	if err != nil {
		t.Fatal(err)
	}
	return cut
}

// wantVerdict wants no error if reason is empty, and otherwise one that gives the reason and is not applied.
func wantVerdict(s *markettest.Scene, err error, reason string) {
	s.Helper()
	if (err == nil) != (reason == "") || err != nil && (!errors.Is(err, market.ErrNotApplied) || !strings.Contains(err.Error(), reason)) {
		s.Errorf("got %v, want %q", err, reason)
	}
}

// The examples answer calls with several shipments, and the client sends one, so each is cut down to one verdict.
func TestMiraklsVerdictsInsideASuccessAreRead(t *testing.T) {
	subject := markettest.MiraklSubjects()[0]
	created, tracked, shipped := readFile(t, "mirakl/example-ST01.json"), readFile(t, "mirakl/example-ST23.json"), readFile(t, "mirakl/example-ST24.json")
	creation := func(list string, i int) recording {
		return recording{http.MethodPost, "/shipments", http.StatusCreated, keeping(t, created, list, i)}
	}
	for _, c := range []struct {
		order, reason string
		recordings    []recording
	}{
		{"ORDER_02-A", "", []recording{creation("shipment_success", 1)}},
		{"ORDER_01-A", "", []recording{creation("shipment_success", 0), {http.MethodPut, "/ship", http.StatusOK, keeping(t, shipped, "shipment_success", 0)}}},
		{"leadtime-ship02-A", "but it is 'SHIPPED'", []recording{creation("shipment_errors", 0)}},
		{"7263625-A", "Shipment quantity is invalid", []recording{creation("shipment_errors", 1)}},
	} {
		replay(t, subject, c.recordings, func(s *markettest.Scene) {
			o := exampleOrder(c.order, 3)
			s.Sim.Place(o)
			wantVerdict(s, s.Market.Confirm(s.Context(), markettest.Shipment(o, 1)), c.reason)
		})
	}
	for list, reason := range map[string]string{"shipment_success": "", "shipment_errors": "No shipment with id"} {
		replay(t, subject, []recording{{http.MethodPost, "/tracking", http.StatusOK, keeping(t, tracked, list, 0)}}, func(s *markettest.Scene) {
			correction := markettest.Shipment(exampleOrder("ORDER_01-A", 3), 1)
			correction.Edit, correction.Reference = true, "shipment:ff341bfe-ebeb-4211-848b-77fcbcd91723"
			wantVerdict(s, s.Market.Confirm(s.Context(), correction), reason)
		})
	}
}

func TestMiraklsQuotedErrorsReachAPerson(t *testing.T) {
	quoted := decode[[]quotedError](t, readFile(t, "mirakl/rebuilt-errors.json"))
	if !slices.ContainsFunc(quoted, func(e quotedError) bool { return e.Call == "OR24" }) {
		t.Fatal("no error of OR24 is quoted")
	}
	for _, e := range quoted {
		answer := recording{http.MethodPut, "/ship", e.Status, e.Body}
		if e.Call == "OR11" {
			answer.method, answer.pathEnd = http.MethodGet, "/orders"
		}
		replay(t, markettest.MiraklSubjects()[1], []recording{answer}, func(s *markettest.Scene) {
			err := s.Market.Confirm(s.Context(), markettest.Shipment(s.Place(ordersim.Order{}), 1))
			wantVerdict(s, err, decode[struct{ Message string }](s.T, e.Body).Message)
		})
	}
}
