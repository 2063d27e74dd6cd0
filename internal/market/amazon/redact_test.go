package amazon_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

func TestNoSecretOrSignedURLReachesALogOrAnError(t *testing.T) {
	// Each of these fails by repeating the whole request, as proxies and S3 do.
	failures := map[string]func(echo string) *http.Response{
		"in the network": func(string) *http.Response { return nil },
		"in JSON": func(echo string) *http.Response {
			quoted, _ := json.Marshal(echo)
			return adaptertest.Response(http.StatusBadRequest, fmt.Sprintf(`{"errors": [{"code": "InvalidInput", "message": %s}], "error_description": %[1]s}`, quoted))
		},
		"in XML": func(echo string) *http.Response {
			reply := adaptertest.Response(http.StatusForbidden, "<Error><Code>SignatureDoesNotMatch</Code><Request>"+echo+"</Request></Error>")
			reply.Header.Set("X-Amzn-Requestid", echo)
			return reply
		},
	}
	for name, fail := range failures {
		for _, spoilt := range []string{"POST /auth", "POST /feeds", "PUT /storage", "GET /storage"} {
			t.Run(spoilt+" "+name, func(t *testing.T) {
				onBench(t, func(b *bench) {
					reportID := b.reportID(b.sendFeed(parcel()))
					b.sim.ExpireTokens()
					secrets := []string{amazonsim.ClientSecret, amazonsim.RefreshToken, url.QueryEscape(amazonsim.RefreshToken), "\x1b"}
					b.Intercept = func(r *http.Request) (*http.Response, error) {
						if !strings.HasPrefix(r.Method+" "+r.URL.Path, spoilt) {
							return nil, nil
						}
						token, signature := r.Header.Get("X-Amz-Access-Token"), r.URL.Query().Get("X-Amz-Signature")
						secrets = append(secrets, token, signature)
						body, _ := io.ReadAll(r.Body)
						echo := fmt.Sprintf("\x1b[2J %s %s %s %s", r.URL, token, signature, body)
						if reply := fail(echo); reply != nil {
							return reply, nil
						}
						return nil, errors.New(echo)
					}
					_, _, uploadErr := b.Stage(b.Context(), []feed.Parcel{parcel()})
					_, reportErr := b.verdicts(reportID, 1)
					if uploadErr == nil && reportErr == nil {
						b.Fatal("nothing failed")
					}
					shown := fmt.Sprint(uploadErr, reportErr)
					for _, entry := range b.Logs.All() {
						shown += fmt.Sprint(entry.Message, entry.ContextMap())
					}
					for _, secret := range secrets {
						if secret != "" && strings.Contains(shown, secret) {
							b.Errorf("%q is shown in %s", secret, shown)
						}
					}
				})
			})
		}
	}
}

func TestAFeedIsNotUploadedInTheClear(t *testing.T) {
	onBench(t, func(b *bench) {
		b.Answer("/documents", http.StatusCreated, `{"feedDocumentId": "1", "url": "http://storage.invalid/storage/1"}`)
		_, _, err := b.Stage(b.Context(), []feed.Parcel{parcel()})
		b.WantError(err, nil, "not https")
		b.WantCalls("upload", 0)
	})
}
