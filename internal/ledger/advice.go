package ledger

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/order"
)

// ProblemKinds lists every kind, those that stop all confirmations first.
var ProblemKinds = []ProblemKind{
	Credentials, Outage, LeftOut, MissedSlot, Incomplete, OtherMarketplace, FeedStuck, FeedErrors, OldMessage,
	Missing, ParcelRefused, UnreadableMessage, BadRecord, TooManyParcels, NotDespatched, LabelVoided, UnknownOrder, OrderCancelled, TrackingDiffers,
	LackingCodes, ConsentEnding, LateRate,
}

// advice is what a person is told of each kind, in an alert, on the page and on the command line alike.
var advice = map[ProblemKind]struct{ title, remedy string }{
	Credentials:       {"Amazon or AWS refuses us", "despatch doctor, and once they are mended: despatch catch-up"},
	Outage:            {"Amazon or the queue does not answer", "despatch doctor, and once it answers: despatch catch-up"},
	FeedErrors:        {"{market} found errors in many of a feed's parcels", "despatch status"},
	TooManyParcels:    {"An order has too many parcels", "despatch dismiss {id} once the warehouse has mended its records"},
	MissedSlot:        {"Scheduled work was missed", "despatch status"},
	Incomplete:        {"The reconciliation is incomplete", "despatch doctor, and once the cause is mended: despatch reconcile"},
	FeedStuck:         {"A feed is past its wait", "despatch reconcile, which confirms directly what is due tonight"},
	OldMessage:        {"Old messages are still on the queue", "despatch status, then: despatch catch-up"},
	Missing:           {"Left the warehouse, and still unshipped at {market}", "despatch retry {id}, or confirm it {by hand}"},
	ParcelRefused:     {"A parcel was refused", "despatch order {id}, then: despatch retry {id} [--carrier NAME] [--tracking NUMBER]"},
	UnreadableMessage: {"A message cannot be read", "despatch retry --unreadable once message.fields or carriers fits it, or: despatch dismiss {id}"},
	BadRecord:         {"Warehouse rows cannot be read", "despatch reconcile once the rows are mended, or: despatch dismiss {id}"},
	NotDespatched:     {"Due, and nothing says that it left", "despatch retry {id} --carrier NAME --tracking NUMBER if it did leave, or: despatch dismiss {id}"},
	LabelVoided:       {"Confirmed with a label that is void", "despatch retry {id} --carrier NAME --tracking NUMBER if it left under another, or: despatch dismiss {id}"},
	LeftOut:           {"message.keep leaves out every message", "despatch catch-up once message.keep is mended, or if none of them is to be confirmed: despatch dismiss {id}"},
	UnknownOrder:      {"{market} has no such order", "despatch retry RIGHT-NUMBER{account} --carrier NAME --tracking NUMBER, then: despatch dismiss {id}"},
	OrderCancelled:    {"Left the warehouse, but the order is cancelled", "despatch dismiss {id} once the parcel is recalled or the buyer is told"},
	TrackingDiffers:   {"{market} shows another tracking number", "despatch retry {id} --tracking NUMBER to replace it, or: despatch dismiss {id}"},
	LackingCodes:      {"Confirmed without its Transparency codes", "despatch dismiss {id} once the codes are added {by hand}"},
	OtherMarketplace:  {"An order is of a marketplace that is not configured", "despatch reconcile once it is in other_marketplaces, or: despatch dismiss {id}"},
	ConsentEnding:     {"A seller's consent is about to end", "despatch doctor once the new refresh token and consent_date are set"},
	LateRate:          {"The late despatch rate is past 2%", "despatch report{account}"},
}

// These titles replace those above for a named account, whose problems are never also the queue's and whose limit may be another.
var (
	accountTitles = map[ProblemKind]string{
		Credentials: "{market} refuses us",
		Outage:      "{market} does not answer",
		LateRate:    "The late despatch rate at {market} is past half its limit",
	}
	forwardTitles = map[ProblemKind]string{
		Credentials: "AWS refuses us the queue of {market}",
		Outage:      "The queue of {market} does not answer",
	}
)

// ForwardID names the problem of a forward account's queue.
func ForwardID(account string) string { return order.ID(account, "forward") }

// namedAccount is empty for the amazon account and for what belongs to no account. People are told of those two together.
func (p Problem) namedAccount() string {
	if p.Account == order.FirstAccount {
		return ""
	}
	return p.Account
}

// Title says in a few words what the problem's kind means, and at which account.
func (p Problem) Title() string {
	title := advice[p.Kind].title
	if account := p.namedAccount(); account != "" {
		title = cmp.Or(accountTitles[p.Kind], title)
		if p.ID == ForwardID(account) {
			title = cmp.Or(forwardTitles[p.Kind], title)
		}
		if !strings.Contains(title, "{market}") {
			title = "{market}: " + title
		}
	}
	return strings.ReplaceAll(title, "{market}", order.MarketName(p.Account))
}

// Remedy is what to type.
func (p Problem) Remedy() string {
	flag := ""
	if account := p.namedAccount(); account != "" {
		flag = " --account " + account
	}
	return strings.NewReplacer("{id}", shellWord(p.ID), "{account}", flag, "{by hand}", order.ByHand(p.Account)).Replace(advice[p.Kind].remedy)
}

var needsNoQuotes = regexp.MustCompile(`^[\w.:/+-]+$`)

// shellWord quotes text that a shell would split or expand. An operator's order numbers may hold anything.
func shellWord(text string) string {
	if needsNoQuotes.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// GroupProblems gathers the problems that share a title: by kind, as in [ProblemKinds], and then by account. A group keeps the order given.
func GroupProblems(all []Problem) (groups [][]Problem) {
	compare := func(a, b Problem) int {
		return cmp.Or(slices.Index(ProblemKinds, a.Kind)-slices.Index(ProblemKinds, b.Kind), strings.Compare(a.namedAccount(), b.namedAccount()))
	}
	for _, p := range all {
		i, known := slices.BinarySearchFunc(groups, p, func(group []Problem, p Problem) int { return compare(group[0], p) })
		if !known {
			groups = slices.Insert(groups, i, nil)
		}
		groups[i] = append(groups[i], p)
	}
	return groups
}
