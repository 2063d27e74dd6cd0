package world

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
)

// A service is something that despatch depends on, and that a story can make fail.
type service string

const (
	theQueue       service = "the queue"
	theMarketplace service = "the marketplace"
	theReads       service = "the marketplace's order reads" // and its tokens, which they need
	theExport      service = "the export"
	theWebhook     service = "the webhook"
)

const (
	longestPoll = 20 * time.Second
	// callTime is how long a call may take to arrive once despatch has decided on it.
	callTime = time.Minute
)

// noteCall learns from one call what despatch has been told, and which faults it has met.
func (p *Process) noteCall(r *http.Request, started time.Time, response *http.Response, err error) {
	if errors.Is(err, context.Canceled) && time.Since(started) <= longestPoll {
		return // The caller lost interest before anything had gone wrong.
	}
	w, path := p.world, r.URL.Path
	failed := err != nil || response.StatusCode >= 500 ||
		slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, response.StatusCode)
	operation, toQueue := strings.CutPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.")
	switch {
	case toQueue:
		if failed && operation == "ChangeMessageVisibilityBatch" {
			w.noteFault(theQueue) // The work can go on without it, so it starts no outage.
			return
		}
		p.noteAnswer(theQueue, started, failed)
		if !failed && operation == "ReceiveMessage" {
			w.noteMessages(peek(response))
		}
	case path == "/hook":
		if failed && r.Method == http.MethodPost {
			w.noteFault(theWebhook)
		}
	case path == amazonsim.TokenPath:
		failed = failed || response.StatusCode != http.StatusOK
		if p.noteAnswer(theMarketplace, started, failed); failed {
			w.noteFault(theReads)
		}
	case strings.HasPrefix(path, "/orders/") && r.Method == http.MethodGet:
		if p.noteAnswer(theMarketplace, started, failed); failed {
			w.noteFault(theReads)
		} else {
			w.noteOrders(peek(response))
		}
	case strings.HasPrefix(path, "/orders/"), strings.HasPrefix(path, "/feeds/"), strings.HasPrefix(path, "/storage/"):
		p.noteAnswer(theMarketplace, started, failed)
	}
}

// peek returns a reply's body, and leaves it to be read again.
func peek(response *http.Response) []byte {
	body, _ := io.ReadAll(response.Body) // it is in memory
	response.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func (w *World) noteMessages(reply []byte) {
	var received struct{ Messages []struct{ Body string } }
	_ = json.Unmarshal(reply, &received) // an error's body holds no messages
	misled := len(received.Messages) == 0 && w.Queue.Counts().Visible > 0
	w.mu.Lock()
	for _, m := range received.Messages {
		parcels, intact := w.bodies[m.Body]
		misled = misled || !intact
		for _, p := range parcels {
			if m.Body == voidMessage(p) {
				p.voidReceived = cmp.Or(p.voidReceived, time.Now())
			} else {
				p.received = cmp.Or(p.received, time.Now())
			}
		}
	}
	w.mu.Unlock()
	if misled {
		w.noteFault(theQueue)
	}
}

func (w *World) noteOrders(reply []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, rest := range bytes.Split(reply, []byte(`"orderId":"`))[1:] {
		number, _, _ := bytes.Cut(rest, []byte(`"`))
		w.reads[string(number)] = append(w.reads[string(number)], time.Now())
	}
}

func (w *World) noteFault(s service) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faults[s] = append(w.faults[s], time.Now())
}

// noteKill starts a time without despatch. What the process had only just received may have died with it.
func (w *World) noteKill() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deaths = append(w.deaths, period{from: time.Now()})
	for _, parcels := range w.parcels {
		for _, p := range parcels {
			for _, received := range []*time.Time{&p.received, &p.voidReceived} {
				if time.Since(*received) < callTime {
					*received = time.Time{}
				}
			}
		}
	}
}

// noteReturn ends every time without despatch.
func (w *World) noteReturn() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range w.deaths {
		w.deaths[i].to = cmp.Or(w.deaths[i].to, time.Now())
	}
}

// A period whose end is zero still goes on.
type period struct{ from, to time.Time }

func (w *World) deadBetween(from, to time.Time) bool {
	return slices.ContainsFunc(w.deaths, func(d period) bool { return !d.from.After(to) && (d.to.IsZero() || !d.to.Before(from)) })
}

func (w *World) failedBetween(s service, from, to time.Time) bool {
	return anyBetween(w.faults[s], from, to)
}

// anyBetween searches times that are in order. Both ends count.
func anyBetween(times []time.Time, from, to time.Time) bool {
	i, _ := slices.BinarySearchFunc(times, from, time.Time.Compare)
	return i < len(times) && !times[i].After(to)
}
