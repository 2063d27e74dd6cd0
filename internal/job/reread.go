package job

import (
	"context"
	"fmt"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// ProposeRereading says what kept unreadable messages give under today's configuration. With no ids it takes all whose problems are open.
// It records nothing.
func (j *Job) ProposeRereading(ctx context.Context, ids ...string) (p Proposal, err error) {
	if len(ids) == 0 {
		if ids, err = j.Ledger.OpenUnreadableIDs(); err != nil {
			return p, err
		}
	}
	books := newBooks(j.Ledger)
	for _, id := range ids {
		c, err := j.reread(ctx, id, books)
		if err != nil {
			return p, err
		}
		if c.unreadable != "" {
			p.Unmended = append(p.Unmended, Problem{ID: id, Kind: ledger.UnreadableMessage, Detail: c.unreadable})
		}
		for _, r := range c.records {
			if r.Items = r.SKUs.Apply(r.Items); r.Left() {
				p.Parcels = append(p.Parcels, r)
				p.basis = append(p.basis, fmt.Sprint(order.ID(r.Account, r.OrderNumber), r.Shipping, r.TrackingNumber, r.Items, r.Replaces))
			}
		}
		if c.unreadable == "" || len(c.records) > 0 {
			p.Requests = append(p.Requests, &ledger.Request{Verb: ledger.Reread, Target: id,
				Details: ledger.RequestDetails{Records: c.records, Whole: c.unreadable == ""}})
			p.basis = append(p.basis, id)
		}
	}
	p.Notes = append(p.Notes, fmt.Sprintf("%d of %s can be read now", len(ids)-len(p.Unmended), plain.Count(len(ids), "kept message")))
	return p, nil
}

func (j *Job) reread(ctx context.Context, id string, books *Books) (c contents, err error) {
	kept, err := j.Ledger.Unreadable(id)
	if err != nil {
		return c, err
	}
	if kept.ID == "" {
		return c, &MistakeError{Text: "the ledger keeps no message " + plain.Quote(id), Try: "status"}
	}
	c = j.read(ctx, j.Unwrapper, sqsdrain.Message{ID: kept.MessageID, Body: string(kept.Body), Attributes: kept.Attributes, SentAt: kept.SentAt}, books)
	if ledger.IsFailure(c.postponed) {
		return c, c.postponed
	}
	if c.postponed != nil {
		c.unreadable = fmt.Sprintf("its payload could not be fetched: %v", c.postponed)
	}
	for _, name := range c.forward {
		copied, err := j.Ledger.Forwarded(name, []string{kept.MessageID})
		if err != nil {
			return c, err
		}
		if len(copied) == 0 && c.unreadable == "" {
			c.unreadable = "it is now for " + name + ", to which only a message on the queue can be forwarded; move it back from the dead-letter queue"
		}
	}
	return c, nil
}
