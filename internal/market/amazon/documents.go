package amazon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
)

const (
	documentsPath = "/feeds/2021-06-30/documents"
	// contentType is part of the upload's signature, down to its case.
	contentType     = "text/xml; charset=UTF-8"
	transferTimeout = 2 * time.Minute
	maxReport       = 256 << 20
)

// storageCode is all that is quoted of an S3 error, the rest of which repeats the signed request.
var storageCode = regexp.MustCompile(`<Code>(\w{1,60})</Code>`)

type wireDocument struct {
	ID               string `json:"feedDocumentId"`
	ReportDocumentID string `json:"reportDocumentId"` // in place of ID, in the Reports API
	URL              string `json:"url"`
}

// upload stores a feed document and returns its id. That confirms nothing, so it is always safe to repeat.
func (c *Client) upload(ctx context.Context, document []byte) (documentID string, err error) {
	documentID, _, err = c.transfer(ctx,
		market.Request{Call: createFeedDocument, Method: http.MethodPost, Path: documentsPath, Body: map[string]string{"contentType": contentType}},
		market.Message{Call: "upload the feed", Method: http.MethodPut, Body: document, Header: http.Header{"Content-Type": {contentType}}})
	return documentID, err
}

// download fetches a processing report whole, and returns it as served, which may be gzipped.
// A *market.Refusal means that it will never be had.
func (c *Client) download(ctx context.Context, reportID string) ([]byte, error) {
	if !market.IsID(reportID) {
		return nil, market.Refuse("%q is not a report id", reportID)
	}
	_, report, err := c.transfer(ctx,
		market.Request{Call: getFeedDocument, Method: http.MethodGet, Path: documentsPath + "/" + url.PathEscape(reportID)},
		market.Message{Call: "download the report", Method: http.MethodGet, Header: asServed(), Limit: maxReport})
	if errors.Is(err, market.ErrTooLarge) {
		return nil, &market.Refusal{Status: http.StatusRequestEntityTooLarge, Reason: fmt.Sprintf("the report is larger than %d MiB", maxReport>>20)}
	}
	return report, err
}

// asServed keeps net/http from unzipping a download.
func asServed() http.Header { return http.Header{"Accept-Encoding": {"identity"}} }

// transfer asks for a document's signed URL, and sends m to it without the access token.
func (c *Client) transfer(ctx context.Context, ask market.Request, m market.Message) (documentID string, body []byte, err error) {
	retries := c.api.Retries(m.Call)
	var place wireDocument
	for needsURL := true; ; {
		if needsURL {
			if place, err = c.locate(ctx, ask); err != nil {
				return "", nil, err
			}
		}
		m.URL, m.Secrets, m.Timeout = place.URL, signedParts(place.URL), cmp.Or(m.Timeout, transferTimeout)
		got, err := c.api.Send(ctx, m)
		if got.OK() {
			return place.ID, got.Body, nil
		}
		// An upload starts again with a new document. URLs for downloads are rationed, so one is used until it is refused.
		needsURL = m.Method == http.MethodPut || err == nil && !got.Transient()
		if err == nil {
			err = errors.New(c.api.Redact(storageReason(got), m.Secrets...))
		}
		if !errors.Is(err, market.ErrTooLarge) && !errors.Is(err, market.ErrUnsoundReport) {
			err = retries.AfterFailure(ctx, err)
		}
		if err != nil {
			return "", nil, fmt.Errorf("%s: %w", m.Call, err)
		}
	}
}

// locate makes a call that answers with a document's signed URL.
func (c *Client) locate(ctx context.Context, r market.Request) (wireDocument, error) {
	var place wireDocument
	r.Read = market.ReadJSON(func(w wireDocument) error {
		if !market.IsID(cmp.Or(w.ID, w.ReportDocumentID)) || !market.IsWebURL(w.URL) {
			return errors.New("no document id or URL")
		}
		if strings.HasPrefix(c.options.Endpoint, "https:") && !strings.HasPrefix(w.URL, "https:") {
			return errors.New("the document's URL is not https")
		}
		place = w
		return nil
	})
	err := c.call(ctx, r)
	return place, err
}

func storageReason(got market.Reply) string {
	if code := storageCode.FindSubmatch(got.Body); code != nil {
		return fmt.Sprintf("HTTP %d %s", got.Status, code[1])
	}
	return fmt.Sprintf("HTTP %d", got.Status)
}

// signedParts lists a signed URL, its query, and each value in that which is long enough to be a signature.
func signedParts(signed string) []string {
	_, query, _ := strings.Cut(signed, "?")
	parts := []string{signed, query}
	values, _ := url.ParseQuery(query)
	for name := range values {
		if value := values.Get(name); len(value) >= 8 {
			parts = append(parts, value)
		}
	}
	return parts
}
