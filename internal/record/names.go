package record

import (
	"regexp"
	"slices"
)

// A Field is one thing that a message or a row can say.
type Field int

// The fields. Those up to Packages can be named in the configuration.
const (
	OrderNumber Field = iota
	TrackingNumber
	DespatchedAt
	DespatchedTime
	Carrier
	CarrierName
	Service
	Warehouse
	ItemID
	SKU
	Quantity
	Replaces
	Status
	LabelStatus
	Void
	Return
	// Channel is the marketplace or shop at which the order was placed.
	Channel
	TransparencyCodes
	Items
	Packages
	// Shipped says yes or no to the parcel's having left.
	Shipped
	// Held is a hold or a back order, or a line's own status. It says only that something stayed.
	Held
	// Partial says that the parcel holds only part of its order.
	Partial
	// RecordType is a type, an event or a state. Such words have other uses, so only a whole value that is known counts.
	RecordType
	// orderedQuantity says nothing of what left, except beside a smaller quantity shipped.
	orderedQuantity
	// handledQuantity is how many were picked or packed, and shortQuantity how many stayed. Either can show that a plain quantity is the ordered one.
	handledQuantity
	shortQuantity
	// unknownQuantity may be how many left, so it cannot be passed over.
	unknownQuantity
	fieldCount
)

var fieldNames = [fieldCount]string{
	"order_number", "tracking_number", "despatched_at", "despatched_time", "carrier", "carrier_name", "service", "warehouse",
	"item_id", "sku", "quantity", "replaces", "status", "label_status", "void", "return", "channel", "transparency_codes", "items", "packages",
	"shipped", "held", "partial", "type", "quantity_ordered", "quantity_handled", "quantity_short", "other_quantity",
}

func (f Field) String() string { return fieldNames[f] }

// FieldNamed finds a field by its own name, whatever the case and punctuation.
func FieldNamed(name string) (Field, bool) {
	i := slices.IndexFunc(fieldNames[:Packages+1], func(own string) bool { return Letters(own) == Letters(name) })
	return Field(i), i >= 0
}

// ColumnNames lists the fields that a source's columns setting can name.
func ColumnNames() []string { return slices.Clone(fieldNames[:Items]) }

func (f Field) inItem() bool { return f == ItemID || f == SKU || f == Quantity || f >= orderedQuantity }

// holdsBack is true of the fields that can only keep a parcel from being sent.
func (f Field) holdsBack() bool { return f >= Status && f <= Return || f >= Shipped && f <= RecordType }

// A spelling is a pattern for some of a field's names, as [Letters] leaves them.
type spelling struct {
	field Field
	// tier is lower for the better names. An export uses only the best tier among its headings.
	tier    int
	use     use
	pattern string
}

// use says when a message's key counts. No two messages need have the same keys, so one is not chosen for good as a heading is.
type use int

const (
	always      use = iota // it must agree with the field's other keys
	fallback               // only if the message has no better key
	headingOnly            // in a message the word usually means something else
	keyOnly                // as always, but a heading usually means something else
	routedOnly             // as always, but only where the router reads channels
)

const (
	left   = `(despatch|dispatch|ship|shipp)(ed|ing|ment)?`
	number = `(number|no|num|nr|id|ref|reference|code)s?`
	seller = `(sales|channel|external|marketplace|customer|client|source|store|web|platform|merchant|seller)`

	stayedWords = `((on)?backorder(ed)?|cancell?ed|short|outstanding)`
	shippedFlag = `(is|has)?(despatch|dispatch|shipp)ed(flag|yn)?`
	ownStatus   = `(` + left + `|parcel|fulfill?ment)status`
	orderStatus = `(order)?status(name)?`
)

const (
	// companyTier holds the names that say whose order number it is.
	companyTier = 0
	// parcelNumberTier holds the names that may be of a number which the carrier never sees.
	parcelNumberTier = 3
	// serviceVendorTier holds the names that may be of a broker or a fulfilment house, and not of the carrier.
	serviceVendorTier = 3
)

// spellings is the one table of names. Earlier rows choose first, and are the more trusted in a message.
// No pattern for the date takes an order date, a ship-by date or the day on which a label was printed.
var spellings = []spelling{
	{OrderNumber, companyTier, always, `amazon(order)?` + number + `|amazonorder`},
	{OrderNumber, companyTier, routedOnly, `(ebay|mirakl)(order(` + number + `)?|ref|reference)`},
	{OrderNumber, 1, always, seller + `?order(` + number + `){0,2}|` + seller + `(` + number + `){1,2}`},
	{OrderNumber, 1, always, `(ref|reference)(` + number + `|1|2)?|ponumber|purchaseorder(` + number + `)?`},

	{TrackingNumber, 0, always, `tracking(number|no|num|nr)s?`},
	{TrackingNumber, 1, always, `(tracking|shippertracking)(` + number + `)?`},
	{TrackingNumber, 1, fallback, `(carrier|courier|parcel|package|shipment|shipping|postal)?(tracking|track)(` + number + `){0,2}`},
	{TrackingNumber, 2, fallback, `consignment(` + number + `)?|con(no|number)|(awb|waybill|airwaybill)(` + number + `)?`},
	{TrackingNumber, parcelNumberTier, fallback, `parcel(number|no)|(parcel|label|2d|1d)barcode`},

	{DespatchedAt, 0, always, left + `(at|datetime|dateandtime|timestamp)(utc|local)?`},
	{DespatchedAt, 0, always, left + `(date|on|dt)(utc|local)?|(date|datetime)(of)?` + left},
	{DespatchedAt, 1, always, `actual` + left + `date|(despatch|dispatch|shipp)ed`},
	{DespatchedAt, 2, fallback, `(processed|sent|fulfilled|fulfill?ment|manifest|manifested|collected|collection|completed|posted|posting)(date|datetime|at|on)`},
	{DespatchedAt, 2, fallback, `date(processed|sent|fulfilled|manifested|collected|completed|posted)`},
	{DespatchedAt, 3, headingOnly, `date|datetime|timestamp|` + left + `time`},
	{DespatchedTime, 0, always, left + `time|time(of)?` + left},
	{DespatchedTime, 1, headingOnly, `time`},

	{Carrier, 0, always, `carrier|courier`},
	{Carrier, 1, always, `shippingcarrier|(carrier|courier)name`},
	{Carrier, 2, always, `trackingcompany`},
	{Carrier, 0, always, `(carrier|courier)code`},
	{Carrier, 1, fallback, `(shipping|shipment|delivery|postal|despatch|dispatch)(carrier|courier)(name|code)?`},
	{Carrier, 2, fallback, `(shipping|delivery|tracking|postal)(provider|company|vendor)|shipper|shipvia|shippedvia|haulier`},
	{Carrier, serviceVendorTier, fallback, `(shipping|delivery|postal)?service(provider|company|vendor|carrier)`},
	{CarrierName, 0, always, `(carrier|courier)name`},

	{Service, 0, always, `(shipping)?service`},
	{Service, 0, always, `(carrier|courier|shipping|ship|shipment|delivery|postal|postage|despatch|dispatch)(service|method)(name)?|servicename`},
	{Service, 0, headingOnly, `method(name)?`},
	{Service, 1, fallback, `(carrier|courier|shipping|postal)?service(code|level|type|used)`},

	{Warehouse, 0, always, `warehouse(name)?`},
	{Warehouse, 1, fallback, `warehouse(code|id)|site(name|reference|code)?|depot|fulfill?ment(centre|center|location)|shipfrom`},

	{ItemID, 0, always, `(amazon)?orderitem(id|code)`},
	{ItemID, 1, fallback, `itemid`},
	{SKU, 0, always, `(seller|merchant|channel|amazon)sku`},
	{SKU, 1, fallback, `(item|product)?sku(code)?`},
	{SKU, 2, fallback, `(item|product|stock)code|(line|lineitem)sku`},
	{Quantity, 0, always, `(quantity|qty)(` + left + `|sent|fulfilled)|(` + left + `|sent|fulfilled)(quantity|qty)`},
	{Quantity, 1, fallback, `(item|product|line|lineitem)?(quantity|qty)`},
	{Quantity, 2, fallback, `(no|number)ofitems|units|(quantity|qty)packed|packed(quantity|qty)`},
	{orderedQuantity, 0, always, `(quantity|qty)(ordered|purchased|sold)|(order|ordered|purchased|sold)(quantity|qty)`},
	{handledQuantity, 0, always, `(quantity|qty)(picked|packed)|(picked|packed)(quantity|qty)`},
	{shortQuantity, 0, always, `(quantity|qty)` + stayedWords + `|` + stayedWords + `(quantity|qty)`},
	{unknownQuantity, 0, always, `.*(quantity|qty).*|menge|anzahl|aantal|quantité|quantite|quantità|cantidad`},
	{unknownQuantity, 0, keyOnly, `count|amount|pieces|pcs`},

	{Replaces, 0, always, `replaces(tracking(number)?)?|(previous|old)trackingnumber`},
	{Status, 0, always, ownStatus},
	{Status, 2, always, `packagestatus`},
	{Status, 1, always, orderStatus},
	{LabelStatus, 0, always, `label(status|state)`},
	{Void, 0, always, `(is|label|shipment)?(void|voided|cancell?ed|deleted)(flag|label)?|(void|voided|cancell?ed|cancellation|deleted)(date|at|on)`},
	{Return, 0, always, `(is)?(return|returned)(label|flag|shipment)?`},
	{Shipped, 0, always, shippedFlag},
	{Held, 0, always, `(is)?(onhold|held|backorder(ed)?)|(order)?(line|item|lineitem)(fulfill?ment)?status`},
	{Partial, 0, always, `(is)?(part|partial)(shipment|despatch|dispatch)|(is)?partial|(is)?(part|partly|partially)(shipped|despatched|dispatched|fulfilled)`},
	{Partial, 0, headingOnly, orderStatus}, // Beside the parcel's own status, the order's can still say that some of it stayed.
	{RecordType, 0, always, `(label|shipment|parcel|record|event)?type|direction|event(name)?|(order|shipment|parcel|fulfill?ment)?state|trackingstatus`},
	{RecordType, 0, keyOnly, `action`},
	{Channel, 0, always, `(sales|order)?(channel|source|store|marketplace|platform)(name)?`},
	{TransparencyCodes, 0, always, `(amazon|item|unit)?transparency(serial)?(code|number|id|serial)s?(list)?`},

	{Items, 0, always, `(order)?items`},
	{Items, 1, always, `(line|orderline|` + left + `|package|parcel|fulfill?ment|fulfilled)items|skus`},
	{Items, 2, always, `(order|` + left + `|package|parcel)?lines|products|contents|(line)?item`},
	{Packages, 0, always, `packages?|parcels?|shipments?|boxes|cartons|fulfill?ments?`},
}

var (
	spellingPatterns = compileSpellings()
	shippedFlagName  = whole(shippedFlag)
)

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }

func compileSpellings() []*regexp.Regexp {
	patterns := make([]*regexp.Regexp, len(spellings))
	for i, s := range spellings {
		patterns[i] = whole(s.pattern)
	}
	return patterns
}

var (
	// aside is a remark such as (UTC), or the group that JSON and some systems put before a name.
	aside = regexp.MustCompile(`(?i)[(\[].*[)\]]|^(\w*(items|lines|products|packages|parcels|shipments?|shipping)\.)+|^(shipment|item|date) - `)
	// otherMeaning is an aside that cannot be dropped, as in "Date (ordered)" or "Tracking number (return)".
	otherMeaning = regexp.MustCompile(`(?i)[(\[].*\b(` + otherOccasions + `|return|inbound|old|prev|orig|void)`)
	otherDate    = regexp.MustCompile(`(?i)(\b|_)(` + otherOccasions + `|purchas|receiv|pay|import|export|updat|modif|invoic)`)
	// orderLeft begins a heading such as "Order shipped on", in which the first word does not name the occasion.
	orderLeft = regexp.MustCompile(`(?i)(order|label)[\s_-]*(despatch|dispatch|ship|sent|left|out|scanned|collected|fulfilled)`)
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
)

// otherOccasions begin the words for the dates in an order's life at which its parcel has not left.
const otherOccasions = `order|due|by\b|expect|est|latest|earliest|plan|promis|deadline|schedul|target|request|print|label|creat|paid|deliver`

// NamesAnotherDate reports whether a heading is known to be of some other date than the despatch, as "Ship by" is.
func NamesAnotherDate(heading string) bool {
	return otherDate.MatchString(orderLeft.ReplaceAllString(wordStart.ReplaceAllString(heading, "$1 $2"), "$2"))
}

// maxName keeps a line that is no heading row from being searched at length.
const maxName = 200

var matched memo[[]int]

// spellingsOf lists the rows of the table that a name matches, with or without its aside.
func spellingsOf(name string) []int {
	if len(name) > maxName {
		return nil
	}
	return matched.get(name, func(name string) (rows []int) {
		full := Letters(name)
		bare := full
		if !otherMeaning.MatchString(name) {
			bare = Letters(aside.ReplaceAllString(Clean(name), ""))
		}
		for i, pattern := range spellingPatterns {
			if pattern.MatchString(full) || bare != full && pattern.MatchString(bare) {
				rows = append(rows, i)
			}
		}
		return rows
	})
}

// hasTier reports whether a name is one of a field's in a tier of the table.
func hasTier(name string, f Field, tier int) bool {
	return slices.ContainsFunc(spellingsOf(name), func(row int) bool { return spellings[row].field == f && spellings[row].tier == tier })
}

// Columns holds the positions of each field's headings. A field has several when they are equally good.
type Columns [fieldCount][]int

// Choose gives each field that has no column yet the best of the headings that are still free. It passes over empty headings.
// Where the router reads channels, the order number gets all of its headings, since each account's may have a column of its own.
func (c *Columns) Choose(headings []string, router *Router) {
	routed := router.ReadsChannels()
	taken, rows := make([]bool, len(headings)), make([][]int, len(headings))
	for _, columns := range c {
		for _, column := range columns {
			taken[column] = true
		}
	}
	for column, heading := range headings {
		rows[column] = spellingsOf(heading)
	}
	for f := range fieldCount {
		if len(c[f]) > 0 || f == Items || f == Packages {
			continue
		}
		best := 0
		for column := range headings {
			i := slices.IndexFunc(rows[column], func(row int) bool {
				s := spellings[row]
				return s.field == f && s.use != keyOnly && (s.use != routedOnly || routed)
			})
			if taken[column] || i < 0 {
				continue
			}
			switch tier := spellings[rows[column][i]].tier; {
			case f == OrderNumber && routed:
				c[f] = append(c[f], column)
			case c[f] == nil || tier < best:
				c[f], best = []int{column}, tier
			case tier == best:
				c[f] = append(c[f], column)
			}
		}
		for _, column := range c[f] {
			taken[column] = true
		}
	}
}

// Decides reports whether a field has any bearing on whether a parcel is confirmed, and as what.
func (f Field) Decides(router *Router) bool {
	if f == Channel {
		return router.ReadsChannels()
	}
	return f != Warehouse && f != TransparencyCodes && f < Partial
}

// keyMeaning finds the row of the table for a message's key.
func keyMeaning(key string) (row int, known bool) {
	for _, row := range spellingsOf(key) {
		if spellings[row].use != headingOnly {
			return row, true
		}
	}
	return 0, false
}
