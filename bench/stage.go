package main

import (
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	latency = 15 * time.Millisecond
	// shortWait is the shortest queue.wait, which is all that the closing polls spend their time on.
	shortWait = time.Second
)

// A stage is a full queue and a marketplace on loopback. Times are taken at the server, so that no contender's start-up counts.
type stage struct {
	queue         *awssim.Queue
	orders        *ordersim.Store
	cloud, market *httptest.Server
	dir           string
	settings      string // the account's
	wait          time.Duration

	mu                                    sync.Mutex
	firstReceive, firstDelete, lastDelete time.Time
	polled                                time.Time // when the counters were last read, after the closing polls
}

// A marketplace is a simulator, and what it takes to sell there.
type marketplace struct {
	handler     http.Handler
	orders      *ordersim.Store
	orderNumber func(i int) string
	settings    func(url string) string
}

// newStage has n Amazon parcels.
func newStage(n int) *stage {
	sim := amazonsim.New(amazonsim.Settings{})
	return newStageAt(n, marketplace{
		handler: sim, orders: &sim.Store,
		orderNumber: func(i int) string { return fmt.Sprintf("203-%07d-%07d", rand.IntN(10_000_000), i) },
		settings: func(url string) string {
			return fmt.Sprintf("amazon: {seller_id: %s, marketplace_id: %s, client_id: %s, endpoint: %q, token_url: %q}",
				amazonsim.SellerID, amazonsim.MarketplaceID, amazonsim.ClientID, url, url+amazonsim.TokenPath)
		},
	})
}

func newStageAt(n int, market marketplace) *stage {
	cloud := awssim.New(1)
	s := &stage{orders: market.orders, wait: shortWait, queue: cloud.CreateQueue(awssim.QueueConfig{Name: "bench", Visibility: 5 * time.Minute})}
	for i := range n {
		number := market.orderNumber(i)
		market.orders.Place(ordersim.Order{Number: number, Deadline: time.Now().Add(24 * time.Hour)})
		s.queue.Send(fmt.Sprintf(`{"order_number": %q, "carrier": "DPD", "tracking_number": "1550%010d", "warehouse": "Leeds"}`, number, rand.Int64N(1e10)))
	}
	cloud.Inject(func(call sandbox.Call) sandbox.Fault {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch now := time.Now(); {
		case call.Op == "ReceiveMessage" && call.N == 1:
			s.firstReceive = now
		case call.Op == "GetQueueAttributes":
			s.polled = now
		case call.Op == "DeleteMessageBatch":
			if s.lastDelete = now.Add(latency); call.N == 1 {
				s.firstDelete = now
			}
		}
		return sandbox.Fault{Delay: latency}
	})
	s.cloud, s.market = httptest.NewServer(cloud), httptest.NewServer(market.handler)
	s.settings = market.settings(s.market.URL)
	var err error
	s.dir, err = os.MkdirTemp("", "despatch-bench-")
	must(err)
	runtime.GC()
	return s
}

func (s *stage) close() {
	s.cloud.Close()
	s.market.Close()
	must(os.RemoveAll(s.dir))
}

func (s *stage) queueURL() string { return s.queue.URLAt(s.cloud.URL) }

// execute runs a contender, and demands that it leaves the queue empty. It returns its peak memory, on Linux.
func (s *stage) execute(command *exec.Cmd) (peakBytes int64) {
	command.Env = []string{"AWS_ENDPOINT_URL=" + s.cloud.URL, "AWS_ACCESS_KEY_ID=bench", "AWS_SECRET_ACCESS_KEY=bench", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_REGION=" + awssim.Region, "AWS_DEFAULT_REGION=" + awssim.Region, "HOME=" + s.dir,
		"DESPATCH_AMAZON_CLIENT_SECRET=" + amazonsim.ClientSecret, "DESPATCH_AMAZON_REFRESH_TOKEN=" + amazonsim.RefreshToken,
		"DESPATCH_EBAY_CLIENT_SECRET=" + ebaysim.ClientSecret, "DESPATCH_EBAY_REFRESH_TOKEN=" + ebaysim.RefreshToken}
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	must(command.Start())
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil || s.queue.Counts().Total() > 0 {
				log.Fatalf("%s: %v, with the queue at %+v\n%s", command, err, s.queue.Counts(), &output)
			}
			return peakBytes
		case <-time.After(50 * time.Millisecond):
			peakBytes = max(peakBytes, highWaterMark(command.Process.Pid))
		}
	}
}

// highWaterMark is not taken from rusage, which would count this process's own memory from before the exec.
func highWaterMark(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kibibytes int64
	_, _ = fmt.Sscan(string(rest), &kibibytes)
	return kibibytes << 10
}

func (s *stage) despatch(ledgerPath string, args ...string) *exec.Cmd {
	config := filepath.Join(s.dir, "despatch.yaml")
	must(os.WriteFile(config, fmt.Appendf(nil, `
ledger: %q
queue: {url: %q, wait: %s}
%s
schedule: {reconcile: []}
`, ledgerPath, s.queueURL(), s.wait, s.settings), 0o600))
	return exec.Command(*binary, append(args, "--config", config)...)
}

type timing struct {
	recording, marketplace, deleting time.Duration
	// whole is from start to exit. timeRun takes off any time in which only the closing polls went on.
	whole     time.Duration
	peakBytes int64
	calls     int // to the marketplace
}

func (t timing) queueTime() time.Duration { return t.recording + t.deleting }

// timeRun times `despatch run` on n messages, with a new ledger unless one is named.
func timeRun(n int, ledgerPath string) timing {
	s := newStage(n)
	defer s.close()
	if ledgerPath == "" {
		ledgerPath = filepath.Join(s.dir, "despatch.db")
	}
	l, err := ledger.Open(ledgerPath)
	must(err)
	defer l.Close()
	recorded := make(chan time.Time, 1)
	go func() {
		for ; ; time.Sleep(10 * time.Millisecond) {
			if s.queue.Counts().Visible > 0 {
				continue
			}
			asked := time.Now()
			counts, err := l.CountUnsettled()
			if must(err); counts[order.Owed]+counts[order.Sent] == n {
				recorded <- asked
				return
			}
			time.Sleep(4 * time.Since(asked)) // counting must not take the CPU from what is being timed
		}
	}()

	command, started := s.despatch(ledgerPath, "run"), time.Now()
	peak := s.execute(command)
	ended, at := time.Now(), <-recorded
	idle := max(s.polled.Sub(at), 0)
	return timing{recording: at.Sub(s.firstReceive), marketplace: s.firstDelete.Sub(at) - idle, deleting: s.lastDelete.Sub(s.firstDelete),
		whole: ended.Sub(started) - idle, peakBytes: peak}
}
