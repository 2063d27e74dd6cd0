// Package markettest is the contract that every [market.Market] keeps, played by its real client against its simulator.
// To hold a new marketplace to it, add a [Subject] to [Subjects].
package markettest

import (
	"net/http"
	"slices"
	"testing"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A client under test is given only these addresses. No request leaves the process, whatever its host.
const (
	Endpoint  = "https://api.invalid"
	TokenHost = "https://token.invalid"
)

// A Subject is one kind of account.
type Subject struct {
	Name string
	// Number makes the nth order number, in the marketplace's shape.
	Number func(n int) string
	// PageSize is the most orders that the client asks for in one page of a search.
	PageSize int
	// Private is the secrets and the buyer's details, which no error, log or result may hold.
	Private []string
	// Simulate starts an empty, healthy marketplace.
	Simulate func() Simulator
	// Connect makes the real client.
	Connect func(Connection) (market.Market, error)
}

// A Simulator is a marketplace and the means to place, judge and spoil. Its Faults know the token exchange as "token".
type Simulator struct {
	http.Handler
	*ordersim.Store
	Faults *sandbox.Faults
}

// A Connection is what a client under test is made with.
type Connection struct {
	HTTP *http.Client
	Log  *zap.Logger
	// Secret is called with the right client secret or key each time that the client reads it, and gives the one to use.
	Secret func(right string) string
}

// A Watch stands between a client and its simulator, and sees only the replies that the simulator gave.
type Watch func(t *testing.T, simulator http.RoundTripper) http.RoundTripper

// A promise is one rule of the contract.
type promise struct {
	name string
	test func(*Scene)
}

// Run holds a subject to every promise, each in a new [Scene]. The watch may be nil.
func Run(t *testing.T, subject Subject, watch Watch) {
	promises := slices.Concat(readingPromises, confirmingPromises, failurePromises())
	if client, _ := subject.Connect(Connection{}); isReporter(client) {
		promises = append(promises, reportingPromises()...)
	}
	for _, p := range promises {
		t.Run(p.name, func(t *testing.T) { Play(t, subject, watch, p.test) })
	}
}
