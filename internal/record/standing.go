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
	// undecided is a void that is asked for, denied or partial, or a label that failed. The label may or may not be used.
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
	// subjects are the words around the verb in an event's name, such as shipment.label.voided.
	subjects = `((order|label|shipping|shipment|consignment|parcel|package|fulfill?ment|event)s?)*`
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
	{regexp.MustCompile(partly + `(cancel|void)|^(order|item)?split$|^(label|shipment)?(fail(ed|ure)?|error|invalid|expired|rejected)$`), undecided},
	{regexp.MustCompile(partly + `($|ship|despatch|dispatch|fulfil|sent|posted|complete|deliver)|(shipped|despatched|dispatched|fulfilled)(in)?part`), partlyGone},
	{regexp.MustCompile(`(void|cancel).*(request|pending|fail|reject|denied|refused)|(pending|await|request).*(void|cancel)`), undecided},
	{regexp.MustCompile(`void|deleted`), void},
	{regexp.MustCompile(`cancel`), cancelled},
	{regexp.MustCompile(`(return|refund)($|[^a]|a[^b])`), returned},
	{regexp.MustCompile(wholly + goneWords), gone},
	{regexp.MustCompile(`(` + wholly + `|` + partly + `)` + soundWords), sound},
	{regexp.MustCompile(`^(label)?(printed|created)$|label(printed|created|generated|purchased)`), labelled},
	{regexp.MustCompile(`^(order|item)?(not(yet|ship|despatch|dispatch|sent|fulfil|process|paid|pick|pack|print|start|collect|post|manifest|complete)|` +
		`un(shipped|fulfilled|processed|paid|despatched|dispatched)|tobe|new|open|draft|created|picked|picking|packed|packing|processing|inprogress|allocated|pretransit)|` +
		`await|pending|hold|held|ready|backorder|print`), waiting},
}

var (
	stillInside   = regexp.MustCompile(`await|pending|hold|warehouse|wms|3pl|supplier|picking|packing|fail|error`)
	returnService = regexp.MustCompile(`(?i)(\b|_)returns?(\b|_)`)
	voidType      = whole(subjects + `(void(ed)?|cancel(l?ed|lation)?|deleted?)` + subjects)
	returnType    = whole(subjects + `(returns?|inbound)` + subjects + `(tosender|created|` + goneWords + `)?` + subjects)
	waitingType   = whole(subjects + `(draft|pending|picked|picking|packed|packing|(on)?hold|held|backorder(ed)?)` + subjects)
	// stayed is a line's status that cannot be true of a line in the box, as "picked" or "new" can.
	stayed = regexp.MustCompile(`^(not|un)(yet)?(ship|despatch|dispatch|sent|fulfil)|^(cancel|void|short|pending$)|await|hold|backorder|outofstock`)
	// doubtfulMark is a value under a name such as "void" that is neither a no nor the news of a void.
	doubtfulMark = regexp.MustCompile(`(?i)^(\w+://|(pending|requested|unknown|failed|rejected|denied)$)|^[{\[].*\bfalse\b`)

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
		case waitingType.MatchString(name):
			return waiting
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
	// What became of the order does not undo the parcel's own word that it left.
	counts := func(v Value) bool {
		return status(v) && (!strings.HasPrefix(Letters(v.Name), "order") || !e.has(Status, saysGone))
	}
	// An export that has both statuses keeps the order's under Partial.
	return e.has(Status, counts) || len(e.values[Status]) == 0 && e.has(Partial, status) ||
		e.has(LabelStatus, status) || e.has(RecordType, func(v Value) bool { return meaningOfType(v.Text) == m })
}

func saysGone(v Value) bool { return meaningOf(v.Text) == gone }

func isDoubtful(v Value) bool { return isSet(v) && doubtfulMark.MatchString(v.Text) }

func isVoidMark(v Value) bool { return isSet(v) && !doubtfulMark.MatchString(v.Text) }

// isRefunded reads a label's status, in which a refund is that of the postage.
func isRefunded(v Value) bool { return strings.EqualFold(v.Text, "refunded") }

func isHeld(v Value) bool {
	if strings.HasSuffix(Letters(v.Name), "status") {
		return !v.Kept && stayed.MatchString(Letters(v.Text))
	}
	return isYes(v.Text)
}

// Standing says whether the entry's parcel is on its way to a buyer, and if not, why not. With Unclear, why names the next step.
func (e *Entry) Standing() (kind Kind, why string) {
	mark, markedReturn := e.says(Return, isSet)
	doubt, doubtful := e.says(Void, isDoubtful)
	switch {
	case e.has(Void, isVoidMark), e.means(void), e.has(LabelStatus, isRefunded):
		return Voided, "marked void"
	case e.means(cancelled):
		return Voided, "marked cancelled"
	case doubtful: // A void cannot be taken back.
		return Unclear, fmt.Sprintf("%s is %s, which does not say whether the label is void; give true or false, or %s",
			plain.Quote(doubt.Name), plain.Quote(doubt.Text), e.ignoreAdvice(doubt))
	case markedReturn && e.message && !isYes(mark.Text):
		// A message that is passed over is deleted, and this may only be a return label that is in the box.
		return Unclear, fmt.Sprintf("%s is %s, which does not say whether this parcel is a return; send true or false, or %s",
			plain.Quote(mark.Name), plain.Quote(mark.Text), e.ignoreAdvice(mark))
	case markedReturn, e.means(returned), e.has(Service, namesReturn), e.has(Carrier, namesReturn):
		return Inbound, "marked as a return"
	}
	if v, found := e.notYet(); found {
		return NotYet, fmt.Sprintf("not despatched: %s is %s", plain.Quote(v.Name), plain.Quote(v.Text))
	}
	return e.standingByStatus()
}

// isReturnLabel tells a label that was made for a return from a parcel that left and has come back, as "Returned" says.
func (e *Entry) isReturnLabel() bool {
	return e.has(Return, func(v Value) bool { return isYes(v.Text) && !strings.Contains(Letters(v.Name), "returned") }) ||
		e.has(RecordType, func(v Value) bool {
			return meaningOfType(v.Text) == returned && !strings.Contains(Letters(v.Text), "tosender")
		}) ||
		e.has(Service, namesReturn) || e.has(Carrier, namesReturn)
}

// notYet finds a value, other than a status, which says that the parcel is still in the warehouse.
func (e *Entry) notYet() (Value, bool) {
	for _, f := range []Field{Shipped, DespatchedAt} {
		if flag, found := e.says(f, func(v Value) bool { return isFlag(v) && isNo(v.Text) }); found {
			return flag, true
		}
	}
	if v, found := e.says(Held, isHeld); found || !e.message {
		return v, found
	}
	return e.says(RecordType, func(v Value) bool { return !v.Kept && meaningOfType(v.Text) == waiting && !e.has(Status, saysGone) })
}

func isFlag(v Value) bool {
	return len(v.Text) <= len("falsch") && (isYes(v.Text) || isNo(v.Text)) && shippedFlagName.MatchString(Letters(v.Name))
}

func (e *Entry) standingByStatus() (Kind, string) {
	notYet := func(v Value) (Kind, string) { return NotYet, "not despatched: its status is " + plain.Quote(v.Text) }
	unclear := func(v Value) (Kind, string) {
		why := fmt.Sprintf("the status %s does not say whether the parcel has left; name the status that does, as in %s: {%s: STATUS}",
			plain.Quote(v.Text), e.setting("keep"), plain.Clip(v.Name, 60))
		if e.message {
			why += keepDeletes
		}
		return Unclear, why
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

func (e *Entry) isNotYet() bool {
	kind, _ := e.Standing()
	return kind == NotYet
}

func (e *Entry) isPartial() bool {
	_, partial := e.partial()
	return partial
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
