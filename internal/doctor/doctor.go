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

// The statuses, from the mildest to the worst.
const (
	OK            Status = "ok"
	Skipped       Status = "skipped"
	Warning       Status = "warning"
	Unsafe        Status = "unsafe" // it would make orders late
	Failed        Status = "failed" // a service cannot be reached, or refuses
	Misconfigured Status = "misconfigured"
)

var bySeverity = []Status{OK, Skipped, Warning, Unsafe, Failed, Misconfigured}

// A Finding is one thing that a check saw. Only one that is OK has no fix.
type Finding struct {
	Check string `json:"check"`
	// Account is empty for what belongs to the whole shop.
	Account string `json:"account,omitempty"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitempty"`
}

// A Report is every finding, and the worst of their statuses. Its JSON is part of the command line's contract.
type Report struct {
	Status   Status    `json:"status"`
	Findings []Finding `json:"findings"`
}

// A Doctor is what there is to check.
type Doctor struct {
	Config *config.Config
	Queue  sqsdrain.API
	// Payloads reads the buckets in queue.payload_buckets.
	Payloads sqsdrain.ObjectGetter
	// Markets has each account's adapter by the account's name, if it could be built.
	Markets map[string]Marketplace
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
	name, account string
	look          func(context.Context, *notes)
}

// onlyIf skips a check whose settings are incomplete.
func (c check) onlyIf(set bool) check {
	if !set {
		c.look = func(_ context.Context, n *notes) {
			n.add(Skipped, "not checked, since its settings are incomplete", "mend the settings above")
		}
	}
	return c
}

// Examine runs every check that the settings allow, whatever the others find.
func (d *Doctor) Examine(ctx context.Context) Report {
	settings := d.checkSettings()
	checks := []check{check{"queue", "", d.checkQueue}.onlyIf(d.canCallAWS())}
	if d.Config.Shadow {
		checks = append(checks, check{"shadow", "", d.checkShadow})
	}
	for _, bucket := range d.Config.Queue.PayloadBuckets {
		look := func(ctx context.Context, n *notes) { d.checkPayloadBucket(ctx, n, bucket) }
		checks = append(checks, check{"payloads", "", look}.onlyIf(d.canCallAWS()))
	}
	var clocks []check
	for _, settings := range d.Config.All {
		if settings.Kind == config.Forward {
			look := func(ctx context.Context, n *notes) { d.checkForward(ctx, n, settings) }
			checks = append(checks, check{"forward", settings.Name, look}.onlyIf(d.canCallAWS() && settings.Complete()))
			continue
		}
		a := account{settings, d.Markets[settings.Name], d.Config.Calendar.OfAccount(settings.Name)}
		checks, clocks = append(checks, a.checks()...), append(clocks, a.remote("clock", a.checkClock))
	}
	checks = slices.Concat(checks, d.warehouseChecks(), []check{{"ledger", "", d.checkLedger}, {"schedule", "", d.checkSchedule}, {"alerts", "", d.checkAlerts}}, d.signInChecks())
	found := d.runAll(ctx, checks)

	// A marketplace's time comes with its replies, so the clocks go last.
	r := Report{Status: OK, Findings: slices.Concat(settings, found, d.runAll(ctx, clocks))}
	for _, f := range r.Findings {
		if slices.Index(bySeverity, f.Status) > slices.Index(bySeverity, r.Status) {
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
		n := notes{check: c.name, account: c.account}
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
		return []Finding{{c.name, c.account, Failed, "no answer within " + plain.Duration(d.Limit), "check that it can be reached from this machine, or allow longer with --timeout"}}
	}
}

func (d *Doctor) canCallAWS() bool { return d.Config.HasQueue() && d.AWSFault == nil }

func (d *Doctor) checkSettings() []Finding {
	n := notes{check: "settings"}
	servicesErr := d.Config.RequireServices()
	n.misconfigured(servicesErr)
	// An adapter's complaint about a setting that is not there would say the same thing twice.
	if d.Config.HasQueue() && d.AWSFault != nil {
		n.advised(Misconfigured, d.AWSFault.Error(), "check AWS_PROFILE, the other AWS_ variables and the files in ~/.aws")
	}
	if servicesErr == nil {
		n.misconfigured(d.MarketFault)
	}
	for _, a := range d.Config.All {
		n.account = a.Name
		n.misconfigured(a.RequireSecrets())
	}
	n.account = ""
	_, passwordErr := d.Config.ListenPassword()
	n.misconfigured(passwordErr)
	if len(n.found) == 0 {
		n.ok("the configuration is complete, and its secrets can be read")
	}
	return n.found
}

// notes are the findings of one check.
type notes struct {
	check, account string
	found          []Finding
}

func (n *notes) add(status Status, detail, fix string) {
	n.found = append(n.found, Finding{n.check, n.account, status, plain.Text(strings.ReplaceAll(detail, "\n", "; ")), plain.Text(fix)})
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
