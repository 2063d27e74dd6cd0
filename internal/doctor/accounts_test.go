package doctor_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/doctor"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// The hosts only tell the simulators apart; no socket is opened.
const ebayHost, miraklHost = "127.0.0.1:2", "127.0.0.1:3"

const germany = "A1PA6795UKMFR9"

// addAccount takes the account's keys without their braces.
func (s *shop) addAccount(name, keys string) {
	s.settings["accounts"] += "\n  " + name + ": {" + keys + "}"
}

func (s *shop) addEbay(keys string) {
	s.write("ebay-secret", ebaysim.ClientSecret)
	s.write("ebay-token", ebaysim.RefreshToken)
	s.addAccount("ebay", "kind: ebay, endpoint: 'http://"+ebayHost+"', client_id: "+ebaysim.ClientID+", client_secret_file: ebay-secret, refresh_token_file: ebay-token, "+keys)
}

func (s *shop) addMirakl(keys string) {
	s.write("key", miraklsim.APIKey)
	s.addAccount("bq", "kind: mirakl, endpoint: 'http://"+miraklHost+"', api_key_file: key, "+keys)
}

func (s *shop) addForward(url string) { s.addAccount("shop", "kind: forward, queue_url: '"+url+"'") }

func (s *shop) addToAmazon(keys string) {
	s.settings["amazon"] = strings.TrimSuffix(s.settings["amazon"], "}") + ", " + keys + "}"
}

func (s *shop) addEveryKind() {
	s.addToAmazon("other_marketplaces: DE, ship_from: {Leeds: {supply_source_id: s, address: {name: N, line1: L, country: GB}}}")
	s.addEbay("consent_date: 1999-06-01")
	s.addMirakl("carriers: {Evri: '0003'}")
	s.addForward(s.cloud.CreateQueue(awssim.QueueConfig{Name: "shop"}).URL())
}

// placeDue places an unshipped order for each deadline, which is a time of today in UTC.
func (s *shop) placeDue(store *ordersim.Store, numberFormat, marketplace string, deadlines ...string) {
	for i, clock := range deadlines {
		deadline, err := time.Parse(time.DateTime, "2000-01-01 "+clock)
		s.must(err)
		store.Place(ordersim.Order{Number: fmt.Sprintf(numberFormat, i), Marketplace: marketplace, Created: time.Now().Add(-time.Hour), Deadline: deadline})
	}
}

func (s *shop) expectOK(r doctor.Report, account, check, part string) {
	s.Helper()
	if !slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool {
		return f.Status == doctor.OK && f.Account == account && f.Check == check && strings.Contains(f.Detail, part)
	}) {
		s.Errorf("%s's %s check did not pass with %q: %+v", account, check, part, r.Findings)
	}
}

func TestEveryKindOfAccountPassesAndIsOnlyRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t)
		s.addEveryKind()
		s.placeDue(&s.market.Store, "203-0000000-%07d", "", "23:59:59", "23:59:59", "14:00:00")
		s.placeDue(&s.market.Store, "303-0000000-%07d", germany, "22:59:59")
		s.placeDue(&s.ebay.Store, "12-34567-%05d", "", "23:59:59")
		r := s.examine()
		s.expect(r)
		s.expectOK(r, "amazon", "deadlines", "2 of 3 unshipped orders at UK")
		s.expectOK(r, "amazon", "deadlines", "24:00 Europe/Berlin time is the deadline of 1 of 1 unshipped order at DE")
		s.expectOK(r, "ebay", "deadlines", "1 of 1")
		s.expectOK(r, "ebay", "consent", "2000-12-01")
		s.expectOK(r, "ebay", "clock", "eBay's")
		s.expectOK(r, "bq", "shop", `shop 2001, "Example Shop"; the operator takes only whole orders`)
		s.expectOK(r, "bq", "carriers", "5 carriers")
		s.expectOK(r, "bq", "deadlines", "no unshipped order")
		s.expectOK(r, "shop", "forward", "shop answers")
		s.expectOK(r, "", "schedule", "23:00 (amazon DE), 24:00 (amazon UK, bq, ebay)")

		calls := s.cloud.Calls()
		maps.Copy(calls, s.ebay.Faults.Calls())
		maps.Copy(calls, s.mirakl.Faults.Calls())
		if got, want := slices.Sorted(maps.Keys(calls)), []string{"A01", "GetQueueAttributes", "GetQueueUrl", "GetTopicAttributes", "OR11", "PC01", "SH21", "getOrders", "token"}; !slices.Equal(got, want) {
			t.Errorf("called %v, want %v", got, want)
		}
	})
}

func TestAccountsThatHangAreWaitedForTogetherAndHideNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t)
		s.addEveryKind()
		fail(&s.market.Faults, "token", sandbox.Fault{Hang: true})
		fail(&s.ebay.Faults, "token", sandbox.Fault{Hang: true})
		started := time.Now()
		r := s.examine()
		s.expect(r, "failed feeds", "failed orders", "failed ebay:orders: accounts.ebay.endpoint", "skipped clock", "skipped ebay:clock")
		s.expectOK(r, "bq", "orders", "accepts")
		if took := time.Since(started); took > 35*time.Second {
			t.Errorf("it took %s of virtual time", took)
		}
	})
}

func TestEachAccountsFaultIsNamedWithItsFix(t *testing.T) {
	amazon := func(keys string) func(*shop) { return func(s *shop) { s.addToAmazon(keys) } }
	ebay := func(keys string) func(*shop) { return func(s *shop) { s.addEbay(keys) } }
	mirakl := func(keys string) func(*shop) { return func(s *shop) { s.addMirakl(keys) } }
	all := func(spoils ...func(*shop)) func(*shop) {
		return func(s *shop) {
			for _, spoil := range spoils {
				spoil(s)
			}
		}
	}
	miraklDue := func(deadlines ...string) func(*shop) {
		return func(s *shop) { s.placeDue(&s.mirakl.Store, "100%d-A", "", deadlines...) }
	}
	const consented = "consent_date: 1999-06-01"
	nightly := set("schedule", "{reconcile: ['0 23 * * *', '40 23 * * *']}")
	onlyEbay := all(set("amazon", "{}"), ebay(consented), func(s *shop) {
		s.write("2000-01-01.csv", strings.Replace(export, "203-1234567-1234567", "12-34567-12345", 1))
	})
	for name, test := range map[string]func(*testing.T){
		"no Amazon account":    fault(onlyEbay),
		"a cut-off for nobody": fault(all(onlyEbay, set("reconcile", "{cut_off: '16:00'}")), "warning schedule: has no effect"),

		"Germany uncovered":     fault(all(amazon("other_marketplaces: [DE, FR]"), nightly), "unsafe schedule: before the cut-off of 23:00 (amazon DE, amazon FR)"),
		"an operator uncovered": fault(all(mirakl("cut_off: '16:00'"), nightly), "unsafe schedule: every slot falls after the cut-off of 16:00 (bq)"),
		"the west covered":      fault(mirakl("timezone: America/Los_Angeles")),
		"the west uncovered":    fault(all(mirakl("timezone: Pacific/Honolulu"), set("schedule", "{reconcile: ['0 21 * * *']}")), "unsafe schedule: before the cut-off of 10:00 (bq)"),
		"no export yet, after the morning's reconciliation for the west": fault(all(mirakl("timezone: America/Los_Angeles"),
			func(s *shop) { s.remove("2000-01-01.csv"); s.write("1999-12-31.csv", export) })),

		"earlier deadlines":   fault(all(mirakl(""), miraklDue("22:59:59", "23:00:00", "23:59:59")), `warning bq:deadlines: set accounts.bq.cut_off to "23:00"`),
		"scattered deadlines": fault(all(mirakl(""), miraklDue("13:10:00", "15:20:00", "17:30:00")), "warning bq:deadlines: many times of day"),
		"another marketplace's deadlines": fault(all(amazon("other_marketplaces: DE"), func(s *shop) { s.placeDue(&s.market.Store, "303-0000000-%07d", germany, "15:00:00") }),
			"warning deadlines: an hour before 16:00 Europe/Berlin time"),

		"half a ship-from": fault(amazon("ship_from: {Hull: {supply_source_id: s}, Lille: {address: {name: N, line1: L, country: FR}}}"),
			"warning ship from: amazon.ship_from.Hull.address", "warning ship from: amazon.ship_from.Lille.supply_source_id"),

		"no consent date":       fault(ebay(""), "warning ebay:consent: no date"),
		"a consent in future":   fault(ebay("consent_date: 2001-01-01"), "warning ebay:consent: in the future"),
		"a consent that ends":   fault(ebay("consent_date: 1998-07-20"), "warning ebay:consent: ends on 2000-01-20"),
		"a consent that ended":  fault(ebay("consent_date: 1998-06-20"), "unsafe ebay:consent: ended on 1999-12-20"),
		"a wrong eBay secret":   fault(all(ebay(consented), func(s *shop) { s.write("ebay-secret", "wrong") }), "failed ebay:orders: secret", "skipped ebay:clock"),
		"eBay's clock is ahead": fault(all(ebay(consented), func(s *shop) { s.ebay.Change(func(e *ebaysim.Settings) { e.ClockSkew = 10 * time.Minute }) }), "unsafe ebay:clock: behind eBay's"),

		"no key": fault(all(mirakl(""), func(s *shop) { s.remove("key") }),
			"misconfigured bq:settings: api_key_file", "skipped bq:shop", "skipped bq:orders", "skipped bq:clock"),
		"a wrong key":          fault(all(mirakl(""), func(s *shop) { s.write("key", "not-the-key") }), "failed bq:shop: API key", "failed bq:orders: API key"),
		"a code that it lacks": fault(mirakl("carriers: {Evri: HERMES, DPD: '0002'}"), `misconfigured bq:carriers: "HERMES" (for Evri), so it would refuse those parcels / in accounts.bq.carriers, use the operator's own codes: 0001 (Royal Mail)`),

		"no forward URL":   fault(func(s *shop) { s.addForward("") }, "misconfigured settings: accounts.shop.queue_url", "skipped shop:forward"),
		"no forward queue": fault(func(s *shop) { s.addForward("http://127.0.0.1/000000000000/gone") }, "failed shop:forward: accounts.shop.queue_url"),
		"forward to the dead letters": fault(func(s *shop) {
			s.queue.DeadLetter, s.dead.Name = s.cloud.CreateQueue(s.dead), ""
			s.addForward(s.queue.DeadLetter.URL())
		}, "misconfigured shop:forward: RedrivePolicy"),
		"forward out of FIFO": fault(func(s *shop) {
			s.queue.Name, s.dead.Name = "q.fifo", "dead.fifo"
			s.addForward(s.cloud.CreateQueue(awssim.QueueConfig{Name: "shop"}).URL())
		}, "warning queue: FIFO", "warning shop:forward: out of order"),

		"parcels of a removed account": fault(func(s *shop) { s.owe("bq", "1001-A"); s.owe("amazon", "203-1234567-1234567") }, "misconfigured bq:ledger: no longer configured"),
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
	}
}

// owe puts an unsettled parcel in the ledger.
func (s *shop) owe(account, number string) {
	l, err := ledger.Open(s.path("despatch.db"))
	s.must(err)
	defer l.Close()
	_, release, err := l.Lock(s.Context(), "run", time.Now())
	s.must(err)
	defer release()
	parcel := feed.Parcel{OrderNumber: number, TrackingNumber: "AB123456785GB", DespatchedAt: time.Now(), Shipping: feed.Shipping{Code: "Royal Mail"}}
	s.must(l.Update(time.Now(), []string{order.ID(account, number)}, func(o *order.Order) {
		o.Record(order.Record{Parcel: parcel, Source: order.FromMessage, Sequence: order.SequenceOf(time.Now(), 0)})
	}, nil))
}
