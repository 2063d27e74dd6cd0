//go:build models

package models

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/despatchfeed/despatch/test/markettest"
)

// A vendor is one company's models, and the ways in which our client for it is put to work.
type vendor struct {
	name string
	load func(*testing.T) *checker
	// subjects are each held to the whole contract. tour then makes the calls that the contract does not.
	subjects []markettest.Subject
	tour     func(*testing.T, markettest.Watch)
	// unused are the operations that the simulator serves, and the client never calls.
	unused []string
	// plants are mistakes that the check must catch while an order is read, confirmed and read again.
	plants []plant
}

func vendors() []vendor { return []vendor{amazonVendor(), ebayVendor(), miraklVendor()} }

func TestEveryExchangeFitsTheVendorsModel(t *testing.T) {
	checked := 0
	for _, v := range vendors() {
		checked += len(v.subjects)
		t.Run(v.name, func(t *testing.T) {
			c := v.load(t)
			for _, subject := range v.subjects {
				t.Run(subject.Name, func(t *testing.T) { markettest.Run(t, subject, c.watch) })
			}
			t.Run("other calls", func(t *testing.T) { v.tour(t, c.watch) })
			seen := slices.Sorted(maps.Keys(c.succeeded))
			if want := v.usedOperations(c); !slices.Equal(seen, want) {
				t.Errorf("the operations that succeeded are %q, but the simulator serves %q", seen, want)
			}
			t.Logf("checked %d exchanges, of %s", c.exchanges, strings.Join(seen, ", "))
		})
	}
	if all := len(markettest.Subjects()); checked != all {
		t.Errorf("%d of the contract's %d subjects have a model", checked, all)
	}
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// usedOperations asks the simulator which of the models' operations it serves. A client can use no other,
// so one that gains a call fails this check until the call is exercised.
func (v vendor) usedOperations(c *checker) (names []string) {
	for _, m := range c.models {
		for _, o := range m.operations() {
			sim := v.subjects[0].Simulate()
			sim.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(o.method, placeholder.ReplaceAllString(o.path, "1"), nil))
			if calls := sim.Faults.Calls(); len(calls) > 0 && calls["unknown"] == 0 && !slices.Contains(v.unused, o.OperationID) {
				names = append(names, o.OperationID)
			}
		}
	}
	slices.Sort(names)
	return names
}

// A plant is a mistake that a client and its simulator share: both have wrong where the vendor has right.
type plant struct {
	right, wrong string
	// want is in the fault that is reported.
	want string
}

// around shows the checker the mistake in requests and replies, while client and simulator still understand each other.
func (p plant) around(c *checker, report func(string)) markettest.Watch {
	return func(_ *testing.T, simulator http.RoundTripper) http.RoundTripper {
		return swap(p.right, p.wrong, c.between(swap(p.wrong, p.right, simulator), report))
	}
}

// swap changes a text in each request on its way in, and changes it back in each reply.
func swap(outer, inner string, next http.RoundTripper) http.RoundTripper {
	replace := func(body *io.ReadCloser, from, to string) {
		*body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(peek(body)), from, to)))
	}
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawQuery = strings.ReplaceAll(r.URL.Path, outer, inner), strings.ReplaceAll(r.URL.RawQuery, outer, inner)
		replace(&r.Body, outer, inner)
		reply, err := next.RoundTrip(r)
		if err == nil {
			replace(&reply.Body, inner, outer)
		}
		return reply, err
	})
}

func TestAMistakeThatClientAndSimulatorShareIsCaught(t *testing.T) {
	for _, v := range vendors() {
		t.Run(v.name, func(t *testing.T) {
			c := v.load(t)
			for _, p := range v.plants {
				var mu sync.Mutex
				var faults []string
				report := func(fault string) {
					mu.Lock()
					defer mu.Unlock()
					faults = append(faults, fault)
				}
				for _, subject := range v.subjects {
					markettest.Play(t, subject, p.around(c, report), readAndConfirm)
				}
				if !strings.Contains(strings.Join(faults, "\n"), p.want) {
					t.Errorf("%s for %s gave %q, want %q", p.wrong, p.right, faults, p.want)
				}
			}
		})
	}
}
