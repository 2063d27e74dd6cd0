package amazon_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	reportHeading = "amazon-order-id\tpurchase-date\tlast-updated-date\torder-status\titem-status\tfulfillment-channel\r\n"
	reportRow     = order + "\t2000-01-01T00:00:00Z\t2000-01-01T00:00:00Z\tShipped\tShipped\tMerchant\r\n"
)

func (b *bench) askReport() string {
	b.Helper()
	id, err := b.AskReport(b.Context(), time.Time{}) // which is further back than Amazon allows
	b.Must(err)
	return id
}

func (b *bench) readReport(id string) (orders []feed.Order, ready bool, err error) {
	ready, err = b.ReadReport(b.Context(), id, func(o feed.Order) error {
		orders = append(orders, o)
		return nil
	})
	if err != nil && (ready || len(orders) > 0) {
		b.Errorf("%d orders were given, and ready is %t, with the error %v", len(orders), ready, err)
	}
	return orders, ready, err
}

func (b *bench) reportOutcome(outcome amazonsim.ReportOutcome) {
	b.sim.Change(func(s *amazonsim.Settings) { s.ReportOutcome = func(int) amazonsim.ReportOutcome { return outcome } })
}

// serveReport has each download answered by write, whose pipe breaks if the client gives up.
func (b *bench) serveReport(length int64, write func(*io.PipeWriter)) {
	b.Intercept = func(r *http.Request) (*http.Response, error) {
		if !strings.Contains(r.URL.Path, "/storage/") {
			return nil, nil
		}
		body, pipe := io.Pipe()
		go write(pipe)
		go func() {
			<-r.Context().Done()
			pipe.CloseWithError(r.Context().Err())
		}()
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, ContentLength: length, Body: body}, nil
	}
}

func TestAReportGivesTheAccountsOwnOrdersHoweverItIsEncoded(t *testing.T) {
	for _, outcome := range []amazonsim.ReportOutcome{{}, {Plain: true}, {Cp1252: true}, {Plain: true, Cp1252: true}} {
		onBench(t, func(b *bench) {
			b.reportOutcome(outcome)
			b.sim.Place(
				ordersim.Order{Number: "open", Items: []ordersim.Item{{ID: "1", SKU: `"thé`, Quantity: 2}, {ID: "2", SKU: "B"}}},
				ordersim.Order{Number: "cancelled", Status: ordersim.Cancelled, Quirks: ordersim.Quirks{HideMarketplace: true}},
				ordersim.Order{Number: "amazons", FulfilledByAmazon: true},
				ordersim.Order{Number: "german", Marketplace: "A1PA6795UKMFR9"})
			b.sim.ShipElsewhere(order, "X")
			now := time.Now().UTC()
			placed, uk := now.Add(-24*time.Hour), amazonsim.MarketplaceID
			want := []feed.Order{
				{Number: order, Status: feed.Shipped, Marketplace: uk, Created: placed, Updated: now, FromReport: true},
				{Number: "open", Status: feed.Unshipped, Marketplace: uk, Created: placed, Updated: placed, FromReport: true, Items: []feed.OrderItem{
					{ID: "1", SKU: `"thé`, Ordered: 2, Remaining: 2}, {ID: "2", SKU: "B", Ordered: 1, Remaining: 1},
				}},
				{Number: "cancelled", Status: feed.Cancelled, Created: placed, Updated: placed, FromReport: true},
			}
			if got, ready, err := b.readReport(b.askReport()); err != nil || !ready || !reflect.DeepEqual(got, want) {
				b.Errorf("%+v: got %+v, %t, %v", outcome, got, ready, err)
			}
		})
	}
}

func TestAReportTakesItsTimeAndShowsThePast(t *testing.T) {
	onBench(t, func(b *bench) {
		b.sim.Change(func(s *amazonsim.Settings) { s.ReportTime, s.ReportLag = 30*time.Minute, 15*time.Minute })
		b.sim.ShipElsewhere(order, "X")
		time.Sleep(10 * time.Minute)
		b.sim.SetStatus(order, ordersim.Cancelled)
		b.sim.Place(ordersim.Order{Number: "new", Created: time.Now()})
		time.Sleep(10 * time.Minute)
		id := b.askReport()
		time.Sleep(29 * time.Minute)
		if got, ready, err := b.readReport(id); ready || err != nil || got != nil {
			b.Errorf("before its time: %v, %t, %v", got, ready, err)
		}
		time.Sleep(time.Minute)
		if got, _, err := b.readReport(id); len(got) != 1 || got[0].Status != feed.Shipped {
			b.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestAReportThatFailedIsUnsoundAndGivesNoOrders(t *testing.T) {
	for text, outcome := range map[string]amazonsim.ReportOutcome{
		"cancelled": {Status: amazonsim.FeedCancelled}, "FATAL": {Status: amazonsim.Fatal},
		"damaged": {CutShort: true}, "cut short": {CutShort: true, Plain: true},
	} {
		onBench(t, func(b *bench) {
			b.placeOrders(200)
			b.reportOutcome(outcome)
			_, _, err := b.readReport(b.askReport())
			b.WantError(err, market.ErrUnsoundReport, text)
			if n := b.Calls("download"); n > 1 {
				b.Errorf("it was downloaded %d times", n)
			}
		})
	}
	onBench(t, func(b *bench) {
		for _, id := range []string{"404", "", ".."} {
			_, _, err := b.readReport(id)
			b.WantError(err, market.ErrUnsoundReport, "report")
		}
		b.Answer("/reports/1", http.StatusOK, `{"reportId":"1","processingStatus":"DONE"}`)
		_, _, err := b.readReport("1")
		b.WantError(err, market.ErrUnsoundReport, "no document")
	})
}

func TestAMissingRoleIsNamedAndStopsOnlyReports(t *testing.T) {
	onBench(t, func(b *bench) {
		id := b.askReport()
		b.sim.Change(func(s *amazonsim.Settings) { s.NoReportRole = true })
		_, err := b.AskReport(b.Context(), time.Now())
		b.WantError(err, market.ErrCredentials, "All Orders report, which needs the Inventory and Order Tracking role")
		_, _, err = b.readReport(id)
		b.WantError(err, market.ErrUnsoundReport, "HTTP 403")
		b.Must(b.readOrder())
	})
}

func TestABrokenDownloadGivesNoOrdersAndCanBeReadAgain(t *testing.T) {
	for text, end := range map[string]func(*io.PipeWriter){
		"unexpected EOF":       func(w *io.PipeWriter) { w.Close() },
		"connection reset":     func(w *io.PipeWriter) { w.CloseWithError(errors.New("connection reset")) },
		"nothing came for 30s": func(*io.PipeWriter) {},
	} {
		onBench(t, func(b *bench) {
			id, began := b.askReport(), time.Now()
			b.serveReport(5000, func(w *io.PipeWriter) {
				fmt.Fprint(w, reportHeading+reportRow)
				end(w)
			})
			_, _, err := b.readReport(id)
			b.WantError(err, nil, text)
			if errors.Is(err, market.ErrUnsoundReport) || time.Since(began) > 2*time.Minute {
				b.Errorf("gave up for good, or only after %s: %v", time.Since(began), err)
			}
			b.Intercept = nil
			if got, _, err := b.readReport(id); len(got) != 1 {
				b.Errorf("then got %v, %v", got, err)
			}
		})
	}
}

func TestASlowDownloadGoesOnWhileItMoves(t *testing.T) {
	onBench(t, func(b *bench) {
		b.serveReport(-1, func(w *io.PipeWriter) {
			fmt.Fprint(w, reportHeading)
			for range 15 {
				time.Sleep(20 * time.Second)
				fmt.Fprint(w, reportRow)
			}
			w.Close()
		})
		if got, _, err := b.readReport(b.askReport()); len(got) != 1 {
			b.Errorf("got %v, %v", got, err)
		}
	})
}

func TestAReportThatSaysItIsTooLargeIsRefusedUnread(t *testing.T) {
	onBench(t, func(b *bench) {
		b.serveReport(513<<20, func(*io.PipeWriter) {})
		_, _, err := b.readReport(b.askReport())
		b.WantError(err, market.ErrUnsoundReport, "over the limit of 512 MiB")
	})
}

func TestTheCallersErrorEndsAReportAndComesBackAsItIs(t *testing.T) {
	onBench(t, func(b *bench) {
		b.placeOrders(3)
		full, used := errors.New("the disk is full"), 0
		_, err := b.ReadReport(b.Context(), b.askReport(), func(feed.Order) error { used++; return full })
		if !errors.Is(err, full) || errors.Is(err, market.ErrUnsoundReport) || used != 1 {
			b.Errorf("got %v after %d orders", err, used)
		}
	})
}

func TestTheReportCallsKeepToTheirLimits(t *testing.T) {
	onBench(t, func(b *bench) {
		for range 20 {
			_, _, err := b.readReport(b.askReport())
			b.Must(err)
		}
		if n := b.sim.Throttled(); n != 0 {
			b.Errorf("%d calls were throttled", n)
		}
	})
}
