// Package world is a seller's whole evening on virtual time, for tests: a warehouse, the simulated queue and marketplaces,
// and despatch itself through its real SDK, client and ledger. It holds despatch to its promises by looking only from outside.
package world

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
)

// Setup describes a world. The zero value is a healthy Tuesday in October, with a standard queue.
type Setup struct {
	Seed uint64
	// Date is the first day, as 2006-01-02.
	Date string
	// Group makes the queue FIFO, and gives the group of an order's messages from its id.
	Group        func(order string) string
	NoDeadLetter bool
	// Postgres is the URL of an empty database to keep the ledger in. Without it the ledger is a SQLite file.
	Postgres string
	// Config is YAML for keys that the world leaves at their defaults.
	Config string
	Market amazonsim.Settings
	// Channels are where the seller sells beside Amazon's home marketplace.
	Channels []Channel
	Ebay     ebaysim.Settings
	// Mirakl is for both operators. The world sets Shipments.
	Mirakl miraklsim.Settings
	// Planted is for tests of the checker itself: a broken promise does not fail the test.
	Planted bool
	// NoFeeds hides Amazon's feeds from despatch, as at a marketplace that has none.
	NoFeeds bool
	// ForbidPanics fails the story on a panic that despatch recovers from.
	ForbidPanics bool
	// Quiet leaves the log out of a failure's report.
	Quiet bool
}

// A World is used inside its own synctest bubble.
type World struct {
	T                  *testing.T
	Config             *config.Config
	AWS                *awssim.Server
	Queue, DeadLetters *awssim.Queue
	Market             *amazonsim.Server
	// Each of these is nil unless the Setup has its channel. Forwarded is Shop's queue.
	Ebay          *ebaysim.Server
	BQ, Decathlon *miraklsim.Server
	Forwarded     *awssim.Queue
	// Webhook spoils the calls to the alert webhook.
	Webhook sandbox.Faults
	// Dir holds the ledger and the exports.
	Dir string
	// NoFeeds is the Setup's.
	NoFeeds bool

	ledger       string
	group        func(order string) string
	forbidPanics bool
	channels     []Channel
	accounts     []*account

	mu              sync.Mutex
	parcels         map[string][]*Parcel // by order id
	bodies          map[string][]*Parcel
	toForward       []awssim.Message // as sent
	dismissed       []string         // orders and problems
	alerts, cleared []Alert
	beats           []time.Time
	broken          []string
	log             []string

	// The rest is what the checker has seen. Every list of times is in order.
	passes         []ledger.Pass
	placed         map[string]time.Time   // by order id
	reads, retries map[string][]time.Time // by order id
	lastRead       map[string][]string    // the orders in each account's last reading
	faults         map[service][]time.Time
	answered       map[service][]time.Time
	deaths         []period
}

// Play runs a story from 17:00 on the first day, and fails the test if a promise is broken on the way.
func Play(t *testing.T, setup Setup, story func(*World)) {
	t.Helper()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		w := build(t, setup, dir)
		defer func() {
			if t.Failed() && !setup.Quiet {
				w.dumpLog()
			}
		}()
		story(w)
		if broken := w.Broken(); len(broken) > 0 && !setup.Planted {
			t.Errorf("broken promises:\n  %s", strings.Join(broken[:min(len(broken), 10)], "\n  "))
		}
		time.Sleep(5 * time.Minute) // calls whose client has gone are still being served
	})
}

func build(t *testing.T, setup Setup, dir string) *World {
	w := &World{T: t, Dir: dir, AWS: awssim.New(setup.Seed), parcels: map[string][]*Parcel{}, bodies: map[string][]*Parcel{},
		NoFeeds: setup.NoFeeds, forbidPanics: setup.ForbidPanics, placed: map[string]time.Time{}, reads: map[string][]time.Time{}, retries: map[string][]time.Time{},
		faults: map[service][]time.Time{}, answered: map[service][]time.Time{}, lastRead: map[string][]string{}, channels: setup.Channels}
	w.ledger = cmp.Or(setup.Postgres, filepath.Join(dir, "despatch.db"))
	suffix := ""
	if w.group = setup.Group; w.group != nil {
		suffix = ".fifo"
	}
	queue := awssim.QueueConfig{Name: "despatches" + suffix, Retention: 14 * 24 * time.Hour}
	if !setup.NoDeadLetter {
		w.DeadLetters = w.AWS.CreateQueue(awssim.QueueConfig{Name: "dead" + suffix, Retention: queue.Retention})
		queue.DeadLetter, queue.MaxReceives = w.DeadLetters, 100
	}
	w.Queue = w.AWS.CreateQueue(queue)
	w.AWS.OnDelete(w.checkDelete)
	if w.Has(Shop) {
		w.Forwarded = w.AWS.CreateQueue(awssim.QueueConfig{Name: "shop" + suffix, Retention: queue.Retention})
	}
	w.writeSecrets()
	w.Configure(setup.Config)

	if setup.Date == "" {
		setup.Date = "2026-10-06"
	}
	start, err := time.ParseInLocation(time.DateOnly+" 15", setup.Date+" 17", w.Config.Calendar.Zone())
	w.Must(err)
	time.Sleep(time.Until(start))
	w.openAccounts(setup)
	w.Export()
	return w
}

// Configure rewrites the configuration, for the processes that start from now on. edits are pairs of old and new text in the accounts' keys.
func (w *World) Configure(extra string, edits ...string) {
	cfg, err := config.Parse(fmt.Appendf(nil, `
queue: {url: %q}
%s
alerts: {webhook_url: "http://127.0.0.1/hook", heartbeat_url: "http://127.0.0.1/hook"}
warehouse: [{name: Leeds, file: "despatches-{date}.csv"}]
carriers: {Second class: {code: Royal Mail, service: 2nd Class, untracked: true}}
%s`, w.Queue.URL(), strings.NewReplacer(edits...).Replace(w.accountsYAML()), extra), w.Dir)
	w.Must(err)
	w.Config = cfg
}

// Must ends the test on an error.
func (w *World) Must(err error) {
	if w.T.Helper(); err != nil {
		w.T.Fatal(err)
	}
}

// At is a time of the present day, such as "23:40". "24:00" is its end.
func (w *World) At(clock string) time.Time {
	var hour, minute int
	_, err := fmt.Sscanf(clock, "%d:%d", &hour, &minute)
	w.Must(err)
	y, m, d := time.Now().In(w.Config.Calendar.Zone()).Date()
	return time.Date(y, m, d, hour, minute, 0, 0, w.Config.Calendar.Zone())
}

// Until lets time pass. "41:00" is 17:00 tomorrow.
func (w *World) Until(clock string) { time.Sleep(time.Until(w.At(clock))) }

// Ledger opens the ledger for a look inside.
func (w *World) Ledger(look func(*ledger.Ledger)) {
	l, err := ledger.Open(w.ledger)
	w.Must(err)
	defer l.Close()
	look(l)
}

// Alerts returns the alerts delivered so far that contain all the words.
func (w *World) Alerts(words ...string) []Alert {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.alerts), func(a Alert) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(a.Text, word) })
	})
}

// Beats returns the times at which the heartbeat was called.
func (w *World) Beats() []time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.beats)
}

func (w *World) serveWebhook(reply http.ResponseWriter, r *http.Request) {
	w.Webhook.Serve(reply, r, r.Method, http.ResponseWriter.WriteHeader, func(_ http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		defer w.mu.Unlock()
		a := Alert{At: time.Now()}
		if r.Method == http.MethodGet {
			w.beats = append(w.beats, a.At)
		} else if json.NewDecoder(r.Body).Decode(&a) == nil {
			w.hear(a)
		}
	})
}

// Heal ends every fault.
func (w *World) Heal() {
	w.AWS.Inject(nil)
	w.AWS.SetQuirks(awssim.Quirks{})
	for _, a := range w.accounts {
		a.faults.Inject(nil)
	}
	w.Webhook.Inject(nil)
	w.Market.Change(func(s *amazonsim.Settings) {
		s.Stuck, s.Outcome, s.SecretRevoked, s.SecretOverdue, s.QueueTime = "", nil, false, false, min(s.QueueTime, time.Minute)
	})
	if w.Forwarded != nil {
		w.Forwarded.BreakKey("")
	}
	if w.Ebay != nil {
		w.Ebay.Change(func(s *ebaysim.Settings) {
			s.QuotaSpent, s.Suspended, s.SecretRevoked, s.ConsentEnded = false, false, false, false
		})
	}
	for _, operator := range []*miraklsim.Server{w.BQ, w.Decathlon} {
		if operator != nil {
			operator.Change(func(s *miraklsim.Settings) { s.KeyRevoked = false })
		}
	}
}

// Fail spoils every call of the named operations, or of all if none is named.
func Fail(fault sandbox.Fault, operations ...string) func(sandbox.Call) sandbox.Fault {
	return func(call sandbox.Call) sandbox.Fault {
		if len(operations) == 0 || slices.Contains(operations, call.Op) {
			return fault
		}
		return sandbox.Fault{}
	}
}

// FailOnce spoils the first call of an operation.
func FailOnce(fault sandbox.Fault, operation string) func(sandbox.Call) sandbox.Fault {
	return func(call sandbox.Call) sandbox.Fault {
		if call == (sandbox.Call{Op: operation, N: 1}) {
			return fault
		}
		return sandbox.Fault{}
	}
}
