package amazonsim

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

const (
	fulfilmentFeed = "POST_ORDER_FULFILLMENT_DATA"
	firstFeedID    = 50001
	maxFeedSize    = 10_000_000
)

func (s *Server) createFeed(c call) answer {
	var request struct {
		FeedType, InputFeedDocumentID string
		MarketplaceIDs                []string
	}
	err := c.decode(&request)
	d := s.documents[request.InputFeedDocumentID]
	switch {
	case err != nil:
		return s.malformed(c, "%v", err)
	case request.FeedType != fulfilmentFeed:
		return s.malformed(c, "feedType %q is not simulated", request.FeedType)
	case !slices.Equal(request.MarketplaceIDs, []string{s.settings.home()}):
		return s.malformed(c, "marketplaceIds %q are not the home marketplace alone", request.MarketplaceIDs)
	case d == nil || d.report || d.content == nil:
		return s.malformed(c, "nothing was uploaded as document %q", request.InputFeedDocumentID)
	}
	f := &feed{Feed: Feed{ID: strconv.Itoa(firstFeedID + len(s.feeds)), Status: InQueue, Created: c.now, Document: d.content}, marketplace: s.settings.home()}
	if len(d.content) > maxFeedSize {
		s.Violate("feed %s: larger than 10 MB", f.ID)
	}
	if f.messages, f.broken = readFeed(d.content, s.settings.seller()); f.broken != nil {
		s.Violate("feed %s: %v", f.ID, f.broken)
	}
	for _, m := range f.messages {
		f.Orders = append(f.Orders, m.order)
		if m.invalid != nil {
			s.Violate("feed %s: message %s: %s", f.ID, m.id, m.invalid.reason)
		}
	}
	s.feeds = append(s.feeds, f)
	return answer{http.StatusAccepted, object{"feedId": f.ID}}
}

func (s *Server) feed(id string) *feed {
	if n, err := strconv.Atoi(id); err == nil && n >= firstFeedID && n-firstFeedID < len(s.feeds) {
		return s.feeds[n-firstFeedID]
	}
	return nil
}

func (s *Server) getFeed(c call) answer {
	f := s.feed(c.PathValue("id"))
	if f == nil {
		return apiError(http.StatusNotFound, "NotFound", "There is no such feed.")
	}
	return answer{http.StatusOK, f.render()}
}

func (s *Server) cancelFeed(c call) answer {
	f := s.feed(c.PathValue("id"))
	switch {
	case f == nil:
		return apiError(http.StatusNotFound, "NotFound", "There is no such feed.")
	case f.Status != InQueue:
		return apiError(http.StatusBadRequest, "InvalidInput", "The feed is "+string(f.Status)+" and cannot be cancelled.")
	}
	f.end(FeedCancelled, c.now)
	return answer{status: http.StatusOK}
}

// getFeeds lists the newest first. A token is the first page's query and the position to go on from.
func (s *Server) getFeeds(c call) answer {
	position := len(s.feeds)
	if c.query.Has("nextToken") {
		if len(c.query) > 1 {
			return s.malformed(c, "nextToken must be the only parameter")
		}
		token, _ := base64.StdEncoding.DecodeString(c.query.Get("nextToken"))
		c.query, _ = url.ParseQuery(string(token))
		var err error
		if position, err = strconv.Atoi(c.query.Get("position")); err != nil || position > len(s.feeds) {
			return s.malformed(c, "the nextToken is damaged")
		}
	}
	from, to, err := c.period("createdSince", "createdUntil")
	size, ok := c.pageSize("pageSize", 10)
	types, markets, statuses := c.list("feedTypes"), c.list("marketplaceIds"), c.list("processingStatuses")
	if err != nil || !ok || len(types) == 0 {
		return s.malformed(c, "feedTypes is required, times must have a zone, and pageSize is from 1 to 100")
	}
	body, feeds := object{}, []object{}
	for ; position > 0 && allows(types, fulfilmentFeed) && allows(markets, s.settings.home()); position-- {
		f := s.feeds[position-1]
		if f.Created.Before(from) || f.Created.After(to) || c.now.Sub(f.Created) < s.settings.ListLag || !allows(statuses, string(f.Status)) {
			continue
		}
		if len(feeds) == size {
			c.query.Set("position", strconv.Itoa(position))
			body["nextToken"] = base64.StdEncoding.EncodeToString([]byte(c.query.Encode()))
			break
		}
		feeds = append(feeds, f.render())
	}
	body["feeds"] = feeds
	return answer{http.StatusOK, body}
}

func (f *feed) render() object {
	when := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format("2006-01-02T15:04:05-07:00")
	}
	return withoutBlanks(object{
		"feedId": f.ID, "feedType": fulfilmentFeed, "marketplaceIds": []string{f.marketplace}, "processingStatus": f.Status,
		"createdTime": when(f.Created), "processingStartTime": when(f.Started), "processingEndTime": when(f.Ended),
		"resultFeedDocumentId": f.reportID,
	})
}
