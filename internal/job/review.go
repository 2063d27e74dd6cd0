package job

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

const leftToNextPass = "not confirmed yet; the next run or reconciliation follows it up"

// A RequestResult is what has become of an action. Its JSON is part of the command line's contract.
type RequestResult struct {
	// ActionID finds it again, through [Job.Review].
	ActionID string         `json:"action_id"`
	Outcome  ledger.Outcome `json:"outcome"`
	// HandedOver is set when another command holds the lock, and is still at work on what was asked for.
	HandedOver bool      `json:"handed_over"`
	Causes     []string  `json:"causes"`
	Problems   []Problem `json:"problems"`
	// Orders has each one that was to be sent.
	Orders []OrderResult `json:"orders"`

	// taken is set once every request has been applied to the ledger.
	taken bool
}

// A Standing is how far one order of a retry has come.
type Standing string

// The standings, those that need a person first.
const (
	NotApplied  Standing = "not_applied"
	Refused     Standing = "refused"
	NeedsPerson Standing = "needs_person"
	Waiting     Standing = "waiting" // for the lock's holder to take the request
	Sending     Standing = "sending"
	NotSent     Standing = "not_sent" // there turned out to be nothing to send, or this is a shadow
	Confirmed   Standing = "confirmed"
)

// Standings lists them in that order.
var Standings = []Standing{NotApplied, Refused, NeedsPerson, Waiting, Sending, NotSent, Confirmed}

// An OrderResult is what has become of one order.
type OrderResult struct {
	OrderNumber string   `json:"order_number"`
	Account     string   `json:"account"`
	Standing    Standing `json:"standing"`
	Detail      string   `json:"detail,omitempty"`
}

// ID names the order among those of all accounts.
func (o OrderResult) ID() string { return order.ID(o.Account, o.OrderNumber) }

// Settled reports whether nothing more will be sent for the action.
func (r RequestResult) Settled() bool {
	return r.taken && !slices.ContainsFunc(r.Orders, func(o OrderResult) bool { return o.Standing == Sending })
}

func (r *RequestResult) unfinished(causes ...string) {
	r.Outcome, r.Causes = ledger.Unfinished, append(r.Causes, causes...)
}

// Review says how an action stands now, whoever is acting on it. It only reads the ledger.
func (j *Job) Review(a ledger.Action) (RequestResult, error) {
	if a.Kind.IsPass() {
		return j.reviewPass(a)
	}
	result, err := j.review(a)
	switch {
	case err != nil || result.Settled():
	case a.EndedAt.IsZero():
		result.HandedOver = true
	default:
		result.unfinished(append(a.Causes, leftToNextPass)...)
	}
	return result, err
}

func newResult(a ledger.Action) RequestResult {
	return RequestResult{ActionID: a.ID, Outcome: ledger.Finished, Causes: []string{}, Problems: []Problem{}, Orders: []OrderResult{}, taken: true}
}

func (j *Job) reviewPass(a ledger.Action) (RequestResult, error) {
	result := newResult(a)
	pass, err := j.Ledger.PassOf(a)
	result.taken = !a.EndedAt.IsZero()
	result.Outcome, result.HandedOver = cmp.Or(pass.Outcome, ledger.Unfinished), !result.taken
	result.Causes = append(result.Causes, pass.Summary.Causes...)
	return result, err
}

// review reads an action's requests, and then their orders.
func (j *Job) review(a ledger.Action) (RequestResult, error) {
	result := newResult(a)
	requests, err := j.Ledger.RequestsOf(a)
	if err != nil {
		return result, err
	}
	var ids []string
	requestOf := map[string]*ledger.Request{}
	for i, r := range requests {
		if result.taken = result.taken && !r.TakenAt.IsZero(); r.Error != "" {
			result.unfinished(plain.Text(r.Error))
		}
		for _, id := range r.Orders() {
			ids, requestOf[id] = append(ids, id), &requests[i]
		}
	}
	if result.Problems, err = j.stillOpen(ids); err != nil {
		return result, err
	}
	if len(result.Problems) > 0 && result.Outcome.Done() {
		result.Outcome = ledger.NeedsPerson
	}
	open := map[string]string{}
	for _, p := range result.Problems {
		open[p.ID] = p.Detail
	}
	err = j.Ledger.View(time.Now(), ids, func(o *order.Order) {
		standing, detail := j.standingOf(o, requestOf[o.ID()], open[o.ID()])
		result.Orders = append(result.Orders, OrderResult{o.Number, o.Account, standing, plain.Text(detail)})
	})
	return result, err
}

// standingOf is given the detail of the order's open problem, if it has one.
func (j *Job) standingOf(o *order.Order, r *ledger.Request, problem string) (_ Standing, detail string) {
	reason := func(state order.State) string {
		in := slices.DeleteFunc(slices.Clone(o.Parcels), func(p *order.Parcel) bool { return p.State != state })
		if len(in) == 0 {
			return ""
		}
		return slices.MaxFunc(in, func(a, b *order.Parcel) int { return a.ChangedAt.Compare(b.ChangedAt) }).Reason
	}
	switch {
	case r.Error != "":
		return NotApplied, r.Error
	case r.TakenAt.IsZero():
		return Waiting, ""
	case o.Has(order.Owed) && j.Config.Shadow:
		return NotSent, "despatch is in shadow mode, and sends nothing"
	case o.Has(order.Owed) && o.Pending():
		return Sending, fmt.Sprintf("the order is pending at %s, and is confirmed once it is released", order.MarketName(o.Account))
	case o.Has(order.Owed) || o.Has(order.Sent):
		return Sending, ""
	case o.Has(order.Refused):
		return Refused, reason(order.Refused)
	case o.Trouble != "":
		return NeedsPerson, problem
	case o.Has(order.Confirmed) && o.DismissedAt.IsZero():
		return Confirmed, ""
	}
	return NotSent, reason(order.Closed)
}
