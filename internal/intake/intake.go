// Package intake puts what internal/record has read into the marketplace's terms, as records for the ledger.
package intake

import (
	"errors"
	"fmt"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/record"
)

// Rules are the shop's settings that apply to messages and exports alike.
type Rules struct {
	Carriers *feed.Carriers
	SKUs     order.SKUs
}

// Terms is what the reader needs to know of the marketplace.
func (r Rules) Terms() record.Terms {
	return record.Terms{IsOrderNumber: feed.IsOrderNumber, Carriers: r.Carriers}
}

// ErrVoidWithoutNumber means that a void cannot be tied to a label.
var ErrVoidWithoutNumber = errors.New("is marked void or cancelled, but names no tracking number; name the label, or dismiss this if the order has none")

// Resolve checks a record. A return, and one that is left out, is never an error; it has no Shipping unless it could be sent.
func (r Rules) Resolve(read record.Record, source order.Source) (order.Record, []string, error) {
	p := feed.Parcel{OrderNumber: read.OrderNumber, Carrier: read.Carrier, Service: read.Service, TrackingNumber: read.TrackingNumber,
		DespatchedAt: read.DespatchedAt, Warehouse: read.Warehouse, Replaces: read.Replaces}
	for _, item := range read.Items {
		p.Items = append(p.Items, feed.Item(item))
	}
	p, warnings, err := r.Carriers.Resolve(p)
	resolved := order.Record{Parcel: p, Account: order.FirstAccount, Source: source, OtherChannel: read.LeftOut, Return: read.Kind == record.Inbound,
		Details: order.Details{StatedTime: read.StatedTime, FirstBox: feed.TrackingKey(read.FirstBox), SKUs: r.SKUs.For(p.Items)}}
	ours := feed.IsOrderNumber(p.OrderNumber)
	switch {
	// A void needs no carrier. It also counts where keep leaves it out, since keep often names the status that means "left".
	case read.Kind == record.Voided && ours && !record.NoTrackingNumber(p.TrackingNumber):
		resolved.Void, resolved.OtherChannel = true, false
		return resolved, nil, nil
	case read.LeftOut || resolved.Return:
		if read.Kind != record.Left {
			resolved.Shipping = feed.Shipping{}
		}
		resolved.ReturnLabel = read.ReturnLabel && ours && !record.NoTrackingNumber(p.TrackingNumber)
		return resolved, nil, nil
	case read.Kind == record.Voided && ours:
		err = fmt.Errorf("order %s %w", p.OrderNumber, ErrVoidWithoutNumber)
	}
	return resolved, warnings, err
}

// A MessageReader reads the bodies on one queue. It is safe for concurrent use.
type MessageReader struct {
	rules  Rules
	reader *record.MessageReader
}

// NewMessageReader checks the settings.
func NewMessageReader(rules Rules, settings record.MessageSettings) (*MessageReader, error) {
	reader, err := record.NewMessageReader(rules.Terms(), settings)
	return &MessageReader{rules, reader}, err
}

// A Reading is all that one message said.
type Reading struct {
	record.Reading
	Records []order.Record
	// Forward names the forward accounts that any of its entries is for. Those entries have no records.
	Forward []string
	// Kept counts the parcels that keep let through, and LeftOut the records that it excluded which have an order number of ours.
	Kept, LeftOut int
}

// Read reads one body.
func (m *MessageReader) Read(message record.Message) (all Reading) {
	all.Reading = m.reader.Read(message, func(read record.Record) ([]string, error) {
		r, warnings, err := m.rules.Resolve(read, order.FromMessage)
		if err != nil {
			return nil, err
		}
		r.Sequence = order.SequenceOf(message.SentAt, len(all.Records))
		all.Records = append(all.Records, r)
		switch {
		case r.Left():
			all.Kept++
		case read.LeftOut && feed.IsOrderNumber(r.OrderNumber):
			all.LeftOut++
		}
		return warnings, nil
	})
	return all
}

// Rows is what a warehouse's exports say.
type Rows struct {
	// Records are the parcels, in the order of their first rows, and Voids the labels that are never to be sent: void ones and return labels.
	Records, Voids []order.Record
	Bad            []BadRow
}

// A BadRow is a warehouse row that cannot be read. It never confirms anything.
type BadRow struct {
	// Source is the file or the query, with no password in it.
	Source string
	// Line is the file's physical line, or the row of a sheet or a query, from 1.
	Line int
	// OrderNumber is empty unless the row has a well-formed one.
	OrderNumber string
	Reason      string
}
