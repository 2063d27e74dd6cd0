package report

import (
	"strconv"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

// OrderHeadings is the first row of a list of orders for a spreadsheet.
var OrderHeadings = []string{"order_number", "account", "deadline", "verdict", "warehouse", "carrier", "tracking_number", "despatched_at", "sent_at", "confirmed_at", "feed_id",
	"state", "closure", "answer", "answered_at", "country", "to_leave", "partly_left", "cancellation_requested"}

// Cells is the row under [OrderHeadings]. Whoever writes it must keep its cells from becoming formulas.
func (r Row) Cells() []string {
	at := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.Format(time.RFC3339)
	}
	return []string{r.Number, r.Account, at(r.Deadline), string(r.Verdict), r.Warehouse, r.Carrier, r.TrackingNumber, at(r.DespatchedAt), at(r.SentAt), at(r.ConfirmedAt), r.FeedID,
		string(r.State), string(r.Closure), r.Answer, at(r.AnsweredAt), r.Country, order.DescribeItems(r.ToLeave), strconv.FormatBool(r.PartlyLeft), strconv.FormatBool(r.CancellationRequested)}
}
