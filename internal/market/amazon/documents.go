package amazon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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

// errStaleURL marks a transfer that only a new signed URL can mend.
var errStaleURL = errors.New("the signed URL was refused")

// storageCode is all that is quoted of an S3 error, the rest of which repeats the signed request.
var storageCode = regexp.MustCompile(`<Code>(\w{1,60})</Code>`)

type wireDocument struct {
	ID  string `json:"feedDocumentId"`
	URL string `json:"url"`
}

// Upload stores a feed document and returns its id. That confirms nothing, so it is always safe to repeat.
func (c *Client) Upload(ctx context.Context, document []byte) (documentID string, err error) {
	type specification struct {
		ContentType string `json:"contentType"`
	}
	retries := retries{op: "upload", log: c.options.Log}
	for {
		place, err := c.locate(ctx, request{op: createFeedDocument, method: http.MethodPost, path: documentsPath, body: specification{contentType}})
		if err != nil {
			return "", err
		}
		_, err = c.transfer(ctx, message{
			op: retries.op, method: http.MethodPut, url: place.URL, body: document,
			header: http.Header{"Content-Type": {contentType}}, limit: maxReply,
		})
		if err == nil {
			return place.ID, nil
		}
		if err := retries.afterFault(ctx, err); err != nil {
			return "", fmt.Errorf("upload the feed: %w", err)
		}
	}
}

// Report downloads a processing report whole, and returns it as served, which may be gzipped.
// A *market.Refusal means that it will never be had.
func (c *Client) Report(ctx context.Context, reportID string) (io.ReadCloser, error) {
	if !isID(reportID) {
		return nil, refuse("%q is not a report id", reportID)
	}
	retries := retries{op: "download", log: c.options.Log}
	var place wireDocument
	for err := errStaleURL; ; {
		if errors.Is(err, errStaleURL) { // URLs are rationed, so one is used for as long as it works
			place, err = c.locate(ctx, request{op: getFeedDocument, method: http.MethodGet, path: documentsPath + "/" + url.PathEscape(reportID)})
			if err != nil {
				return nil, err
			}
		}
		var report []byte
		report, err = c.transfer(ctx, message{
			op: retries.op, method: http.MethodGet, url: place.URL, limit: maxReport,
			header: http.Header{"Accept-Encoding": {"identity"}}, // or net/http unzips it
		})
		if err == nil {
			return io.NopCloser(bytes.NewReader(report)), nil
		}
		if errors.Is(err, errTooLarge) {
			return nil, &market.Refusal{Status: http.StatusRequestEntityTooLarge, Reason: fmt.Sprintf("the report is larger than %d MiB", maxReport>>20)}
		}
		if err := retries.afterFault(ctx, err); err != nil {
			return nil, fmt.Errorf("download the report: %w", err)
		}
	}
}

// locate makes a call that answers with a document's signed URL.
func (c *Client) locate(ctx context.Context, r request) (wireDocument, error) {
	var place wireDocument
	r.read = readJSON(func(w wireDocument) error {
		if !isID(w.ID) || !isWebURL(w.URL) {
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

// transfer makes one request to a signed URL, untouched and without the access token.
func (c *Client) transfer(ctx context.Context, m message) ([]byte, error) {
	m.timeout, m.secrets = transferTimeout, signedParts(m.url)
	got, err := c.send(ctx, m)
	if err != nil || got.ok() {
		return got.body, err
	}
	reason := fmt.Sprintf("HTTP %d", got.status)
	if code := storageCode.FindSubmatch(got.body); code != nil {
		reason += " " + c.redactor.clean(string(code[1]), m.secrets...)
	}
	if got.passing() {
		return nil, errors.New(reason)
	}
	return nil, fmt.Errorf("%w: %s", errStaleURL, reason)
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
