package job

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

const (
	// mostReadFirst is how many orders are read at the marketplace for a proposal. More than that go by the ledger, since Amazon
	// allows a read every two seconds. Each order is read before it is sent in any case.
	mostReadFirst = 5
	// readFirstLimit bounds those reads.
	readFirstLimit = 15 * time.Second
	// longestValue bounds a carrier, a service or a tracking number, in characters.
	longestValue = 200
)

// A Retry is what an operator wants sent again.
type Retry struct {
	// Orders are as a person typed them. With Refused set there are none, and it is all that are refused.
	Orders  []string
	Refused bool
	// Account may be empty.
	Account   string
	Amendment order.Amendment
	// Lenient is for a person who is shown the whole result first. Of several orders, one that does not fit is left out
	// and stops no other, and a new carrier goes to each of an order's refused parcels. Refused implies both.
	Lenient bool
	// Message is the id of an unreadable message whose parcel this enters by hand, and which is then dismissed.
	Message string
}

// A Proposal is what a retry would do. The operator sees it before its Requests are recorded.
type Proposal struct {
	Requests []*ledger.Request
	Parcels  []order.Record
	Notes    []string
	// Unmended are the problems that it will leave open.
	Unmended []Problem

	// basis describes the orders as they were found.
	basis []string
}

// Digest is the same for two proposals only if they would send the same, for orders that stood the same.
func (p Proposal) Digest() string {
	sum := sha256.Sum256([]byte(strings.Join(p.basis, "\n")))
	return hex.EncodeToString(sum[:16])
}

// A RetryReport is a retry's result, with what it set out to send. Its JSON is part of the command line's contract.
type RetryReport struct {
	RequestResult
	Parcels []ShownParcel `json:"parcels"`
}

// Report adds the proposal to what became of it.
func (p Proposal) Report(result RequestResult, zone *time.Location) RetryReport {
	if result.Problems = append(result.Problems, p.Unmended...); len(result.Problems) > 0 && result.Outcome.Done() {
		result.Outcome = ledger.NeedsPerson
	}
	return RetryReport{result, ShowParcels(p.Parcels, zone)}
}

// ProposeRetry checks a retry against the ledger and, if its orders are few, the marketplace. It records nothing.
func (j *Job) ProposeRetry(ctx context.Context, ask Retry) (p Proposal, err error) {
	if j.Config.Shadow {
		return p, ErrShadow
	}
	ids, err := j.ordersToRetry(ask)
	if err != nil {
		return p, err
	}
	several := ask.Refused || len(ids) > 1
	a := ask.Amendment
	for _, value := range []*string{&a.Carrier, &a.Service, &a.TrackingNumber, &a.Replaces} {
		*value = strings.TrimSpace(plain.Text(*value))
	}
	if err := checkAmendment(a, several); err != nil {
		return p, err
	}
	a.EachRefused = (several || ask.Lenient) && a.TrackingNumber+a.Replaces == ""
	details := ledger.RequestDetails{Amendment: a, Carriers: j.Config.CarrierRules(), Settle: j.Config.Feed.Settle, Dismisses: ask.Message}
	asked := time.Now()
	readings := j.readFirst(ctx, ids)

	var mistakes []error
	err = j.Ledger.View(time.Now(), ids, func(o *order.Order) {
		r := &ledger.Request{Verb: ledger.RetryOrder, Target: o.ID(), Details: details}
		if seen, read := readings[o.ID()]; read {
			r.Details.Seen, r.Details.SeenAt = seen, asked
		}
		kind := ledger.ProblemKind(o.Trouble)
		switch mistake := j.proposeOrder(&p, o, r, several); {
		case mistake == nil:
		case ask.Refused || ask.Lenient && several:
			p.Unmended = append(p.Unmended, Problem{ID: o.ID(), Kind: kind, OrderNumber: o.Number, Account: o.Account, Detail: "not retried: " + mistake.Text})
		case several:
			mistake.Text = o.ID() + ": " + mistake.Text
			fallthrough
		default:
			mistakes = append(mistakes, mistake)
		}
	})
	if err == nil && len(mistakes) > 0 {
		err = mistakes[0]
	}
	return p, err
}

func checkAmendment(a order.Amendment, several bool) error {
	switch {
	case several && (a.TrackingNumber+a.Replaces != "" || len(a.Items) > 0):
		return &MistakeError{Text: "a tracking number or a list of items belongs to one order; retry that order by itself"}
	case a.TrackingNumber != "" && record.NoTrackingNumber(a.TrackingNumber):
		return &MistakeError{Text: fmt.Sprintf("the tracking number %s is a link or has no digit in it, and the buyer would see it; give the number from the label", plain.Quote(a.TrackingNumber))}
	}
	if a.WholeOrder && len(a.Items) > 0 {
		return &MistakeError{Text: "a parcel holds either some items or the whole order; give only one"}
	}
	if slices.ContainsFunc(a.Items, func(item feed.Item) bool { return item.SKU+item.ID == "" || item.Quantity < 1 }) {
		return &MistakeError{Text: "each item needs a SKU or an order item id, and a quantity of 1 or more"}
	}
	for _, value := range []string{a.Carrier, a.Service, a.TrackingNumber, a.Replaces} {
		if utf8.RuneCountInString(value) > longestValue {
			return &MistakeError{Text: fmt.Sprintf("%s has over %d characters; give it as it is on the label", plain.Quote(value), longestValue)}
		}
	}
	return nil
}

// ordersToRetry returns ids, each once.
func (j *Job) ordersToRetry(ask Retry) (ids []string, err error) {
	switch {
	case ask.Refused == (len(ask.Orders) > 0):
		return nil, &MistakeError{Text: "name one or more orders, or else ask for all that are refused"}
	case ask.Refused:
		return j.refusedOrders(strings.ToLower(strings.TrimSpace(ask.Account)))
	}
	for _, typed := range ask.Orders {
		id, err := j.Identify(typed, ask.Account)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// refusedOrders leaves out those that no retry can mend: the cancelled, the unknown, and those shipped with another number.
func (j *Job) refusedOrders(account string) (ids []string, err error) {
	if _, configured := j.account(account); account != "" && !configured {
		return nil, &MistakeError{Text: fmt.Sprintf("despatch confirms the orders of no account named %s", plain.Quote(account)), Try: "status"}
	}
	all, err := j.Ledger.OrdersIn(order.Refused)
	if err != nil {
		return nil, err
	}
	futile := []order.Trouble{order.OrderCancelled, order.UnknownOrder, order.TrackingDiffers}
	return ids, j.Ledger.View(time.Now(), all, func(o *order.Order) {
		if (account == "" || o.Account == account) && !slices.Contains(futile, o.Trouble) {
			ids = append(ids, o.ID())
		}
	})
}

// readFirst reads a few orders side by side, and returns those that it could, by id.
func (j *Job) readFirst(ctx context.Context, ids []string) map[string]feed.Order {
	if len(ids) > mostReadFirst {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, readFirstLimit)
	defer cancel()
	var (
		reads    sync.WaitGroup
		mu       sync.Mutex
		readings = map[string]feed.Order{}
	)
	for _, id := range ids {
		name, number := order.SplitID(id)
		account, configured := j.account(name)
		if !configured {
			continue
		}
		reads.Go(func() {
			err := plain.Recover(j.Log, func() error {
				found, err := account.Market.Orders(ctx, []string{number})
				if err == nil {
					mu.Lock()
					defer mu.Unlock()
					readings[id] = found[0]
				}
				return err
			})
			if err != nil {
				j.Log.Warn("could not read the order, so this goes by the ledger alone", zap.String("order", id), zap.Error(err))
			}
		})
	}
	reads.Wait()
	return readings
}

// proposeOrder tries a request on a copy of its order, and adds it to the proposal if it fits.
func (j *Job) proposeOrder(p *Proposal, o *order.Order, r *ledger.Request, several bool) *MistakeError {
	market, seen := order.MarketName(o.Account), r.Details.Seen
	switch _, configured := j.account(o.Account); {
	case !configured:
		return &MistakeError{Text: fmt.Sprintf("order %s is of the account %q, which is not configured", o.Number, o.Account)}
	case len(o.Parcels) == 0 && seen.Status == feed.NotFound:
		return &MistakeError{Text: fmt.Sprintf("neither %s nor the ledger has an order %s; check the number", market, o.Number)}
	case len(o.Parcels) == 0 && several:
		return &MistakeError{Text: "nothing says that it left; if it did, retry it by itself, with its carrier and tracking number", Err: order.ErrNoParcel}
	}
	items, basis := slices.Clone(r.Details.Amendment.Items), []string{o.ID()}
	for _, known := range o.Parcels {
		items = append(items, known.Items...)
		basis = append(basis, fmt.Sprint(known.Identity, known.State, known.Shipping))
	}
	r.Details.SKUs = j.Config.Rules.SKUs.For(items)
	if err := r.Retry(o); err != nil {
		return &MistakeError{Text: err.Error(), Try: "retry --help", Err: err}
	}
	r.Details.Shown = o.Outgoing()
	p.Requests = append(p.Requests, r)
	basis = slices.Concat(basis, r.Details.Shown, o.Seen.TrackingNumbers())
	slices.Sort(basis)
	p.basis = append(p.basis, basis...)
	if seen.Status != "" {
		p.note(strings.TrimSpace(fmt.Sprintf("%s shows %s as %s %s", market, o.Number, seen.Status, strings.Join(seen.TrackingNumbers(), ", "))))
	}
	for _, owed := range o.Parcels {
		if owed.State == order.Owed || owed.State == order.Sent {
			shown := owed.Parcel
			shown.Items = o.ItemsOf(owed)
			p.Parcels = append(p.Parcels, order.Record{Parcel: shown, Account: o.Account})
			_, warnings, _ := j.Config.Rules.Carriers.ResolveShipping(owed.Parcel)
			p.note(warnings...)
		}
	}
	return nil
}

// mostNotes keeps the question in sight when hundreds of orders each have a warning.
const mostNotes = 20

func (p *Proposal) note(texts ...string) {
	for _, text := range texts {
		switch {
		case len(p.Notes) > mostNotes || slices.Contains(p.Notes, text):
		case len(p.Notes) == mostNotes:
			p.Notes = append(p.Notes, "further warnings are not shown")
		default:
			p.Notes = append(p.Notes, text)
		}
	}
}
