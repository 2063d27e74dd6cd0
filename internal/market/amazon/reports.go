package amazon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	reportsPath         = "/reports/2021-06-30/reports"
	reportDocumentsPath = "/reports/2021-06-30/documents"
	orderReportType     = "GET_FLAT_FILE_ALL_ORDERS_DATA_BY_LAST_UPDATE_GENERAL"
	// longestReportSpan is Amazon's 30 days, less an hour for the wait for a turn and for a clock that is behind.
	longestReportSpan  = 30*24*time.Hour - time.Hour
	orderReportTimeout = 10 * time.Minute
)

var (
	_ market.Reporter = (*Client)(nil)
	_ market.Rationed = (*Client)(nil)
)

// wireReport is a report's progress. Its statuses are the same as a feed's.
type wireReport struct {
	ID         string            `json:"reportId"`
	Status     market.FeedStatus `json:"processingStatus"`
	DocumentID string            `json:"reportDocumentId"`
}

// AskReport implements [market.Reporter] with the All Orders report, which goes back 30 days at most.
// It gives no end, so that the report ends at the present by Amazon's clock.
func (c *Client) AskReport(ctx context.Context, since time.Time) (id string, err error) {
	type specification struct {
		ReportType     string   `json:"reportType"`
		MarketplaceIDs []string `json:"marketplaceIds"`
		Start          string   `json:"dataStartTime"`
	}
	since = plain.Later(since, time.Now().Add(-longestReportSpan))
	err = c.call(ctx, market.Request{
		Call: createReport, Method: http.MethodPost, Path: reportsPath,
		Body: specification{orderReportType, c.options.marketplaceIDs(), timestamp(since)},
		Read: market.ReadJSON(func(w wireReport) error {
			if !market.IsID(w.ID) {
				return errors.New("no report id")
			}
			id = w.ID
			return nil
		}),
	})
	return id, explainDenial(err)
}

// ReadReport implements [market.Reporter].
func (c *Client) ReadReport(ctx context.Context, id string, use func(feed.Order) error) (ready bool, err error) {
	orders, err := c.fetchOrderReport(ctx, id)
	if market.RefusedWith(err) != 0 || errors.Is(err, market.ErrCredentials) {
		err = market.Unsound(explainDenial(err))
	}
	if err != nil {
		return false, fmt.Errorf("order report %.40s: %w", market.Printable(id), err)
	}
	if orders == nil {
		return false, nil
	}
	return true, orders.each(use)
}

// fetchOrderReport returns nil while the report is being made.
func (c *Client) fetchOrderReport(ctx context.Context, id string) (*reportedOrders, error) {
	report, err := c.reportProgress(ctx, id)
	switch {
	case err != nil || !report.Status.Ended():
		return nil, err
	case report.Status == market.Cancelled:
		return nil, unsound("Amazon cancelled it, which may mean that no order changed, or that reports were asked for too often")
	case report.Status == market.Fatal:
		return nil, unsound("Amazon failed to make it (FATAL)")
	case !market.IsID(report.DocumentID):
		return nil, unsound("it is done, but has no document")
	}
	var orders *reportedOrders
	_, _, err = c.transfer(ctx,
		market.Request{Call: getReportDocument, Method: http.MethodGet, Path: reportDocumentsPath + "/" + url.PathEscape(report.DocumentID)},
		market.Message{
			Call: "download", Method: http.MethodGet, Header: asServed(), Limit: orderReportLimits.bytes, Timeout: orderReportTimeout,
			Stream: func(header http.Header, body io.Reader) (err error) {
				orders, err = readOrderReport(body, header.Get("Content-Type"), c.options.marketplaceIDs(), orderReportLimits)
				return err
			},
		})
	if errors.Is(err, market.ErrTooLarge) {
		err = orderReportLimits.exceeded()
	}
	return orders, err
}

func (c *Client) reportProgress(ctx context.Context, id string) (report wireReport, err error) {
	if !market.IsID(id) {
		return report, market.Refuse("that is not a report's id")
	}
	err = c.call(ctx, market.Request{
		Call: getReport, Method: http.MethodGet, Path: reportsPath + "/" + url.PathEscape(id),
		Read: market.ReadJSON(func(w wireReport) error {
			if w.ID != id || w.Status == "" {
				return fmt.Errorf("got report %q, with the status %q", w.ID, w.Status)
			}
			report = w
			return nil
		}),
	})
	return report, err
}

func explainDenial(err error) error {
	if errors.Is(err, market.ErrCredentials) {
		return fmt.Errorf("no access to the All Orders report, which needs the Inventory and Order Tracking role: %w", err)
	}
	return err
}

func unsound(format string, args ...any) error { return market.Unsound(fmt.Errorf(format, args...)) }
