package amazonsim

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"html"
	"strings"
)

// ReportKind is what is wrong with a feed's processing report.
type ReportKind int

// Only FeedRejected changes what happens to the orders.
const (
	SoundReport     ReportKind = iota
	NoReport                   // the feed has no result document
	UnlistedError              // one more error is counted than is listed
	TruncatedReport            // the XML stops half way
	FlatFileReport             // another feed type's format
	FeedRejected               // nothing is processed, yet the report says Complete
)

type report struct {
	feedID                        string
	processed, successful, errors int
	results                       strings.Builder
}

func (r *report) add(m message, refused *problem) {
	r.processed++
	if refused == nil {
		r.successful++
		return
	}
	info := ""
	if refused.code != codeCatchAll { // real reports often leave the order out
		info = "<AdditionalInfo><AmazonOrderID>" + html.EscapeString(m.order) + "</AmazonOrderID></AdditionalInfo>"
	}
	r.list(m.id, *refused, info)
}

func (r *report) rejectFeed(reason string) {
	r.list("9223372036854775807", problem{codeUnparseable, reason}, "")
}

func (r *report) list(id string, p problem, info string) {
	r.errors++
	fmt.Fprintf(&r.results, `
      <Result>
        <MessageID>%s</MessageID><ResultCode>Error</ResultCode><ResultMessageCode>%d</ResultMessageCode>
        <ResultDescription>%s</ResultDescription>%s
      </Result>`, id, p.code, html.EscapeString(p.reason), info)
}

const reportLayout = `<?xml version="1.0" encoding="UTF-8"?>
<AmazonEnvelope xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="amzn-envelope.xsd">
  <Header><DocumentVersion>1.02</DocumentVersion><MerchantIdentifier>%s</MerchantIdentifier></Header>
  <MessageType>ProcessingReport</MessageType>
  <Message>
    <MessageID>1</MessageID>
    <ProcessingReport>
      <DocumentTransactionID>%s</DocumentTransactionID>
      <StatusCode>Complete</StatusCode>
      <ProcessingSummary>
        <MessagesProcessed>%d</MessagesProcessed><MessagesSuccessful>%d</MessagesSuccessful>
        <MessagesWithError>%d</MessagesWithError><MessagesWithWarning>0</MessagesWithWarning>
      </ProcessingSummary>%s
    </ProcessingReport>
  </Message>
</AmazonEnvelope>
`

func (r *report) render(outcome Outcome) []byte {
	if outcome.Report == UnlistedError {
		r.successful, r.errors = max(0, r.successful-1), r.errors+1
	}
	text := fmt.Appendf(nil, reportLayout, SellerID, r.feedID, r.processed, r.successful, r.errors, r.results.String())
	switch outcome.Report {
	case TruncatedReport:
		text = text[:len(text)/2]
	case FlatFileReport:
		text = fmt.Appendf(nil, "Feed Processing Summary:\n\tNumber of records processed\t\t%d\n\tNumber of records successful\t\t%d\n", r.processed, r.successful)
	}
	if !outcome.Gzip {
		return text
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(text) // a buffer cannot fail
	_ = w.Close()
	return zipped.Bytes()
}
