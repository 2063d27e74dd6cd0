package amazon_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

// doubtful faults leave a caller unable to tell whether its request had an effect.
var doubtful = map[string]sandbox.Fault{
	"lost reply": {LoseReply: true},
	"dropped":    {Drop: true},
	"no answer":  {Hang: true},
	"500":        {Status: http.StatusInternalServerError},
	"503":        {Status: http.StatusServiceUnavailable},
	"408":        {Status: http.StatusRequestTimeout},
}

// eachWrite runs a test for both of the calls that confirm orders.
func eachWrite(t *testing.T, name string, test func(b *bench, op string, write func(context.Context) error)) {
	t.Run(name+"/createFeed", func(t *testing.T) {
		onBench(t, func(b *bench) {
			documentID := b.upload(parcel())
			test(b, "createFeed", func(ctx context.Context) error {
				_, err := b.CreateFeed(ctx, documentID)
				return err
			})
		})
	})
	t.Run(name+"/confirmShipment", func(t *testing.T) {
		onBench(t, func(b *bench) {
			b.Must(b.readOrder()) // for a token
			test(b, "confirmShipment", func(ctx context.Context) error {
				return b.Confirm(ctx, market.Shipment{Parcel: parcel(), Reference: "1"})
			})
		})
	})
}

func (b *bench) wantUnknown(err error) {
	b.Helper()
	if err == nil || errors.Is(err, market.ErrNotApplied) {
		b.Errorf("got %v, want an unknown outcome", err)
	}
}

func (b *bench) wantConfirmedOnce() {
	b.Helper()
	if o, _ := b.sim.Order(order); len(o.Confirmations) != 1 {
		b.Errorf("the order got %d confirmations, want 1", len(o.Confirmations))
	}
}

func TestAWriteInDoubtIsNeverRepeatedNorCalledUnapplied(t *testing.T) {
	for name, fault := range doubtful {
		eachWrite(t, name, func(b *bench, op string, write func(context.Context) error) {
			b.Spoil(op, 1, fault)
			b.wantUnknown(write(b.Context()))
			b.WantCalls(op, 1)
		})
	}
	eachWrite(t, "stopped in flight", func(b *bench, op string, write func(context.Context) error) {
		b.Spoil(op, 1, sandbox.Fault{Delay: 10 * time.Second})
		b.wantUnknown(write(b.within(time.Second)))
		time.Sleep(time.Minute)
		b.wantConfirmedOnce()
	})
	for name, c := range map[string]struct {
		status int
		body   string
	}{
		"a proxy's page":        {http.StatusOK, "<html>Sign in</html>"},
		"a success with errors": {http.StatusOK, `{"errors": [{"code": "InternalFailure"}]}`},
		"a redirect":            {http.StatusSeeOther, ""},
	} {
		eachWrite(t, name, func(b *bench, _ string, write func(context.Context) error) {
			b.Answer("api.invalid", c.status, c.body)
			b.wantUnknown(write(b.Context()))
		})
	}
}

func TestAWriteThatCertainlyHadNoEffectSaysSo(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusTooManyRequests} {
		eachWrite(t, http.StatusText(status), func(b *bench, op string, write func(context.Context) error) {
			b.Spoil(op, adaptertest.Always, sandbox.Fault{Status: status})
			err := write(b.Context())
			b.WantError(err, market.ErrNotApplied, http.StatusText(status))
			if _, refused := errors.AsType[*market.Refusal](err); refused != (status == http.StatusBadRequest) {
				b.Errorf("%v is a refusal: %t", err, refused)
			}
		})
	}
	eachWrite(t, "no connection", func(b *bench, _ string, write func(context.Context) error) {
		b.Intercept = func(*http.Request) (*http.Response, error) {
			return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
		}
		b.WantError(write(b.Context()), market.ErrNotApplied, "could not connect")
	})
	eachWrite(t, "no token", func(b *bench, op string, write func(context.Context) error) {
		time.Sleep(time.Hour)
		b.Spoil("token", adaptertest.Always, sandbox.Fault{Hang: true})
		b.WantError(write(b.Context()), market.ErrNotApplied, "access token")
		b.WantCalls(op, 0)
	})
	eachWrite(t, "stopped beforehand", func(b *bench, op string, write func(context.Context) error) {
		b.WantError(write(b.within(0)), market.ErrNotApplied, "deadline")
		b.WantCalls(op, 0)
	})
}

func TestAProxysBareStatusIsTransientAndNoRefusal(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge} {
		byProxy := func(b *bench, op string, times int) {
			b.sim.Change(func(s *amazonsim.Settings) { s.ProxyFaults = true })
			b.Spoil(op, times, sandbox.Fault{Status: status})
		}
		eachWrite(t, http.StatusText(status), func(b *bench, op string, write func(context.Context) error) {
			byProxy(b, op, 1)
			b.wantUnknown(write(b.Context()))
			b.WantCalls(op, 1)
		})
		for _, op := range []string{"token", "createFeedDocument", "getFeed", "getFeedDocument"} {
			if op == "token" && status == http.StatusBadRequest {
				continue // That is how OAuth refuses credentials.
			}
			onBench(t, func(b *bench) {
				byProxy(b, op, 2)
				_, err := b.verdicts(b.reportID(b.sendFeed(parcel())), 1)
				b.Must(err)
			})
		}
	}
}

func TestACallThatEndsWhileThrottledWasNotApplied(t *testing.T) {
	wantThrottled := func(b *bench, err error) {
		b.Helper()
		if !errors.Is(err, market.ErrNotApplied) || !errors.Is(err, market.ErrRateLimited) {
			b.Errorf("got %v, want it rate limited and not applied", err)
		}
	}
	cancelledAfter := func(b *bench, d time.Duration) context.Context {
		ctx, cancel := context.WithCancel(b.Context())
		time.AfterFunc(d, cancel)
		return ctx
	}
	eachWrite(t, "deadline", func(b *bench, op string, write func(context.Context) error) {
		b.Spoil(op, adaptertest.Always, sandbox.Fault{Status: http.StatusTooManyRequests, Delay: 300 * time.Millisecond})
		for limit := time.Second; limit <= 15*time.Second; limit += 100 * time.Millisecond {
			wantThrottled(b, write(b.within(limit)))
			time.Sleep(time.Hour)
		}
	})
	eachWrite(t, "cancelled", func(b *bench, op string, write func(context.Context) error) {
		b.Spoil(op, adaptertest.Always, sandbox.Fault{Status: http.StatusTooManyRequests})
		wantThrottled(b, write(cancelledAfter(b, 500*time.Millisecond))) // in a pause
		wantThrottled(b, write(cancelledAfter(b, 5*time.Second)))        // for createFeed, in the limiter
	})
	onBench(t, func(b *bench) {
		b.sim.Drain("searchOrders")
		wantThrottled(b, b.search(b.within(15*time.Second)))
		wantThrottled(b, b.search(cancelledAfter(b, 15*time.Second)))
	})
}

func TestAThrottledWriteIsRepeatedAndLandsOnce(t *testing.T) {
	eachWrite(t, "429", func(b *bench, op string, write func(context.Context) error) {
		b.Spoil(op, 2, sandbox.Fault{Status: http.StatusTooManyRequests})
		b.Must(write(b.Context()))
		b.wantConfirmedOnce()
	})
}

func TestAReadOutlastsAPassingFaultAndGivesUpOnALastingOne(t *testing.T) {
	for name, fault := range doubtful {
		t.Run(name, func(t *testing.T) {
			onBench(t, func(b *bench) {
				b.Spoil("getOrder", 1, fault)
				b.Must(b.readOrder())

				b.Spoil("getOrder", adaptertest.Always, fault)
				began := time.Now()
				b.WantError(b.readOrder(), nil, "getOrder")
				if took := time.Since(began); took > 65*time.Second {
					b.Errorf("gave up only after %s", took)
				}
			})
		})
	}
}

func TestACallEndsWithItsContext(t *testing.T) {
	onBench(t, func(b *bench) {
		b.Spoil("searchOrders", adaptertest.Always, sandbox.Fault{Hang: true})
		began := time.Now()
		b.WantError(b.search(b.within(5*time.Second)), context.DeadlineExceeded, "searchOrders")
		if took := time.Since(began); took != 5*time.Second {
			b.Errorf("took %s", took)
		}
	})
}

// Real sockets, because net/http has its own ideas about resending on a connection that it has used before.
func TestOverRealConnectionsOnlyAWriteThatNeverLeftIsCalledUnapplied(t *testing.T) {
	sim := amazonsim.New(amazonsim.Settings{})
	sim.Place(ordersim.Order{Number: order, Items: []ordersim.Item{{ID: itemID}}})
	var redirected, unreachable atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/elsewhere":
			redirected.Store(true)
		case strings.HasSuffix(r.URL.Path, "/feeds"):
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		default:
			sim.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	transport := &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if unreachable.Load() {
			return nil, syscall.ENETUNREACH
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	client, err := amazon.New(amazon.Options{
		MarketplaceID: amazonsim.MarketplaceID, ClientID: amazonsim.ClientID, Endpoint: server.URL, TokenURL: server.URL + amazonsim.TokenPath,
		Secrets: func() (string, string, error) { return amazonsim.ClientSecret, amazonsim.RefreshToken, nil },
		HTTP:    &http.Client{Transport: transport},
	})
	b := &bench{Fixture: adaptertest.New(t, sim, &sim.Faults), Client: client, sim: sim}
	b.Must(err)

	_, err = b.CreateFeed(b.Context(), "document")
	if b.wantUnknown(err); redirected.Load() {
		t.Error("the access token followed a redirect")
	}

	b.Spoil("confirmShipment", 1, sandbox.Fault{LoseReply: true})
	b.wantUnknown(b.Confirm(b.Context(), market.Shipment{Parcel: parcel(), Reference: "1"}))
	b.wantConfirmedOnce()

	unreachable.Store(true)
	transport.CloseIdleConnections()
	b.WantError(b.Confirm(b.within(400*time.Millisecond), market.Shipment{Parcel: parcel(), Reference: "1"}), market.ErrNotApplied, "confirmShipment")
}
