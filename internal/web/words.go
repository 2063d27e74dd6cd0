package web

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// number writes a count with its thousands marked.
func number(n int) string { return strings.Fields(plain.Count(n, "thing"))[0] }

// sentence gives an error's text a capital and a full stop. The program's name keeps its small letter.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	if !strings.HasPrefix(text, "despatch") {
		first = unicode.ToUpper(first)
	}
	return string(first) + strings.TrimSuffix(text[size:], ".") + "."
}

// stateWords is a parcel's state as a seller would say it.
func stateWords(state order.State) string {
	return cmp.Or(map[order.State]string{order.Owed: "to be sent", order.Sent: "awaiting answer", order.Closed: "not to be sent"}[state], string(state))
}

// eventWords does the same for an entry of a history, which may be the move to a state.
func eventWords(what string) string {
	if order.State(what) == order.Sent {
		return what
	}
	return stateWords(order.State(what))
}

func verdictWords(v report.Verdict) string {
	return map[report.Verdict]string{
		report.OnTime: "on time", report.LeftLate: "left late", report.ConfirmedLate: "confirmed late", report.Unconfirmed: "late, unconfirmed",
		report.NotYetDue: "not yet due", report.NoDeadline: "no deadline", report.NotCounted: "not counted", report.NotKnown: "not known",
	}[v]
}

// toneOf is the class that colours a verdict.
func toneOf(v report.Verdict) string {
	switch {
	case v.Late():
		return "needs_person"
	case v == report.OnTime:
		return "up_to_date"
	}
	return "not_started"
}
