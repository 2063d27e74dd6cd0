//go:build independent

// Package independent_test runs the built binary against AWS servers that other people wrote.
// `make test-independent` builds the one and installs the others.
package independent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/sqsdrain"
	"github.com/despatchfeed/despatch/test/cluster/loopback"
)

const region = "eu-west-2"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// program finds a file that make has put in the checkout.
func program(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("../..", name))
	check(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run these tests with `make test-independent`", err)
	}
	return path
}

// awsEnvironment is whole, so that nothing of the caller's account comes along.
func awsEnvironment(t *testing.T, endpoint string) []string {
	return []string{"HOME=" + t.TempDir(), "AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=" + region, "AWS_DEFAULT_REGION=" + region,
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true"}
}

// startServer runs a tool from its own folder, with a free port as the last argument, and returns its URL.
func startServer(t *testing.T, tool, name string, args ...string) string {
	t.Helper()
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := probe.Addr().(*net.TCPAddr)
	check(t, probe.Close())

	endpoint, dir := "http://"+address.String(), filepath.Join(".tools", tool)
	server := exec.CommandContext(t.Context(), program(t, filepath.Join(dir, "bin", name)), append(args, strconv.Itoa(address.Port))...)
	var log bytes.Buffer
	server.Dir, server.Env, server.Stdout, server.Stderr = program(t, dir), awsEnvironment(t, endpoint), &log, &log
	check(t, server.Start())
	exited := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		if t.Failed() {
			t.Logf("the end of %s's log:\n%s", tool, log.Bytes()[max(log.Len()-3000, 0):])
		}
	})
	for giveUp := time.After(3 * time.Minute); ; {
		if connection, err := net.Dial("tcp", address.String()); err == nil {
			check(t, connection.Close())
			return endpoint
		}
		select {
		case <-exited:
			t.Fatalf("%s stopped before it listened", tool)
		case <-giveUp:
			t.Fatalf("%s does not listen", tool)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func awsConfig(endpoint string) aws.Config {
	return aws.Config{Region: region, BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
}

// A shop is the binary with a ledger, a configuration and a simulated marketplace.
type shop struct {
	t       *testing.T
	market  *amazonsim.Server
	dir     string
	env     []string
	parcels []parcel
}

type parcel struct {
	Order    string `json:"order_number"`
	Carrier  string `json:"carrier"`
	Tracking string `json:"tracking_number"`
}

// newShop keeps the real time of day from mattering. It configures no reconciliation, since a run gives way to one,
// and a time zone in which it is about noon, since parcels go directly near the cut-off.
func newShop(t *testing.T, endpoint, settings string) *shop {
	s := &shop{t: t, market: amazonsim.New(amazonsim.Settings{}), dir: t.TempDir(), env: awsEnvironment(t, endpoint)}
	amazon := httptest.NewServer(s.market)
	t.Cleanup(amazon.Close)
	for name, text := range map[string]string{
		"client-secret": amazonsim.ClientSecret,
		"refresh-token": amazonsim.RefreshToken,
		"despatch.yaml": fmt.Sprintf(`
amazon: {seller_id: %q, client_id: %q, endpoint: %q, token_url: %q, client_secret_file: client-secret, refresh_token_file: refresh-token}
feed: {poll: 1s}
schedule: {reconcile: []}
timezone: %s
%s`, amazonsim.SellerID, amazonsim.ClientID, amazon.URL, amazon.URL+amazonsim.TokenPath, loopback.NoonZone(), settings),
	} {
		check(t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
	}
	return s
}

// sell places orders, and returns the message for each one's parcel.
func (s *shop) sell(orders int) (messages []string) {
	for range orders {
		n := len(s.parcels)
		p := parcel{fmt.Sprintf("203-1234567-%07d", n), "DPD", fmt.Sprintf("1550%010d", n)}
		s.market.Place(ordersim.Order{Number: p.Order})
		body, err := json.Marshal(p)
		check(s.t, err)
		s.parcels, messages = append(s.parcels, p), append(messages, string(body))
	}
	return messages
}

func (s *shop) despatch(wantExit int, args ...string) (stdout []byte) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 4*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program(s.t, "despatch"), args...)
	var log bytes.Buffer
	command.Dir, command.Env, command.Stderr = s.dir, s.env, &log
	stdout, err := command.Output()
	if command.ProcessState.ExitCode() != wantExit {
		s.t.Fatalf("despatch %q: %v, want exit %d\n%s\n%s", args, err, wantExit, stdout, &log)
	}
	return stdout
}

type totals struct {
	Received     int `json:"received"`
	Deleted      int `json:"deleted"`
	DeadLettered int `json:"dead_lettered"`
	Released     int `json:"released"`
	Forwarded    int `json:"forwarded"`
}

func (s *shop) run(wantExit int, want totals) {
	s.t.Helper()
	var report struct{ Messages totals }
	check(s.t, json.Unmarshal(s.despatch(wantExit, "run", "--json"), &report))
	if report.Messages != want {
		s.t.Errorf("the run reports %+v, want %+v", report.Messages, want)
	}
}

func (s *shop) expectAllConfirmedOnceInOneFeed() {
	s.t.Helper()
	for _, p := range s.parcels {
		order, _ := s.market.Order(p.Order)
		if order.Status != ordersim.Shipped || len(order.Confirmations) != 1 || order.Packages[0].TrackingNumber != p.Tracking {
			s.t.Fatalf("for %+v the marketplace has %+v", p, order)
		}
	}
	if feeds, violations := len(s.market.Feeds()), s.market.Violations(); feeds != 1 || len(violations) > 0 {
		s.t.Errorf("the marketplace had %d feeds, and objects to %q", feeds, violations)
	}
}

func send(t *testing.T, client *sqs.Client, queueURL string, bodies []string) {
	t.Helper()
	for batch := range slices.Chunk(bodies, 10) {
		in := &sqs.SendMessageBatchInput{QueueUrl: &queueURL}
		for i, body := range batch {
			in.Entries = append(in.Entries, types.SendMessageBatchRequestEntry{Id: aws.String(strconv.Itoa(i)), MessageBody: &body})
		}
		out, err := client.SendMessageBatch(t.Context(), in)
		check(t, err)
		if len(out.Failed) > 0 {
			t.Fatalf("the queue refused %d messages", len(out.Failed))
		}
	}
}

// expectDepth relies on these servers' counters, which are exact at once.
func expectDepth(t *testing.T, client *sqs.Client, queueURL string, want int) sqsdrain.Info {
	t.Helper()
	queue, err := sqsdrain.Describe(t.Context(), client, queueURL)
	check(t, err)
	if queue.Visible != want || queue.Hidden+queue.Delayed > 0 {
		t.Errorf("the queue is %+v, want %d messages, all visible", queue, want)
	}
	return queue
}
