package amazon

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"mime"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// No error in this file quotes the report, whose rows hold buyers' towns and postcodes.

const maxReportLine = 64 << 10

// reportLimits bound the time and the memory that one report can take. The bytes are counted after unzipping.
type reportLimits struct {
	bytes        int64
	rows, orders int
}

var orderReportLimits = reportLimits{bytes: 512 << 20, rows: 2_000_000, orders: 1_000_000}

func (l reportLimits) exceeded() error {
	return unsound("it is over the limit of %d MiB, %d rows or %d orders", l.bytes>>20, l.rows, l.orders)
}

// A reportRow is what we use of one row, which is one line of an order.
type reportRow struct {
	number, created, updated, orderStatus, itemStatus, fulfilledBy string
	// A report may lack these columns.
	site, itemID, sku, quantity string
	// shifted is set if the row has more cells than the heading, as when a title holds a tab.
	shifted bool
}

// A reportColumn says which cell fills one field of a row.
type reportColumn struct {
	index int
	field *string
}

// readOrderReport reads the All Orders report to its end, and keeps the merchant-fulfilled orders of some marketplaces.
// Its error wraps market.ErrUnsoundReport.
func readOrderReport(body io.Reader, contentType string, marketplaceIDs []string, limits reportLimits) (*reportedOrders, error) {
	lines, err := openReport(body, contentType, limits)
	if err != nil {
		return nil, err
	}
	heading, ended, err := lines.next()
	if err != nil {
		return nil, err
	} else if ended {
		return nil, unsound("it is empty, or ends within its heading")
	}
	var row reportRow
	names := strings.Split(strings.TrimPrefix(heading, "\ufeff"), "\t")
	columns, err := findColumns(names, &row)
	if err != nil {
		return nil, err
	}
	orders := newReportedOrders(marketplaceIDs)
	var cells []string
	for !ended {
		var line string
		if line, ended, err = lines.next(); err != nil {
			return nil, err
		} else if line == "" {
			continue
		}
		cells = slices.AppendSeq(cells[:0], strings.SplitSeq(line, "\t")) // A quotation mark means nothing here.
		for _, column := range columns {
			// A row may leave out empty cells at its end, but one that also lacks its line end was cut off.
			if column.index >= len(cells) || ended && len(cells) < len(names) {
				return nil, unsound("line %d is cut short", lines.count)
			}
			*column.field = strings.TrimSpace(cells[column.index])
		}
		row.shifted = len(cells) > len(names)
		if err := orders.add(row); err != nil {
			return nil, unsound("line %d: %w", lines.count, err)
		}
		if len(orders.inOrder) > limits.orders {
			return nil, limits.exceeded()
		}
	}
	return orders, nil
}

// findColumns goes by name, since the order of the columns varies.
func findColumns(names []string, row *reportRow) (columns []reportColumn, err error) {
	for _, wanted := range []struct {
		name     string
		field    *string
		required bool
	}{
		{"amazon-order-id", &row.number, true},
		{"purchase-date", &row.created, true},
		{"last-updated-date", &row.updated, true},
		{"order-status", &row.orderStatus, true},
		{"item-status", &row.itemStatus, true},
		{"fulfillment-channel", &row.fulfilledBy, true},
		{"sales-channel", &row.site, false},
		{"order-item-id", &row.itemID, false},
		{"sku", &row.sku, false},
		{"quantity", &row.quantity, false},
	} {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), wanted.name) })
		if i >= 0 {
			columns = append(columns, reportColumn{i, wanted.field})
		} else if wanted.required {
			return nil, unsound("it has no %s column", wanted.name)
		}
	}
	return columns, nil
}

// reportLines reads a report as lines of UTF-8.
type reportLines struct {
	text   *bufio.Reader
	limits reportLimits
	count  int
	size   int64
}

func openReport(body io.Reader, contentType string, limits reportLimits) (_ *reportLines, err error) {
	buffered := bufio.NewReader(body)
	body = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		if body, err = gzip.NewReader(buffered); err != nil {
			return nil, unsound("it is damaged: %w", err)
		}
	}
	_, parameters, _ := mime.ParseMediaType(contentType) // One that cannot be read names no character set.
	label := cmp.Or(parameters["charset"], "utf-8")
	if body, err = charset.NewReaderLabel(label, body); err != nil {
		return nil, unsound("its character set, %.40q, is not known", label)
	}
	return &reportLines{text: bufio.NewReaderSize(body, maxReportLine), limits: limits}, nil
}

// next returns a line without its line end. With ended, it returns what follows the last line end, which is usually nothing.
func (r *reportLines) next() (line string, ended bool, err error) {
	raw, err := r.text.ReadSlice('\n')
	r.count++
	r.size += int64(len(raw))
	switch ended = errors.Is(err, io.EOF); {
	case errors.Is(err, bufio.ErrBufferFull):
		return "", false, unsound("line %d is longer than %d KiB", r.count, maxReportLine>>10)
	case err != nil && !ended:
		return "", false, unsound("it is damaged: %w", err)
	case r.size > r.limits.bytes, len(raw) > 0 && r.count-1 > r.limits.rows:
		return "", false, r.limits.exceeded()
	}
	return string(bytes.TrimRight(raw, "\r\n")), ended, nil
}
