package amazonsim

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A message is one OrderFulfillment in a feed.
type message struct {
	id, order string
	ordersim.Confirmation
	invalid *problem // set if it breaks the schema
}

// An element is any part of a document.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// child returns the first child of this name, or an empty element.
func (e element) child(name string) element {
	for _, c := range e.Children {
		if c.XMLName.Local == name {
			return c
		}
	}
	return element{}
}

func (e element) children(name string) (found []element) {
	for _, c := range e.Children {
		if c.XMLName.Local == name {
			found = append(found, c)
		}
	}
	return found
}

// readFeed returns a document's messages, or what makes the whole of it unusable.
func readFeed(content []byte, sellerID string) ([]message, error) {
	envelope, err := parse(content)
	if err != nil {
		return nil, err
	}
	if envelope.XMLName != (xml.Name{Local: "AmazonEnvelope"}) {
		return nil, errors.New("the root is not AmazonEnvelope, without a namespace")
	}
	if err := cmp.Or(checkChildren(envelope), check(envelope.child("Header")), check(envelope.child("MessageType"))); err != nil {
		return nil, err
	}
	if seller := envelope.child("Header").child("MerchantIdentifier").Text; seller != sellerID {
		return nil, fmt.Errorf("MerchantIdentifier %q is not the seller's", seller)
	}
	var messages []message
	seen := map[string]bool{}
	for _, e := range envelope.Children[2:] { // after the header and the type
		m := readMessage(e)
		if !positiveNumber.MatchString(m.id) || seen[m.id] {
			return nil, fmt.Errorf("MessageID %q is repeated, or not a positive number", m.id)
		}
		seen[m.id] = true
		messages = append(messages, m)
	}
	return messages, nil
}

func parse(content []byte) (element, error) {
	var root element
	decoder := xml.NewDecoder(bytes.NewReader(content))
	if err := decoder.Decode(&root); err != nil {
		return root, err
	}
	if err := decoder.Decode(new(element)); !errors.Is(err, io.EOF) {
		return root, errors.New("something follows the envelope")
	}
	return root, nil
}

func readMessage(e element) message {
	body := e.child("OrderFulfillment")
	data := body.child("FulfillmentData")
	m := message{id: e.child("MessageID").Text, order: body.child("AmazonOrderID").Text}
	if err := check(e); err != nil {
		m.invalid = &problem{codeInvalid, err.Error()}
		return m
	}
	m.CarrierCode, m.CarrierName = data.child("CarrierCode").Text, data.child("CarrierName").Text
	m.Service, m.TrackingNumber = data.child("ShippingMethod").Text, data.child("ShipperTrackingNumber").Text
	m.ShipDate, _ = time.Parse(time.RFC3339, body.child("FulfillmentDate").Text)
	for _, item := range body.children("Item") {
		id := item.child("AmazonOrderItemCode").Text
		count, _ := strconv.Atoi(item.child("Quantity").Text) // absent means all that remains
		m.Items = append(m.Items, ordersim.Item{ID: id, Quantity: count})
		for _, code := range item.children("TransparencyCode") {
			m.TransparencyCodes = append(m.TransparencyCodes, ordersim.TransparencyCode{ItemID: id, Code: code.Text})
		}
	}
	address := body.child("ShipFromAddress")
	m.ShipFrom = ordersim.ShipFrom{
		SupplySourceID: body.child("ShipFromSupplySourceId").Text, Name: address.child("Name").Text, Line1: address.child("AddressFieldOne").Text,
		City: address.child("City").Text, Postcode: address.child("PostalCode").Text, Country: address.child("CountryCode").Text,
	}
	return m
}
