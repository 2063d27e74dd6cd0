// Package cluster tests the built binary as several real processes that share one ledger.
package cluster

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/test/cluster/loopback"
	"github.com/despatchfeed/despatch/test/dbtest"
)

// patience only bounds a test that is failing.
const patience = 2 * time.Minute

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "despatch-cluster-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "despatch")
	dbtest.Main(m)
}

var build = sync.OnceValue(func() error {
	// go test would reuse an old result after a change to the sources, unless the test has looked at them.
	for _, dir := range []string{"cmd", "feed", "internal", "reconcile", "sqsdrain"} {
		if err := filepath.WalkDir("../../"+dir, func(_ string, _ os.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/despatch").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

type cluster struct {
	*loopback.Shop
	t        *testing.T
	location string
	ledger   *ledger.Ledger
}

func newCluster(t *testing.T, location, schedule string) *cluster {
	c := &cluster{t: t, location: location}
	c.Shop = loopback.Open(t, fmt.Sprintf("ledger: %q\nlisten: 127.0.0.1:0\nschedule: {%s}\n", location, schedule))
	c.Must(build())
	var err error
	c.ledger, err = ledger.Open(location)
	c.Must(err)
	t.Cleanup(func() { c.Must(c.ledger.Close()) })
	return c
}

func (c *cluster) await(what string, met func() bool) {
	c.t.Helper()
	for until := time.Now().Add(patience); !met(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(until) {
			c.t.Fatal("gave up waiting until " + what)
		}
	}
}

func (c *cluster) passes(kind string) []ledger.Pass {
	all, err := c.ledger.PassesSince(time.Time{})
	c.Must(err)
	return slices.DeleteFunc(all, func(p ledger.Pass) bool { return p.Kind != kind })
}

func (c *cluster) done(kind string) int {
	return len(slices.DeleteFunc(c.passes(kind), func(p ledger.Pass) bool { return !p.Outcome.Done() }))
}

// hold keeps the calls of an operation waiting until they are released.
func (c *cluster) hold(faults *sandbox.Faults, op string) (reached func() bool, release func()) {
	gate := make(chan struct{})
	faults.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Op == op {
			<-gate
		}
		return sandbox.Fault{}
	})
	release = sync.OnceFunc(func() { close(gate) })
	c.t.Cleanup(release)
	return func() bool { return faults.Calls()[op] > 0 }, release
}

// cutOffHolder ends the connection that holds the lock, and returns once the server has let it go.
func (c *cluster) cutOffHolder() {
	db, err := sql.Open("pgx", c.location)
	c.Must(err)
	defer db.Close()
	var ended bool
	c.Must(db.QueryRow(`SELECT pg_terminate_backend(pid, 60000) FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE locktype = 'advisory' AND datname = current_database()`).Scan(&ended))
	if !ended {
		c.t.Fatal("the connection did not end")
	}
}

type process struct {
	*exec.Cmd
	c      *cluster
	output string // a file
	exited chan struct{}
}

func (c *cluster) start(args ...string) *process { return c.startProgram(binary, args...) }

func (c *cluster) startProgram(program string, args ...string) *process {
	output, err := os.CreateTemp(c.Dir, "output-")
	c.Must(err)
	defer output.Close()
	p := &process{exec.Command(program, args...), c, output.Name(), make(chan struct{})}
	p.Stdout, p.Stderr = output, output
	for name, value := range c.Env {
		p.Env = append(p.Env, name+"="+value)
	}
	c.Must(p.Start())
	go func() {
		defer close(p.exited)
		_ = p.Wait() // its state has the exit code
	}()
	c.t.Cleanup(func() {
		if p.kill(); c.t.Failed() {
			c.t.Logf("%v said:\n%s", args, p.text())
		}
	})
	return p
}

// serve starts n servers, and waits until all are up.
func (c *cluster) serve(n int) (servers []*process) {
	for range n {
		servers = append(servers, c.start("serve"))
	}
	for _, p := range servers {
		c.await("serve is up", func() bool { return p.said("the status page is at") })
	}
	return servers
}

func (p *process) text() string {
	text, err := os.ReadFile(p.output)
	p.c.Must(err)
	return string(text)
}

func (p *process) said(phrase string) bool { return strings.Contains(p.text(), phrase) }

func (p *process) kill() {
	if err := p.Process.Kill(); !errors.Is(err, os.ErrProcessDone) {
		p.c.Must(err)
	}
	<-p.exited
}

func (p *process) expectExit(code int, phrases ...string) {
	p.c.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.c.t.Fatalf("%v has not ended", p.Args[1:])
	}
	if p.ProcessState.ExitCode() != code {
		p.c.t.Errorf("%v: %v, want exit %d", p.Args[1:], p.ProcessState, code)
	}
	for _, phrase := range phrases {
		if !p.said(phrase) {
			p.c.t.Errorf("%v did not say %q", p.Args[1:], phrase)
		}
	}
}

// terminate requires that SIGTERM ends each server with exit 0.
func (c *cluster) terminate(servers ...*process) {
	c.t.Helper()
	for _, p := range servers {
		c.Must(p.Process.Signal(syscall.SIGTERM))
	}
	for _, p := range servers {
		p.expectExit(0)
	}
}
