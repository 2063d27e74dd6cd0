package amazon

import (
	"bytes"
	"context"
	"io"
	"time"
)

// Ping lists the last minute's feeds.
func (c *Client) Ping(ctx context.Context) error {
	_, err := c.FeedsSince(ctx, time.Now().Add(-time.Minute))
	return err
}

// Upload stores a feed document and returns its id.
func (c *Client) Upload(ctx context.Context, document []byte) (documentID string, err error) {
	return c.upload(ctx, document)
}

// Report downloads a processing report.
func (c *Client) Report(ctx context.Context, reportID string) (io.ReadCloser, error) {
	report, err := c.download(ctx, reportID)
	return io.NopCloser(bytes.NewReader(report)), err
}
