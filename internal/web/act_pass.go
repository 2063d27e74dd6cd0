package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
)

type passPage struct {
	question
	Kind ledger.ActionKind
	// Date is the day that a reconciliation would check, and Today the last that it could.
	Date, Today string
	// Asked is the id of a like action that has not ended, if there is one.
	Asked string
}

// dateToCheck reads a reconciliation's date, which may be empty.
func (s *site) dateToCheck(typed string) (string, error) {
	day, err := s.Config.Calendar.DayToCheck(strings.TrimSpace(typed), time.Now())
	if err != nil {
		return "", refusef(http.StatusUnprocessableEntity, "%s", err)
	}
	return day.Format(time.DateOnly), nil
}

func (s *site) askPass(kind ledger.ActionKind) responder {
	title := map[ledger.ActionKind]string{ledger.RunAction: "Run now?", ledger.ReconcileAction: "Reconcile now?"}[kind]
	return func(w http.ResponseWriter, r *http.Request, v visitor) (err error) {
		if giveKey(w, r) {
			return nil
		}
		page := passPage{question: s.question(title, r, v, ""), Kind: kind, Today: s.Config.Calendar.Day(time.Now()).Format(time.DateOnly)}
		if page.Date, err = s.dateToCheck(r.Form.Get("date")); err != nil {
			return err
		}
		open, err := s.Ledger.OpenActions()
		if err != nil {
			return err
		}
		for _, a := range open {
			if a.Kind == kind {
				page.Asked = a.ID
			}
		}
		s.render(w, http.StatusOK, "act_pass.html", page)
		return nil
	}
}

func (s *site) doPass(kind ledger.ActionKind) responder {
	return func(w http.ResponseWriter, r *http.Request, v visitor) (err error) {
		a := actionBy(v, kind, "")
		if kind == ledger.ReconcileAction {
			if a.Day, err = s.dateToCheck(r.Form.Get("date")); err != nil {
				return err
			}
		}
		return s.record(w, r, a)
	}
}
