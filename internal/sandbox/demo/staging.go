package demo

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	stagePath     = "/sandbox/stage"
	stagedRefusal = "The order is locked for review"
	mostDueIn     = 24 * time.Hour
)

// An Event is something that can be staged.
type Event string

// The events. Each also puts one parcel on the queue, for it to happen to.
const (
	Deadline Event = "deadline"
	Refusal  Event = "refusal"
	Outage   Event = "outage"
)

// A Staging asks a sandbox to stage an event at one account, or to end it.
type Staging struct {
	Event   Event  `json:"event"`
	Account string `json:"account"`
	End     bool   `json:"end"`
	// DueIn is how soon a Deadline falls.
	DueIn time.Duration `json:"due_in"`
}

// Staged is what a sandbox did. Its JSON is part of the command line's contract.
type Staged struct {
	Event   Event  `json:"event"`
	Account string `json:"account"`
	Ended   bool   `json:"ended"`
	// Orders has the new order, or after a refusal has ended, those that are no longer refused.
	Orders   []string  `json:"orders"`
	Deadline time.Time `json:"deadline,omitzero"`
}

// Check says what is wrong with the request, in the command line's terms.
func (s Staging) Check() error {
	switch {
	case !slices.Contains(Accounts, s.Account):
		return fmt.Errorf("the sandbox has no account named %s; give --account one of %s", plain.Quote(s.Account), strings.Join(Accounts, ", "))
	case s.End && s.Event != Refusal && s.Event != Outage:
		return fmt.Errorf("%s cannot be ended; give refusal or outage", plain.Quote(string(s.Event)))
	case s.Event != Deadline && s.Event != Refusal && s.Event != Outage:
		return fmt.Errorf("%s cannot be staged; give deadline, refusal or outage", plain.Quote(string(s.Event)))
	case s.Event == Deadline && (s.DueIn <= 0 || s.DueIn > mostDueIn):
		return fmt.Errorf("--in must be over zero and at most %.0fh, such as 5m", mostDueIn.Hours())
	}
	return nil
}

// Send has the sandbox at a URL carry out the request.
func (s Staging) Send(ctx context.Context, url string) (Staged, error) {
	return post[Staged](ctx, url+stagePath, s)
}

func (s *Sandbox) stageOrEnd(_ context.Context, wanted Staging) (Staged, error) {
	if err := wanted.Check(); err != nil {
		return Staged{}, err
	}
	if wanted.End {
		return s.end(wanted), nil
	}
	return s.stage(wanted), nil
}

func (s *Sandbox) stage(wanted Staging) Staged {
	s.mu.Lock()
	defer s.mu.Unlock()
	market, now, deadline := s.markets[wanted.Account], time.Now().UTC(), s.tonight()
	var quirks ordersim.Quirks
	switch wanted.Event {
	case Deadline:
		deadline = now.Add(wanted.DueIn).Truncate(time.Second)
	case Refusal:
		quirks.Refuse = stagedRefusal
	case Outage:
		market.faults.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Status: http.StatusServiceUnavailable} })
	}
	for { // A message of the user's own may have taken the next number.
		p := s.packer.packOne(wanted.Account, now)
		o := orderOf(p, deadline)
		if o.Quirks = quirks; market.placeIfNew(o) {
			s.queue.Send(messageOf(p))
			s.log.Info(fmt.Sprintf("staged: %s at %s, with order %s", wanted.Event, wanted.Account, p.OrderNumber))
			return Staged{Event: wanted.Event, Account: wanted.Account, Orders: []string{p.OrderNumber}, Deadline: deadline.In(s.config.Calendar.Zone())}
		}
	}
}

func (s *Sandbox) end(wanted Staging) Staged {
	market, done := s.markets[wanted.Account], Staged{Event: wanted.Event, Account: wanted.Account, Ended: true, Orders: []string{}}
	if wanted.Event == Outage {
		market.faults.Inject(nil)
	} else {
		for _, o := range market.Orders() {
			if o.Refuse != "" {
				market.SetQuirks(o.Number, ordersim.Quirks{})
				done.Orders = append(done.Orders, o.Number)
			}
		}
	}
	s.log.Info(fmt.Sprintf("ended: %s at %s", wanted.Event, wanted.Account))
	return done
}
