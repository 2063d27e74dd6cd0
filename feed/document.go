package feed

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/internal/plain"
)

// MaxDocumentBytes is the size under which Amazon asks for a feed to be kept.
const MaxDocumentBytes = 10 << 20

// FullDocumentBytes is the size at which [Document] stops. Amazon also gives its limit as "10 MB", which may be decimal.
const FullDocumentBytes = 10_000_000

const (
	documentStart = xml.Header +
		`<AmazonEnvelope xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="amzn-envelope.xsd">` + "\n"
	documentEnd = "</AmazonEnvelope>\n"
	// usualMessageBytes sizes the buffer, so that it seldom has to grow.
	usualMessageBytes = 420
)

// Document writes a fulfilment feed of as many leading parcels as fit in [FullDocumentBytes], and says how many
// it took. Message n is parcels[n-1]. Each parcel must be resolved, with its DespatchedAt from [ShipDate] and an
// ID for each of its items; one that is not is an error.
func Document(sellerID string, parcels []Parcel) (document []byte, taken int, err error) {
	return DocumentFrom(sellerID, Warehouses{}, parcels)
}

// DocumentFrom is [Document], with the ship-from of each parcel's warehouse.
func DocumentFrom(sellerID string, warehouses Warehouses, parcels []Parcel) (document []byte, taken int, err error) {
	if sellerID = clean(sellerID); sellerID == "" || utf8.RuneCountInString(sellerID) > maxField {
		return nil, 0, fmt.Errorf("a feed needs a seller id of 1 to %d characters", maxField)
	}
	if len(parcels) == 0 {
		return nil, 0, errors.New("a feed needs at least one parcel")
	}
	var doc, next xmlBuffer
	doc.Grow(min(FullDocumentBytes, 512+len(parcels)*usualMessageBytes))
	doc.WriteString(documentStart + "<Header><DocumentVersion>1.01</DocumentVersion>")
	doc.element("MerchantIdentifier", sellerID)
	doc.WriteString("</Header>\n<MessageType>OrderFulfillment</MessageType>\n")
	for _, p := range parcels {
		if err := checkSendable(p); err != nil {
			return nil, 0, fmt.Errorf("order %s cannot go in a feed: %w", plain.Quote(p.OrderNumber), err)
		}
		next.Reset()
		next.message(taken+1, p, warehouses.ShipFrom(p.Warehouse))
		if doc.Len()+next.Len()+len(documentEnd) > FullDocumentBytes {
			break
		}
		doc.Write(next.Bytes())
		taken++
	}
	if taken == 0 {
		return nil, 0, fmt.Errorf("order %s has too many items for one feed", parcels[0].OrderNumber)
	}
	doc.WriteString(documentEnd)
	return doc.Bytes(), taken, nil
}

func checkSendable(p Parcel) error {
	switch {
	case !IsOrderNumber(p.OrderNumber):
		return errors.New("that is not an Amazon order number")
	case p.Shipping.Code == "":
		return errors.New("its carrier has not been resolved")
	case p.DespatchedAt.IsZero():
		return errors.New("it has no despatch time")
	}
	for _, item := range p.Items {
		if item.ID == "" {
			return fmt.Errorf("its item %s has no order item id", plain.Quote(item.SKU))
		}
	}
	return nil
}

// An xmlBuffer writes elements in the order that Amazon's schema fixes.
type xmlBuffer struct{ bytes.Buffer }

func (b *xmlBuffer) message(id int, p Parcel, from ShipFrom) {
	b.WriteString("<Message>")
	b.element("MessageID", strconv.Itoa(id))
	b.WriteString("<OrderFulfillment>")
	b.element("AmazonOrderID", p.OrderNumber)
	b.WriteString("<FulfillmentDate>")
	b.Write(p.DespatchedAt.UTC().AppendFormat(b.AvailableBuffer(), time.RFC3339))
	b.WriteString("</FulfillmentDate><FulfillmentData>")
	b.element("CarrierCode", p.Shipping.Code)
	b.element("CarrierName", p.Shipping.Name)
	b.element("ShippingMethod", p.Shipping.Method)
	b.element("ShipperTrackingNumber", p.TrackingNumber)
	b.WriteString("</FulfillmentData>")
	for i, codes := range p.CodesByItem() {
		b.items(p.Items[i], codes)
	}
	b.shipFrom(from)
	b.WriteString("</OrderFulfillment></Message>\n")
}

// items writes one Item element, or one for each ten units that have codes. It leaves out a code that is too long
// or has no unit to go with, since a message that breaks the schema may fail the whole feed.
func (b *xmlBuffer) items(item Item, codes []string) {
	codes = slices.DeleteFunc(codes, func(code string) bool { return utf8.RuneCountInString(code) > maxField })
	for len(codes) > maxCodesPerItem && (item.Quantity == 0 || item.Quantity > maxCodesPerItem) {
		b.item(item.ID, maxCodesPerItem, codes[:maxCodesPerItem])
		item.Quantity, codes = max(item.Quantity-maxCodesPerItem, 0), codes[maxCodesPerItem:]
	}
	b.item(item.ID, item.Quantity, codes[:min(len(codes), maxCodesPerItem)])
}

func (b *xmlBuffer) item(id string, quantity int, codes []string) {
	b.WriteString("<Item>")
	b.element("AmazonOrderItemCode", id)
	if quantity > 0 {
		b.element("Quantity", strconv.Itoa(quantity))
	}
	for _, code := range codes {
		b.element("TransparencyCode", code)
	}
	b.WriteString("</Item>")
}

// shipFrom prefers the address, since Amazon has not published the supply source's place in the schema.
func (b *xmlBuffer) shipFrom(from ShipFrom) {
	if from.Address == (Address{}) {
		b.element("ShipFromSupplySourceId", from.SupplySourceID)
		return
	}
	b.WriteString("<ShipFromAddress>")
	for _, part := range from.Address.parts() {
		b.element(part.element, part.text)
	}
	b.WriteString("</ShipFromAddress>")
}

// element writes nothing for empty text.
func (b *xmlBuffer) element(name, text string) {
	if text = clean(text); text == "" {
		return
	}
	b.WriteString("<" + name + ">")
	if strings.ContainsAny(text, "<>&") {
		_ = xml.EscapeText(b, []byte(text)) // A buffer cannot fail.
	} else {
		b.WriteString(text)
	}
	b.WriteString("</" + name + ">")
}
