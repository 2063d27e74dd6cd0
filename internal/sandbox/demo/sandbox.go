package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

const (
	confirmationPoll = 500 * time.Millisecond
	exampleMessage   = `{"order_number":"203-1234567-1234567","carrier":"Royal Mail","tracking_number":"AB123456785GB"}`
)

// A Setup is how to reach a sandbox. Its JSON is part of the command line's contract.
type Setup struct {
	ConfigFile string `json:"config_file"`
	Config     string `json:"config"`
	// EnvFile is a shell script that sets Env and removes Unset.
	EnvFile string            `json:"env_file"`
	Env     map[string]string `json:"env"`
	Unset   []string          `json:"unset"`

	AWSEndpoint    string `json:"aws_endpoint"`
	AmazonEndpoint string `json:"amazon_endpoint"`
	QueueURL       string `json:"queue_url"`
	DeadLetterURL  string `json:"dead_letter_url"`
	ExportFile     string `json:"export_file"`
	Messages       int    `json:"messages"`
	// SendExample is a shell command that sends one message.
	SendExample string `json:"send_example"`
}

// A Sandbox is the simulators, open to other programs.
type Sandbox struct {
	Setup Setup

	world
	aws, amazon net.Listener
	log         *zap.Logger
	defaults    *config.Config

	// mu keeps the marketplace from inventing an order while it is being placed.
	mu     sync.Mutex
	read   map[string]bool // messages, by id
	logged map[string]int  // confirmations, by order
}

// NewSandbox writes its files into dir, and queues some sample messages.
func NewSandbox(dir string, aws, amazon net.Listener, samples int, log *zap.Logger) (*Sandbox, error) {
	s := &Sandbox{aws: aws, amazon: amazon, log: log, defaults: config.Default(), read: map[string]bool{}, logged: map[string]int{}}
	// The rate limits would make someone who tries one command after another wait for minutes.
	s.world = newWorld(amazonsim.Settings{InventOrders: true, NoRateLimits: true}, func(text string) {
		for line := range strings.Lines(strings.ReplaceAll(text, "\n\n", "\n")) {
			log.Warn("alert: " + strings.TrimSpace(plain.Text(line)))
		}
	})
	awsURL, amazonURL := "http://"+aws.Addr().String(), "http://"+amazon.Addr().String()
	text, err := s.configure(dir, awsURL, amazonURL)
	if err != nil {
		return nil, err
	}
	configFile := filepath.Join(dir, "despatch.yaml")
	s.Setup = Setup{
		ConfigFile: configFile, Config: text, EnvFile: filepath.Join(dir, "env.sh"), ExportFile: filepath.Join(dir, exportFile),
		Env: map[string]string{
			"DESPATCH_CONFIG": configFile, "AWS_ENDPOINT_URL": awsURL, "AWS_EC2_METADATA_DISABLED": "true",
			"AWS_ACCESS_KEY_ID": "sandbox", "AWS_SECRET_ACCESS_KEY": "sandbox", "AWS_REGION": awssim.Region, "AWS_DEFAULT_REGION": awssim.Region,
			"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
		},
		// Each of these could lead a client somewhere else.
		Unset:       []string{"AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_SQS", "AWS_ENDPOINT_URL_SNS", "AWS_ENDPOINT_URL_S3"},
		AWSEndpoint: awsURL, AmazonEndpoint: amazonURL, QueueURL: s.queue.URLAt(awsURL), DeadLetterURL: s.deadLetters.URLAt(awsURL), Messages: samples,
		SendExample: fmt.Sprintf("curl -s %s -H 'X-Amz-Target: AmazonSQS.SendMessage' -H 'Content-Type: application/x-amz-json-1.0' \\\n  -d '{\"QueueUrl\":%q,\"MessageBody\":%q}'",
			awsURL, s.queue.URLAt(awsURL), exampleMessage),
	}

	now := time.Now().UTC()
	parcels := newPacker().pack(samples, now, now)
	for _, p := range parcels {
		s.market.Place(orderOf(p, s.defaults.Calendar.CutOff(now).Add(-time.Second)))
		s.queue.Send(messageOf(p))
	}
	return s, errors.Join(writeExport(s.Setup.ExportFile, parcels),
		os.WriteFile(configFile, []byte(text), 0o600), os.WriteFile(s.Setup.EnvFile, []byte(s.Setup.Script()), 0o600))
}

// Script is the text of EnvFile.
func (s Setup) Script() string {
	script := "unset " + strings.Join(s.Unset, " ") + "\n"
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		script += "export " + name + "=" + ShellWord(s.Env[name]) + "\n"
	}
	return script
}

// ShellWord quotes text for a POSIX shell, if it needs it.
func ShellWord(text string) string {
	if !strings.ContainsAny(text, " \t\n'\"\\$`!*?[]{}()<>|&;#~") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Serve answers on the listeners, and logs what the marketplace is sent, until ctx ends.
func (s *Sandbox) Serve(ctx context.Context) error {
	failed := make(chan error, 2)
	for listener, handler := range map[net.Listener]http.Handler{s.aws: s.cloud, s.amazon: http.HandlerFunc(s.serveMarket)} {
		server := &http.Server{Handler: handler, ReadTimeout: 30 * time.Second}
		defer server.Close()
		go func() { failed <- server.Serve(listener) }()
	}
	defer s.logConfirmations()
	for ticks := time.Tick(confirmationPoll); ; s.logConfirmations() {
		select {
		case <-ctx.Done():
			return nil
		case err := <-failed:
			return err
		case <-ticks:
		}
	}
}

func (s *Sandbox) serveMarket(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A run searches once it has drained the queue.
	if strings.HasSuffix(r.URL.Path, "/orders") {
		s.placeQueuedOrders(r.Context())
	}
	s.web.ServeHTTP(w, r)
}

func (s *Sandbox) logConfirmations() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, order := range s.market.Orders() {
		for _, c := range order.Confirmations[s.logged[order.Number]:] {
			how := "directly"
			if c.FeedID != "" {
				how = "by feed " + c.FeedID
			}
			what := strings.Join(strings.Fields(plain.Text(strings.Join([]string{order.Number, cmp.Or(c.CarrierName, c.CarrierCode), c.TrackingNumber, how}, " "))), " ")
			if c.Refusal == "" {
				s.log.Info("confirmed " + what)
			} else {
				s.log.Warn("refused " + what + ": " + plain.Text(c.Refusal))
			}
		}
		s.logged[order.Number] = len(order.Confirmations)
	}
}
