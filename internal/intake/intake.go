// Package intake puts what internal/record has read into the marketplace's terms, as records for the ledger.
package intake

import (
	"errors"
	"fmt"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/record"
)

// amazon is the kind of account that has Amazon's order numbers, carrier list and Transparency codes.
const amazon = "amazon"

// Rules are the shop's settings that apply to messages and exports alike.
type Rules struct {
	Carriers *feed.Carriers
	SKUs     order.SKUs
	Router   *record.Router
}

// Terms is what the reader needs to know of the marketplaces.
func (r Rules) Terms() record.Terms {
	return record.Terms{Router: r.Router, Carriers: r.Carriers}
}

// ErrVoidWithoutNumber means that a void cannot be tied to a label.
var ErrVoidWithoutNumber = errors.New("is marked void or cancelled, but names no tracking number; name the label, or dismiss this if the order has none")

// Resolve checks a record. A return, and one that is left out, is never an error; it has no Shipping unless it could be sent.
// If such a record fits no account, it is put under the first.
func (r Rules) Resolve(read record.Record, source order.Source) (order.Record, []string, error) {
	p := feed.Parcel{OrderNumber: read.OrderNumber, Carrier: read.Carrier, Service: read.Service, TrackingNumber: read.TrackingNumber,
		DespatchedAt: read.DespatchedAt, Warehouse: read.Warehouse, Replaces: read.Replaces}
	for _, item := range read.Items {
		p.Items = append(p.Items, feed.Item(item))
	}
	account, resolve := r.Router.Account(read.Account), r.Carriers.ResolveShipping
	ours := account != nil
	if !ours {
		account = r.Router.First()
	}
	name := order.FirstAccount
	if account != nil {
		name = account.Name
	}
	if !ours || account.Kind == amazon {
		resolve = r.Carriers.Resolve
		for _, code := range read.Codes {
			p.TransparencyCodes = append(p.TransparencyCodes, feed.TransparencyCode(code))
		}
	}
	p, warnings, err := resolve(p)
	resolved := order.Record{Parcel: p, Account: name, Source: source, OtherChannel: read.LeftOut, Return: read.Kind == record.Inbound,
		Details: order.Details{StatedTime: read.StatedTime, FirstBox: feed.TrackingKey(read.FirstBox), SKUs: r.SKUs.For(p.Items)}}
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
	// Kept counts the parcels that keep let through, and LeftOut the records that it excluded which fit any account.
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
		case read.LeftOut && read.Claimed:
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
	// Account is empty if it is not known.
	Account string
	// OrderNumber is empty unless the row has a well-formed one, and its account is known.
	OrderNumber string
	Reason      string
}
