package warehouse

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/despatchfeed/despatch/internal/config"
)

// A field is a key of a source's columns.
type field string

const (
	orderNumber    field = "order_number"
	carrier        field = "carrier"
	carrierName    field = "carrier_name"
	service        field = "service"
	trackingNumber field = "tracking_number"
	despatchedAt   field = "despatched_at"
	despatchedTime field = "despatched_time"
	site           field = "warehouse"
	itemID         field = "item_id"
	sku            field = "sku"
	quantity       field = "quantity"
	replaces       field = "replaces"
	status         field = "status"
	void           field = "void"
	returned       field = "return"
)

const (
	left   = `(despatch|dispatch|ship|shipp)(ed|ing|ment)?`
	number = `(number|no|num|nr|id|ref|reference|code)s?`
	seller = `(sales|channel|external|marketplace|customer|client|source|store|web|platform|merchant|seller)`
)

// usualHeadings are patterns for folded headings, best first. Fields earlier in the list choose first.
// No pattern for the date takes an order date, a ship-by date or the day a label was printed.
var usualHeadings = []struct {
	field    field
	patterns []*regexp.Regexp
}{
	{orderNumber, patterns(`amazon(order)?`+number+`|amazonorder`,
		seller+`?order(`+number+`){0,2}|`+seller+`(`+number+`){1,2}|(ref|reference)(`+number+`|1|2)?|ponumber|purchaseorder(`+number+`)?`)},
	{trackingNumber, patterns(`tracking(number|no|num|nr)s?`, `(carrier|courier|parcel|package|shipment|shipping|postal)?(tracking|track)(`+number+`){0,2}`,
		`consignment(`+number+`)?|con(no|number)|(awb|waybill|airwaybill)(`+number+`)?`, `parcel(number|no)|(parcel|label|2d|1d)barcode`)},
	{despatchedAt, patterns(left+`(date|datetime|dateandtime|at|on|timestamp|dt)(utc|local)?|(date|datetime)(of)?`+left, `actual`+left+`date|(despatch|dispatch|shipp)ed`,
		`(processed|sent|fulfilled|fulfill?ment|manifest|manifested|collected|collection|completed|posted|posting)(date|datetime|at|on)|date(processed|sent|fulfilled|manifested|collected|completed|posted)`,
		`date|datetime|timestamp|`+left+`time`)},
	{despatchedTime, patterns(left+`time|time(of)?`+left, `time`)},
	{carrier, patterns(`(carrier|courier)(code)?`, `(shipping|shipment|delivery|postal|despatch|dispatch)?(carrier|courier)(name|code)?`,
		`(shipping|delivery|tracking|postal)(provider|company|vendor)|shipper|shipvia|shippedvia|haulier`)},
	{carrierName, patterns(`(carrier|courier)name`)},
	{service, patterns(`(carrier|courier|shipping|ship|shipment|delivery|postal|postage|despatch|dispatch)?(service|method)(name)?`,
		`(carrier|courier|shipping|postal)?service(code|level|type|used)`)},
	{site, patterns(`warehouse(name)?`, `warehouse(code|id)|site(name|reference|code)?|depot|fulfill?ment(centre|center|location)|shipfrom`)},
	{itemID, patterns(`(amazon)?orderitem(id|code)`, `itemid`)},
	{sku, patterns(`(seller|merchant|channel|amazon)sku`, `(item|product)?sku(code)?`, `(item|product|stock)code`)},
	{quantity, patterns(`(quantity|qty)`+left+`|`+left+`(quantity|qty)`, `(item|product)?(quantity|qty)|(no|number)ofitems|units`)},
	{replaces, patterns(`replaces(tracking(number)?)?`)},
	{status, patterns(`(`+left+`|label|parcel|fulfill?ment)status`, `(order)?status(name)?`)},
	{void, patterns(`(is|label)?(void|voided|cancell?ed)(flag|label)?|(void|voided|cancell?ed|cancellation)(date|at|on)`)},
	{returned, patterns(`(is)?(return|returned)(label|flag|shipment)?`)},
}

func patterns(expressions ...string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(expressions))
	for i, expression := range expressions {
		compiled[i] = regexp.MustCompile(`^(` + expression + `)$`)
	}
	return compiled
}

// fold leaves only the letters and digits, in lower case.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// aside is a remark such as (UTC), or the group that JSON and some systems put before a name.
var aside = regexp.MustCompile(`(?i)[(\[].*[)\]]|^(\w*(items|lines|products|packages|parcels|shipments?|shipping)\.)+|^(shipment|item) - `)

// otherMeaning is an aside that cannot be dropped, as in "Date (ordered)" or "Tracking number (return)".
var otherMeaning = regexp.MustCompile(`(?i)[(\[].*\b(order|due|by\b|expect|est|latest|earliest|plan|promis|deadline|schedul|target|request|print|label|creat|paid|deliver|return|inbound|old|prev|orig|void)`)

// These two kinds of column only ever hold a row back, so they need no setting.
var (
	channelHeading  = regexp.MustCompile(`^(sales|order)?(channel|source|store|marketplace|platform)(name)?$`)
	leftFlagHeading = regexp.MustCompile(`^(is|has)?(despatch|dispatch|shipp)ed(flag|yn)?$`)
)

// maxColumns keeps a line that is no heading row from being searched at length.
const maxColumns = 2000

// A layout says which columns hold what.
type layout struct {
	headings []string
	// columns has several for a field when their headings are equally good; each row's values then decide.
	columns map[field][]int
	// keep is the value wanted in each of these columns.
	keep map[int]string
	// channels name a row's sales channel, and leftFlags say yes or no to its having left.
	channels, leftFlags []int
	meanings            map[string]meaning
}

// findLayout returns as much as it recognised, with an error if that is not enough.
func findLayout(cells []string, source config.Source) (layout, error) {
	if len(cells) > maxColumns {
		return layout{}, fmt.Errorf("there are over %d columns; export fewer", maxColumns)
	}
	l := layout{headings: make([]string, len(cells)), columns: map[field][]int{}, keep: map[int]string{}, meanings: map[string]meaning{}}
	folded, bare := make([]string, len(cells)), make([]string, len(cells))
	for i, cell := range cells {
		l.headings[i] = clean(cell)
		if folded[i] = fold(cell); len(cell) < 200 && !otherMeaning.MatchString(cell) {
			bare[i] = fold(aside.ReplaceAllString(l.headings[i], ""))
		}
	}
	var lacking []string
	named := func(setting, heading string) int {
		i := slices.Index(l.headings, heading)
		if i < 0 {
			i = slices.Index(folded, fold(heading))
		}
		if i < 0 {
			lacking = append(lacking, fmt.Sprintf("%s names the heading %q, which is not there", setting, heading))
		}
		return i
	}
	taken := map[int]bool{}
	for _, name := range slices.Sorted(maps.Keys(source.Columns)) {
		if i := named("columns."+name, source.Columns[name]); i >= 0 {
			l.columns[field(name)], taken[i] = []int{i}, true
		}
	}
	for _, heading := range slices.Sorted(maps.Keys(source.Keep)) {
		if i := named("keep", heading); i >= 0 {
			l.keep[i] = source.Keep[heading]
		}
	}
	for _, usual := range usualHeadings {
		for _, pattern := range usual.patterns {
			if l.has(usual.field) {
				break
			}
			for i := range cells {
				if !taken[i] && (pattern.MatchString(folded[i]) || bare[i] != folded[i] && pattern.MatchString(bare[i])) {
					l.columns[usual.field], taken[i] = append(l.columns[usual.field], i), true
				}
			}
		}
	}
	for i, heading := range folded {
		switch {
		case channelHeading.MatchString(heading):
			l.channels = append(l.channels, i)
		case !taken[i] && leftFlagHeading.MatchString(heading):
			l.leftFlags = append(l.leftFlags, i)
		}
	}
	switch {
	case len(lacking) > 0:
		return l, fmt.Errorf("%s; correct the setting", strings.Join(lacking, ", and "))
	case !l.has(orderNumber):
		return l, lacks(orderNumber)
	case !l.has(trackingNumber) && !l.has(despatchedAt):
		return l, lacks(trackingNumber)
	case !l.has(carrier) && !l.has(carrierName) && !l.has(service):
		return l, lacks(carrier)
	}
	return l, nil
}

func lacks(f field) error {
	return fmt.Errorf("no heading is known as %s; name it in the source, as in columns: {%[1]s: HEADING}", f)
}

func (l *layout) has(f field) bool { return len(l.columns[f]) > 0 }

// uses reports whether a column has any bearing on what is confirmed.
func (l *layout) uses(column int) bool {
	for f, columns := range l.columns {
		if f != site && slices.Contains(columns, column) {
			return true
		}
	}
	_, kept := l.keep[column]
	return kept || slices.Contains(l.leftFlags, column)
}

// listHeadings quotes the first headings of a row, for an error.
func listHeadings(headings []string) string {
	var quoted []string
	for _, heading := range headings {
		if heading != "" && len(quoted) < 60 {
			quoted = append(quoted, quote(heading))
		}
	}
	return strings.Join(quoted, ", ")
}
