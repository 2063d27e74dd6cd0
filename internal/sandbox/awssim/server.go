// Package awssim simulates SQS, and a little of S3 and SNS, behind their real wire protocols.
//
// Its queues misbehave as AWS says that real ones may: see Quirks. It starts no goroutine
// and reads the clock only when called, so it runs on the virtual time of testing/synctest.
// Requests are not authenticated.
package awssim

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/despatchfeed/despatch/internal/sandbox"
)

// Where everything in the simulator lives.
const (
	Region   = "eu-west-2"
	Account  = "000000000000"
	Endpoint = "http://127.0.0.1" // of the clients that Config makes, which open no socket
)

// Quirks are the ways in which the queues misbehave. Chances run from 0 to 1.
//
// Three need no switch: a short poll asks only some of the servers, a delete by a superseded
// handle succeeds and deletes nothing, and no message stays hidden past 12 hours.
type Quirks struct {
	FalseEmpty   float64 // a long poll waits its whole time and sees nothing
	EarlyEmpty   float64 // a long poll is empty at once
	PartialReply float64 // a reply holds fewer messages than it could
	Duplicate    float64 // a message is delivered again while hidden, which supersedes its handle
	Reappear     float64 // a deleted message comes back, on a standard queue
	DamagedBody  float64 // a delivered body does not match its checksum
	EntryFailure float64 // an entry of a batch fails inside an HTTP 200

	CounterLag    time.Duration // the counters show the queue as it was this long ago
	InFlightLimit int           // by default 120,000
	// AbandonedPolls go on, and may take messages, after their client has hung up.
	// On virtual time, let them end before the test does.
	AbandonedPolls bool
}

// A Server is the simulated AWS. The embedded Faults counts its calls and spoils them.
type Server struct {
	sandbox.Faults

	mu            sync.Mutex
	random        *rand.Rand
	quirks        Quirks
	queues        map[string]*Queue
	buckets       map[string]map[string]object
	bucketConfigs map[string]BucketConfig
	published     []Notification
	onDelete      func(*Queue, Message)
}

// New returns an empty, healthy server, whose every chance follows from seed.
func New(seed uint64) *Server {
	return &Server{
		random:        rand.New(rand.NewPCG(seed, 0)),
		queues:        map[string]*Queue{},
		buckets:       map[string]map[string]object{},
		bucketConfigs: map[string]BucketConfig{},
	}
}

// SetQuirks replaces the quirks of all queues, at any time.
func (s *Server) SetQuirks(quirks Quirks) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quirks = quirks
}

// OnDelete has hook called for each message that a client deletes, before the client is answered
// and outside the server's lock. Calls may be concurrent.
func (s *Server) OnDelete(hook func(*Queue, Message)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onDelete = hook
}

// Config returns dummy credentials and an HTTP client that reaches this server and nothing else.
func (s *Server) Config() aws.Config {
	return aws.Config{
		Region:       Region,
		Credentials:  credentials.NewStaticCredentialsProvider("sandbox", "sandbox", ""),
		BaseEndpoint: aws.String(Endpoint),
		HTTPClient:   sandbox.Client(s),
	}
}

// SQS returns the real SDK's client, wired to this server.
func (s *Server) SQS() *sqs.Client { return sqs.NewFromConfig(s.Config()) }

// S3 returns the real SDK's client, wired to this server.
func (s *Server) S3() *s3.Client {
	return s3.NewFromConfig(s.Config(), func(o *s3.Options) {
		o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = true, true
	})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if op, ok := strings.CutPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS."); ok {
		s.serveSQS(w, r, op)
	} else if r.Method == http.MethodPost && strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		s.serveSNS(w, r)
	} else {
		s.serveS3(w, r)
	}
}

func (s *Server) chance(p float64) bool { return p > 0 && s.random.Float64() < p }
