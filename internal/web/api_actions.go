package web

import (
	"context"
	"net/http"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
)

// apiPatience is how long a route follows its action before it answers 202. With the reads that come first, it is well inside the server's write timeout.
const apiPatience = 20 * time.Second

// answerAction answers 202, and says where to follow the action, while anything is still to be done for it.
func answerAction[T any](w http.ResponseWriter, result job.RequestResult, body T) error {
	code := http.StatusOK
	if !result.Settled() {
		code = http.StatusAccepted
		w.Header().Set("Location", "actions/"+result.ActionID)
	}
	sendJSON(w, code, body)
	return nil
}

type retryBody struct {
	Orders         []string    `json:"orders"`
	Refused        bool        `json:"refused"`
	Unreadable     bool        `json:"unreadable"`
	Account        string      `json:"account"`
	Carrier        string      `json:"carrier"`
	Service        string      `json:"service"`
	TrackingNumber string      `json:"tracking_number"`
	Replaces       string      `json:"replaces"`
	Items          []feed.Item `json:"items"`
	WholeOrder     bool        `json:"whole_order"`
	Note           string      `json:"note"`
}

func (s *site) apiRetry(w http.ResponseWriter, r *http.Request, v visitor) error {
	body, err := readJSON[retryBody](w, r, `{"orders": ["203-1234567-1234567"], "carrier": "DPD"}`)
	if err != nil {
		return err
	}
	ask := job.Retry{Orders: body.Orders, Refused: body.Refused, Account: body.Account, Amendment: order.Amendment{Carrier: body.Carrier,
		Service: body.Service, TrackingNumber: body.TrackingNumber, Replaces: body.Replaces, Items: body.Items, WholeOrder: body.WholeOrder}}
	var p job.Proposal
	switch ctx := context.WithoutCancel(r.Context()); {
	case len(ask.Orders) > mostTargets:
		err = errTooManyTargets
	case !body.Unreadable:
		p, err = s.Actions.Job.ProposeRetry(ctx, ask)
	case len(ask.Orders) > 0 || ask.Refused || ask.Account != "" || !ask.Amendment.IsZero():
		err = refusef(http.StatusUnprocessableEntity, "unreadable goes with no orders and no new values; send it by itself")
	default:
		p, err = s.Actions.Job.ProposeRereading(ctx)
	}
	if err != nil {
		return err
	}
	result, err := s.Actions.Request(r.Context(), actionBy(v, ledger.RetryAction, body.Note), apiPatience, p.Requests...)
	if err != nil {
		return err
	}
	return answerAction(w, result, p.Report(result, s.Config.Calendar.Zone()))
}

func (s *site) apiDismiss(w http.ResponseWriter, r *http.Request, v visitor) error {
	body, err := readJSON[struct {
		IDs     []string `json:"ids"`
		Account string   `json:"account"`
		Note    string   `json:"note"`
	}](w, r, `{"ids": ["203-1234567-1234567"], "note": "the buyer cancelled"}`)
	if err != nil {
		return err
	}
	if len(body.IDs) > mostTargets {
		return errTooManyTargets
	}
	var done job.DismissReport
	if done.Dismissal, err = s.Actions.Job.ProposeDismissal(body.Account, body.IDs...); err == nil {
		done.RequestResult, err = s.Actions.Request(r.Context(), actionBy(v, ledger.DismissAction, body.Note), apiPatience, done.Requests...)
	}
	if err != nil {
		return err
	}
	return answerAction(w, done.RequestResult, done)
}

func (s *site) apiRun(w http.ResponseWriter, r *http.Request, v visitor) error {
	body, err := readJSON[struct {
		Note string `json:"note"`
	}](w, r, `{"note": "the van has left"}`)
	if err != nil {
		return err
	}
	return s.apiPass(w, r, actionBy(v, ledger.RunAction, body.Note))
}

func (s *site) apiReconcile(w http.ResponseWriter, r *http.Request, v visitor) error {
	body, err := readJSON[struct {
		Date string `json:"date"`
		Note string `json:"note"`
	}](w, r, `{"date": "2026-11-10", "note": "the export has arrived"}`)
	if err != nil {
		return err
	}
	a := actionBy(v, ledger.ReconcileAction, body.Note)
	if a.Day, err = s.dateToCheck(body.Date); err != nil {
		return err
	}
	return s.apiPass(w, r, a)
}

// apiPass does not wait, since a pass takes minutes.
func (s *site) apiPass(w http.ResponseWriter, r *http.Request, a ledger.Action) error {
	result, err := s.Actions.Request(r.Context(), a, 0)
	if err == nil {
		w.Header().Set("Location", "actions/"+result.ActionID)
		sendJSON(w, http.StatusAccepted, result)
	}
	return err
}

// An actionReport is an action with what has become of it.
type actionReport struct {
	job.RequestResult
	Action report.Action `json:"action"`
}

func (s *site) readAction(id string) (found actionReport, err error) {
	a, err := s.findAction(id)
	if err == nil && a.ID == "" {
		err = refusef(http.StatusNotFound, "the ledger has no such action; check the address")
	}
	if err == nil {
		found.RequestResult, err = s.Actions.Job.Review(a)
	}
	if err == nil {
		found.Action, err = report.ReadAction(s.Ledger, s.Config.Calendar.Zone(), a)
	}
	return found, err
}

func (s *site) apiAction(w http.ResponseWriter, r *http.Request, _ visitor) error {
	found, err := s.readAction(r.PathValue("id"))
	if err == nil {
		sendJSON(w, http.StatusOK, found)
	}
	return err
}
