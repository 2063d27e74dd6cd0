// Package doctor checks a configuration against the real services. It receives no message and confirms no parcel.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/alert"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// grace lets a check that has run out of time say why, before it is given up on.
const grace = 2 * time.Second

// A Status says how much a finding matters.
type Status string

// The statuses, from the mildest to the gravest.
const (
	OK            Status = "ok"
	Skipped       Status = "skipped"
	Warning       Status = "warning"
	Unsafe        Status = "unsafe" // it would make orders late
	Failed        Status = "failed" // a service cannot be reached, or refuses
	Misconfigured Status = "misconfigured"
)

var byGravity = []Status{OK, Skipped, Warning, Unsafe, Failed, Misconfigured}

// A Finding is one thing that a check saw. Only one that is OK has no fix.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// A Report is every finding, and the gravest of their statuses. Its JSON is part of the command line's contract.
type Report struct {
	Status   Status    `json:"status"`
	Findings []Finding `json:"findings"`
}

// A Doctor is what there is to check.
type Doctor struct {
	Config *config.Config
	Queue  sqsdrain.API
	Market Marketplace
	// Warehouses are in the order of the configuration's sources.
	Warehouses []job.Warehouse
	Notifier   *alert.Notifier
	// AWSFault and MarketFault say why those adapters could not be built, in which case they are not called.
	AWSFault, MarketFault error

	// Limit bounds each check. They all run at once.
	Limit         time.Duration
	SendTestAlert bool
}

type check struct {
	name string
	look func(context.Context, *notes)
}

// Examine runs every check that the settings allow, whatever the others find.
func (d *Doctor) Examine(ctx context.Context) Report {
	settings := notes{check: "settings"}
	queueSet, marketSet := d.checkSettings(&settings)
	ifSet := func(set bool, name string, look func(context.Context, *notes)) check {
		if !set {
			look = func(_ context.Context, n *notes) {
				n.add(Skipped, "not checked, since its settings are incomplete", "mend the settings above")
			}
		}
		return check{name, look}
	}
	remote := []check{
		ifSet(queueSet, "queue", d.checkQueue),
		ifSet(marketSet, "feeds", d.checkFeeds),
		ifSet(marketSet, "orders", d.checkOrders),
	}
	own := append(d.warehouseChecks(), check{"ledger", d.checkLedger}, check{"schedule", d.checkSchedule}, check{"alerts", d.checkAlerts})
	found := d.runAll(ctx, append(remote, own...))
	// The marketplace's time comes with its replies, so this goes last.
	clock := d.run(ctx, ifSet(marketSet, "clock", d.checkClock))

	r := Report{Status: OK, Findings: slices.Concat(settings.found, found, clock)}
	for _, f := range r.Findings {
		if slices.Index(byGravity, f.Status) > slices.Index(byGravity, r.Status) {
			r.Status = f.Status
		}
	}
	return r
}

func (d *Doctor) runAll(ctx context.Context, checks []check) []Finding {
	found := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		running.Go(func() { found[i] = d.run(ctx, c) })
	}
	running.Wait()
	return slices.Concat(found...)
}

// run leaves behind a check that does not heed its context, such as a read from a dead network mount.
func (d *Doctor) run(ctx context.Context, c check) []Finding {
	ctx, cancel := context.WithTimeout(ctx, d.Limit)
	defer cancel()
	done := make(chan []Finding, 1)
	go func() {
		n := notes{check: c.name}
		c.look(ctx, &n)
		done <- n.found
	}()
	select {
	case found := <-done:
		return found
	case <-ctx.Done():
	}
	select {
	case found := <-done:
		return found
	case <-time.After(grace):
		return []Finding{{c.name, Failed, "no answer within " + plain.Duration(d.Limit), "check that it can be reached from this machine, or allow longer with --timeout"}}
	}
}

// checkSettings reports whether the queue and the marketplace have what they need to be called.
func (d *Doctor) checkSettings(n *notes) (queueSet, marketSet bool) {
	_, _, secretsErr := d.Config.Amazon.Secrets()
	_, passwordErr := d.Config.ListenPassword()
	queueSet, marketSet = true, secretsErr == nil
	servicesErr := d.Config.RequireServices()
	if unset, ok := errors.AsType[*config.Error](servicesErr); ok {
		for _, p := range unset.Problems {
			queueSet = queueSet && !strings.HasPrefix(p.Text, "queue.")
			marketSet = marketSet && !strings.HasPrefix(p.Text, "amazon.")
		}
	}
	n.misconfigured(servicesErr)
	// An adapter's complaint about a setting that is not there would say the same thing twice.
	if queueSet && d.AWSFault != nil {
		n.advised(Misconfigured, d.AWSFault.Error(), "check AWS_PROFILE, the other AWS_ variables and the files in ~/.aws")
	}
	if servicesErr == nil {
		n.misconfigured(d.MarketFault)
	}
	n.misconfigured(secretsErr)
	n.misconfigured(passwordErr)
	if len(n.found) == 0 {
		n.ok("the configuration is complete, and its secrets can be read")
	}
	return queueSet && d.AWSFault == nil, marketSet && d.MarketFault == nil
}

// notes are the findings of one check.
type notes struct {
	check string
	found []Finding
}

func (n *notes) add(status Status, detail, fix string) {
	n.found = append(n.found, Finding{n.check, status, plain.Text(strings.ReplaceAll(detail, "\n", "; ")), plain.Text(fix)})
}

func (n *notes) ok(format string, args ...any) { n.add(OK, fmt.Sprintf(format, args...), "") }

// advised notes an error that ends with its own advice, after a semicolon. If it has none, fix stands in.
func (n *notes) advised(status Status, text, fix string) {
	if at := strings.LastIndex(text, "; "); at >= 0 && !strings.Contains(text, "\n") {
		text, fix = text[:at], text[at+2:]
	}
	n.add(status, text, fix)
}

// misconfigured notes each of the problems that err holds, if it is not nil.
func (n *notes) misconfigured(err error) {
	const fix = "mend that setting"
	if wrong, ok := errors.AsType[*config.Error](err); ok {
		for _, p := range wrong.Problems {
			n.advised(Misconfigured, (&config.Error{Problems: []config.Problem{p}}).Error(), fix)
		}
	} else if err != nil {
		n.advised(Misconfigured, err.Error(), fix)
	}
}
