package record

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// A meaning is what a status says of its parcel.
type meaning int

const (
	unknown meaning = iota
	void
	cancelled
	returned
	// undecided is a void that is asked for or denied. The label may or may not be used.
	undecided
	gone
	partlyGone
	// sound is true of an order both before and after it leaves, so it needs a despatch date beside it.
	sound
	// labelled says that there is a label, which comes before the parcel leaves.
	labelled
	waiting
)

const (
	partly = `^(order|item)?(part|partly|partial|partially|split)`
	wholly = `^(order|item|fully|already)?`
	// goneWords and soundWords are undone by stillInside, as in "Sent to warehouse".
	goneWords  = `(despatched|dispatched|shipped|sent|posted|complete|delivered|intransit|outfordelivery|collected|pickedup|manifested|fulfilled)`
	soundWords = `(processed|invoiced|closed|paid|active|valid$|success|ok$|done)`
)

// statuses are patterns for a status as [Letters] leaves it. The first that matches decides.
var statuses = []struct {
	pattern *regexp.Regexp
	meaning meaning
}{
	{regexp.MustCompile(`^(not|non|un)(void|cancel)`), sound},
	{regexp.MustCompile(partly + `(refund|return)`), sound},
	{regexp.MustCompile(partly + `($|ship|despatch|dispatch|fulfil|sent|posted|complete|deliver|cancel|void)|(shipped|despatched|dispatched|fulfilled)(in)?part`), partlyGone},
	{regexp.MustCompile(`(void|cancel).*(request|pending|fail|reject|denied|refused)|(pending|await|request).*(void|cancel)`), undecided},
	{regexp.MustCompile(`void|deleted`), void},
	{regexp.MustCompile(`cancel`), cancelled},
	{regexp.MustCompile(`return|refund`), returned},
	{regexp.MustCompile(wholly + goneWords), gone},
	{regexp.MustCompile(`(` + wholly + `|` + partly + `)` + soundWords), sound},
	{regexp.MustCompile(`^(label)?(printed|created)$|label(printed|created|generated|purchased)`), labelled},
	{regexp.MustCompile(`^(order|item)?(not(yet|ship|despatch|dispatch|sent|fulfil|process|paid|pick|pack|print|start|collect|post)|` +
		`un(shipped|fulfilled|processed|paid|despatched|dispatched)|tobe|new|open|draft|created|picked|picking|packed|packing|processing|inprogress|allocated|pretransit)|` +
		`await|pending|hold|held|ready|backorder|print`), waiting},
}

var (
	stillInside   = regexp.MustCompile(`await|pending|hold|warehouse|wms|3pl|supplier|picking|packing|fail|error`)
	returnService = regexp.MustCompile(`(?i)(\b|_)returns?(\b|_)`)
	voidType      = whole(`(label|shipment|parcel|fulfill?ment)?(void(ed)?|cancel(l?ed)?|deleted?)(label|shipment)?`)
	returnType    = whole(`(return|inbound)(label|shipment|parcel)?(created)?`)

	meanings, types memo[meaning]
)

func meaningOf(status string) meaning {
	return meanings.get(status[:min(len(status), maxName)], func(status string) meaning {
		status = Letters(status)
		for _, s := range statuses {
			if s.pattern.MatchString(status) && (s.meaning != gone && s.meaning != sound || !stillInside.MatchString(status)) {
				return s.meaning
			}
		}
		return unknown
	})
}

func meaningOfType(name string) meaning {
	return types.get(name[:min(len(name), maxName)], func(name string) meaning {
		switch name = Letters(name); {
		case voidType.MatchString(name):
			return void
		case returnType.MatchString(name):
			return returned
		}
		return unknown
	})
}

func isNo(text string) bool {
	return slices.Contains([]string{"false", "f", "no", "n", "0", "00", "falsch", "faux", "nein", "non"}, Letters(text))
}

func isYes(text string) bool {
	return slices.Contains([]string{"true", "t", "yes", "y", "1", "x", "wahr", "vrai", "ja", "oui"}, Letters(text))
}

// isSet reads a void or return mark, in which anything but a no, even a date or a remark, is a yes.
func isSet(v Value) bool {
	return v.Text != "" && !isNo(v.Text) && !noDate.MatchString(strings.ToLower(v.Text)) &&
		!slices.Contains([]string{"active", "valid", "outbound", "notvoided", "notcancelled"}, Letters(v.Text))
}

func namesReturn(v Value) bool {
	return (strings.Contains(v.Text, "eturn") || strings.Contains(v.Text, "ETURN")) && returnService.MatchString(v.Text)
}

// says finds a value of a field that passes the test. Of two equally good values, either may hold a parcel back.
func (e *Entry) says(f Field, test func(Value) bool) (Value, bool) {
	if i := slices.IndexFunc(e.values[f], test); i >= 0 {
		return e.values[f][i], true
	}
	return Value{}, false
}

func (e *Entry) has(f Field, test func(Value) bool) bool {
	return slices.ContainsFunc(e.values[f], test)
}

// means reports whether any status or type has a meaning.
func (e *Entry) means(m meaning) bool {
	status := func(v Value) bool { return meaningOf(v.Text) == m }
	return e.has(Status, status) || e.has(LabelStatus, status) || e.has(RecordType, func(v Value) bool { return meaningOfType(v.Text) == m })
}

// Standing says whether the entry's parcel is on its way to a buyer, and if not, why not. With Unclear, why names the next step.
func (e *Entry) Standing() (kind Kind, why string) {
	mark, markedReturn := e.says(Return, isSet)
	switch {
	case e.has(Void, isSet), e.means(void):
		return Voided, "marked void"
	case e.means(cancelled):
		return Voided, "marked cancelled"
	case markedReturn && e.message && !isYes(mark.Text):
		// A message that is passed over is deleted, and this may only be a return label that is in the box.
		return Unclear, fmt.Sprintf("%s is %s, which does not say whether this parcel is a return; send true or false, or %s",
			plain.Quote(mark.Name), plain.Quote(mark.Text), e.ignoreAdvice(mark))
	case markedReturn, e.means(returned), e.has(Service, namesReturn), e.has(Carrier, namesReturn):
		return Inbound, "marked as a return"
	}
	for _, f := range []Field{Shipped, DespatchedAt} {
		if flag, found := e.says(f, func(v Value) bool { return isFlag(v) && isNo(v.Text) }); found {
			return NotYet, fmt.Sprintf("not despatched: %s is %s", plain.Quote(flag.Name), plain.Quote(flag.Text))
		}
	}
	return e.standingByStatus()
}

func isFlag(v Value) bool {
	return len(v.Text) <= len("falsch") && (isYes(v.Text) || isNo(v.Text)) && shippedFlagName.MatchString(Letters(v.Name))
}

func (e *Entry) standingByStatus() (Kind, string) {
	notYet := func(v Value) (Kind, string) { return NotYet, "not despatched: its status is " + plain.Quote(v.Text) }
	unclear := func(v Value) (Kind, string) {
		return Unclear, fmt.Sprintf("the status %s does not say whether the parcel has left; name the status that does, as in %s: {%s: STATUS}",
			plain.Quote(v.Text), e.setting("keep"), plain.Clip(v.Name, 60))
	}
	// Something else says that it left: the message itself, or the row's despatch date.
	dated := e.message || e.HasDateColumn
	for _, v := range e.values[LabelStatus] {
		switch m := meaningOf(v.Text); {
		case v.Kept:
		case m == undecided:
			return unclear(v)
		case m == waiting, m == labelled && !dated:
			return notYet(v)
		}
	}
	for _, v := range e.values[Status] {
		switch m := meaningOf(v.Text); {
		case v.Kept, m == gone, m == partlyGone, m == sound && !e.message && dated:
			return Left, ""
		case m == waiting, m == labelled:
			return notYet(v)
		case m == undecided, !e.message:
			return unclear(v)
		}
	}
	return Left, ""
}

// partial finds the value which says that only part of the order left.
func (e *Entry) partial() (Value, bool) {
	if v, found := e.says(Status, func(v Value) bool { return meaningOf(v.Text) == partlyGone }); found {
		return v, true
	}
	return e.says(Partial, func(v Value) bool {
		return meaningOf(v.Text) == partlyGone || isYes(v.Text) && !strings.Contains(Letters(v.Name), "status")
	})
}

var otherChannel = regexp.MustCompile(`^(ebay|etsy|shopify|woocommerce|magento|bigcommerce|prestashop|squarespace|wix|onbuy|tiktok|temu|wayfair|walmart|` +
	`manomano|mirakl|bq$|therange|debenhams|notonthehighstreet|kaufland|cdiscount|allegro|zalando|otto$|bolcom|direct$|manual$|web$|website|webshop)`)

// NamesOtherChannel reports whether the entry says that its order was placed at a known marketplace or shop which is not served.
func (e *Entry) NamesOtherChannel() bool {
	return e.has(Channel, func(v Value) bool { return otherChannel.MatchString(Letters(v.Text)) })
}
