package amazon

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

const (
	town    = "Much Wenlock"
	heading = "amazon-order-id\t Order-Status\titem-status\torder-item-id\tsku\tquantity\tfulfillment-channel\tsales-channel\t" +
		"purchase-date\tlast-updated-date\tship-city\tprice-designation \r\n"
)

// rows takes the first six cells of each row, joined by commas.
func rows(starts ...string) (text string) {
	for _, start := range starts {
		text += strings.ReplaceAll(start, ",", "\t") + "\tMerchant\tAmazon.co.uk\t2026-01-02T03:04:05+00:00\t2026-01-02T04:04:05+00:00\t" + town + "\t\r\n"
	}
	return text
}

func zipped(text string) string {
	var stored bytes.Buffer
	zipper := gzip.NewWriter(&stored)
	_, _ = io.WriteString(zipper, text)
	_ = zipper.Close()
	return stored.String()
}

func parseReport(text, contentType string, limits reportLimits) (found []feed.Order, err error) {
	orders, err := readOrderReport(strings.NewReader(text), contentType, []string{"A1F83G8C2ARO7P"}, limits)
	if err != nil {
		return nil, err
	}
	err = orders.each(func(o feed.Order) error { found = append(found, o); return nil })
	return found, err
}

var soundReports = map[string]struct{ text, want string }{
	"no orders":             {heading, ""},
	"a byte order mark":     {"\ufeff" + heading + rows("1,Shipped,Shipped,a,A,1"), "1 SHIPPED;"},
	"a status with suffix":  {heading + rows("1,Shipped - Delivered to Buyer,,a,A,1"), "1 SHIPPED;"},
	"a cancelled line":      {heading + rows("1,Shipped,Shipped,a,A,1", "1,Shipped,Cancelled,b,B,0"), "1 SHIPPED;"},
	"an unshipped row":      {heading + rows("1,Shipped,Unshipped,a,A,1", "2,Cancelled,,c,C,", "1,Shipped,Shipped,b,B,1"), "1 UNSHIPPED;2 CANCELLED;"},
	"rows that disagree":    {heading + rows("1,Pending,Unshipped,a,A,1", "1,Shipped,Shipped,a,A,1"), "1 UNSHIPPED;"},
	"shipping has begun":    {heading + rows("1,Shipping,Unshipped,a,A,2"), "1 UNSHIPPED;"},
	"an unknown status":     {heading + rows("1,Lost,,a,A,2"), "1 UNSHIPPED;"},
	"rows that are apart":   {heading + rows(`1,Pending,Unshipped,a,"A,2`, "2,Shipped,,c,C,1", "1,Pending,Cancelled,b,B,"), `1 UNSHIPPED a:"A:2 b:B:0;2 SHIPPED;`},
	"a row with no item id": {heading + rows("1,Pending,Unshipped,a,A,1", "1,Pending,Unshipped,,B,1", "1,Pending,Unshipped,c,C,1"), "1 UNSHIPPED;"},
	"a repeated line":       {heading + rows("1,Pending,Unshipped,a,A,1", "1,Pending,Unshipped,a,A,1"), "1 UNSHIPPED;"},
	"a bad quantity":        {heading + rows("1,Pending,Unshipped,a,A,-1"), "1 UNSHIPPED;"},
	"a SKU not in UTF-8":    {heading + rows("1,Pending,Unshipped,a,th\xe9,1"), "1 UNSHIPPED;"},
	"a stray tab":           {heading + strings.Replace(rows("1,Shipped,Shipped,a,A,1"), town, "Much\tWenlock", 1), "1 UNSHIPPED;"},
	"no empty last cell":    {heading + strings.Replace(rows("1,Shipped,Shipped,a,A,1"), "\t\r\n", "\n\n", 1), "1 SHIPPED;"},
	"no last line end":      {heading + strings.TrimSuffix(rows("1,Shipped,Shipped,a,A,1"), "\r\n"), "1 SHIPPED;"},
	"no item id column":     {strings.Replace(heading, "order-item-id", "asin", 1) + rows("1,Pending,Unshipped,a,A,1"), "1 UNSHIPPED;"},
}

func TestAReportsRowsAreJudgedByOrder(t *testing.T) {
	for name, c := range soundReports {
		found, err := parseReport(c.text, "", orderReportLimits)
		got := ""
		for _, o := range found {
			got += o.Number + " " + string(o.Status)
			for _, item := range o.Items {
				got += fmt.Sprintf(" %s:%s:%d", item.ID, item.SKU, item.Remaining)
			}
			got += ";"
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestAReportThatIsNotUnderstoodIsUnsoundAndNotQuoted(t *testing.T) {
	one, small := rows("1,Shipped,Shipped,a,A,1"), reportLimits{bytes: 100 << 10, rows: 1000, orders: 2}
	whole := zipped(heading + one)
	for _, c := range []struct{ text, contentType, want string }{
		{"", "", "empty"},
		{zipped(""), "", "empty"},
		{strings.TrimSpace(heading), "", "within its heading"},
		{one, "", "no amazon-order-id column"},
		{strings.Replace(heading, "item-status", "status", 1), "", "no item-status column"},
		{heading + one[:len(one)-6], "", "line 2 is cut short"},
		{heading + one + town + "\r\n", "", "line 3 is cut short"},
		{heading + strings.Replace(one, "2026-01-02T03:04:05+00:00", town, 1), "", "line 2: its order id or one of its dates"},
		{heading + one[1:], "", "line 2: its order id"},
		{heading + one, "text/plain; charset=runes", `"runes", is not known`},
		{whole[:len(whole)-4], "", "damaged"},
		{whole[:len(whole)-8] + "checksum", "", "damaged"},
		{heading + rows("1,,,,,", "2,,,,,", "3,,,,,"), "", "over the limit"},
		{zipped(heading + strings.Repeat("\n", 1001)), "", "over the limit"},
		{zipped(heading + strings.Repeat(one, 999)), "", "over the limit"},
		{zipped(strings.Repeat("0", 1<<20)), "", "longer than 64 KiB"},
	} {
		_, err := parseReport(c.text, c.contentType, small)
		if !errors.Is(err, market.ErrUnsoundReport) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), town) {
			t.Errorf("%.60q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestAReportedOrderTakesLittleMemory(t *testing.T) {
	const count = 20_000
	text := bytes.NewBufferString(heading)
	for i := range count {
		text.WriteString(rows(fmt.Sprintf("203-0000000-%07d,Pending,Unshipped,%014d,MUG-BLUE-LARGE,1", i, i)))
	}
	inUse := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := inUse()
	orders, err := readOrderReport(bytes.NewReader(text.Bytes()), "", []string{"A1F83G8C2ARO7P"}, orderReportLimits)
	each := (inUse() - before) / count
	if t.Logf("%d bytes for each open order", each); err != nil || len(orders.inOrder) != count || each > 256 {
		t.Errorf("got %v, with %d bytes for each order", err, each)
	}
	runtime.KeepAlive(text)
}

func FuzzOrderReport(f *testing.F) {
	for _, c := range soundReports {
		f.Add(c.text, "text/plain;charset=UTF-8")
	}
	f.Add(zipped(heading+rows("1,Pending,Unshipped,a,th\xe9,1")), "text/plain;charset=Cp1252")
	f.Fuzz(func(t *testing.T, text, contentType string) {
		found, err := parseReport(text, contentType, reportLimits{bytes: 1 << 20, rows: 1000, orders: 100})
		if err != nil && !errors.Is(err, market.ErrUnsoundReport) {
			t.Fatalf("the error is not marked as unsound: %v", err)
		}
		seen := map[string]bool{}
		for _, o := range found {
			if seen[o.Number] || !market.IsID(o.Number) || o.Status != feed.Unshipped && len(o.Items) > 0 {
				t.Fatalf("got %+v", o)
			}
			seen[o.Number] = true
			for _, item := range o.Items {
				if !market.IsID(item.ID) || item.Remaining < 0 || item.Remaining > item.Ordered {
					t.Fatalf("got %+v", item)
				}
			}
		}
	})
}
