package web

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// healthPatience is how long /healthz waits for the ledger. A monitor would give up before a silent database does.
const healthPatience = 3 * time.Second

// health answers anyone, so a cause, which may name the ledger's place, goes only to the log.
func (s *site) health(w http.ResponseWriter, _ *http.Request) {
	verdict := make(chan error, 1)
	go func() { verdict <- plain.Recover(s.Log, s.checkHealth) }()
	var err error
	select {
	case err = <-verdict:
	case <-time.After(healthPatience):
		err = errors.New("the ledger does not answer")
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintln(w, "ok")
}

func (s *site) checkHealth() error {
	overdue, err := report.OverdueSlots(s.Ledger, s.Config.Calendar, time.Now())
	switch {
	case err != nil:
		s.logUnreadable(err)
		return errors.New("the ledger cannot be read; despatch status says why")
	case s.fault() != nil:
		return errors.New("serve cannot work; its log says why")
	case len(overdue) > 0:
		return fmt.Errorf("%s; the latest is %s", plain.Count(len(overdue), "overdue slot"), overdue[len(overdue)-1])
	}
	return nil
}

// fault is why the process behind the page cannot work, or nil.
func (s *site) fault() error {
	if s.Fault == nil {
		return nil
	}
	return s.Fault()
}
