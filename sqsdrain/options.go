package sqsdrain

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Limits that SQS sets.
const (
	batchSize = 10
	maxWait   = 20 * time.Second
	maxHidden = 12 * time.Hour // from the receive, however often it is extended
)

// maxHeldBytes bounds the bodies and attributes in memory, which are kept for DeadLetter and Forward.
const maxHeldBytes = 128 << 20

// Options tunes a Hold. A zero field takes its default.
type Options struct {
	// Wait is the length of a long poll: 1s to 20s, by default 20s.
	// Shorter polls are more often empty by mistake.
	Wait time.Duration
	// Visibility is how long a message is hidden at a time: 2s to 12h, by default 5m.
	// Less costs more calls; more hides messages for longer after a crash.
	Visibility time.Duration
	// MaxDrain bounds each Drain, retries included; the first shares it with Open. The default is 5m.
	MaxDrain time.Duration
	// EmptyPolls is how many empty polls in a row end a drain: at least 2, the default.
	EmptyPolls int
	// MaxHeld ends a drain as soon as more messages than this are held. The default,
	// 100,000, is safely under the limit at which SQS answers every poll as if empty.
	MaxHeld int
	// MaxPollers bounds the parallel calls of each kind. The default is 64.
	// Let the HTTP client keep as many idle connections.
	MaxPollers int
	// DeadLetterURL is where DeadLetter copies to, by default the target of the redrive policy.
	DeadLetterURL string
	// Progress is called after each poll, from one goroutine. It must not block.
	Progress func(Progress)
	// Warn is told of faults that the hold works around. Calls may be concurrent.
	Warn func(error)
}

// Progress is the state of a drain.
type Progress struct {
	Held       int // messages held now
	EmptyPolls int // empty polls counted since the last message
}

func (o Options) withDefaults() (Options, error) {
	o.Wait = cmp.Or(o.Wait, maxWait)
	o.Visibility = cmp.Or(o.Visibility, 5*time.Minute)
	o.MaxDrain = cmp.Or(o.MaxDrain, 5*time.Minute)
	o.EmptyPolls = cmp.Or(o.EmptyPolls, 2)
	o.MaxHeld = cmp.Or(o.MaxHeld, 100_000)
	o.MaxPollers = cmp.Or(o.MaxPollers, 64)
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	if o.Warn == nil {
		o.Warn = func(error) {}
	}
	switch {
	case o.Wait < time.Second || o.Wait > maxWait:
		return o, fmt.Errorf("sqsdrain: Wait is %s; it must be from 1s to 20s", o.Wait)
	case o.Visibility < 2*time.Second || o.Visibility > maxHidden:
		return o, fmt.Errorf("sqsdrain: Visibility is %s; it must be from 2s to 12h", o.Visibility)
	case o.EmptyPolls < 2:
		return o, fmt.Errorf("sqsdrain: EmptyPolls is %d; it must be at least 2, since one can be empty by mistake", o.EmptyPolls)
	case o.MaxDrain < 0 || o.MaxHeld < 0 || o.MaxPollers < 0:
		return o, errors.New("sqsdrain: MaxDrain, MaxHeld and MaxPollers must not be negative")
	}
	o.Wait, o.Visibility = wholeSeconds(o.Wait), wholeSeconds(o.Visibility)
	return o, nil
}

// wholeSeconds rounds up, since SQS counts in seconds.
func wholeSeconds(d time.Duration) time.Duration {
	return (d + time.Second - 1).Truncate(time.Second)
}

func seconds(d time.Duration) int32 { return int32(d / time.Second) }
