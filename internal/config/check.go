package config

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sqsurl"
)

const (
	// sqsRetentionDays is the longest that a message can wait, and so come back as a repeat.
	sqsRetentionDays = 14
	// historyMarginDays also brings the least history up to the 30 days of the late rate.
	historyMarginDays = 16
)

var bucketName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// check reports all that is wrong, and sets the derived fields.
func (c *Config) check(p *problems) {
	zone := loadZone(p, "timezone", c.Timezone)
	c.checkLedger(p)
	c.Queue.check(p)
	c.checkAccounts(p)
	c.Feed.check(p)
	c.Alerts.check(p)
	c.checkPublicURL(p)
	c.checkDays(p)
	c.checkSources(p, zone)
	c.buildCalendar(p, zone)
	c.buildReader(p, zone)
	_, port, err := net.SplitHostPort(c.Listen)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		p.add("listen", "must be an address and a port, such as 127.0.0.1:8480")
	}
}

// loadZone falls back on UTC, so that the other checks can go on.
func loadZone(p *problems, key, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		p.add(key, "is %q, which is not a time zone; use a name such as Europe/London", name)
		return time.UTC
	}
	return zone
}

func (c *Config) checkLedger(p *problems) {
	c.Ledger, _ = sqlitePath(c.Ledger)
	switch {
	case isPostgres(c.Ledger):
		checkDatabaseURL(p, "ledger", c.Ledger)
	case c.Ledger == "" || c.Ledger == ":memory:" || strings.Contains(c.Ledger, "://") || strings.Contains(c.Ledger, "password="):
		p.add("ledger", "must be the path of a file, or a postgres:// URL")
	case c.LedgerPasswordFile != "":
		p.add("ledger_password_file", "is only for a postgres:// ledger; remove it")
	}
}

func isPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// checkDatabaseURL never shows the URL, which may hold a password.
func checkDatabaseURL(p *problems, key, location string) {
	if _, err := url.Parse(location); err != nil {
		p.add(key, "is not a valid URL; write it like SCHEME://USER@HOST:PORT/DATABASE, and give the password in a file or the environment")
	}
}

// checkWebURL never shows the URL: that of a webhook is a secret.
func checkWebURL(p *problems, key, value string) {
	if value != "" && !market.IsWebURL(value) {
		p.add(key, "must be a URL that begins https:// or http://")
	}
}

func checkQueueURL(p *problems, key, value string) {
	if u, _ := url.Parse(value); value != "" && (!market.IsWebURL(value) || strings.Trim(u.Path, "/") == "") {
		p.add(key, "must be a queue's URL, not its name or ARN, such as https://sqs.eu-west-2.amazonaws.com/123456789012/despatches")
	}
}

// SameQueue reports whether two URLs name one queue. SQS has several hosts for each region.
func SameQueue(a, b string) bool {
	identify := func(location string) string {
		u, err := url.Parse(location)
		if err != nil {
			return location
		}
		return cmp.Or(Queue{URL: location}.Region(), strings.ToLower(u.Host)) + strings.TrimRight(u.Path, "/")
	}
	return a != "" && identify(a) == identify(b)
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func (q Queue) check(p *problems) {
	checkQueueURL(p, "queue.url", q.URL)
	checkQueueURL(p, "queue.dead_letter_url", q.DeadLetterURL)
	if SameQueue(q.URL, q.DeadLetterURL) {
		p.add("queue.dead_letter_url", "is the queue itself, so unreadable messages would go round for ever; name another queue")
	}
	switch {
	case q.Wait < time.Second || q.Wait > 20*time.Second || q.Wait%time.Second != 0:
		p.add("queue.wait", "must be whole seconds from 1s to 20s: SQS allows no more, and a short poll can miss messages")
	case q.MaxDrain/q.Wait < time.Duration(q.EmptyPolls):
		p.add("queue.max_drain", "must allow for %d empty polls of %s, or no drain could see that the queue is empty", q.EmptyPolls, q.Wait)
	}
	if q.EmptyPolls < 2 {
		p.add("queue.empty_polls", "must be at least 2: one empty reply does not prove an empty queue")
	}
	if q.Visibility < 2*time.Second || q.Visibility > 12*time.Hour {
		p.add("queue.visibility", "must be from 2s, which leaves time to extend it, to SQS's limit of 12h")
	}
	for i, bucket := range q.PayloadBuckets {
		if !bucketName.MatchString(bucket) {
			p.add(entryKey("queue.payload_buckets", i), "must be a bucket's bare name, with no s3://, path or wildcard")
		}
	}
}

// Region is the AWS region in the host of the queue's URL, or "" if it names none.
func (q Queue) Region() string { return sqsurl.Region(q.URL) }

func (f Feed) check(p *problems) {
	if f.Poll <= 0 {
		p.add("feed.poll", "must be more than 0s")
	}
	if f.Settle <= 0 {
		p.add("feed.settle", "must be more than 0s, or a confirmation that has yet to show would be sent again")
	}
	switch {
	case f.Wait <= 0 || f.Wait >= 12*time.Hour:
		p.add("feed.wait", "must be more than 0s, and under the 12h for which SQS lets a message be held")
	case f.Poll >= f.Wait:
		p.add("feed.poll", "(%s) must be shorter than feed.wait (%s), or a run ends before it sees the report", f.Poll, f.Wait)
	}
}

func (c *Config) checkDays(p *problems) {
	least := max(c.Reconcile.LookbackDays, sqsRetentionDays) + historyMarginDays
	switch {
	case c.Reconcile.LookbackDays < 0 || c.Reconcile.LookbackDays > 365:
		p.add("reconcile.lookback_days", "must be from 0 to 365")
	case c.History.KeepDays < least || c.History.KeepDays > 36500:
		p.add("history.keep_days", "must be from %d to 36500: the ledger has to outlast reconcile.lookback_days and SQS's %d days, or an old record would look new",
			least, sqsRetentionDays)
	}
}
