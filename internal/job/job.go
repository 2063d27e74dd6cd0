// Package job is the order of the steps of a run and of a reconciliation.
package job

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/alert"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// DefaultTimeout bounds a pass unless its options say otherwise.
const DefaultTimeout = time.Hour

// A Warehouse is a source of despatch records.
type Warehouse interface {
	Name() string
	// Read returns the records of a day and of the days before it. With an error it still returns what it could read.
	Read(ctx context.Context, day time.Time, lookbackDays int) (intake.Rows, error)
}

// A Job is everything that a run or a reconciliation works with.
type Job struct {
	Config     *config.Config
	Ledger     *ledger.Ledger
	Market     confirm.Marketplace
	Queue      sqsdrain.API
	Unwrapper  sqsdrain.Unwrapper
	Warehouses []Warehouse
	Notifier   *alert.Notifier
	Log        *zap.Logger
	// Progress, unless nil, is told what is being waited for. It must not block.
	Progress func(string)
}

// Options adjust one pass.
type Options struct {
	// Timeout bounds the work; tidying the queue comes after it.
	Timeout time.Duration
	// DryRun sends and deletes nothing. The caller gives the Job a scratch ledger.
	DryRun bool
	// Drained marks a retry of a pass that got all of the queue into the ledger. Each receive spends
	// a message's dead-letter allowance, so it receives only if it will be able to delete.
	Drained bool
	// Released is how many messages that pass put back.
	Released int
	// Supervised says that an unfinished pass will be tried again, so it need not linger.
	Supervised bool
}

// Locked calls work while holding the ledger's lock, or returns a [*ledger.BusyError].
// Run and Reconcile are called inside it.
func (j *Job) Locked(ctx context.Context, verb string, work func(context.Context) error) error {
	held, release, err := j.Ledger.Lock(ctx, verb, time.Now().In(j.Config.Calendar.Zone()))
	if err != nil {
		return err
	}
	defer release()
	return work(held)
}

// A Result is what a pass did. Its JSON is part of the command line's contract.
type Result struct {
	Outcome  ledger.Outcome `json:"outcome"`
	DryRun   bool           `json:"dry_run,omitempty"`
	Messages Messages       `json:"messages"`
	Parcels  Parcels        `json:"parcels"`
	Feeds    []string       `json:"feeds"`
	// Causes says why it is unfinished.
	Causes []string `json:"causes"`
	// Problems are those that it met and that are still open.
	Problems []Problem `json:"problems"`
	// LedgerFailed is set when the ledger could not be written, so that no alert can have been kept in it.
	LedgerFailed bool `json:"-"`
}

// Messages counts distinct messages. The last three add up to the first.
type Messages struct {
	Received     int `json:"received"`
	Deleted      int `json:"deleted"`
	DeadLettered int `json:"dead_lettered"`
	Released     int `json:"released"`
}

// Parcels counts what a pass confirmed, and what the whole ledger holds unsettled after it.
type Parcels struct {
	Confirmed int `json:"confirmed"`
	Owed      int `json:"owed"`
	Sent      int `json:"sent"`
	Refused   int `json:"refused"`
}

// A Problem is something that needs a person.
type Problem struct {
	ID          string             `json:"id"`
	Kind        ledger.ProblemKind `json:"kind"`
	OrderNumber string             `json:"order_number,omitempty"`
	Detail      string             `json:"detail"`
}
