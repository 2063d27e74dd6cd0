package web

import (
	"context"
	"net/http"
	"strings"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// longestBodyShown is in bytes.
	longestBodyShown = 8 << 10
	// mostBodiesShown is how many messages of one cause are shown whole.
	mostBodiesShown = 3
)

// A keptMessage is an unreadable message, as text.
type keptMessage struct {
	ID, Body string
	// Omitted counts the bytes that are not shown.
	Omitted    int
	Attributes map[string]string
	SentAt     string
	Open       bool
}

func (s *site) readKept(id string) (*keptMessage, error) {
	kept, err := s.Ledger.Unreadable(plain.Text(id))
	if err != nil {
		return nil, err
	}
	if kept.ID == "" {
		return nil, refusef(http.StatusNotFound, "no message %s is kept; look for it among the open problems", plain.Quote(id))
	}
	shown := kept.Body[:min(len(kept.Body), longestBodyShown)]
	var lines []string
	for line := range strings.Lines(strings.ToValidUTF8(string(shown), "\uFFFD")) {
		lines = append(lines, plain.Text(strings.TrimRight(line, "\r\n")))
	}
	problem, err := s.Ledger.Problem(kept.ID)
	m := &keptMessage{ID: kept.ID, Body: strings.Join(lines, "\n"), Omitted: len(kept.Body) - len(shown), Attributes: map[string]string{}, Open: problem.ClosedAt.IsZero()}
	for name, value := range kept.Attributes {
		m.Attributes[plain.Text(name)] = plain.Clip(plain.Text(value), 200)
	}
	if !kept.SentAt.IsZero() {
		m.SentAt = kept.SentAt.In(s.Config.Calendar.Zone()).Format("Mon 2 Jan at 15:04")
	}
	return m, err
}

type messagePage struct {
	question
	targets
	Kept []*keptMessage
	sending
	// Readable counts the messages of which anything can be read today, and Open says that any still needs a person.
	Readable int
	Open     bool
}

// proposeMessages reads the named messages again. Those that no longer need a person are only shown.
func (s *site) proposeMessages(ctx context.Context, r *http.Request, v visitor) (page messagePage, p job.Proposal, err error) {
	if page.targets, err = s.targetsOf(r.Form, "id", func(p ledger.Problem) string { return p.ID }); err != nil {
		return page, p, err
	}
	var open []string
	for _, id := range page.IDs {
		kept, err := s.readKept(id)
		if err != nil {
			return page, p, err
		}
		if kept.Open {
			open = append(open, kept.ID)
		}
		if len(page.Kept) < mostBodiesShown {
			page.Kept = append(page.Kept, kept)
		}
	}
	if page.Open = len(open) > 0; page.Open {
		p, err = s.Actions.Job.ProposeRereading(ctx, open...)
	}
	title := "A message that could not be read"
	if len(page.IDs) > 1 {
		title = plain.Count(len(page.IDs), "message") + " that could not be read"
	}
	page.question, page.sending, page.Readable = s.question(title, r, v, p.Digest()), s.sendingOf(p), len(p.Requests)
	page.Notes = nil // The page counts what can be read in its own words.
	return page, p, err
}

func (s *site) askMessage(w http.ResponseWriter, r *http.Request, v visitor) error {
	if giveKey(w, r) {
		return nil
	}
	page, _, err := s.proposeMessages(r.Context(), r, v)
	if err != nil {
		return err
	}
	if len(page.IDs) == 0 {
		return s.nothingToDo(w, v, causeHasGone)
	}
	s.render(w, http.StatusOK, "act_message.html", page)
	return nil
}

func (s *site) doMessage(w http.ResponseWriter, r *http.Request, v visitor) error {
	page, p, err := s.proposeMessages(context.WithoutCancel(r.Context()), r, v)
	if err != nil {
		return err
	}
	if p.Digest() == r.Form.Get("digest") && len(p.Requests) > 0 {
		return s.record(w, r, actionBy(v, ledger.RetryAction, ""), p.Requests...)
	}
	if answered, err := s.answerIfDone(w, r, v); answered || err != nil {
		return err
	}
	s.render(w, page.status(), "act_message.html", page)
	return nil
}
