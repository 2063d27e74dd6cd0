package amazon

import (
	"context"
	"encoding/json"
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
	if !market.IsID(w.ID) || !market.IsID(string(w.Status)) {
		return errors.New("a feed lacks its id or status")
	}
	return nil
}

// CreateFeed submits an uploaded document. Unless its error wraps market.ErrNotApplied, the feed may exist.
// It names only the home marketplace: a feed may hold any marketplace's orders, and one blocked id would fail it all.
func (c *Client) CreateFeed(ctx context.Context, documentID string) (feedID string, err error) {
	type specification struct {
		FeedType       string   `json:"feedType"`
		MarketplaceIDs []string `json:"marketplaceIds"`
		DocumentID     string   `json:"inputFeedDocumentId"`
	}
	err = c.call(ctx, market.Request{
		Call: createFeed, Method: http.MethodPost, Path: feedsPath, Write: true,
		Body: specification{feedType, []string{c.options.MarketplaceID}, documentID},
		Read: market.ReadJSON(func(w wireFeed) error {
			if !market.IsID(w.ID) {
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
	if !market.IsID(id) {
		return market.Feed{}, market.Refuse("%q is not a feed id", id)
	}
	var found market.Feed
	err := c.call(ctx, market.Request{
		Call: getFeed, Method: http.MethodGet, Path: feedsPath + "/" + url.PathEscape(id),
		Read: market.ReadJSON(func(w wireFeed) error {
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
	type feedPage struct {
		Feeds     []wireFeed
		NextToken string
	}
	var feeds []market.Feed
	for range maxFeedPages {
		var page feedPage
		err := c.call(ctx, market.Request{Call: getFeeds, Method: http.MethodGet, Path: feedsPath, Query: query, Read: market.ReadJSON(func(got feedPage) error {
			if page = got; page.Feeds == nil {
				return errors.New("no list of feeds")
			}
			for _, w := range page.Feeds {
				if err := w.check(); err != nil {
					return err
				}
			}
			return nil
		})})
		if err != nil {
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

// CancelFeed stops a feed that is still queued. Nil means that the feed is cancelled; a *market.Refusal, that it is too late.
func (c *Client) CancelFeed(ctx context.Context, id string) error {
	if !market.IsID(id) {
		return market.Refuse("%q is not a feed id", id)
	}
	err := c.call(ctx, market.Request{Call: cancelFeed, Method: http.MethodDelete, Path: feedsPath + "/" + url.PathEscape(id), Read: readNothing})
	if _, refused := errors.AsType[*market.Refusal](err); !refused {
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
func readNothing(got []byte) error {
	if len(got) == 0 {
		return nil
	}
	var body struct{ Errors []struct{} }
	if err := json.Unmarshal(got, &body); err != nil || len(body.Errors) == 0 {
		return err
	}
	return errors.New("a success that lists errors")
}
