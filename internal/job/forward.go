package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// forwardTimeout is how long a forward account's queue may go without acknowledging a copy.
const forwardTimeout = 30 * time.Second

// A forwarding is the copying of some messages to one account's queue.
type forwarding struct {
	account        config.Account
	wanted, copied []string
	failure        error
}

// forward copies the held messages to the queues of the forward accounts that they are for. It reports whether any now waits for fewer copies.
func (in *inbox) forward(ctx context.Context) (moved bool) {
	wanted := map[string][]string{}
	for id, m := range in.held {
		for _, name := range m.forward {
			if _, failed := in.unforwarded[name]; !failed && !in.pass.options.DryRun && ctx.Err() == nil {
				wanted[name] = append(wanted[name], id)
			}
		}
	}
	var (
		all     []*forwarding
		copying sync.WaitGroup
	)
	for name, ids := range wanted {
		if in.job.Config.Shadow { // The other program still gets its messages the old way.
			in.haveCopy(name, ids)
			moved = true
			continue
		}
		earlier, err := in.job.Ledger.Forwarded(name, ids)
		if in.pass.fail(err); err != nil {
			break
		}
		in.haveCopy(name, earlier)
		account, _ := in.job.Config.Account(name)
		f := &forwarding{account: account, wanted: slices.DeleteFunc(ids, func(id string) bool { return !slices.Contains(in.held[id].forward, name) })}
		all, moved = append(all, f), moved || len(earlier) > 0
		copying.Go(func() { f.copy(ctx, in.hold) })
	}
	copying.Wait()
	for _, f := range all {
		in.pass.fail(in.record(ctx, f))
		moved = moved || len(f.copied) > 0
	}
	return moved
}

// copy goes on for as long as the queue takes copies.
func (f *forwarding) copy(ctx context.Context, hold *sqsdrain.Hold) {
	for left := slices.Clone(f.wanted); len(left) > 0; {
		limited, cancel := context.WithTimeout(ctx, forwardTimeout)
		copied, err := hold.Forward(limited, f.account.QueueURL, left)
		cancel()
		f.copied, f.failure = append(f.copied, copied...), err
		if err == nil || len(copied) == 0 || ctx.Err() != nil {
			return
		}
		slices.Sort(copied)
		left = slices.DeleteFunc(left, func(id string) bool { _, found := slices.BinarySearch(copied, id); return found })
	}
}

// record commits the copies before their messages can be deleted, and keeps the account's problem in step.
func (in *inbox) record(ctx context.Context, f *forwarding) error {
	name, now := f.account.Name, time.Now()
	if err := in.job.Ledger.SaveForwarded(now, name, f.copied); err != nil {
		return err
	}
	in.haveCopy(name, f.copied)
	for _, id := range f.copied {
		in.forwarded[id] = true
	}
	problem := ledger.Problem{ID: ledger.ForwardID(name), Account: name, Kind: ledger.Outage, Deadline: in.pass.cutOff}
	switch {
	case f.failure == nil && len(f.copied) == 0, f.failure != nil && ctx.Err() != nil:
		return nil
	case f.failure == nil:
		return in.job.Ledger.Resolve(now, problem.ID)
	case errors.Is(f.failure, sqsdrain.ErrRefused):
		problem.Kind = ledger.Credentials
	}
	problem.Detail = fmt.Sprintf("%s could not be forwarded to the queue of %s, and stayed on ours: %v", plain.Count(len(f.wanted)-len(f.copied), "message"), name, f.failure)
	in.unforwarded[name] = problem.Detail
	return in.pass.raise(problem)
}

func (in *inbox) haveCopy(account string, ids []string) {
	for _, id := range ids {
		m := in.held[id]
		m.forward = slices.DeleteFunc(slices.Clone(m.forward), func(name string) bool { return name == account })
		in.held[id] = m
	}
}

// forwardingLeft says why any held message still lacks a copy.
func (in *inbox) forwardingLeft() (causes []string) {
	lacking := map[string]int{}
	for _, m := range in.held {
		for _, name := range m.forward {
			lacking[name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(lacking)) {
		causes = append(causes, cmp.Or(in.unforwarded[name], plain.Count(lacking[name], "message")+" still to be forwarded to the queue of "+name))
	}
	return causes
}
