package ledger

import (
	"errors"
)

// ErrLocation marks a ledger that cannot be opened until its setting or this program is changed.
var ErrLocation = errors.New("the ledger cannot be used")

// An Error is a failure of the database, after which nothing more may be sent or deleted.
type Error struct {
	Ledger string
	Err    error
}

func (e *Error) Error() string { return "ledger " + e.Ledger + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// IsFailure reports whether err comes from the database.
func IsFailure(err error) bool {
	_, is := errors.AsType[*Error](err)
	return is
}

// explain adds the cause and the cure to a driver's error that would not suggest them.
func explain(err error) error { return explainFileError(explainServerError(err)) }

func (l *Ledger) failure(err error) error {
	if err == nil {
		return nil
	}
	return &Error{l.name, explain(err)}
}
