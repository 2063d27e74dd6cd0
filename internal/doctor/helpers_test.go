package doctor_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sns"
	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/alert"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/doctor"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
)

const (
	day    = 24 * time.Hour
	export = "Order number,Carrier,Tracking number\n203-1234567-1234567,Royal Mail,AB123456785GB\n"
)

// A shop is healthy until a test spoils it. On virtual time it is noon on Saturday 1 January 2000.
type shop struct {
	*testing.T
	dir           string
	cloud         *awssim.Server
	market        *amazonsim.Server
	ebay          *ebaysim.Server
	mirakl        *miraklsim.Server
	queue, dead   awssim.QueueConfig
	deadLetters   int
	deadLetterURL string
	// settings are the configuration's other top-level keys.
	settings map[string]string
	adjust   func(*doctor.Doctor)
}

func newShop(t *testing.T) *shop {
	time.Sleep(12 * time.Hour)
	s := &shop{T: t, dir: t.TempDir(), cloud: awssim.New(1), market: amazonsim.New(amazonsim.Settings{}), adjust: func(*doctor.Doctor) {},
		ebay: ebaysim.New(ebaysim.Settings{}), mirakl: miraklsim.New(miraklsim.Settings{}),
		queue: awssim.QueueConfig{Name: "despatches", Wait: 20 * time.Second, Retention: 14 * day, MaxReceives: 250},
		dead:  awssim.QueueConfig{Name: "dead", Retention: 14 * day},
		settings: map[string]string{
			"amazon": "{seller_id: A1, client_id: " + amazonsim.ClientID + ", client_secret_file: secret, refresh_token_file: token, " +
				"endpoint: 'http://127.0.0.1', token_url: 'http://127.0.0.1" + amazonsim.TokenPath + "'}",
			"warehouse": "[{file: '{date}.csv'}]",
			"alerts":    "{sns_topic_arn: 'arn:aws:sns:eu-west-2:000000000000:alerts', heartbeat_url: 'http://127.0.0.1/beat'}",
		}}
	s.write("secret", amazonsim.ClientSecret)
	s.write("token", amazonsim.RefreshToken)
	s.write("2000-01-01.csv", export)
	return s
}

func (s *shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shop) path(name string) string { return filepath.Join(s.dir, name) }
func (s *shop) write(name, text string) { s.must(os.WriteFile(s.path(name), []byte(text), 0o600)) }
func (s *shop) remove(name string)      { s.must(os.Remove(s.path(name))) }

func (s *shop) examine() doctor.Report {
	if s.dead.Name != "" {
		s.queue.DeadLetter = s.cloud.CreateQueue(s.dead)
	}
	for range s.deadLetters {
		s.queue.DeadLetter.Send("unreadable")
	}
	text := "queue: {url: '" + s.cloud.CreateQueue(s.queue).URL() + "', dead_letter_url: '" + s.deadLetterURL + "'}\n"
	for key, value := range s.settings {
		text += key + ": " + value + "\n"
	}
	cfg, err := config.Parse([]byte(text), s.dir)
	s.must(err)
	hosts := map[string]http.Handler{"127.0.0.1": s.market, ebayHost: s.ebay, miraklHost: s.mirakl}
	web := sandbox.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { hosts[r.URL.Host].ServeHTTP(w, r) }))
	j, marketFault := job.Build(cfg, job.Services{AWS: s.cloud.Config(), Web: web, Log: zap.NewNop()})
	d := &doctor.Doctor{Config: cfg, Queue: s.cloud.SQS(), Payloads: j.Unwrapper.S3, Markets: doctor.MarketsOf(j), MarketFault: marketFault, Warehouses: j.Warehouses,
		Notifier: &alert.Notifier{Log: zap.NewNop()}, Limit: 30 * time.Second}
	if arn := cfg.Alerts.SNSTopicARN; arn != "" {
		d.Notifier.Channels = []alert.Channel{alert.Topic{ARN: arn, SNS: sns.NewFromConfig(s.cloud.Config())}}
	}
	s.adjust(d)
	return d.Examine(s.Context())
}

// fail has one operation of a simulator go wrong.
func fail(faults *sandbox.Faults, op string, fault sandbox.Fault) {
	faults.Inject(func(c sandbox.Call) sandbox.Fault {
		if c.Op == op {
			return fault
		}
		return sandbox.Fault{}
	})
}

// expect requires exactly these findings beside the ones that are OK, each written "status check: part of its text".
// The check of any account but amazon is written as bq:orders.
func (s *shop) expect(r doctor.Report, want ...string) {
	s.Helper()
	var got []string
	for _, f := range r.Findings {
		if f.Status != doctor.OK {
			got = append(got, string(f.Status)+" "+order.ID(f.Account, f.Check)+": "+f.Detail+" / "+f.Fix)
		}
		if (f.Fix == "") != (f.Status == doctor.OK) {
			s.Errorf("only a finding that is OK should lack a fix: %+v", f)
		}
	}
	matches := len(got) == len(want)
	for i := 0; matches && i < len(want); i++ {
		heading, part, _ := strings.Cut(want[i], ": ")
		matches = strings.HasPrefix(got[i], heading+": ") && strings.Contains(got[i], part)
	}
	if !matches {
		s.Errorf("found:\n  %s\nwant:\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}
