package feed

import (
	"errors"
	"fmt"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

// A Reader turns message bodies into parcels. It is safe for concurrent use.
type Reader struct {
	carriers *Carriers
	messages *record.MessageReader
}

// A Reading is all that one message said.
type Reading struct {
	// Parcels are resolved, and ready to be sent. Where a message lists its items once for several boxes, each box has them all,
	// so send only the first.
	Parcels []Parcel
	// OtherChannel holds the entries that keep excludes. Their text is clean and bounded, but unchecked.
	OtherChannel []Parcel
	Warnings     []string
	// Errors has one for each unreadable entry, or one for an unreadable body. Past 1,000, one more counts the rest.
	Errors []error
	// Voided holds the labels that will never be used, and Returns those of parcels that are coming back. Neither is to be sent.
	Voided, Returns []Parcel
}

// NewReader makes a Reader. The map fields says where a field such as "order_number" is found: at a key, at a
// dotted path, or in "attribute:Name". The map keep gives places of the same kind, each with the value that marks
// a parcel as ours, in which * matches any text. A time without an offset is read in zone; nil means UTC.
func NewReader(c *Carriers, fields, keep map[string]string, zone *time.Location) (*Reader, error) {
	if c == nil {
		return nil, errors.New("a Reader needs carriers; make them with NewCarriers")
	}
	shape := record.Shape{Fields: fields, Keep: map[string][]string{}}
	for place, value := range keep {
		shape.Keep[place] = []string{value}
	}
	router := record.NewRouter(record.Account{Name: "amazon", HasShape: IsOrderNumber, Strict: true})
	messages, err := record.NewMessageReader(record.Terms{Router: router, Carriers: c}, record.MessageSettings{Usual: shape, Zone: zone})
	if err != nil {
		return nil, err
	}
	return &Reader{c, messages}, nil
}

// Read reads a body that is one parcel or a list of them. An unreadable entry holds back no other.
// A parcel with no despatch time gets sentAt; one in the future is left for [ShipDate] to cap.
func (r *Reader) Read(body string, attributes map[string]string, sentAt time.Time) (reading Reading) {
	read := r.messages.Read(record.Message{Body: body, Attributes: attributes, SentAt: sentAt}, func(box record.Record) ([]string, error) {
		p := Parcel{OrderNumber: box.OrderNumber, Carrier: box.Carrier, Service: box.Service, TrackingNumber: box.TrackingNumber,
			DespatchedAt: box.DespatchedAt, Warehouse: box.Warehouse, Replaces: box.Replaces}
		for _, item := range box.Items {
			p.Items = append(p.Items, Item(item))
		}
		for _, code := range box.Codes {
			p.TransparencyCodes = append(p.TransparencyCodes, TransparencyCode(code))
		}
		switch {
		case box.Kind == record.Voided && IsOrderNumber(p.OrderNumber) && !record.NoTrackingNumber(p.TrackingNumber):
			reading.Voided = append(reading.Voided, p.cleaned())
		case box.LeftOut:
			reading.OtherChannel = append(reading.OtherChannel, p.cleaned())
		case box.Kind == record.Inbound:
			reading.Returns = append(reading.Returns, p.cleaned())
		case box.Kind == record.Voided:
			return nil, fmt.Errorf("order %s is marked void or cancelled, but names no label of an Amazon order", plain.Quote(p.OrderNumber))
		default:
			p, warnings, err := r.carriers.Resolve(p)
			if err == nil {
				reading.Parcels = append(reading.Parcels, p)
			}
			return warnings, err
		}
		return nil, nil
	})
	reading.Warnings, reading.Errors = read.Warnings, read.Errors
	return reading
}
