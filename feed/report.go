package feed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// maxReason bounds a verdict's reason, however many results its message has.
const maxReason = 1000

// A Verdict is what a processing report says of one message.
type Verdict struct {
	Accepted bool
	// Reason holds the code and text of the message's Errors, or of its Warnings when it is accepted.
	Reason string
}

// ReadReport reads the processing report of a feed that held sent messages; verdict i is that of message i+1.
//
// A report lists only failures, so it is trusted only if it is whole, is Complete, has no error against the feed
// itself, and adds up. Any error means that the outcome of every message is unknown. The report may be
// gzipped and in any common character set. It is streamed, and refused past 256 MiB.
func ReadReport(r io.Reader, sent int) ([]Verdict, error) {
	if sent < 1 {
		return nil, errors.New("a processing report cannot be read for a feed of no messages")
	}
	t := tally{verdicts: make([]Verdict, sent), summary: map[string]string{}, result: map[string]string{}}
	for i := range t.verdicts {
		t.verdicts[i].Accepted = true
	}
	err := walkReport(r, t.element)
	if err == nil {
		err = t.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the processing report %w", err)
	}
	return t.verdicts, nil
}

// A tally is a report so far. Its errors read on from "the processing report".
type tally struct {
	verdicts []Verdict
	reports  int
	failed   int               // distinct messages with an Error
	summary  map[string]string // the status and the counts, by element
	result   map[string]string // the Result being read, by element
}

// element takes in an element that has just ended.
func (t *tally) element(path, text string) error {
	name, ok := strings.CutPrefix(path, "/AmazonEnvelope/Message/ProcessingReport")
	if !ok {
		return nil
	}
	switch name {
	case "":
		t.reports++
	case "/StatusCode", "/ProcessingSummary/MessagesProcessed", "/ProcessingSummary/MessagesSuccessful", "/ProcessingSummary/MessagesWithError":
		return setOnce(t.summary, name, text)
	case "/Result/MessageID", "/Result/ResultCode", "/Result/ResultMessageCode", "/Result/ResultDescription":
		return setOnce(t.result, name, text)
	case "/Result":
		defer clear(t.result)
		return t.addResult()
	}
	return nil
}

func setOnce(values map[string]string, path, text string) error {
	name := path[strings.LastIndexByte(path, '/')+1:]
	if _, repeated := values[name]; repeated {
		return fmt.Errorf("repeats its %s", name)
	}
	values[name] = cut(strings.Join(strings.Fields(clean(text)), " "), maxReason)
	return nil
}

func (t *tally) addResult() error {
	reason := strings.Trim(t.result["ResultMessageCode"]+": "+t.result["ResultDescription"], ": ")
	reason = cmp.Or(reason, "no reason given")
	isError := strings.EqualFold(t.result["ResultCode"], "Error")
	if !isError && !strings.EqualFold(t.result["ResultCode"], "Warning") {
		return fmt.Errorf("has a result of the unknown kind %s: %s", plain.Quote(t.result["ResultCode"]), reason)
	}
	// Amazon has used both 0 and the largest integer for the feed itself.
	id, err := strconv.Atoi(t.result["MessageID"])
	if err != nil || id < 1 || id > len(t.verdicts) {
		if isError {
			return fmt.Errorf("has an error against the whole feed: %s", reason)
		}
		return nil
	}
	v := &t.verdicts[id-1]
	switch {
	case isError && v.Accepted:
		*v = Verdict{}
		t.failed++
	case !isError && !v.Accepted:
		return nil
	}
	if !strings.Contains(v.Reason, reason) {
		v.Reason = cut(strings.TrimPrefix(v.Reason+"; "+reason, "; "), maxReason)
	}
	return nil
}

func (t *tally) check() error {
	if t.reports != 1 {
		return fmt.Errorf("holds %d ProcessingReport elements, not one", t.reports)
	}
	if status := t.summary["StatusCode"]; status != "Complete" {
		return fmt.Errorf("has the status %s, not Complete", plain.Quote(status))
	}
	var counts [3]int
	for i, name := range [...]string{"MessagesProcessed", "MessagesSuccessful", "MessagesWithError"} {
		var err error
		if counts[i], err = strconv.Atoi(t.summary[name]); err != nil {
			return fmt.Errorf("has no count of %s", name)
		}
	}
	switch processed, successful, failed := counts[0], counts[1], counts[2]; {
	case processed != len(t.verdicts):
		return fmt.Errorf("does not add up: %d sent, but %d processed", len(t.verdicts), processed)
	case failed != t.failed:
		return fmt.Errorf("does not add up: %d counted with an error, but %d listed", failed, t.failed)
	case successful+failed != processed:
		return fmt.Errorf("does not add up: %d processed, but %d successful and %d with an error", processed, successful, failed)
	}
	return nil
}
