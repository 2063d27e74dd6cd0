package ledger

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

// A step is one thing that happens to an order.
type step = func(*order.Order)

const (
	mugID, jugID = "10000000000001", "10000000000002"
	settleTime   = 10 * time.Minute
)

var (
	builtIn  = must(feed.NewCarriers(map[string]feed.CarrierRule{"Post": {Untracked: true}}))
	noon     = evening.Add(-5*time.Hour - 30*time.Minute)
	midnight = noon.Add(12 * time.Hour)

	mugs = []feed.Item{{SKU: "MUG", Quantity: 2}}
	jug  = []feed.Item{{SKU: "JUG", Quantity: 1}}

	boxA, boxB = box{number: "A1", minute: 1}, box{number: "B1", minute: 2}
	bForA      = box{number: "B1", minute: 2, replaces: "A1"}
)

// A box is a record, by default a message, of a parcel that left so many minutes after noon.
type box struct {
	number, replaces, carrier    string
	minute                       int
	items                        []feed.Item
	source                       order.Source
	otherChannel, void, returned bool
	details                      order.Details
}

func (b box) record(number string) order.Record {
	at := noon.Add(time.Duration(b.minute) * time.Minute)
	if b.number == "" {
		b.carrier = "Post"
	}
	p, _, err := builtIn.ResolveShipping(feed.Parcel{OrderNumber: number, Carrier: cmp.Or(b.carrier, "DPD"), TrackingNumber: b.number,
		DespatchedAt: at, Warehouse: "Leeds", Items: b.items, Replaces: b.replaces})
	return order.Record{Parcel: must(p, err), Source: cmp.Or(b.source, order.FromMessage), Sequence: order.SequenceOf(at, 0),
		OtherChannel: b.otherChannel, Void: b.void, Return: b.returned, Details: b.details}
}

func (b box) leaves(o *order.Order) { o.Record(b.record(o.Number)) }

// shown is an order for two mugs and a jug. If it is partly shipped, the mugs have gone.
func shown(number string, status feed.OrderStatus, trackingNumbers ...string) feed.Order {
	o := feed.Order{Number: number, Status: status, Created: noon.AddDate(0, 0, -1), Deadline: midnight,
		Items: []feed.OrderItem{{ID: mugID, SKU: "MUG", Ordered: 2, Remaining: 2}, {ID: jugID, SKU: "JUG", Ordered: 1, Remaining: 1}}}
	switch status {
	case feed.Shipped:
		o.Items[0].Remaining, o.Items[1].Remaining = 0, 0
	case feed.PartiallyShipped:
		o.Items[0].Remaining = 0
	}
	for i, n := range trackingNumbers {
		o.Packages = append(o.Packages, feed.Package{Editable: true, Reference: fmt.Sprint(i + 1), TrackingNumber: n})
	}
	return o
}

func read(status feed.OrderStatus, trackingNumbers ...string) step {
	return func(o *order.Order) { o.Observe(shown(o.Number, status, trackingNumbers...), o.Now(), settleTime) }
}

// readSettled is a reading after the marketplace has had its time to show what it accepted.
func readSettled(status feed.OrderStatus, trackingNumbers ...string) step {
	return func(o *order.Order) { o.Observe(shown(o.Number, status, trackingNumbers...), o.Now(), 0) }
}

func sendIn(a *Attempt) step {
	return func(o *order.Order) {
		for _, c := range o.Consignments(order.Owed) {
			o.Intend(c, a.ID, a.Direct)
		}
	}
}

var (
	unshipped = read(feed.Unshipped)
	send      = sendIn(&Attempt{ID: "feed"})
	dismiss   = (*order.Order).Dismiss
)

func accept(identity string) step {
	return func(o *order.Order) { o.Accept(identity, o.Now(), "accepted") }
}

func refuse(identity string) step {
	return func(o *order.Order) { o.Refuse(identity, o.Parcel(identity).AttemptID, "bad carrier") }
}

func retry(a order.Amendment) step { return func(o *order.Order) { must(0, o.Retry(a, builtIn, nil)) } }

// outcome tells an order as "A confirmed, B owed; send B by DPD at 12:02 with 1 JUG; problem refused".
func outcome(o *order.Order) string {
	var states, sends []string
	for _, p := range o.Parcels {
		states = append(states, p.Identity+" "+cmp.Or(string(p.Closure), string(p.State)))
	}
	for _, c := range o.Consignments(order.Owed) {
		text := fmt.Sprintf("send %s by %s at %s", c.ByFeed.TrackingNumber, c.ByFeed.Shipping.Code, c.ByFeed.DespatchedAt.Format("15:04"))
		for _, item := range c.ByFeed.Items {
			text += fmt.Sprintf(" with %d %s", item.Quantity, map[string]string{mugID: "MUG", jugID: "JUG"}[item.ID])
		}
		sends = append(sends, text)
	}
	slices.Sort(states)
	slices.Sort(sends)
	if o.Trouble != "" {
		sends = append(sends, "problem "+string(o.Trouble))
	}
	return shortNumber.ReplaceAllString(strings.Join(append([]string{strings.Join(states, ", ")}, sends...), "; "), "$1")
}

// shortNumber lets a story call the tracking number A1, which needs its digit, just A.
var shortNumber = regexp.MustCompile(`\b([A-Z])1\b`)

type story struct {
	name  string
	steps []step
	want  string
}

// tell plays each story on both databases, and holds the list of problems against the order's own word.
func tell(t *testing.T, stories []story) {
	onBoth(t, func(t *testing.T, s *shop) {
		for i, number := range numbered(len(stories)) {
			s.now = evening
			o := s.play(number, stories[i].steps...)
			expect(t, stories[i].name, outcome(o), stories[i].want)
			expect(t, stories[i].name+": its problem is open", slices.Contains(s.openProblemIDs(), number), o.Trouble != "")
		}
	})
}
