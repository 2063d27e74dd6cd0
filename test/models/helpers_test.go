//go:build models

package models

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/markettest"
)

func readAndConfirm(s *markettest.Scene) {
	o := s.Place(ordersim.Order{Deadline: time.Now().Add(time.Hour)})
	s.Read(o)
	s.Must(s.Market.Confirm(s.Context(), markettest.Shipment(o, 1)))
	s.Read(o)
}

// A recording is a vendor's reply, to be given to each request whose method and path match.
type recording struct {
	method, pathEnd string
	status          int
	body            []byte
}

// replay runs a test in which recordings answer in the simulator's place. It fails if one is never asked for.
func replay(t *testing.T, subject markettest.Subject, recordings []recording, test func(*markettest.Scene)) {
	t.Helper()
	used := make([]bool, len(recordings))
	markettest.Play(t, subject, func(_ *testing.T, simulator http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			for i, recorded := range recordings {
				if r.Method == recorded.method && strings.HasSuffix(r.URL.Path, recorded.pathEnd) {
					used[i] = true
					return markettest.Reply(recorded.status, string(recorded.body)), nil
				}
			}
			return simulator.RoundTrip(r)
		})
	}, test)
	for i, recorded := range recordings {
		if !used[i] {
			t.Errorf("the client never asked for %s %s", recorded.method, recorded.pathEnd)
		}
	}
}

// describe writes what a client made of some orders, one to a line.
func describe(orders []feed.Order) string {
	var lines []string
	for _, o := range orders {
		parts := []string{o.Number, string(o.Status), o.Marketplace}
		if !o.Deadline.IsZero() {
			parts = append(parts, "by", o.Deadline.UTC().Format(time.RFC3339Nano))
		}
		if o.FulfilledByAmazon {
			parts = append(parts, "by Amazon")
		}
		for _, item := range o.Items {
			parts = append(parts, fmt.Sprintf("%s:%s:%d/%d", item.ID, item.SKU, item.Remaining, item.Ordered))
			if item.Transparency {
				parts = append(parts, "Transparency")
			}
		}
		for _, p := range o.Packages {
			parts = append(parts, "["+p.TrackingNumber+"]")
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
	}
	return strings.Join(lines, "\n")
}

func wantRead(s *markettest.Scene, want string) {
	s.Helper()
	number, _, _ := strings.Cut(want, " ")
	if got := describe([]feed.Order{s.Read(ordersim.Order{Number: number})}); got != want {
		s.Errorf("read  %s\nwant  %s", got, want)
	}
}

func wantFound(s *markettest.Scene, want string) {
	s.Helper()
	page, err := s.Market.Search(s.Context(), market.Search{UpdatedAfter: time.Now().Add(-time.Hour)})
	if got := describe(page.Orders); err != nil || len(page.Unreadable) > 0 || got != want {
		s.Errorf("found %s, %q, %v\nwant  %s", got, page.Unreadable, err, want)
	}
}
