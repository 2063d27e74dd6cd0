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

// guidance is what a person is told of one kind of problem, in an alert, on the page and on the command line alike.
type guidance struct {
	title  string
	advice string
	// commands are the arguments of despatch. Each runs as it stands, and the first does no harm if the advice was not read.
	commands []string
}

func guide(title, advice string, commands ...string) guidance {
	return guidance{title, advice, commands}
}

var guides = map[ProblemKind]guidance{
	Credentials: guide("{service} refuses our credentials",
		"Mend the credentials or their permissions. The parcels wait, and the next run confirms them.", "doctor", "catch-up"),
	Outage: guide("{service} does not answer",
		"The parcels wait, and the next run tries again. If a deadline is near, confirm its orders {by hand}.", "doctor", "catch-up"),
	FeedErrors: guide("{market} found errors in many of an upload's parcels",
		"Each of those parcels is being sent again by itself. Look for what they have in common.", "status"),
	TooManyParcels: guide("An order has too many parcels",
		"Have the warehouse mend its records, and then dismiss this.", "order {order}", "dismiss {id}"),
	MissedSlot: guide("A scheduled run or check was missed",
		"The work is being made up. Find out why despatch was not running.", "status"),
	Incomplete: guide("The nightly check could not cover every order",
		"Mend the cause, and then reconcile again.", "doctor", "reconcile"),
	FeedStuck: guide("{market} is slow to process an upload of confirmations",
		"Reconcile now to confirm tonight's orders one by one, without waiting for it.", "reconcile"),
	OldMessage: guide("Old messages are still on the queue",
		"Find out what holds them up before the queue discards them, and then run again.", "status", "catch-up"),
	Missing: guide("Left the warehouse, and still unshipped at {market}",
		"Retry it, or confirm it {by hand}.", "retry {id}"),
	ParcelRefused: guide("{market} refused a parcel",
		"Retry it, with another carrier or tracking number if that is what was refused.", "retry {id}", "order {id}"),
	UnreadableMessage: guide("A message from the warehouse cannot be read",
		"If it is about a parcel that left, enter that parcel by hand, or mend the settings and retry it. Otherwise dismiss it.", "retry --unreadable", "dismiss {id}"),
	BadRecord: guide("Warehouse rows cannot be read",
		"Reconcile again once the rows are mended. Dismiss this if they are not to be confirmed.", "reconcile", "dismiss {id}"),
	NotDespatched: guide("Due, and nothing says that it left",
		"If it did leave, retry it with its carrier and tracking number. Otherwise dismiss this.", "order {id}", "dismiss {id}"),
	LabelVoided: guide("Confirmed with a label that is void",
		"If it left under another label, retry it with that carrier and tracking number. Otherwise dismiss this.", "order {id}", "dismiss {id}"),
	LeftOut: guide("Every message is being left out by message.keep",
		"Mend message.keep, and then run again. Dismiss this if none of them is to be confirmed.", "catch-up", "dismiss {id}"),
	UnknownOrder: guide("{market} has no such order",
		"Retry the right order number with this parcel's carrier and tracking number, and then dismiss this.", "order {id}", "dismiss {id}"),
	OrderCancelled: guide("Left the warehouse, but the order is cancelled",
		"Recall the parcel or tell the buyer, and then dismiss this.", "order {id}", "dismiss {id}"),
	TrackingDiffers: guide("{market} shows another tracking number",
		"Retry it with the right tracking number to replace the one shown. Dismiss this if the one shown is right.", "order {id}", "dismiss {id}"),
	LackingCodes: guide("Confirmed without its Transparency codes",
		"Add the codes {by hand}, and then dismiss this.", "order {order}", "dismiss {id}"),
	OtherMarketplace: guide("An order is of a marketplace that is not configured",
		"Add the marketplace to other_marketplaces, and then reconcile again. Dismiss this if it is not to be checked.", "reconcile", "dismiss {id}"),
	ConsentEnding: guide("A seller's consent is about to end",
		"Renew the consent, and set the new refresh token and consent_date.", "doctor"),
	LateRate: guide("The late despatch rate is past 2%",
		"See which days and orders were late, and why.", "report{account}"),
}

// shadowGuides replaces the advice to retry an order, which a shadow refuses to do. The titles stay the same.
var shadowGuides = map[ProblemKind]guidance{
	Missing:         {advice: "Confirm it through the old job, or {by hand}.", commands: []string{"order {id}"}},
	ParcelRefused:   {advice: "Mend the cause before the switch, since despatch would not have confirmed this.", commands: []string{"order {id}", "dismiss {id}"}},
	NotDespatched:   {advice: "If it did leave, confirm it through the old job, or {by hand}. Otherwise dismiss this.", commands: []string{"order {id}", "dismiss {id}"}},
	LabelVoided:     {advice: "If it left under another label, correct the number {by hand}. Then dismiss this.", commands: []string{"order {id}", "dismiss {id}"}},
	UnknownOrder:    {advice: "Find the right order number, check that the old job has confirmed it, and then dismiss this.", commands: []string{"order {id}", "dismiss {id}"}},
	TrackingDiffers: {advice: "If the number shown is wrong, correct it {by hand}. Then dismiss this.", commands: []string{"order {id}", "dismiss {id}"}},
}

func (p Problem) guidance() guidance {
	if g, differs := shadowGuides[p.Kind]; differs && p.Shadow {
		return g
	}
	return guides[p.Kind]
}

// ForwardID names the problem of a forward account's queue.
func ForwardID(account string) string { return order.ID(account, "forward") }

// namedAccount is empty for the amazon account and for what belongs to no account.
func (p Problem) namedAccount() string {
	if p.Account == order.FirstAccount {
		return ""
	}
	return p.Account
}

// Title says in a few words what the problem's kind means, and at which account.
func (p Problem) Title() string {
	title := guides[p.Kind].title
	if p.namedAccount() != "" {
		if p.Kind == LateRate { // Its limit may not be Amazon's.
			title = "The late despatch rate at {market} is past half its limit"
		}
		if !strings.Contains(title, "{market}") && !strings.Contains(title, "{service}") {
			title = "{market}: " + title
		}
	}
	return strings.NewReplacer("{market}", order.MarketName(p.Account), "{service}", p.service()).Replace(title)
}

// service names what does not answer, or refuses the credentials.
func (p Problem) service() string {
	switch {
	case p.Account == "":
		return "The queue"
	case p.ID == ForwardID(p.Account):
		return "The queue of " + p.Account
	}
	return order.MarketName(p.Account)
}

// Advice says in words what to do. It holds for the page as well as for the command line.
func (p Problem) Advice() string {
	byHand := order.ByHand(p.Account)
	if p.Account == "" || p.ID == ForwardID(p.Account) {
		byHand = "at the marketplace"
	}
	return strings.ReplaceAll(p.guidance().advice, "{by hand}", byHand)
}

// Commands lists what to type in order to follow the advice. Each runs as it stands.
func (p Problem) Commands() (commands []string) {
	flag := ""
	if account := p.namedAccount(); account != "" {
		flag = " --account " + account
	}
	values := strings.NewReplacer("{id}", ShellWord(p.ID), "{order}", ShellWord(order.ID(p.Account, p.OrderNumber)), "{account}", flag)
	for _, arguments := range p.guidance().commands {
		if p.OrderNumber != "" || !strings.Contains(arguments, "{order}") {
			commands = append(commands, "despatch "+values.Replace(arguments))
		}
	}
	return commands
}

// CommandsFor is [Problem.Commands] for problems of one account and kind. A retry names all of their orders, if they are few.
func CommandsFor(group []Problem) []string {
	const mostNamed = 20
	first, commands := group[0], group[0].Commands()
	switch {
	case first.Shadow, first.Kind != ParcelRefused && first.Kind != Missing:
	case len(group) <= mostNamed:
		for _, p := range group[1:] {
			commands[0] += " " + ShellWord(p.ID)
		}
	case first.Kind == ParcelRefused:
		commands[0] = "despatch retry --refused --account " + cmp.Or(first.Account, order.FirstAccount)
	}
	return commands
}

// Remedy is the first of [Problem.Commands].
func (p Problem) Remedy() string { return append(p.Commands(), "despatch status")[0] }

var needsNoQuotes = regexp.MustCompile(`^[\w.:/+-]+$`)

// ShellWord quotes text that a shell would split or expand. An operator's order numbers may hold anything.
func ShellWord(text string) string {
	if needsNoQuotes.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// GroupProblems gathers the problems that share a title: by kind, as in [ProblemKinds], and then by account. A group keeps the order given.
func GroupProblems(all []Problem) (groups [][]Problem) {
	compare := func(a, b Problem) int {
		return cmp.Or(slices.Index(ProblemKinds, a.Kind)-slices.Index(ProblemKinds, b.Kind), strings.Compare(a.namedAccount(), b.namedAccount()), strings.Compare(a.Title(), b.Title()))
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
