package ebay_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/ebay"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

func TestBadOptionsNameTheAccountsSetting(t *testing.T) {
	for setting, spoil := range map[string]func(*ebay.Options){
		"accounts.outlet.client_id": func(o *ebay.Options) { o.ClientID = "" },
		"accounts.outlet.endpoint":  func(o *ebay.Options) { o.Endpoint = "ebay.invalid" },
		"accounts.outlet.token_url": func(o *ebay.Options) { o.TokenURL = "ftp://ebay.invalid" },
	} {
		o := options(nil)
		spoil(&o)
		if _, err := ebay.New(o); err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("got %v, want an error that names %s", err, setting)
		}
	}
}

func TestConsentEndsAfterEighteenMonthsAndNeverLater(t *testing.T) {
	for consented, want := range map[string]string{"2026-01-15": "2027-07-15", "2026-08-31": "2028-02-29", "2025-12-31": "2027-06-30"} {
		day, _ := time.Parse(time.DateOnly, consented)
		if got := ebay.ConsentEnds(day).Format(time.DateOnly); got != want {
			t.Errorf("consent of %s ends on %s, want %s", consented, got, want)
		}
	}
}

func TestRefusedCredentialsSayWhatToRenew(t *testing.T) {
	for advice, settings := range map[string]ebaysim.Settings{
		"accounts.outlet.client_id": {SecretRevoked: true}, "consent again": {ConsentEnded: true}, "suspended the seller": {Suspended: true},
	} {
		onBench(t, settings, func(b *bench) {
			err := b.send(parcel(order))
			b.WantError(err, market.ErrCredentials, advice)
			if got := outcome(err); got != "not applied" {
				b.Errorf("%v is %s, but it is no word on the parcel", err, got)
			}
		})
	}
}

func TestAnExpiredTokenIsRenewedAndTheParcelSentOnce(t *testing.T) {
	onBench(t, ebaysim.Settings{}, func(b *bench) {
		b.read(order)
		b.sim.ExpireTokens()
		b.Must(b.send(parcel(order)))
		b.WantCalls("token", 2)
		if got := b.received(order); len(got) != 1 {
			b.Errorf("eBay received %+v", got)
		}
	})
}

func TestATokenThatEbayQuotesIsRedacted(t *testing.T) {
	onBench(t, ebaysim.Settings{}, func(b *bench) {
		b.Answer("/order", 400, `{"errors":[{"errorId":32600,"message":"Bad v^1.1#i^1#another","parameters":[{"value":"`+ebaysim.Buyer+`"}]}]}`)
		b.WantError(b.send(parcel(order)), market.ErrNotApplied, "Bad [redacted]")
	})
}

func TestASpentQuotaIsARateLimitWhateverItsStatus(t *testing.T) {
	for _, in200 := range []bool{false, true} {
		onBench(t, ebaysim.Settings{QuotaSpent: true, QuotaIn200: in200}, func(b *bench) {
			found, err := b.Orders(b.Context(), []string{order})
			b.WantError(err, market.ErrRateLimited, "2001")
			_, err = b.Search(b.Context(), market.Search{})
			b.WantError(err, market.ErrRateLimited, "2001")
			err = b.send(parcel(order))
			b.WantError(err, market.ErrRateLimited, "2001")
			if len(found) > 0 || outcome(err) != "not applied" || b.Allowance(market.GetOrder, time.Now()) > 0 {
				b.Errorf("read %v, the parcel is %s, and the client allows %d calls", found, outcome(err), b.Allowance(market.GetOrder, time.Now()))
			}
			b.sim.Change(func(s *ebaysim.Settings) { s.QuotaSpent = false })
			b.Must(b.send(parcel(order)))
		})
	}
}

func TestParcelsGoSixteenAtOnceAtLittleOverOneCallEach(t *testing.T) {
	const parcels, callTime = 1000, 100 * time.Millisecond
	onBench(t, ebaysim.Settings{}, func(b *bench) {
		b.sim.Faults.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Delay: callTime} })
		numbers, began := b.place(parcels), time.Now()
		for batch := range slices.Chunk(numbers, b.Terms().ReadsPerCall) {
			found, err := b.Orders(b.Context(), batch)
			b.Must(err)
			var sends sync.WaitGroup
			for _, o := range found {
				sends.Go(func() {
					if err := b.send(parcel(o.Number)); err != nil {
						b.Error(err)
					}
				})
			}
			sends.Wait()
		}
		// Each fifty takes one read and four rounds of writes. The token takes one call more.
		if took, want := time.Since(began), (parcels/50*5+1)*callTime; took != want {
			b.Errorf("it took %s of virtual time, want %s", took, want)
		}
		_, err := b.Orders(b.Context(), numbers)
		b.Must(err)
		b.WantCalls(create, parcels)
		b.WantCalls(list, 2*parcels/50)
		b.WantCalls(getFulfilments, 1)
	})
}

func TestARedirectIsNotFollowed(t *testing.T) {
	onBench(t, ebaysim.Settings{}, func(b *bench) {
		b.Intercept = func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == ebaysim.TokenPath {
				return nil, nil
			}
			moved := adaptertest.Response(http.StatusFound, "")
			moved.Header.Set("Location", "https://elsewhere.invalid/")
			return moved, nil
		}
		_, err := b.Orders(b.Context(), []string{order})
		b.WantError(err, nil, "accounts.outlet.endpoint")
	})
}
