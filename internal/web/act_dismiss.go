package web

import (
	"net/http"
	"slices"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

type dismissPage struct {
	question
	targets
	Dismissal job.Dismissal
}

func (s *site) proposeDismissal(r *http.Request, v visitor) (page dismissPage, err error) {
	if page.targets, err = s.targetsOf(r.Form, "id", func(p ledger.Problem) string { return p.ID }); err != nil || len(page.IDs) == 0 {
		return page, err
	}
	page.Dismissal, err = s.Actions.Job.ProposeDismissal("", page.IDs...)
	title := "Dismiss this problem?"
	if len(page.Dismissal.Problems) > 1 {
		title = "Dismiss " + plain.Count(len(page.Dismissal.Problems), "problem") + "?"
	}
	page.question = s.question(title, r, v, page.Dismissal.Digest())
	return page, err
}

// isMoot reports whether a dismissal would neither close a problem nor stop a parcel.
func (p dismissPage) isMoot() bool {
	return p.Dismissal.Unsent+p.Dismissal.AlreadySent == 0 && !slices.ContainsFunc(p.Dismissal.Problems, func(p ledger.Problem) bool { return p.Kind != "" })
}

func (s *site) showDismissal(w http.ResponseWriter, v visitor, page dismissPage) error {
	if page.isMoot() {
		return s.nothingToDo(w, v, "There is nothing left to dismiss. Someone may have dealt with it, or it may have cleared by itself.")
	}
	s.render(w, page.status(), "act_dismiss.html", page)
	return nil
}

func (s *site) askDismiss(w http.ResponseWriter, r *http.Request, v visitor) error {
	if giveKey(w, r) {
		return nil
	}
	page, err := s.proposeDismissal(r, v)
	if err != nil {
		return err
	}
	return s.showDismissal(w, v, page)
}

func (s *site) doDismiss(w http.ResponseWriter, r *http.Request, v visitor) error {
	page, err := s.proposeDismissal(r, v)
	if err != nil {
		return err
	}
	if !page.isMoot() && page.Digest == r.Form.Get("digest") {
		return s.record(w, r, actionBy(v, ledger.DismissAction, ""), page.Dismissal.Requests...)
	}
	if answered, err := s.answerIfDone(w, r, v); answered || err != nil {
		return err
	}
	return s.showDismissal(w, v, page)
}
