package world

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A Parcel is the truth about one that left the warehouse.
type Parcel struct {
	Channel  Channel     `json:"channel,omitempty"`
	Order    string      `json:"order_number"`
	Carrier  string      `json:"carrier"`
	Tracking string      `json:"tracking_number,omitempty"`
	Left     time.Time   `json:"despatched_at"`
	Items    []feed.Item `json:"items,omitempty"`
	Replaces string      `json:"replaces,omitempty"`

	// serial starts each tracking number of its order.
	serial string
	// recorded is when its first message or row appeared, and deleted when a message of it first left the queue as settled.
	recorded, deleted time.Time
	// messaged and exported are when its first message and its first row appeared, and received is when despatch got a message.
	messaged, exported, received time.Time
	// voided is when the warehouse first said that its label is void. The others are when a row said so, and when despatch got a message that did.
	voided, voidExported, voidReceived time.Time
	// unsendable is set if the story expects message.keep to exclude it, or if its order does not exist.
	extra, unsendable, relabel bool
}

// ID names the parcel's order among those of all accounts.
func (p *Parcel) ID() string { return order.ID(p.Channel.Account(), p.Order) }

// Order places an order at Amazon that is due tonight, and returns its parcel. Nothing records yet that it left.
func (w *World) Order(adjust ...func(*ordersim.Order)) *Parcel { return w.OrderAt(Amazon, adjust...) }

// OrderAt is Order for any channel. The order is due at the end of its own marketplace's day.
func (w *World) OrderAt(c Channel, adjust ...func(*ordersim.Order)) *Parcel {
	p := w.newParcel(c)
	o := ordersim.Order{Number: p.Order, Deadline: w.LastSecond(c)}
	if c == Germany {
		o.Marketplace = germanyID
	}
	for _, change := range adjust {
		change(&o)
	}
	if p.Order = o.Number; c != Shop {
		w.Store(c).Place(o)
	}
	w.mu.Lock()
	w.placed[p.ID()] = time.Now()
	w.mu.Unlock()
	return w.add(p)
}

// NoSuchOrder returns a parcel whose order number is well formed, and unknown to its marketplace.
func (w *World) NoSuchOrder(c Channel) *Parcel {
	p := w.newParcel(c)
	p.unsendable = true
	return w.add(p)
}

func (w *World) newParcel(c Channel) *Parcel {
	a := w.account(c)
	w.mu.Lock()
	defer w.mu.Unlock()
	a.numbered++
	return &Parcel{Channel: c, Order: a.number(a.numbered), Carrier: "DPD", Left: time.Now().Add(-5 * time.Minute).Truncate(time.Second),
		serial: fmt.Sprintf("155%d%07d", slices.Index(w.accounts, a), a.numbered)}
}

// Placed counts the orders of every channel.
func (w *World) Placed() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.placed)
}

// LastSecond ends the present day at a channel's marketplace.
func (w *World) LastSecond(c Channel) time.Time {
	if c == Germany {
		return w.At("23:00").Add(-time.Second)
	}
	return w.At("24:00").Add(-time.Second)
}

// Orders is Order for many.
func (w *World) Orders(n int) []*Parcel { return w.OrdersAt(Amazon, n) }

// OrdersAt is OrderAt for many.
func (w *World) OrdersAt(c Channel, n int) []*Parcel {
	parcels := make([]*Parcel, n)
	for i := range parcels {
		parcels[i] = w.OrderAt(c)
	}
	return parcels
}

func (w *World) add(p *Parcel) *Parcel {
	w.mu.Lock()
	defer w.mu.Unlock()
	p.Tracking = fmt.Sprintf("%s%03d", p.serial, len(w.parcels[p.ID()]))
	w.parcels[p.ID()] = append(w.parcels[p.ID()], p)
	return p
}

// addAfter adds a parcel of the same order, which left some time after another.
func (w *World) addAfter(earlier *Parcel, gap time.Duration, p Parcel) *Parcel {
	p.Channel, p.Order, p.serial, p.Carrier, p.Left = earlier.Channel, earlier.Order, earlier.serial, earlier.Carrier, earlier.Left.Add(gap)
	return w.add(&p)
}

// Untracked makes a parcel second-class post.
func (p *Parcel) Untracked() *Parcel {
	p.Carrier, p.Tracking = "Second class", ""
	return p
}

// Another returns a later box of the same order: a part of it if the first has items, and otherwise an extra box.
func (w *World) Another(first *Parcel, items ...feed.Item) *Parcel {
	return w.addAfter(first, time.Minute, Parcel{Items: items, extra: len(first.Items) == 0})
}

// Correction returns a new label for a parcel.
func (w *World) Correction(old *Parcel) *Parcel {
	return w.addAfter(old, 2*time.Minute, Parcel{Replaces: old.Tracking})
}

// Relabel returns the label that follows a void one. Unlike a correction, it does not say what it replaces.
func (w *World) Relabel(void *Parcel) *Parcel {
	return w.addAfter(void, 2*time.Minute, Parcel{relabel: true})
}

// Corrects reports whether the parcel's number is meant to take the place of another.
func (p *Parcel) Corrects() bool { return p.Replaces != "" || p.relabel }

// Send puts a message on the queue for each parcel.
func (w *World) Send(parcels ...*Parcel) {
	for _, p := range parcels {
		body, _ := json.Marshal(p)
		w.SendBody(string(body), p)
	}
}

// SendTogether puts one message on the queue for all the parcels, which may be of several accounts.
func (w *World) SendTogether(parcels ...*Parcel) {
	body, _ := json.Marshal(parcels)
	w.SendBody(string(body), parcels...)
}

// SendBody sends any message, which stands for the given parcels. One that stands for none is unreadable.
func (w *World) SendBody(body string, parcels ...*Parcel) {
	w.mu.Lock()
	w.bodies[body] = parcels
	for _, p := range parcels {
		p.messaged = cmp.Or(p.messaged, time.Now())
	}
	w.mu.Unlock()
	w.Vouch(parcels...)
	m := awssim.Message{Body: body}
	if w.group != nil && len(parcels) > 0 {
		m.Group = w.group(parcels[0].ID())
	} else if w.group != nil {
		m.Group = w.group("none")
	}
	if anyForShop(parcels) {
		m.Attributes = map[string]string{"warehouse": "Leeds"}
		w.mu.Lock()
		w.toForward = append(w.toForward, m)
		w.mu.Unlock()
	}
	w.Queue.SendMessage(m)
}

// SendLeftOut sends a parcel's message, which may be deleted with nothing sent.
func (w *World) SendLeftOut(body string, p *Parcel) {
	w.mu.Lock()
	p.unsendable = true
	w.mu.Unlock()
	w.SendBody(body, p)
}

// SendVoid sends the message that a parcel's label is void.
func (w *World) SendVoid(p *Parcel) {
	w.void(p)
	w.SendBody(voidMessage(p), p)
}

func voidMessage(p *Parcel) string {
	channel := ""
	if p.Channel != Amazon {
		channel = `"channel": "` + string(p.Channel) + `", `
	}
	return `{` + channel + `"order_number": "` + p.Order + `", "tracking_number": "` + p.Tracking + `", "status": "voided"}`
}

// ExportVoid adds the row that says so.
func (w *World) ExportVoid(p *Parcel) {
	w.void(p)
	w.mu.Lock()
	p.voidExported = cmp.Or(p.voidExported, time.Now())
	w.mu.Unlock()
	w.ExportText(w.row(p, "yes"))
}

func (w *World) row(p *Parcel, void string) string {
	return w.line(string(p.Channel), p.Order, p.Carrier, p.Tracking, p.Left.Format(time.RFC3339), void)
}

// line ends with the channel only if the seller has several.
func (w *World) line(channel string, cells ...string) string {
	if len(w.channels) > 0 {
		cells = append(cells, channel)
	}
	return strings.Join(cells, ",") + "\n"
}

func (w *World) void(p *Parcel) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p.voided = cmp.Or(p.voided, time.Now())
}

// OneGroup is the slowest way to use a FIFO queue.
func OneGroup(string) string { return "all" }

// GroupByOrder keeps only each order's messages in order.
func GroupByOrder(order string) string { return order }

// Vouch notes that something now says that the parcels left, as an operator's command does.
func (w *World) Vouch(parcels ...*Parcel) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range parcels {
		if p.recorded.IsZero() {
			p.recorded = time.Now()
		}
	}
}

// Despatch is a parcel's usual way out: a message and a row.
func (w *World) Despatch(parcels ...*Parcel) {
	w.Send(parcels...)
	w.Export(parcels...)
}

// Export adds a row for each parcel to today's export, which it starts if need be.
func (w *World) Export(parcels ...*Parcel) {
	var rows strings.Builder
	w.mu.Lock()
	for _, p := range parcels {
		p.exported = cmp.Or(p.exported, time.Now())
		rows.WriteString(w.row(p, ""))
	}
	w.mu.Unlock()
	w.Vouch(parcels...)
	w.ExportText(rows.String())
}

// ExportText adds any text to today's export.
func (w *World) ExportText(rows string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := os.Stat(w.ExportPath()); err != nil {
		rows = w.line("Channel", "Order number", "Carrier", "Tracking number", "Despatch date", "Void") + rows
	}
	file, err := os.OpenFile(w.ExportPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	w.Must(err)
	defer file.Close()
	_, err = file.WriteString(rows)
	w.Must(err)
}

// ExportPath is today's export.
func (w *World) ExportPath() string {
	return filepath.Join(w.Dir, "despatches-"+w.At("12:00").Format(time.DateOnly)+".csv")
}

// Truth is what the marketplace has of a parcel's order.
func (w *World) Truth(p *Parcel) ordersim.Order {
	o, _ := w.Store(p.Channel).Order(p.Order)
	return o
}

// Shows reports whether the parcel's number stands at the marketplace, or for Shop whether a message about it is on that queue.
func (w *World) Shows(p *Parcel) bool {
	if p.Channel != Shop {
		return shows(w.Truth(p), p)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.Forwarded.Bodies(), func(body string) bool { return slices.Contains(w.bodies[body], p) })
}

func shows(o ordersim.Order, p *Parcel) bool {
	for _, shown := range o.Packages {
		if shown.TrackingNumber == p.Tracking {
			return true
		}
	}
	return false
}

// OnTime reports whether the parcel's order was fully shipped by its deadline.
func (w *World) OnTime(p *Parcel) bool {
	o := w.Truth(p)
	return o.Status == ordersim.Shipped && !o.ShippedAt.After(o.Deadline)
}

// WantOnTime fails the test unless each parcel's number stands, and its order was shipped in time. Shop's need only have been forwarded.
func (w *World) WantOnTime(parcels ...*Parcel) {
	w.T.Helper()
	for _, p := range parcels {
		if o := w.Truth(p); !w.Shows(p) || p.Channel != Shop && !w.OnTime(p) {
			w.T.Fatalf("parcel %s of %s is not confirmed on time: %s", p.Tracking, p.ID(), Describe(o))
		}
	}
}
