package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// actionsListed is how many of the latest actions their page lists.
const actionsListed = 100

// The tones are the classes of the style sheet that colour a state.
const (
	toneGood    = "finished"
	toneWaiting = "unfinished"
	toneBad     = "needs_person"
	toneQuiet   = "closed"
)

// A wording is a state in a seller's words.
type wording struct{ Text, Tone string }

var standingWords = map[job.Standing]wording{
	job.NotApplied:  {"Not retried", toneBad},
	job.Refused:     {"Refused again", toneBad},
	job.NeedsPerson: {"Needs a person", toneBad},
	job.Waiting:     {"About to be sent", toneWaiting},
	job.Sending:     {"Being sent", toneWaiting},
	job.NotSent:     {"Not sent", toneQuiet},
	job.Confirmed:   {"Confirmed", toneGood},
}

type outcomePage struct {
	frame
	actionReport
	Tone, Text string
	Rows       []outcomeRow
}

type outcomeRow struct {
	job.OrderResult
	wording
}

// CanRetry reports whether another retry might help.
func (r outcomeRow) CanRetry() bool { return r.Tone == toneBad }

func (s *site) showOutcome(w http.ResponseWriter, r *http.Request, v visitor) (err error) {
	var page outcomePage
	if page.actionReport, err = s.readAction(r.URL.Query().Get("id")); err != nil {
		return err
	}
	var heading wording
	switch kind := page.Action.Kind; {
	case kind.IsPass():
		heading, page.Text = page.describePass()
	case kind == ledger.DismissAction && page.Settled():
		heading = wording{"Dismissed", toneGood}
	case kind == ledger.DismissAction:
		heading, page.Text = wording{"About to be dismissed", toneWaiting}, carriesOn
	default:
		page.Rows = rowsOf(page.Orders)
		heading, page.Text = page.describeRetry()
	}
	page.frame, page.Tone = s.frame(heading.Text, v), heading.Tone
	s.render(w, http.StatusOK, "act_outcome.html", page)
	return nil
}

const carriesOn = "It is recorded, and carries on if you close this page."

// rowsOf puts first the orders that need a person.
func rowsOf(orders []job.OrderResult) (rows []outcomeRow) {
	for _, o := range orders {
		rows = append(rows, outcomeRow{o, standingWords[o.Standing]})
	}
	slices.SortStableFunc(rows, func(a, b outcomeRow) int {
		return slices.Index(job.Standings, a.Standing) - slices.Index(job.Standings, b.Standing)
	})
	return rows
}

func (p outcomePage) describeRetry() (heading wording, text string) {
	counts := map[wording]int{}
	var parts []string
	for _, row := range p.Rows {
		counts[row.wording]++
	}
	for i, row := range p.Rows {
		if i == 0 || row.wording != p.Rows[i-1].wording {
			parts = append(parts, fmt.Sprint(counts[row.wording], " ", strings.ToLower(row.Text)))
		}
	}
	switch text = sentence(strings.Join(parts, ", ")); {
	case len(p.Rows) == 0 && p.Settled():
		return wording{"Done", toneGood}, "There was nothing to send."
	case p.HandedOver:
		return wording{"Being sent", toneWaiting}, strings.TrimSpace(text + " " + carriesOn)
	case !p.Settled():
		return wording{"Not confirmed yet", toneWaiting}, text + " The next run tries again."
	case len(counts) == 1 && len(p.Rows) > 1:
		return p.Rows[0].wording, "All " + plain.Count(len(p.Rows), "order") + "."
	case len(counts) == 1:
		return p.Rows[0].wording, ""
	case p.Rows[0].Tone == toneBad:
		return wording{"Not all confirmed", toneBad}, text
	}
	return wording{"Done", toneGood}, text
}

func (p outcomePage) describePass() (heading wording, text string) {
	pass := p.Action.Pass
	if pass == nil {
		return wording{"Waiting to start", toneWaiting}, "It starts as soon as the work in hand allows. " + carriesOn
	}
	noun := report.Noun(pass.Kind)
	switch {
	case pass.EndedAt.IsZero():
		return wording{"The " + noun + " has started", toneWaiting}, "It may take several minutes, and carries on if you close this page."
	case p.HandedOver:
		return wording{"The " + noun + " was interrupted", toneWaiting}, "It starts again by itself."
	case pass.Outcome == ledger.Finished:
		heading = wording{"The " + noun + " has finished", toneGood}
	case pass.Outcome == ledger.NeedsPerson:
		heading = wording{"The " + noun + " met a problem", toneBad}
	default:
		heading = wording{"The " + noun + " could not finish", toneWaiting}
	}
	return heading, sentence(pass.Summary())
}

type actionsPage struct {
	frame
	Actions []report.Action
}

func (s *site) showActions(w http.ResponseWriter, _ *http.Request, v visitor) error {
	recent, err := report.RecentActions(s.Ledger, s.Config.Calendar.Zone(), actionsListed)
	if err == nil {
		s.render(w, http.StatusOK, "act_list.html", actionsPage{s.frame("Recent actions", v), recent})
	}
	return err
}
