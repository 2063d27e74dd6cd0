package ledger

import "strings"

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
	FeedErrors:        {"Amazon found errors in many of a feed's parcels", "despatch status"},
	TooManyParcels:    {"An order has too many parcels", "despatch dismiss {id} once the warehouse has mended its records"},
	MissedSlot:        {"Scheduled work was missed", "despatch status"},
	Incomplete:        {"The reconciliation is incomplete", "despatch doctor, and once the cause is mended: despatch reconcile"},
	FeedStuck:         {"A feed is past its wait", "despatch reconcile, which confirms directly what is due tonight"},
	OldMessage:        {"Old messages are still on the queue", "despatch status, then: despatch catch-up"},
	Missing:           {"Left the warehouse, and still unshipped at Amazon", "despatch retry {id}, or confirm it in Seller Central"},
	ParcelRefused:     {"A parcel was refused", "despatch order {id}, then: despatch retry {id} [--carrier NAME] [--tracking NUMBER]"},
	UnreadableMessage: {"A message cannot be read", "despatch retry --unreadable once message.fields or carriers fits it, or: despatch dismiss {id}"},
	BadRecord:         {"Warehouse rows cannot be read", "despatch reconcile once the rows are mended, or: despatch dismiss {id}"},
	NotDespatched:     {"Due, and nothing says that it left", "despatch retry {id} --carrier NAME --tracking NUMBER if it did leave, or: despatch dismiss {id}"},
	LabelVoided:       {"Confirmed with a label that is void", "despatch retry {id} --carrier NAME --tracking NUMBER if it left under another, or: despatch dismiss {id}"},
	LeftOut:           {"message.keep leaves out every message", "despatch catch-up once message.keep is mended, or if none of them is to be confirmed: despatch dismiss {id}"},
	UnknownOrder:      {"Amazon has no such order", "despatch retry RIGHT-NUMBER --carrier NAME --tracking NUMBER, then: despatch dismiss {id}"},
	OrderCancelled:    {"Left the warehouse, but the order is cancelled", "despatch dismiss {id} once the parcel is recalled or the buyer is told"},
	TrackingDiffers:   {"Amazon shows another tracking number", "despatch retry {id} --tracking NUMBER to replace it, or: despatch dismiss {id}"},
	LackingCodes:      {"Confirmed without its Transparency codes", "despatch dismiss {id} once the codes are added in Seller Central"},
	OtherMarketplace:  {"An order is of a marketplace that is not configured", "despatch reconcile once it is in other_marketplaces, or: despatch dismiss {id}"},
	ConsentEnding:     {"A seller's consent is about to end", "despatch doctor once the new refresh token and consent_date are set"},
	LateRate:          {"The late despatch rate is past 2%", "despatch report"},
}

// Title says in a few words what the kind means.
func (k ProblemKind) Title() string { return advice[k].title }

// Remedy is what to type.
func (p Problem) Remedy() string { return strings.ReplaceAll(advice[p.Kind].remedy, "{id}", p.ID) }
