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
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// DefaultTimeout bounds a pass unless its options say otherwise.
const DefaultTimeout = time.Hour

// A Warehouse is a source of despatch records.
type Warehouse interface {
	Name() string
	// Read returns the records of a day and of the days before it. With an error it still returns what it could read.
	Read(ctx context.Context, day time.Time, lookbackDays int, books record.Books) (intake.Rows, error)
}

// An Account is one seller at one company.
type Account = confirm.Account

// A Job is everything that a run or a reconciliation works with.
type Job struct {
	Config *config.Config
	Ledger *ledger.Ledger
	// Accounts has each one whose orders despatch confirms.
	Accounts   []Account
	Queue      sqsdrain.API
	Unwrapper  sqsdrain.Unwrapper
	Warehouses []Warehouse
	Notifier   *alert.Notifier
	Log        *zap.Logger
	// Progress, unless nil, is told what is being waited for. It must not block.
	Progress func(string)

	stopAlert stopAlert
	// ledgerRestored, unless nil, gets a value when the ledger works again after being down.
	ledgerRestored chan struct{}
}

// Options adjust one pass.
type Options struct {
	// Timeout bounds the work; tidying the queue comes after it.
	Timeout time.Duration
	// DryRun sends and deletes nothing. The caller gives the Job a scratch ledger.
	DryRun bool
	// Slot is what serve is doing, and is zero on demand. Serve repeats an unfinished pass, and wakes for a deadline.
	Slot schedule.Slot
	// By is who typed the command, if anyone did.
	By order.Operator
}
