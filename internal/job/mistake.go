package job

// A MistakeError says that an operator asked for something that cannot be done as asked.
type MistakeError struct {
	Text string
	// Try, unless empty, is the arguments of a despatch command that would help.
	Try string
	// Err, unless nil, is the kind of mistake, for a caller that has its own words for it.
	Err error
}

func (e *MistakeError) Error() string { return e.Text }

func (e *MistakeError) Unwrap() error { return e.Err }
