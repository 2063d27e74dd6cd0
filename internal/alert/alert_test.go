package alert

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sns"
	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

func webhook(handler http.HandlerFunc) Webhook {
	return Webhook{Endpoint{URL: func() (string, error) { return "http://127.0.0.1/SECRET", nil }, HTTP: sandbox.Client(handler)}}
}

func TestEachChannelGetsAnAlertOnceThoughAnotherFails(t *testing.T) {
	l, err := ledger.Open(filepath.Join(t.TempDir(), "ledger.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	var posted []string
	down, cloud := true, awssim.New(1)
	c := &Notifier{Ledger: l, Zone: time.UTC, Log: zap.NewNop(), Channels: []Channel{
		webhook(func(w http.ResponseWriter, r *http.Request) {
			var message struct{ Text string }
			if down || json.NewDecoder(r.Body).Decode(&message) != nil {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			posted = append(posted, message.Text)
		}),
		Topic{ARN: "arn:aws:sns:eu-west-1:000000000000:alerts", SNS: sns.NewFromConfig(cloud.Config())},
	}}
	if err := l.Raise(time.Now(), ledger.Problem{ID: "message-1", Kind: ledger.UnreadableMessage, Detail: "it says <!channel>"}); err != nil {
		t.Fatal(err)
	}
	c.Flush(t.Context())
	down = false
	c.Flush(t.Context())
	c.Flush(t.Context())

	if published := cloud.Published(); len(published) != 1 || !strings.Contains(published[0].Message, "<!channel>") {
		t.Errorf("published %q", published)
	}
	if len(posted) != 1 || !strings.Contains(posted[0], "&lt;!channel&gt;") {
		t.Errorf("posted %q", posted)
	}
}

func TestAWebhookThatFailsSaysSoWithoutItsURL(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"an error":            func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) },
		"a broken connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"a redirect that drops the alert": func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				http.Redirect(w, r, "/login", http.StatusFound)
			}
		},
	} {
		if err := webhook(handler).Send(t.Context(), "", "text"); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestThousandsOfProblemsMakeOneReadableAlert(t *testing.T) {
	now := time.Date(2026, 10, 6, 23, 0, 0, 0, time.UTC)
	var problems []ledger.Problem
	for i := range 5000 {
		number := fmt.Sprintf("203-0000000-%07d", i)
		problems = append(problems, ledger.Problem{ID: number, OrderNumber: number, Kind: ledger.Missing, Detail: "unshipped",
			Deadline: now.Add(time.Duration(i%3-1) * time.Hour)})
	}
	_, body := compose(problems, nil, now)
	for _, want := range []string{"5,000 problems", "203-0000000-0000104", "and 4895 more", "Time left: 1h 00m, until 23:59 on Tue 6 Oct", "despatch retry 203-0000000-0000000"} {
		if !strings.Contains(body, want) || len(body) > 4000 {
			t.Errorf("%d bytes, which should hold %q:\n%s", len(body), want, body)
		}
	}
}

func TestEveryKindOfProblemHasACommandAndARunbookEntry(t *testing.T) {
	runbook, err := os.ReadFile("../../docs/runbook.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range ledger.ProblemKinds {
		_, body := compose([]ledger.Problem{{ID: "x", Kind: kind}}, nil, time.Now())
		if !strings.Contains(body, "Try: despatch ") || !strings.Contains(string(runbook), "# `"+string(kind)+"`") {
			t.Errorf("%s lacks one:\n%s", kind, body)
		}
	}
}

func TestEachAccountIsToldOfInItsOwnWords(t *testing.T) {
	now := time.Date(2026, 10, 6, 15, 0, 0, 0, time.UTC)
	for _, kind := range ledger.ProblemKinds {
		_, body := compose([]ledger.Problem{{ID: "bq:x", Account: "bq", Kind: kind}}, nil, now)
		if title := strings.Split(body, "\n")[2]; !strings.Contains(title, "bq") || regexp.MustCompile(`Amazon|AWS|Seller Central|[{}]`).MatchString(body) {
			t.Errorf("%s:\n%s", kind, body)
		}
	}
	_, body := compose([]ledger.Problem{
		{ID: "bq:it's 7", Account: "bq", OrderNumber: "it's 7", Kind: ledger.Missing, Detail: "open", Deadline: now.Add(time.Hour)},
		{ID: "203-1", Account: "amazon", OrderNumber: "203-1", Kind: ledger.Missing, Detail: "unshipped", Deadline: now.Add(9 * time.Hour)},
		{ID: ledger.ForwardID("shop"), Account: "shop", Kind: ledger.Outage, Detail: "no copy"},
	}, ledger.ProblemCounts{"bq": {ledger.Missing: 30}, "amazon": {ledger.Missing: 1}}, now)
	const want = `despatch: 3 problems to look at

The queue of shop does not answer (outage)
- no copy [shop:forward]
Try: despatch doctor, and once it answers: despatch catch-up

Left the warehouse, and still unshipped at Amazon (missing)
- 203-1: unshipped
Time left: 9h 00m, until 23:59 on Tue 6 Oct.
Try: despatch retry 203-1, or confirm it in Seller Central

Left the warehouse, and still unshipped at bq (missing)
Now open: 30 problems of this kind.
- bq:it's 7: open
Time left: 1h 00m, until 15:59 on Tue 6 Oct.
Try: despatch retry 'bq:it'\''s 7', or confirm it on the marketplace's own site`
	if body != want {
		t.Errorf("got:\n%s\nwant:\n%s", body, want)
	}
}
