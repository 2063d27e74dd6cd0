package amazon

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// maxReportCell is the longest id or SKU that is kept, in bytes. Amazon's SKUs have up to 40 characters.
const maxReportCell = 160

// reportedOrders gathers a report's rows by order, since an order's rows need not be adjacent.
// It copies what it keeps, so that no row's text stays in memory.
type reportedOrders struct {
	marketplaceIDs []string
	byNumber       map[string]*reportedOrder
	inOrder        []*reportedOrder
}

// A reportedOrder is small, because all of a report's are held until its end is known to be sound.
type reportedOrder struct {
	number           string
	created, updated int64         // Unix seconds
	lastLine         *reportedLine // nil unless linesKnown
	marketplace      int8          // an index of marketplaces, or -1
	// Each of these holds if it is true of every row.
	shipped, cancelled, linesKnown bool
}

type reportedLine struct {
	id, sku            string
	ordered, remaining int32
	previous           *reportedLine
}

func newReportedOrders(marketplaceIDs []string) *reportedOrders {
	return &reportedOrders{marketplaceIDs: marketplaceIDs, byNumber: map[string]*reportedOrder{}}
}

func (r *reportedOrders) add(row reportRow) error {
	marketplace := slices.IndexFunc(marketplaces, func(m Marketplace) bool { return strings.EqualFold(m.Site, row.site) })
	if isOneOf(row.fulfilledBy, "Amazon", "AFN") || marketplace >= 0 && !slices.Contains(r.marketplaceIDs, marketplaces[marketplace].ID) {
		return nil
	}
	created, createdErr := time.Parse(time.RFC3339, row.created)
	updated, updatedErr := time.Parse(time.RFC3339, row.updated)
	if !isReportID(row.number) || createdErr != nil || updatedErr != nil {
		return errors.New("its order id or one of its dates cannot be read")
	}
	o := r.byNumber[row.number]
	if o == nil {
		o = &reportedOrder{
			number: strings.Clone(row.number), created: created.Unix(), updated: updated.Unix(),
			marketplace: int8(marketplace), shipped: true, cancelled: true, linesKnown: true,
		}
		r.byNumber[o.number], r.inOrder = o, append(r.inOrder, o)
	}
	o.updated = max(o.updated, updated.Unix())
	o.shipped = o.shipped && row.showsShipped()
	o.cancelled = o.cancelled && !row.shifted && isCancelled(row.orderStatus)
	if line := row.unshippedLine(); o.linesKnown && line != nil {
		line.previous, o.lastLine = o.lastLine, line
	} else {
		o.linesKnown, o.lastLine = false, nil
	}
	return nil
}

// showsShipped allows for suffixes, as in "Shipped - Delivered to Buyer".
func (row reportRow) showsShipped() bool {
	return !row.shifted && strings.HasPrefix(strings.ToLower(row.orderStatus), "shipped") && !isOneOf(row.itemStatus, "Unshipped")
}

// unshippedLine is nil unless the row gives a whole line, and shows that nothing has been shipped.
// A report does not say how much of a line is left once some has gone. Its Pending covers paid orders too.
func (row reportRow) unshippedLine() *reportedLine {
	if row.shifted || !isOneOf(row.orderStatus, "Pending", "Unshipped") || !isReportID(row.itemID) || !isWholeCell(row.sku) {
		return nil
	}
	quantity, err := strconv.ParseUint(row.quantity, 10, 31)
	line := &reportedLine{id: strings.Clone(row.itemID), sku: strings.Clone(market.Printable(row.sku)), ordered: int32(quantity)}
	switch {
	case isCancelled(row.itemStatus) && (err == nil || row.quantity == ""):
		return line
	case isOneOf(row.itemStatus, "Unshipped", "") && err == nil && quantity > 0:
		line.remaining = line.ordered
		return line
	}
	return nil
}

// each gives up each order as it goes, so that the caller can have its memory.
func (r *reportedOrders) each(use func(feed.Order) error) error {
	r.byNumber = nil
	for i, o := range r.inOrder {
		r.inOrder[i] = nil
		if err := use(o.order()); err != nil {
			return err
		}
	}
	return nil
}

func (o *reportedOrder) order() feed.Order {
	order := feed.Order{
		Number: o.number, Status: feed.Unshipped, FromReport: true,
		Created: time.Unix(o.created, 0).UTC(), Updated: time.Unix(o.updated, 0).UTC(), Items: o.items(),
	}
	if o.marketplace >= 0 {
		order.Marketplace = marketplaces[o.marketplace].ID
	}
	if o.shipped {
		order.Status = feed.Shipped
	} else if o.cancelled {
		order.Status = feed.Cancelled
	}
	return order
}

// items is nil if a line comes twice, since that may be a repeat or a second part.
func (o *reportedOrder) items() (items []feed.OrderItem) {
	seen := map[string]bool{}
	for line := o.lastLine; line != nil; line = line.previous {
		if seen[line.id] {
			return nil
		}
		seen[line.id] = true
		items = append(items, feed.OrderItem{ID: line.id, SKU: line.sku, Ordered: int(line.ordered), Remaining: int(line.remaining)})
	}
	slices.Reverse(items)
	return items
}

func isCancelled(status string) bool { return isOneOf(status, "Cancelled", "Canceled") }

func isOneOf(cell string, values ...string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(cell, value) })
}

func isReportID(cell string) bool { return isWholeCell(cell) && market.IsID(cell) }

// isWholeCell is false for a cell that is too long to keep, or was not in the character set that the report named.
func isWholeCell(cell string) bool {
	return len(cell) <= maxReportCell && !strings.ContainsRune(cell, utf8.RuneError)
}
