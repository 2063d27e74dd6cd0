package cluster

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// sideBySide runs subtests at once. They mostly wait, so t.Parallel's limit of one for each processor would only slow them.
func sideBySide(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

// An inbox is the webhook's receiver.
type inbox struct {
	mu     sync.Mutex
	alerts []string
}

func (in *inbox) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.alerts = append(in.alerts, string(body))
}

// stoppages returns the alerts which say that despatch cannot work.
func (in *inbox) stoppages() []string { return in.saying("cannot work") }

func (in *inbox) saying(phrase string) (found []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, alert := range in.alerts {
		if strings.Contains(alert, phrase) {
			found = append(found, alert)
		}
	}
	return found
}

// reachLedgerAt has commands use another location than the test's own, and alert to the inbox returned.
func (c *cluster) reachLedgerAt(location string, settings ...string) *inbox {
	in := &inbox{}
	webhook := httptest.NewServer(in)
	c.t.Cleanup(webhook.Close)
	c.Configure(fmt.Sprintf("ledger: %q\nlisten: 127.0.0.1:0\nalerts: {webhook_url: %q}\n%s\n", location, webhook.URL, strings.Join(settings, "\n")))
	return in
}

const everyFewSeconds = `schedule: {runs: ["@every 4s"]}`

func (c *cluster) awaitStoppage(in *inbox, cause string) {
	c.t.Helper()
	c.await("a person is alerted", func() bool { return len(in.stoppages()) > 0 })
	if alert := in.stoppages()[0]; !strings.Contains(alert, cause) {
		c.t.Errorf("the alert lacks %q: %s", cause, alert)
	}
}

// expectWorkToGoOn requires that a server confirms parcels that are queued now.
func (c *cluster) expectWorkToGoOn(server *process) {
	c.t.Helper()
	numbers := c.Despatch(3)
	c.await("the queue is empty", func() bool { return c.Queue.Counts().Total() == 0 })
	c.ExpectConfirmedOnce(numbers...)
	server.awaitHealthy()
}

func (c *cluster) execute(statement string) {
	c.t.Helper()
	db, err := sql.Open("pgx", c.location)
	c.Must(err)
	defer db.Close()
	_, err = db.Exec(statement)
	c.Must(err)
}

var pageAddress = regexp.MustCompile(`the status page is at (http://[^/]+)/`)

func (p *process) get(path string) (status int, body string) {
	p.c.t.Helper()
	reply, err := http.Get(pageAddress.FindStringSubmatch(p.text())[1] + path)
	p.c.Must(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	p.c.Must(err)
	return reply.StatusCode, string(text)
}

func (p *process) expectPage(path string, status int, phrase string) {
	p.c.t.Helper()
	if got, body := p.get(path); got != status || !strings.Contains(body, phrase) {
		p.c.t.Errorf("%s: want %d and %q, got %d: %s", path, status, phrase, got, body)
	}
}

func (p *process) awaitHealthy() {
	p.c.t.Helper()
	p.c.await("/healthz says 200", func() bool { got, _ := p.get("/healthz"); return got == http.StatusOK })
}
