package amazonsim

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// Every row of an order report has this town and postcode, so that a test can look for them where they must not be.
const (
	BuyerTown     = "Much Wenlock"
	BuyerPostcode = "TF13 6ZZ"
)

// The heading ends in a space and the title has a lone quotation mark, as real ones do.
const (
	orderReportHeading = "amazon-order-id\tmerchant-order-id\tpurchase-date\tlast-updated-date\torder-status\tfulfillment-channel\tsales-channel\t" +
		"product-name\tsku\titem-status\tquantity\tship-city\tship-postal-code\torder-item-id\tprice-designation \r\n"
	orderReportRow  = "%s\t\t%s\t%s\t%s\t%s\t%s\t\"Café table, 24 inch\t%s\t%s\t%d\t" + BuyerTown + "\t" + BuyerPostcode + "\t%s\t\r\n"
	orderReportTime = "2006-01-02T15:04:05+00:00"
)

var sites = map[string]string{
	"A1F83G8C2ARO7P": "Amazon.co.uk", "A28R8C7NBKEWEA": "Amazon.ie", "A1PA6795UKMFR9": "Amazon.de", "A13V1IB3VIYZZH": "Amazon.fr",
	"APJ6JRA9NG5V4": "Amazon.it", "A1RKKUPIHCS9HS": "Amazon.es", "A1805IZSGTT6HS": "Amazon.nl", "AMEN7PMS3EDWL": "Amazon.com.be",
	"A2NODRKZP88ZB9": "Amazon.se", "A1C3SOZRARQ6R3": "Amazon.pl", "ATVPDKIKX0DER": "Amazon.com", "A2EUQ1WTGCTBG2": "Amazon.ca",
}

// writeOrderReport lists the orders that, as of a time, had last changed within a span.
// Like Amazon's, it holds every marketplace, whichever were asked for, and the orders that Amazon fulfils.
func (s *Server) writeOrderReport(from, to, asOf time.Time, outcome ReportOutcome) *document {
	d := &document{contentType: "text/plain;charset=UTF-8", report: true, gzipped: !outcome.Plain}
	var stored bytes.Buffer
	var sink io.Writer = &stored
	zipper, _ := gzip.NewWriterLevel(&stored, gzip.BestSpeed)
	if d.gzipped {
		sink = zipper
	}
	if outcome.Cp1252 {
		d.contentType = "text/plain;charset=Cp1252"
		sink = transform.NewWriter(sink, encoding.ReplaceUnsupported(charmap.Windows1252.NewEncoder()))
	}
	// Writing to memory cannot fail.
	text := bufio.NewWriter(sink)
	_, _ = text.WriteString(orderReportHeading)
	for _, o := range s.All() {
		if view, placed := o.AsOf(asOf); placed && !view.Updated.Before(from) && !view.Updated.After(to) {
			s.writeOrderRows(text, o, view)
		}
	}
	_ = text.Flush()
	if d.gzipped {
		_ = zipper.Close()
	}
	if d.content = stored.Bytes(); outcome.CutShort {
		d.content = d.content[:len(d.content)/2]
	}
	return d
}

func (s *Server) writeOrderRows(w io.Writer, o *ordersim.Live, view ordersim.View) {
	status, fulfilledBy, site := "Pending", "Merchant", cmp.Or(sites[s.marketplaceOf(o)], "Non-Amazon")
	switch view.Status {
	case ordersim.Shipped:
		status = "Shipped"
	case ordersim.PartiallyShipped:
		status = "Shipping"
	case ordersim.Cancelled:
		status = "Cancelled"
	default:
	}
	if o.FulfilledByAmazon {
		fulfilledBy = "Amazon"
	}
	if o.HideMarketplace {
		site = ""
	}
	created, updated, left := o.Created.UTC().Format(orderReportTime), view.Updated.UTC().Format(orderReportTime), o.Remainder(view.Packages)
	for _, item := range o.Items {
		itemStatus := "Unshipped"
		if view.Status == ordersim.Cancelled {
			itemStatus, item.Quantity = "Cancelled", 0
		} else if view.Status == ordersim.Shipped || ordersim.Quantity(left, item.ID) == 0 {
			itemStatus = "Shipped"
		}
		_, _ = fmt.Fprintf(w, orderReportRow, o.Number, created, updated, status, fulfilledBy, site, item.SKU, itemStatus, item.Quantity, item.ID)
	}
}
