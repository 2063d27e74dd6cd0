package amazonsim

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// sequences gives each element's children in order: ? optional, * any number, + at least one.
//
// It is stricter than Amazon's schema where the marketplace's own rules are: a carrier code is required, orders and items go
// by Amazon's ids, no text is blank, a date has a zone, and the envelope's optional parts are left out.
var sequences = map[string][]string{
	"AmazonEnvelope": {"Header", "MessageType", "Message+"},
	"Header":         {"DocumentVersion", "MerchantIdentifier"},
	"Message":        {"MessageID", "OperationType?", "OrderFulfillment"},
	"OrderFulfillment": {
		"AmazonOrderID", "MerchantFulfillmentID?", "FulfillmentDate", "FulfillmentData", "CODCollectionMethod?", "Item*",
		"ShipFromAddress?", "ShipFromSupplySourceId?",
	},
	"FulfillmentData": {"CarrierCode", "CarrierName?", "ShippingMethod?", "ShipperTrackingNumber?"},
	"Item":            {"AmazonOrderItemCode", "MerchantFulfillmentItemID?", "Quantity?", "TransparencyCode*"},
	"ShipFromAddress": {
		"Name", "FormalTitle?", "GivenName?", "FamilyName?", "AddressFieldOne", "AddressFieldTwo?", "AddressFieldThree?",
		"City?", "County?", "StateOrRegion?", "PostalCode?", "CountryCode", "PhoneNumber*",
	},
}

// caps are the schema's limits on elements that may be repeated.
var caps = map[string]int{"TransparencyCode": 10, "PhoneNumber": 3}

var addressField = matching(`.{1,60}`)

// values judges the text of the elements that are not plain strings of up to 50 characters.
var values = map[string]func(string) bool{
	"DocumentVersion":           matching(`1\.01`),
	"MessageType":               matching(`OrderFulfillment`),
	"OperationType":             matching(`Update`),
	"CODCollectionMethod":       matching(`DirectPayment`),
	"MessageID":                 positiveNumber.MatchString,
	"MerchantFulfillmentID":     positiveNumber.MatchString,
	"MerchantFulfillmentItemID": positiveNumber.MatchString,
	"Quantity":                  positiveNumber.MatchString,
	"AmazonOrderID":             orderNumber.MatchString,
	"AmazonOrderItemCode":       matching(`\d{14}`),
	"CountryCode":               matching(`[A-Z]{2}`),
	"AddressFieldOne":           addressField,
	"AddressFieldTwo":           addressField,
	"AddressFieldThree":         addressField,
	"FulfillmentDate": func(text string) bool {
		_, err := time.Parse(time.RFC3339, text)
		return err == nil
	},
}

func matching(pattern string) func(string) bool {
	return regexp.MustCompile("^" + pattern + "$").MatchString
}

func plainString(text string) bool {
	return strings.TrimSpace(text) != "" && utf8.RuneCountInString(text) <= 50
}

// check holds an element and all within it to the schema.
func check(e element) error {
	if err := checkChildren(e); err != nil {
		return err
	}
	for _, child := range e.Children {
		if err := check(child); err != nil {
			return err
		}
	}
	name := e.XMLName.Local
	valid := values[name]
	if valid == nil {
		valid = plainString
	}
	if sequences[name] == nil && !valid(e.Text) {
		return fmt.Errorf("%.80q is not a valid %s", e.Text, name)
	}
	return nil
}

func checkChildren(e element) error {
	parent, rest := e.XMLName.Local, e.Children
	if sequences[parent] != nil && strings.TrimSpace(e.Text) != "" {
		return fmt.Errorf("%s holds text", parent)
	}
	if len(e.children("ShipFromAddress")) > 0 && len(e.children("ShipFromSupplySourceId")) > 0 {
		return fmt.Errorf("%s has both an address and a supply source", parent)
	}
	for _, rule := range sequences[parent] {
		name, least, most := strings.TrimRight(rule, "?*+"), 1, 1
		switch rule[len(name):] {
		case "?":
			least = 0
		case "*":
			least, most = 0, cmp.Or(caps[name], math.MaxInt)
		case "+":
			most = math.MaxInt
		}
		n := 0
		for n < min(most, len(rest)) && rest[n].XMLName.Local == name && rest[n].XMLName.Space == "" {
			n++
		}
		if n < least {
			return fmt.Errorf("%s lacks %s, or has it out of order", parent, name)
		}
		rest = rest[n:]
	}
	if len(rest) > 0 {
		return fmt.Errorf("%s is not allowed there in %s", rest[0].XMLName.Local, parent)
	}
	return nil
}
