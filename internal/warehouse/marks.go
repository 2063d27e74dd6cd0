package warehouse

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// What a folded status says.
var (
	voidStatus      = regexp.MustCompile(`void|deleted`)
	cancelledStatus = regexp.MustCompile(`cancel`)
	returnStatus    = regexp.MustCompile(`return|refund`)
	waitingStatus   = regexp.MustCompile(`^(not|un(shipped|fulfilled|processed|paid|despatched|dispatched)|tobe|new|open|draft|created|picked|picking|packed|packing|processing|inprogress|allocated)|await|pending|hold|held|ready|backorder|print|label(created|generated|purchased)`)
	leftStatus      = regexp.MustCompile(`^(order|item|part|partly|partially|fully)?(despatched|dispatched|shipped|sent|posted|complete|delivered|intransit|outfordelivery|collected|pickedup|manifested|fulfilled)`)
	// soundStatus is true of an order both before and after it leaves, so it needs a despatch date beside it.
	soundStatus = regexp.MustCompile(`^(order|item|part|partly|partially|fully)?(processed|invoiced|closed|paid|active|success|ok$|done)`)
	// stillInside undoes either, as in "Sent to warehouse".
	stillInside = regexp.MustCompile(`await|pending|hold|warehouse|wms|3pl|supplier|picking|packing|fail|error`)
)

var (
	returnService = regexp.MustCompile(`(?i)\breturns?\b`)
	rivalChannel  = regexp.MustCompile(`^(ebay|etsy|shopify|woocommerce|magento|bigcommerce|onbuy|tiktok|temu|wayfair|walmart|manomano|web$|website|webshop)`)
)

// isSet reads a void or return column, in which anything but a no, even a date or a remark, is a yes.
func isSet(value string) bool {
	return !isNothing(value) && !isNo(value) && !noDate.MatchString(strings.ToLower(value)) &&
		!strings.EqualFold(value, "active") && !strings.EqualFold(value, "outbound")
}

func isNo(value string) bool {
	return slices.Contains([]string{"false", "f", "no", "n", "0", "00", "falsch", "faux", "nein", "non"}, fold(value))
}

// says reports whether any of the columns passes the test. Of two equally good ones, either may hold a row back.
func (r *row) says(columns []int, test func(string) bool) bool {
	return slices.ContainsFunc(columns, func(column int) bool { return test(r.cell(column)) })
}

// A meaning is what a status says of its row.
type meaning int

const (
	meansUnclear meaning = iota
	meansVoid
	meansCancelled
	meansReturn
	meansLeft
	meansWaiting
)

// meaningOf remembers its answers, since an export has a few statuses and many rows.
func (l *layout) meaningOf(cell string) meaning {
	m, known := l.meanings[cell]
	if known {
		return m
	}
	switch state := fold(cell); {
	case voidStatus.MatchString(state):
		m = meansVoid
	case cancelledStatus.MatchString(state):
		m = meansCancelled
	case returnStatus.MatchString(state):
		m = meansReturn
	case (leftStatus.MatchString(state) || soundStatus.MatchString(state) && l.has(despatchedAt)) && !stillInside.MatchString(state):
		m = meansLeft
	case waitingStatus.MatchString(state):
		m = meansWaiting
	}
	if len(l.meanings) < 100 {
		l.meanings[cell] = m
	}
	return m
}

func (r *row) hasStatus(m meaning) bool {
	return r.says(r.columns[status], func(cell string) bool { return r.meaningOf(cell) == m })
}

func isRivalChannel(cell string) bool { return rivalChannel.MatchString(fold(cell)) }

// otherChannel is the reason why the row is not Amazon's, if keep or its own words say so.
func (r *row) otherChannel(hasOrderNumber bool) error {
	for column := range r.headings {
		if want, ok := r.keep[column]; ok && !strings.EqualFold(r.cell(column), clean(want)) {
			return skipped(fmt.Sprintf("%s is %s, and keep asks for %s", r.headings[column], quote(r.cell(column)), quote(want)))
		}
	}
	if !hasOrderNumber && len(r.keep) == 0 && r.says(r.channels, isRivalChannel) {
		return skipped("of another sales channel")
	}
	return nil
}

// withdrawn is the reason why the row marks its label as never used, if it does.
func (r *row) withdrawn() error {
	switch {
	case r.says(r.columns[void], isSet), r.hasStatus(meansVoid):
		return skipped("marked void")
	case r.hasStatus(meansCancelled):
		return skipped("marked cancelled")
	}
	return nil
}

// notOutbound is the reason why the row is not of a parcel on its way to a buyer, if there is one.
func (r *row) notOutbound() error {
	switch {
	case r.says(r.columns[returned], isSet), r.hasStatus(meansReturn),
		namesReturn(r.value(service)), namesReturn(r.value(carrier)):
		return skipped("marked as a return")
	case r.says(r.leftFlags, isNo):
		return skipped("marked as not despatched")
	}
	column, found := r.firstFilled(status)
	if _, vouchedFor := r.keep[column]; !found || vouchedFor {
		return nil
	}
	switch r.meaningOf(r.cell(column)) {
	case meansLeft:
		return nil
	case meansWaiting:
		return skipped("not despatched: its status is " + quote(r.cell(column)))
	}
	r.fault = cmp.Or(r.fault, fmt.Errorf("the status %s does not say whether the parcel has left; name the status that does, as in keep: {%s: STATUS}",
		quote(r.cell(column)), r.headings[column]))
	return nil
}

func (r *row) firstFilled(f field) (column int, found bool) {
	for _, column := range r.columns[f] {
		if !isNothing(r.cell(column)) {
			return column, true
		}
	}
	return 0, false
}

func namesReturn(name string) bool {
	return (strings.Contains(name, "eturn") || strings.Contains(name, "ETURN")) && returnService.MatchString(name)
}
