package amazon_test

import (
	"errors"
	"io/fs"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

func TestATokenIsKeptAndRenewedBeforeItExpires(t *testing.T) {
	for life, exchanges := range map[time.Duration]int{time.Hour: 3, 10 * time.Minute: 14} {
		onBench(t, func(b *bench) {
			b.sim.Change(func(s *amazonsim.Settings) { s.TokenLife = life })
			for range 120 {
				b.Must(b.readOrder())
				time.Sleep(time.Minute)
			}
			b.WantCalls("token", exchanges)
			b.WantCalls("getOrder", 120)
		})
	}
}

func TestCallersWhoArriveTogetherShareOneExchange(t *testing.T) {
	onBench(t, func(b *bench) {
		b.Spoil("token", adaptertest.Always, sandbox.Fault{Delay: time.Second})
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				if err := b.readOrder(); err != nil {
					b.Error(err)
				}
			})
		}
		callers.Wait()
		b.WantCalls("token", 1)
	})
}

func TestATokenThatDiesEarlyIsReplacedEvenForAWrite(t *testing.T) {
	onBench(t, func(b *bench) {
		documentID := b.upload(parcel())
		b.sim.ExpireTokens()
		_, err := b.CreateFeed(b.Context(), documentID)
		b.Must(err)
		b.WantCalls("token", 2)
		if n := len(b.sim.Feeds()); n != 1 {
			b.Errorf("got %d feeds", n)
		}
	})
}

func TestRefusedCredentialsAreNotRetriedAndSayWhatToDo(t *testing.T) {
	for advice, c := range map[string]struct {
		spoil     func(*bench)
		exchanges int
	}{
		"every 180 days":                               {func(b *bench) { b.secret = "an old secret" }, 1},
		"authorise the app again":                      {func(b *bench) { b.Spoil("token", adaptertest.Always, sandbox.Fault{Status: http.StatusBadRequest}) }, 1},
		"after adding a role, authorise the app again": {func(b *bench) { b.Spoil("getOrder", adaptertest.Always, sandbox.Fault{Status: http.StatusForbidden}) }, 2},
		"secret token you provided":                    {func(b *bench) { b.sim.Change(func(s *amazonsim.Settings) { s.SecretOverdue = true }) }, 2},
		"read the secrets: permission":                 {func(b *bench) { b.secretsErr = fs.ErrPermission }, 0},
	} {
		onBench(t, func(b *bench) {
			c.spoil(b)
			b.WantError(b.readOrder(), market.ErrCredentials, advice)
			b.WantCalls("token", c.exchanges)
		})
	}
}

func TestATokenServiceThatIsDownIsNotBlamedOnTheCredentials(t *testing.T) {
	onBench(t, func(b *bench) {
		b.Spoil("token", adaptertest.Always, sandbox.Fault{Status: http.StatusServiceUnavailable})
		if err := b.readOrder(); err == nil || errors.Is(err, market.ErrCredentials) {
			b.Errorf("got %v", err)
		}
		b.Spoil("token", 2, sandbox.Fault{Drop: true})
		b.Must(b.readOrder())
	})
}

func TestARotatedSecretIsReadAtTheNextExchange(t *testing.T) {
	onBench(t, func(b *bench) {
		b.Must(b.readOrder())
		b.secret = "rotated wrongly"
		b.sim.ExpireTokens()
		b.WantError(b.readOrder(), market.ErrCredentials, "invalid_client")
		b.secret = amazonsim.ClientSecret
		b.Must(b.readOrder())
	})
}

func TestTheTokenServicesErrorCodeDecidesWhetherTheCredentialsAreBlamed(t *testing.T) {
	for code, blamed := range map[string]bool{"server_error": false, "temporarily_unavailable": false, "unauthorized_client": true} {
		onBench(t, func(b *bench) {
			b.Answer("token.invalid", http.StatusBadRequest, `{"error": "`+code+`"}`)
			if err := b.readOrder(); err == nil || errors.Is(err, market.ErrCredentials) != blamed {
				b.Errorf("%s: got %v", code, err)
			}
		})
	}
}

func TestTheSecretsDoNotFollowARedirect(t *testing.T) {
	onBench(t, func(b *bench) {
		b.Intercept = func(r *http.Request) (*http.Response, error) {
			if r.URL.Host != "token.invalid" {
				b.Errorf("a request went to %s", r.URL.Host)
			}
			reply := adaptertest.Response(http.StatusFound, "")
			reply.Header.Set("Location", "https://elsewhere.invalid/")
			return reply, nil
		}
		b.WantError(b.readOrder(), nil, "amazon.token_url")
	})
}
