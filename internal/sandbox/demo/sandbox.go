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
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	confirmationPoll = 500 * time.Millisecond
	// ExampleMessage is a parcel of the Amazon account.
	ExampleMessage = `{"order_number":"203-1234567-1234567","carrier":"Royal Mail","tracking_number":"AB123456785GB"}`
)

// A Setup is how to reach a sandbox. Its JSON is part of the command line's contract.
type Setup struct {
	ConfigFile string `json:"config_file"`
	Config     string `json:"config"`
	// EnvFile is a shell script that sets Env and removes Unset.
	EnvFile string            `json:"env_file"`
	Env     map[string]string `json:"env"`
	Unset   []string          `json:"unset"`

	AWSEndpoint string `json:"aws_endpoint"`
	// AmazonEndpoint also serves every other one of Accounts.
	AmazonEndpoint string   `json:"amazon_endpoint"`
	Accounts       []string `json:"accounts"`
	QueueURL       string   `json:"queue_url"`
	DeadLetterURL  string   `json:"dead_letter_url"`
	ExportFile     string   `json:"export_file"`
	Messages       int      `json:"messages"`
	// SendExample is a shell command that sends one message.
	SendExample string `json:"send_example"`
}

// A Sandbox is the simulators, open to other programs.
type Sandbox struct {
	Setup Setup

	world
	awsListener, webListener net.Listener
	log                      *zap.Logger
	// config is the one that was first written, whatever the user has made of the file.
	config *config.Config

	mu     sync.Mutex
	packer *packer
	read   map[string]bool // messages, by id

	logged map[string]int // confirmations, by order
}

// NewSandbox writes its files into dir, and queues some sample messages.
func NewSandbox(dir string, aws, web net.Listener, samples int, log *zap.Logger) (*Sandbox, error) {
	s := &Sandbox{awsListener: aws, webListener: web, log: log, packer: newPacker(), read: map[string]bool{}, logged: map[string]int{}}
	s.world = newWorld(true, func(text string) {
		for line := range strings.Lines(strings.ReplaceAll(text, "\n\n", "\n")) {
			log.Warn("alert: " + strings.TrimSpace(plain.Text(line)))
		}
	})
	s.web.HandleFunc("POST "+stagePath, handle(s.stageOrEnd))
	s.web.HandleFunc("POST "+sendPath, handle(s.send))
	awsURL, webURL := "http://"+aws.Addr().String(), "http://"+web.Addr().String()
	text, err := s.configure(dir, awsURL, webURL)
	if err != nil {
		return nil, err
	}
	if s.config, err = config.Parse([]byte(text), dir); err != nil {
		return nil, err
	}
	configFile := filepath.Join(dir, "despatch.yaml")
	s.Setup = Setup{
		ConfigFile: configFile, Config: text, EnvFile: filepath.Join(dir, "env.sh"), ExportFile: filepath.Join(dir, exportFile),
		Env: map[string]string{
			"DESPATCH_CONFIG": configFile, "AWS_ENDPOINT_URL": awsURL, "AWS_EC2_METADATA_DISABLED": "true",
			"AWS_ACCESS_KEY_ID": "sandbox", "AWS_SECRET_ACCESS_KEY": "sandbox", "AWS_REGION": awssim.Region, "AWS_DEFAULT_REGION": awssim.Region,
			"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false", URLVariable: webURL,
		},
		// Each of these could lead a client somewhere else.
		Unset: []string{"AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_SQS", "AWS_ENDPOINT_URL_SNS", "AWS_ENDPOINT_URL_S3", config.Variable,
			// A real shop's would send the sandbox's alerts to its people.
			"DESPATCH_ALERTS_TEAMS_URL", "DESPATCH_PAGERDUTY_ROUTING_KEY", "DESPATCH_ALERTS_HEARTBEAT_URL"},
		AWSEndpoint: awsURL, AmazonEndpoint: webURL, Accounts: Accounts,
		QueueURL: s.queue.URLAt(awsURL), DeadLetterURL: s.deadLetters.URLAt(awsURL), Messages: samples,
		SendExample: fmt.Sprintf("curl -s %s -H 'X-Amz-Target: AmazonSQS.SendMessage' -H 'Content-Type: application/x-amz-json-1.0' \\\n  -d '{\"QueueUrl\":%q,\"MessageBody\":%q}'",
			awsURL, s.queue.URLAt(awsURL), ExampleMessage),
	}

	now := time.Now().UTC()
	parcels := s.packer.pack(samples, []string{Amazon}, now, now)
	for _, p := range parcels {
		s.amazon.Place(orderOf(p, s.tonight()))
		s.queue.Send(messageOf(p))
	}
	return s, errors.Join(writeExport(s.Setup.ExportFile, parcels),
		os.WriteFile(configFile, []byte(text), 0o600), os.WriteFile(s.Setup.EnvFile, []byte(s.Setup.Script()), 0o600))
}

// tonight is the deadline of an order that is due today.
func (s *Sandbox) tonight() time.Time { return s.config.Calendar.CutOff(time.Now()).Add(-time.Second) }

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

// Serve answers on the listeners, and logs what the marketplaces are sent, until ctx ends.
func (s *Sandbox) Serve(ctx context.Context) error {
	failed := make(chan error, 2)
	for listener, handler := range map[net.Listener]http.Handler{s.awsListener: s.cloud, s.webListener: http.HandlerFunc(s.serveWeb)} {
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

func (s *Sandbox) serveWeb(w http.ResponseWriter, r *http.Request) {
	// An order must exist before it is listed or read, or the simulator invents one without the message's items.
	if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/order") {
		s.placeQueuedOrders(r.Context())
	}
	s.web.ServeHTTP(w, r)
}

func (s *Sandbox) logConfirmations() {
	for _, account := range Accounts {
		for _, o := range s.markets[account].Orders() {
			id := order.ID(account, o.Number)
			for _, c := range o.Confirmations[s.logged[id]:] {
				s.logConfirmation(account, o.Number, c)
			}
			s.logged[id] = len(o.Confirmations)
		}
	}
}

func (s *Sandbox) logConfirmation(account, number string, c ordersim.Confirmation) {
	how := "directly"
	if c.FeedID != "" {
		how = "by feed " + c.FeedID
	}
	if account != Amazon {
		how = "at " + account
	}
	what := strings.Join(strings.Fields(plain.Text(strings.Join([]string{number, cmp.Or(c.CarrierName, c.CarrierCode), c.TrackingNumber, how}, " "))), " ")
	if c.Refusal == "" {
		s.log.Info("confirmed " + what)
	} else {
		s.log.Warn("refused " + what + ": " + plain.Text(c.Refusal))
	}
}
