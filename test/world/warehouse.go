package world

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A Parcel is the truth about one that left the warehouse.
type Parcel struct {
	Order    string      `json:"order_number"`
	Carrier  string      `json:"carrier"`
	Tracking string      `json:"tracking_number,omitempty"`
	Left     time.Time   `json:"despatched_at"`
	Items    []feed.Item `json:"items,omitempty"`
	Replaces string      `json:"replaces,omitempty"`

	// recorded is when its first message or row appeared, and deleted when a message of it first left the queue as settled.
	recorded, deleted time.Time
	// messaged and exported are when its first message and its first row appeared, and received is when despatch got a message.
	messaged, exported, received time.Time
	// voided is when the warehouse first said that its label is void. The others are when a row said so, and when despatch got a message that did.
	voided, voidExported, voidReceived time.Time
	// leftOut is set if the story expects message.keep to exclude it.
	extra, leftOut, relabel bool
}

// Order places an order that is due tonight, and returns its parcel. Nothing records yet that it left.
func (w *World) Order(adjust ...func(*ordersim.Order)) *Parcel {
	w.mu.Lock()
	w.orders++
	n := w.orders
	w.mu.Unlock()
	o := ordersim.Order{Number: fmt.Sprintf("203-%07d-%07d", n*7919%10_000_000, n), Deadline: w.At("24:00").Add(-time.Second)}
	for _, change := range adjust {
		change(&o)
	}
	w.Market.Place(o)
	w.mu.Lock()
	w.placed[o.Number] = time.Now()
	w.mu.Unlock()
	return w.add(&Parcel{Order: o.Number, Carrier: "DPD", Left: time.Now().Add(-5 * time.Minute).Truncate(time.Second)})
}

// Orders is Order for many.
func (w *World) Orders(n int) []*Parcel {
	parcels := make([]*Parcel, n)
	for i := range parcels {
		parcels[i] = w.Order()
	}
	return parcels
}

func (w *World) add(p *Parcel) *Parcel {
	w.mu.Lock()
	defer w.mu.Unlock()
	p.Tracking = fmt.Sprintf("1550%s%03d", p.Order[12:], len(w.parcels[p.Order]))
	w.parcels[p.Order] = append(w.parcels[p.Order], p)
	return p
}

// Untracked makes a parcel second-class post.
func (p *Parcel) Untracked() *Parcel {
	p.Carrier, p.Tracking = "Second class", ""
	return p
}

// Another returns a later box of the same order: a part of it if the first has items, and otherwise an extra box.
func (w *World) Another(first *Parcel, items ...feed.Item) *Parcel {
	return w.add(&Parcel{Order: first.Order, Carrier: first.Carrier, Left: first.Left.Add(time.Minute), Items: items, extra: len(first.Items) == 0})
}

// Correction returns a new label for a parcel.
func (w *World) Correction(old *Parcel) *Parcel {
	return w.add(&Parcel{Order: old.Order, Carrier: old.Carrier, Left: old.Left.Add(2 * time.Minute), Replaces: old.Tracking})
}

// Relabel returns the label that follows a void one. Unlike a correction, it does not say what it replaces.
func (w *World) Relabel(void *Parcel) *Parcel {
	return w.add(&Parcel{Order: void.Order, Carrier: void.Carrier, Left: void.Left.Add(2 * time.Minute), relabel: true})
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
		m.Group = w.group(parcels[0].Order)
	} else if w.group != nil {
		m.Group = w.group("none")
	}
	w.Queue.SendMessage(m)
}

// SendLeftOut sends a parcel's message, which may be deleted with nothing sent.
func (w *World) SendLeftOut(body string, p *Parcel) {
	w.mu.Lock()
	p.leftOut = true
	w.mu.Unlock()
	w.SendBody(body, p)
}

// SendVoid sends the message that a parcel's label is void.
func (w *World) SendVoid(p *Parcel) {
	w.void(p)
	w.SendBody(voidMessage(p), p)
}

func voidMessage(p *Parcel) string {
	return `{"order_number": "` + p.Order + `", "tracking_number": "` + p.Tracking + `", "status": "voided"}`
}

// ExportVoid adds the row that says so.
func (w *World) ExportVoid(p *Parcel) {
	w.void(p)
	w.mu.Lock()
	p.voidExported = cmp.Or(p.voidExported, time.Now())
	w.mu.Unlock()
	w.ExportText(fmt.Sprintf("%s,%s,%s,%s,yes\n", p.Order, p.Carrier, p.Tracking, p.Left.Format(time.RFC3339)))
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
		fmt.Fprintf(&rows, "%s,%s,%s,%s,\n", p.Order, p.Carrier, p.Tracking, p.Left.Format(time.RFC3339))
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
		rows = "Order number,Carrier,Tracking number,Despatch date,Void\n" + rows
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
	o, _ := w.Market.Order(p.Order)
	return o
}

// Shows reports whether the parcel's number stands at the marketplace.
func (w *World) Shows(p *Parcel) bool { return shows(w.Truth(p), p) }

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

// WantOnTime fails the test unless each parcel's number stands, and its order was shipped in time.
func (w *World) WantOnTime(parcels ...*Parcel) {
	w.T.Helper()
	for _, p := range parcels {
		if o := w.Truth(p); !shows(o, p) || !w.OnTime(p) {
			w.T.Fatalf("parcel %s is not confirmed on time: %s", p.Tracking, Describe(o))
		}
	}
}
