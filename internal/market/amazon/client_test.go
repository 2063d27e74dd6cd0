package amazon_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

func someSecrets() (string, string, error) { return "secret", "token", nil }

func TestTheMarketplacePicksTheRegion(t *testing.T) {
	for marketplace, want := range map[string]string{"A1F83G8C2ARO7P": "eu", "ATVPDKIKX0DER": "na", "A1VC38T7YXB528": "fe"} {
		var hosts []string
		inMemory := sandbox.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			hosts = append(hosts, r.Host)
			_, _ = io.WriteString(w, `{"access_token": "a", "feeds": []}`)
		}))
		client, err := amazon.New(amazon.Options{MarketplaceID: marketplace, ClientID: "id", Secrets: someSecrets, HTTP: inMemory})
		if err == nil {
			_, err = client.FeedsSince(t.Context(), time.Now())
		}
		if got := strings.Join(hosts, " "); err != nil || got != "api.amazon.com sellingpartnerapi-"+want+".amazon.com" {
			t.Errorf("%s: asked %s, %v", marketplace, got, err)
		}
	}
}

func TestWrongOptionsNameTheirSetting(t *testing.T) {
	for want, o := range map[string]amazon.Options{
		"amazon.client_id":        {MarketplaceID: "A1F83G8C2ARO7P"},
		"not a known marketplace": {MarketplaceID: "UK", ClientID: "id"},
		"amazon.endpoint must":    {MarketplaceID: "UK", ClientID: "id", Endpoint: "api.invalid"},
		"amazon.token_url must":   {MarketplaceID: "A1F83G8C2ARO7P", ClientID: "id", TokenURL: "/token"},
	} {
		o.Secrets = someSecrets
		if _, err := amazon.New(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestServerTimeShowsAClockThatIsWrong(t *testing.T) {
	onBench(t, func(b *bench) {
		if _, _, ok := b.ServerTime(); ok {
			b.Error("the time is known before any call")
		}
		b.Must(b.readOrder())
		b.Intercept = func(*http.Request) (*http.Response, error) {
			reply := adaptertest.Response(http.StatusOK, `{"orders": []}`)
			reply.Header.Set("Date", time.Now().Add(-5*time.Minute).UTC().Format(http.TimeFormat))
			return reply, nil
		}
		b.Must(b.search(b.Context()))
		if _, skew, ok := b.ServerTime(); !ok || skew != -5*time.Minute {
			b.Errorf("got %s, %t", skew, ok)
		}
	})
}
