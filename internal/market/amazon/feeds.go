package amazon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
)

const (
	feedsPath    = "/feeds/2021-06-30/feeds"
	feedType     = "POST_ORDER_FULFILLMENT_DATA"
	maxFeedPages = 10 // the whole burst of getFeeds
)

type wireFeed struct {
	ID       string            `json:"feedId"`
	Status   market.FeedStatus `json:"processingStatus"`
	Created  time.Time         `json:"createdTime"`
	Ended    time.Time         `json:"processingEndTime"`
	ReportID string            `json:"resultFeedDocumentId"`
}

func (w wireFeed) check() error {
	if !isID(w.ID) || !isID(string(w.Status)) {
		return errors.New("a feed lacks its id or status")
	}
	return nil
}

// Ping reads the secrets afresh and makes one real call, since Amazon issues tokens for a secret that the API refuses.
func (c *Client) Ping(ctx context.Context) error {
	c.tokens.current.Store(nil)
	if c.buckets[getFeeds].allowance(time.Time{}) > 0 {
		r := listFeeds(url.Values{"feedTypes": {feedType}, "marketplaceIds": {c.options.MarketplaceID}, "pageSize": {"1"}}, new(feedPage))
		r.probe = true
		return c.call(ctx, r)
	}
	err := c.call(ctx, request{op: getFeed, method: http.MethodGet, path: feedsPath + "/0", probe: true, read: readJSON(wireFeed.check)})
	if r, ok := refusedByAPI(err); ok && (r.Status == http.StatusBadRequest || r.Status == http.StatusNotFound) {
		return nil
	}
	return err
}

// CreateFeed submits an uploaded document. Unless its error wraps market.ErrNotApplied, the feed may exist.
func (c *Client) CreateFeed(ctx context.Context, documentID string) (feedID string, err error) {
	type specification struct {
		FeedType       string   `json:"feedType"`
		MarketplaceIDs []string `json:"marketplaceIds"`
		DocumentID     string   `json:"inputFeedDocumentId"`
	}
	err = c.call(ctx, request{
		op: createFeed, method: http.MethodPost, path: feedsPath, once: true,
		body: specification{feedType, []string{c.options.MarketplaceID}, documentID},
		read: readJSON(func(w wireFeed) error {
			if !isID(w.ID) {
				return errors.New("no feed id")
			}
			feedID = w.ID
			return nil
		}),
	})
	return feedID, err
}

// Feed reads one feed. An unknown id is a *market.Refusal.
func (c *Client) Feed(ctx context.Context, id string) (market.Feed, error) {
	if !isID(id) {
		return market.Feed{}, refuse("%q is not a feed id", id)
	}
	var found market.Feed
	err := c.call(ctx, request{
		op: getFeed, method: http.MethodGet, path: feedsPath + "/" + url.PathEscape(id),
		read: readJSON(func(w wireFeed) error {
			if err := w.check(); err != nil {
				return err
			}
			if w.ID != id {
				return fmt.Errorf("asked for feed %s and got %s", id, w.ID)
			}
			found = market.Feed(w)
			return nil
		}),
	})
	return found, err
}

// FeedsSince lists the marketplace's fulfilment feeds created since a time, in no set order. It returns all of them or an error.
func (c *Client) FeedsSince(ctx context.Context, since time.Time) ([]market.Feed, error) {
	query := url.Values{
		"feedTypes": {feedType}, "marketplaceIds": {c.options.MarketplaceID},
		"createdSince": {timestamp(since)}, "pageSize": {"100"},
	}
	var feeds []market.Feed
	for range maxFeedPages {
		var page feedPage
		if err := c.call(ctx, listFeeds(query, &page)); err != nil {
			return nil, err
		}
		for _, w := range page.Feeds {
			feeds = append(feeds, market.Feed(w))
		}
		if page.NextToken == "" {
			return feeds, nil
		}
		query = url.Values{"nextToken": {page.NextToken}} // it must stand alone
	}
	return nil, fmt.Errorf("%s: more than %d pages of feeds since %s", getFeeds, maxFeedPages, timestamp(since))
}

type feedPage struct {
	Feeds     []wireFeed
	NextToken string
}

func listFeeds(query url.Values, into *feedPage) request {
	return request{op: getFeeds, method: http.MethodGet, path: feedsPath, query: query, read: readJSON(func(page feedPage) error {
		if page.Feeds == nil {
			return errors.New("no list of feeds")
		}
		for _, w := range page.Feeds {
			if err := w.check(); err != nil {
				return err
			}
		}
		*into = page
		return nil
	})}
}

// CancelFeed stops a feed that is still queued. Nil means that the feed is cancelled; a *market.Refusal, that it is too late.
func (c *Client) CancelFeed(ctx context.Context, id string) error {
	if !isID(id) {
		return refuse("%q is not a feed id", id)
	}
	err := c.call(ctx, request{op: cancelFeed, method: http.MethodDelete, path: feedsPath + "/" + url.PathEscape(id), read: readNothing})
	if !errors.Is(err, market.ErrNotApplied) {
		return err
	}
	// A try whose reply was lost may have cancelled it, and so caused the refusal.
	found, readErr := c.Feed(ctx, id)
	switch {
	case found.Status == market.Cancelled:
		return nil
	case readErr != nil:
		return fmt.Errorf("%s was refused, and then %w", cancelFeed, readErr)
	}
	return err
}

// readNothing accepts a success that has nothing to say, but not a proxy's web page or a list of errors.
func readNothing(got reply) error {
	if len(got.body) == 0 {
		return nil
	}
	return readJSON(func(body struct{ Errors []struct{} }) error {
		if len(body.Errors) > 0 {
			return errors.New("a success that lists errors")
		}
		return nil
	})(got)
}
