package job

import (
	"context"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// A person waits for a peek, so its polls are short. The queue's counters show what they miss.
const peekWait, peekDrain, peekLimit = 2 * time.Second, 25 * time.Second, 40 * time.Second

// A Peek is what the queue held at one time.
type Peek struct {
	At      time.Time
	Records []order.Record
	// Shortfall says why Records may lack some of it.
	Shortfall []string
}

// PeekQueue reads the queue's messages and puts them back, for when no run can, because no marketplace answers.
// It deletes and records nothing, so it needs no lock.
func (j *Job) PeekQueue(ctx context.Context) Peek {
	ctx, cancel := context.WithTimeout(ctx, peekLimit)
	defer cancel()
	peek, unread := Peek{At: time.Now()}, 0
	hold, err := sqsdrain.Open(ctx, j.Queue, j.Config.Queue.URL,
		sqsdrain.Options{Wait: min(peekWait, j.Config.Queue.Wait), Visibility: time.Minute, MaxDrain: peekDrain, MaxPollers: ParallelCalls})
	if err != nil {
		peek.Shortfall = []string{plain.Text(err.Error())}
		return peek
	}
	drain, _ := hold.Drain(ctx, func(batch []sqsdrain.Message) error { // Unfinished repeats the error.
		for _, c := range j.readAll(ctx, batch) {
			if peek.Records = append(peek.Records, c.records...); c.unreadable != "" || c.postponed != nil {
				unread++
			}
		}
		return nil
	})
	if drain.Unfinished != "" {
		peek.Shortfall = append(peek.Shortfall, plain.Text(drain.Unfinished))
	}
	if unread > 0 {
		peek.Shortfall = append(peek.Shortfall, plain.Count(unread, "message")+" could not be understood")
	}
	releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseLimit)
	defer cancel()
	_ = hold.Close(releasing) // They reappear by themselves within a minute.
	return peek
}
