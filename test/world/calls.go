package world

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
)

// A service is something that despatch depends on, and that a story can make fail.
type service struct {
	name string
	// account is empty if all accounts share it.
	account string
}

var theQueue, theExport, theWebhook = service{name: "the queue"}, service{name: "the export"}, service{name: "the webhook"}

// marketplaceOf a forward account is its queue.
func marketplaceOf(account string) service { return service{"the marketplace", account} }

// readsOf an account include its tokens, which they need.
func readsOf(account string) service { return service{"the order reads", account} }

func (s service) String() string {
	if s.account == "" {
		return s.name
	}
	return s.name + " of " + s.account
}

const (
	longestPoll = 20 * time.Second
	// callTime is how long a call may take to arrive once despatch has decided on it.
	callTime = time.Minute
)

// noteCall learns from one call what despatch has been told, and which faults it has met.
func (p *Process) noteCall(r *http.Request, forward bool, started time.Time, response *http.Response, err error) {
	if errors.Is(err, context.Canceled) && time.Since(started) <= longestPoll {
		return // The caller lost interest before anything had gone wrong.
	}
	w, path := p.world, r.URL.Path
	failed := err != nil || response.StatusCode >= 500 ||
		slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, response.StatusCode)
	operation, account := queueOperation(r), w.accountAt(r).name
	switch {
	case forward:
		p.noteAnswer(marketplaceOf(Shop.Account()), started, failed || bytes.Contains(peek(response), []byte(`"SenderFault"`)))
	case operation != "":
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
	case path == amazonsim.TokenPath, path == ebaysim.TokenPath:
		failed = failed || response.StatusCode != http.StatusOK
		if p.noteAnswer(marketplaceOf(account), started, failed); failed {
			w.noteFault(readsOf(account))
		}
	case startsWithAny(path, "/orders/", "/feeds/", "/storage/", "/sell/", "/api/"):
		// eBay may report a spent quota inside a success, and a suspended seller as a bad request.
		failed = failed || account == Ebay.Account() && ebayRefusesUs.Match(peek(response))
		isRead := r.Method == http.MethodGet && startsWithAny(path, "/orders/", "/sell/", "/api/orders", "/api/shipments")
		if p.noteAnswer(marketplaceOf(account), started, failed); isRead && failed {
			w.noteFault(readsOf(account))
		}
		switch ofPackages := path == "/api/shipments" || strings.HasSuffix(path, "/shipping_fulfillment"); {
		case isRead && ofPackages && failed:
			w.forgetLastReading(account)
		case isRead && !ofPackages && !failed:
			w.noteOrders(account, peek(response))
		}
	}
}

var (
	ebayRefusesUs = regexp.MustCompile(`"errorId":(2001|32400)\b`)
	shownOrder    = regexp.MustCompile(`"order(?:Id|_id)":"([^"]+)`)
)

func startsWithAny(path string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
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

func (w *World) noteOrders(account string, reply []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastRead[account] = nil
	for _, match := range shownOrder.FindAllSubmatch(reply, -1) {
		id := order.ID(account, string(match[1]))
		w.reads[id], w.lastRead[account] = append(w.reads[id], time.Now()), append(w.lastRead[account], id)
	}
}

// forgetLastReading is for orders whose packages could not then be read, without which the reading is of no use.
func (w *World) forgetLastReading(account string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range w.lastRead[account] {
		if last := len(w.reads[id]) - 1; time.Since(w.reads[id][last]) < callTime {
			w.reads[id] = w.reads[id][:last]
		}
	}
	w.lastRead[account] = nil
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
