package amazonsim

import (
	"slices"
	"time"
)

// FeedStatus is a feed's processing status.
type FeedStatus string

// The statuses of a feed.
const (
	InQueue       FeedStatus = "IN_QUEUE"
	InProgress    FeedStatus = "IN_PROGRESS"
	Done          FeedStatus = "DONE"
	Fatal         FeedStatus = "FATAL"
	FeedCancelled FeedStatus = "CANCELLED"
)

// An Outcome is the fate of one feed. The zero value processes every message and reports truly.
type Outcome struct {
	// Status is Done if empty. FeedCancelled ends the feed when it would have begun.
	Status FeedStatus
	// After is how many messages a Fatal feed processes first.
	After  int
	Report ReportKind
	Gzip   bool
}

// A Feed is what became of one createFeed.
type Feed struct {
	ID                      string
	Status                  FeedStatus
	Created, Started, Ended time.Time
	// Orders has the order number of each message.
	Orders   []string
	Document []byte
}

type feed struct {
	Feed
	messages    []message // until it ends
	broken      error     // what is wrong with the document as a whole
	outcome     Outcome
	reportID    string
	marketplace string
}

// Feeds returns every feed, oldest first.
func (s *Server) Feeds() []Feed {
	s.Lock()
	defer s.Unlock()
	feeds := make([]Feed, len(s.feeds))
	for i, f := range s.feeds {
		feeds[i] = f.Feed
		feeds[i].Orders = slices.Clone(f.Orders)
	}
	return feeds
}

// advance works through the feeds, one at a time, as far as now.
// Nothing is due before the settings last changed, since the earlier ones were holding it back.
func (s *Server) advance(now time.Time) {
	for ; s.feedsEnded < len(s.feeds); s.feedsEnded++ {
		f := s.feeds[s.feedsEnded]
		if f.Status == InQueue {
			due := latest(f.Created.Add(s.settings.QueueTime), s.idleSince, s.changed)
			if s.settings.Stuck == InQueue || due.After(now) {
				return
			}
			s.begin(f, due)
		}
		if f.Status == InProgress {
			due := latest(f.Started.Add(s.settings.ProcessTime), s.changed)
			if s.settings.Stuck == InProgress || due.After(now) {
				return
			}
			s.process(f, due)
		}
		s.idleSince = latest(s.idleSince, f.Ended)
	}
}

func (s *Server) begin(f *feed, at time.Time) {
	if s.settings.Outcome != nil {
		f.outcome = s.settings.Outcome(s.feedsEnded + 1)
	}
	if f.outcome.Status == FeedCancelled {
		f.end(FeedCancelled, at)
		return
	}
	f.Status, f.Started = InProgress, at
}

func (s *Server) process(f *feed, at time.Time) {
	status, messages := Done, f.messages
	if f.outcome.Status == Fatal {
		status, messages = Fatal, messages[:min(f.outcome.After, len(messages))]
	}
	r := report{feedID: f.ID}
	switch {
	case f.broken != nil:
		r.rejectFeed(f.broken.Error())
	case f.outcome.Report == FeedRejected:
		r.rejectFeed("The envelope could not be read.")
	default:
		for _, m := range messages {
			refused := m.invalid
			if refused == nil {
				m.At, m.Submitted, m.FeedID, m.Marketplace = at, f.Created, f.ID, f.marketplace
				refused = s.confirm(m.order, m.Confirmation)
			}
			r.add(m, refused)
		}
	}
	if f.outcome.Report != NoReport {
		f.reportID = s.store(&document{content: r.render(f.outcome), report: true, gzipped: f.outcome.Gzip})
	}
	f.end(status, at)
}

func (f *feed) end(status FeedStatus, at time.Time) { f.Status, f.Ended, f.messages = status, at, nil }
