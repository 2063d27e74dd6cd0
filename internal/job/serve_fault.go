package job

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.uber.org/zap"
)

// A fault is why the server could not work when it last tried.
type fault struct {
	cause error
	// inPass is set if a pass met it. Being able to choose a slot does not show that such a fault has gone.
	inPass bool
}

// Fault returns why the server cannot work, or nil. It is safe to call while the server is at work.
func (s *Server) Fault() error {
	if f := s.fault.Load(); f != nil {
		return f.cause
	}
	return nil
}

// reportFault tells a person of a fault that the ledger cannot record, and returns when to try again.
func (s *Server) reportFault(ctx context.Context, inPass bool, causes ...string) time.Time {
	cause := errors.New(strings.Join(causes, "; "))
	if last := s.fault.Swap(&fault{cause, inPass}); last == nil || last.cause.Error() != cause.Error() {
		s.Job.Log.Warn("the work will be tried again", zap.Error(cause))
	}
	s.Job.ReportStopped(ctx, causes...)
	return time.Now().Add(faultPause)
}

func (s *Server) clearFault() {
	if s.fault.Swap(nil) != nil {
		s.Job.Log.Info("the work can go on again")
	}
}
