package job

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

// A MistakeError says that an operator asked for something that cannot be done as asked.
type MistakeError struct {
	Text string
	// Try, unless empty, is the arguments of a despatch command that would help.
	Try string
}

func (e *MistakeError) Error() string { return e.Text }

// A Proposal is what a retry would do. The operator sees it before its Requests go to [Job.Request].
type Proposal struct {
	Requests []*ledger.Request
	Parcels  []order.Record
	Notes    []string
	// Unmended are the problems that it will leave open.
	Unmended []Problem
}

// A Dismissal is what dismissing some orders and problems would do. Its JSON is part of the command line's contract.
type Dismissal struct {
	Requests []*ledger.Request `json:"-"`
	// Unsent counts the parcels that will never be confirmed.
	Unsent int `json:"unsent"`
	// AlreadySent counts the parcels that cannot be recalled, and may still be confirmed.
	AlreadySent int `json:"already_sent"`
}

// ProposeRetry checks a retry of an order, named as [Job.Identify] gives it, against the marketplace and the ledger. It records nothing.
func (j *Job) ProposeRetry(ctx context.Context, id string, amendment order.Amendment) (p Proposal, err error) {
	name, number := order.SplitID(id)
	account, configured := j.account(name)
	if !configured {
		return p, &MistakeError{Text: fmt.Sprintf("order %s is of the account %q, which is not configured", number, name)}
	}
	if typed := amendment.TrackingNumber; typed != "" && record.NoTrackingNumber(typed) {
		return p, &MistakeError{Text: fmt.Sprintf("--tracking %q is a link or has no digit in it, and the buyer would see it; give the number from the label", typed)}
	}
	r := &ledger.Request{Verb: ledger.RetryOrder, Target: id,
		Details: ledger.RequestDetails{Amendment: amendment, Carriers: j.Config.CarrierRules()}}
	limited, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	asked := time.Now()
	if found, err := account.Market.Orders(limited, []string{number}); err != nil {
		j.Log.Warn("could not read the order, so this goes by the ledger alone", zap.Error(err))
	} else {
		seen := found[0]
		r.Details.Seen, r.Details.SeenAt, r.Details.Settle = seen, asked, j.Config.Feed.Settle
		p.Notes = append(p.Notes, strings.TrimSpace(fmt.Sprintf("%s shows %s as %s %s", order.MarketName(name), number, seen.Status, strings.Join(seen.TrackingNumbers(), ", "))))
	}
	o, err := j.Ledger.Order(time.Now(), id)
	if err != nil {
		return p, err
	}
	if r.Details.Seen.Status == feed.NotFound && len(o.Parcels) == 0 {
		return p, &MistakeError{Text: fmt.Sprintf("neither %s nor the ledger has an order %s; check the number", order.MarketName(name), number)}
	}
	items := slices.Clone(amendment.Items)
	for _, known := range o.Parcels {
		items = append(items, known.Items...)
	}
	r.Details.SKUs = j.Config.Rules.SKUs.For(items)
	if err := r.Retry(o); err != nil {
		return p, &MistakeError{Text: err.Error(), Try: "retry --help"}
	}
	for _, owed := range o.Parcels {
		if owed.State == order.Owed || owed.State == order.Sent {
			shown := owed.Parcel
			shown.Items = o.ItemsOf(owed)
			p.Parcels = append(p.Parcels, order.Record{Parcel: shown, Account: name})
			_, warnings, _ := j.Config.Rules.Carriers.ResolveShipping(owed.Parcel)
			p.Notes = append(p.Notes, warnings...)
		}
	}
	p.Requests = []*ledger.Request{r}
	return p, nil
}

// ProposeRereading says what the kept unreadable messages give under today's configuration. It records nothing.
func (j *Job) ProposeRereading(ctx context.Context) (p Proposal, err error) {
	all, err := j.Reread(ctx)
	for _, kept := range all {
		if kept.Unreadable != "" {
			p.Unmended = append(p.Unmended, Problem{ID: kept.ID, Kind: ledger.UnreadableMessage, Detail: kept.Unreadable})
		}
		for _, r := range kept.Records {
			if r.Items = r.SKUs.Apply(r.Items); r.Left() {
				p.Parcels = append(p.Parcels, r)
			}
		}
		if kept.Unreadable == "" || len(kept.Records) > 0 {
			p.Requests = append(p.Requests, &ledger.Request{Verb: ledger.Reread, Target: kept.ID,
				Details: ledger.RequestDetails{Records: kept.Records, Whole: kept.Unreadable == ""}})
		}
	}
	p.Notes = append(p.Notes, fmt.Sprintf("%d of %s can be read now", len(all)-len(p.Unmended), plain.Count(len(all), "kept message")))
	return p, err
}

// ProposeDismissal takes orders and problems' ids, all of which the ledger must know. The account may be empty. It records nothing.
func (j *Job) ProposeDismissal(account string, targets ...string) (d Dismissal, err error) {
	for _, target := range targets {
		target, err := j.findTarget(strings.TrimSpace(plain.Text(target)), account)
		if err != nil {
			return d, err
		}
		problem, err := j.Ledger.Problem(target)
		if err != nil {
			return d, err
		}
		o, err := j.Ledger.Order(time.Now(), target)
		verb := ledger.DismissOrder
		switch {
		case err != nil:
			return d, err
		case len(o.Parcels) == 0 && problem.ID == "":
			return d, &MistakeError{Text: fmt.Sprintf("the ledger has no order or problem %q", target), Try: "status"}
		case len(o.Parcels) == 0 && order.ID(problem.Account, problem.OrderNumber) != target:
			verb = ledger.DismissProblem
		}
		d.Requests = append(d.Requests, &ledger.Request{Verb: verb, Target: target})
		for _, p := range o.Parcels {
			if p.State == order.Sent {
				d.AlreadySent++
			} else if !p.State.Settled() {
				d.Unsent++
			}
		}
	}
	return d, nil
}
