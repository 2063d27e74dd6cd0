package web

import (
	"net/url"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
)

// A link is drawn as a button. One that leads to an action leads to the page that asks first.
type link struct{ Label, URL string }

func linkTo(label, path, key, value string) link {
	return link{label, path + "?" + url.Values{key: {value}}.Encode()}
}

// offersActions reports whether a visitor is shown buttons. They take someone who has yet to sign in to the form first.
func offersActions(v visitor) bool { return v.MayAct || v.CanSignIn }

func (f frame) OffersActions() bool { return offersActions(f.Visitor) }

// retryLabels has the kinds of an order's problem that a retry can mend.
var retryLabels = map[ledger.ProblemKind]string{
	ledger.ParcelRefused: "Retry", ledger.Missing: "Retry", ledger.NotDespatched: "Confirm that it left",
	ledger.LabelVoided: "Give the new label", ledger.TrackingDiffers: "Correct the number",
}

// problemActions has a button for each command of a problem's advice that the page can carry out.
func (s *site) problemActions(v visitor, p ledger.Problem) (links []link) {
	if !offersActions(v) {
		return nil
	}
	advises := func(verb string) bool {
		return slices.ContainsFunc(p.Commands(), func(command string) bool { return strings.HasPrefix(command, "despatch "+verb) })
	}
	if label := retryLabels[p.Kind]; label != "" && !s.Config.Shadow {
		links = append(links, linkTo(label, "retry", "order", p.ID))
	}
	if p.Kind == ledger.UnreadableMessage {
		links = append(links, linkTo("Read the message", "message", "id", p.ID))
	}
	if advises("catch-up") {
		links = append(links, link{"Run now", "run"})
	}
	if advises("reconcile") {
		links = append(links, link{"Reconcile now", "reconcile"})
	}
	if p.Kind == ledger.LateRate {
		links = append(links, link{"See the late rate", "./#rate"})
	}
	if (p.Kind == ledger.Outage || p.Kind == ledger.Credentials || p.Kind == ledger.FeedStuck) && s.takesFile(p.Account) {
		links = append(links, linkTo("Confirm by file", "upload", "account", p.Account))
	}
	return append(links, linkTo("Dismiss", "dismiss", "id", p.ID))
}

// takesFile reports whether an account's parcels can be confirmed by uploading a file in Seller Central.
func (s *site) takesFile(account string) bool {
	a, _ := s.Config.Account(account)
	return a.Kind == config.Amazon && !s.Config.Shadow
}

func (s *site) causeActions(v visitor, c report.Cause) (links []link) {
	if len(c.Problems) == 1 || !offersActions(v) {
		return nil
	}
	all := "all " + number(len(c.Problems))
	// The other kinds need values that differ from order to order.
	switch kind := c.First().Kind; {
	case kind == ledger.UnreadableMessage:
		links = append(links, linkTo("Read "+all, "message", "cause", c.ID))
	case (kind == ledger.ParcelRefused || kind == ledger.Missing) && !s.Config.Shadow:
		links = append(links, linkTo("Retry "+all, "retry", "cause", c.ID))
	}
	return append(links, linkTo("Dismiss "+all, "dismiss", "cause", c.ID))
}

// orderActions are for an order that has no problem. It may still be sent sooner, corrected, or confirmed without a record.
func (s *site) orderActions(v visitor, o report.Order) []link {
	has := func(states ...order.State) bool {
		return slices.ContainsFunc(o.Parcels, func(p report.Parcel) bool { return slices.Contains(states, p.State) })
	}
	label := "Confirm that it left"
	switch {
	case o.Problem != nil || s.Config.Shadow || !offersActions(v) || o.Verdict == report.NotCounted && len(o.Parcels) == 0:
		return nil
	case has(order.Owed, order.Sent, order.Refused):
		label = "Send it now"
	case has(order.Confirmed):
		label = "Correct the carrier or number"
	case len(o.Parcels) > 0:
		label = "Retry"
	}
	return []link{linkTo(label, "retry", "order", o.ID())}
}
