// Command despatch gets every parcel that leaves a warehouse confirmed at its marketplace before its deadline.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
)

// An exitCode is an error whose cause has already been printed. The numbers are part of the command line's contract.
type exitCode int

const (
	exitUnfinished  exitCode = 1
	exitUsage       exitCode = 2
	exitNeedsPerson exitCode = 3
	exitLocked      exitCode = 4
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	// Most garbage is the SDK's and short-lived. This spends memory on speed while the heap is small, and keeps the largest run under 256 MiB.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(160 << 20)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal ends the work tidily. The second kills, which is safe too.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}))
}

func execute(ctx context.Context, args []string, a *app) int {
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if a.started {
		a.finished()
	}
	if err == nil {
		return 0
	}
	if code, printed := errors.AsType[exitCode](err); printed {
		return int(code)
	}
	if !a.started {
		a.json = a.json || slices.Contains(args, "--json") // parsing may have stopped before it
		err = usagef("%w\nTry: %s --help", err, command.CommandPath())
	}
	a.printError(err)
	return int(codeOf(err))
}

func codeOf(err error) exitCode {
	_, misused := errors.AsType[usageError](err)
	_, misconfigured := errors.AsType[*config.Error](err)
	switch {
	case misused, misconfigured, errors.Is(err, ledger.ErrLocation), errors.Is(err, ledger.ErrNotEmpty):
		return exitUsage
	case ledger.IsBusy(err):
		return exitLocked
	}
	return exitUnfinished
}

// exitFor is the error with which a command that has printed its result ends.
func exitFor(outcome ledger.Outcome) error {
	switch outcome {
	case ledger.Finished:
		return nil
	case ledger.NeedsPerson:
		return exitNeedsPerson
	}
	return exitUnfinished
}

// asUsage gives an operator's mistake the exit code of a wrong command line.
func asUsage(err error) error {
	if mistake, ok := errors.AsType[*job.MistakeError](err); ok && mistake.Try != "" {
		return usagef("%w\nTry: despatch %s", err, mistake.Try)
	} else if ok {
		return usageError{err}
	}
	return err
}
