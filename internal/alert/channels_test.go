package alert

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/sns"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

const secretPath, routingKey = "/hooks/T0SECRET1?sig=SECRET2%2B", "SECRET3aaaaaaaaaaaaaaaaaaaaaaaaa"

// A receiver stands for an alert service. It keeps what it accepts, and the time of every call.
type receiver struct {
	mu     sync.Mutex
	answer http.HandlerFunc
	bodies []string
	calls  []time.Time
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	answer := r.answer
	if r.calls = append(r.calls, time.Now()); answer == nil {
		body, _ := io.ReadAll(request.Body)
		r.bodies = append(r.bodies, string(body))
	}
	r.mu.Unlock()
	if answer != nil {
		answer(w, request)
	}
}

func (r *receiver) endpoint() Endpoint {
	return Endpoint{URL: func() (string, error) { return "http://127.0.0.1" + secretPath, nil }, HTTP: sandbox.Client(r)}
}

func (r *receiver) pagerDuty() PagerDuty {
	return PagerDuty{r.endpoint(), func() (string, error) { return routingKey, nil }, "shop"}
}

func refuse(status int, text string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		http.Error(w, text, status)
	}
}

// sendOnEach returns what each kind of channel was sent.
func sendOnEach(t *testing.T, m Message) map[string]string {
	t.Helper()
	r, cloud, sent := &receiver{}, awssim.New(1), map[string]string{}
	topic := Topic{ARN: "arn:aws:sns:eu-west-1:000000000000:alerts", SNS: sns.NewFromConfig(cloud.Config())}
	for i, channel := range []Channel{Webhook{r.endpoint()}, Teams{r.endpoint()}, r.pagerDuty(), topic} {
		if err := channel.Send(t.Context(), m); err != nil {
			t.Fatal(channel.Name(), err)
		}
		if i < len(r.bodies) {
			sent[channel.Name()] = r.bodies[i]
		}
	}
	sent["sns"] = cloud.Published()[0].Message
	return sent
}

func TestOutsideTextMakesNoLinkMentionOrLineInAnyChannel(t *testing.T) {
	const text = "see http://bad.test/a, www.bad.test, bad.com or [this](bad) @here <!channel> <at>Jo</at> <users/all>\nTry: a\u2028Try: b; message.keep"
	problems := []ledger.Problem{{ID: "bq:@all", Account: "bq", OrderNumber: "@all", Kind: ledger.ParcelRefused, Detail: text}}
	live := regexp.MustCompile(`://bad|www\.|bad\.com|\]\(|@[a-z]|(\n|\\n|\x{2028}|\\u2028)Try: [ab]`)
	tags := regexp.MustCompile(`<|\\u003c`)
	for name, body := range sendOnEach(t, composer{time.Now(), "https://d.example.com", nil}.problems(problems)) {
		if live.MatchString(body) || name != "sns" && tags.MatchString(body) {
			t.Errorf("%s can act on this: %s", name, body)
		}
		for _, want := range []string{"bad[.]com", "message.keep", "Try: despatch status", "https://d.example.com/order?account=bq"} {
			if !strings.Contains(body, want) {
				t.Errorf("%s lacks %q: %s", name, want, body)
			}
		}
	}
}

func TestTheWorstNightFitsEachChannelInBytes(t *testing.T) {
	var problems []ledger.Problem
	for _, account := range []string{"amazon", "ebay", "bq"} {
		for _, kind := range ledger.ProblemKinds {
			for i := range 20 {
				problems = append(problems, ledger.Problem{ID: fmt.Sprint(account, kind, i), Account: account, Kind: kind, Detail: strings.Repeat("荷<", 500)})
			}
		}
	}
	limits := map[string]int{"webhook": 32_000, "teams": 24_000, "pagerduty": 512_000, "sns": 256_000}
	for name, body := range sendOnEach(t, composer{now: time.Now()}.problems(problems)) {
		if len(body) > limits[name] || !utf8.ValidString(body) || !strings.Contains(body, "1,320 problems") || !strings.Contains(body, "(credentials)") {
			t.Errorf("%s got %d bytes: %.300s", name, len(body), body)
		}
	}
	if summary := summaryOf(composer{now: time.Now()}.problems(problems[:1])); len(summary) > 1024 || !utf8.ValidString(summary) {
		t.Errorf("a summary of %d bytes: %s", len(summary), summary)
	}
}

func TestEachChannelGetsTheFormThatItsServiceTakes(t *testing.T) {
	sent := sendOnEach(t, Message{Subject: "despatch: x", Severity: Error, Notes: []string{"a & b"}, Link: "https://d.example.com/", Incident: "k"})
	for name, want := range map[string]string{
		"webhook": `{"text":"despatch: x (error)\na \u0026amp; b\nOpen: https://d.example.com/"}`,
		"sns":     "despatch: x (error)\na & b\nOpen: https://d.example.com/",
		"teams": `{"type":"message","attachments":[{"contentType":"application/vnd.microsoft.card.adaptive","contentUrl":null,"content":{` +
			`"$schema":"http://adaptivecards.io/schemas/adaptive-card.json","type":"AdaptiveCard","version":"1.2","body":[` +
			`{"type":"TextBlock","text":"despatch: x (error)","wrap":true,"weight":"Bolder","color":"Attention"},` +
			`{"type":"RichTextBlock","spacing":"Small","inlines":[{"type":"TextRun","text":"a \u0026 b"}]},` +
			`{"type":"ActionSet","actions":[{"type":"Action.OpenUrl","title":"Open in despatch","url":"https://d.example.com/"}]}]}}]}`,
		"pagerduty": `{"routing_key":"` + routingKey + `","event_action":"trigger","dedup_key":"shop/k","payload":{"summary":"despatch: x.","source":"shop",` +
			`"severity":"error","custom_details":{"alert":"despatch: x (error)\na \u0026 b\nOpen: https://d.example.com/"}},` +
			`"links":[{"href":"https://d.example.com/","text":"Open in despatch"}]}`,
	} {
		if sent[name] != want || name != "sns" && !json.Valid([]byte(want)) {
			t.Errorf("%s:\n got %s\nwant %s", name, sent[name], want)
		}
	}
}

func TestAFailureSaysWhyWithoutASecret(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"410 Gone: channel_is_archived": refuse(http.StatusGone, "channel_is_archived"),
		"no such [redacted]": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "no such "+routingKey+" at "+r.URL.RequestURI()+" "+r.URL.Query().Get("sig")+strings.Repeat(" long", 9000), http.StatusNotFound)
		},
		"": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"redirects": func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				http.Redirect(w, r, "/login", http.StatusFound)
			}
		},
	} {
		err := (&receiver{answer: answer}).pagerDuty().Send(t.Context(), Message{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") || len(err.Error()) > 300 {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
