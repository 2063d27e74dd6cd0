package config_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	uk, germany, france = "A1F83G8C2ARO7P", "A1PA6795UKMFR9", "A13V1IB3VIYZZH"

	ebay   = "accounts: {ebay: {kind: ebay}}\n"
	mirakl = "accounts:\n  bq:\n    kind: mirakl\n    "
)

func TestTheAmazonBlockIsInUseUnlessItIsEmptyBesideAnotherAccount(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "amazon",
		"accounts:":                      "amazon",
		ebay:                             "ebay",
		ebay + "amazon:":                 "ebay",
		ebay + "amazon: {}":              "ebay",
		ebay + "amazon: {seller_id: }":   "ebay",
		ebay + "amazon: {seller_id: A1}": "amazon ebay",
		ebay + "amazon: {marketplace_id: " + uk + "}": "amazon ebay",

		"amazon: {seller_id: A1}\naccounts: {z: {kind: Forward}, a: {kind: eBay}}": "amazon a z",
	} {
		var names []string
		for _, a := range parse(t, text).All {
			names = append(names, a.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestMarketplacesAreIdsWithTheHomeFirst(t *testing.T) {
	for _, others := range []string{"[gb, " + france + "]", "UK, FR", "\n  - uk\n  - fr"} {
		a := parse(t, "amazon:\n marketplace_id: de\n other_marketplaces: "+others).All[0]
		if !slices.Equal(a.Marketplaces, []string{germany, uk, france}) || a.MarketplaceID != germany {
			t.Errorf("%s: got %v at home in %s", others, a.Marketplaces, a.MarketplaceID)
		}
	}
}

func TestAnUnknownMarketplaceNeedsAnEndpoint(t *testing.T) {
	const shop = "queue: {url: " + queueURL + "}\namazon:\n seller_id: A1\n client_id: c\n marketplace_id: ANEWMARKET1\n other_marketplaces: ANEWMARKET2\n"
	err := parse(t, shop).RequireServices()
	wantProblem(t, err, `line 5: amazon.marketplace_id "ANEWMARKET1" is not a known marketplace`)
	wantProblem(t, err, `line 6: amazon.other_marketplaces "ANEWMARKET2"`)
	if err := parse(t, shop+" endpoint: https://amazon.invalid").RequireServices(); err != nil {
		t.Error(err)
	}
}

func TestEachMarketplaceHasItsCutOffAndItsReconciliations(t *testing.T) {
	const europe = "amazon: {other_marketplaces: DE}\n"
	for _, c := range []struct{ text, cutOffs, slots string }{
		{"", "Europe/London 24:00", "23:00 23:40"},
		{europe, "Europe/London 24:00, Europe/Berlin 24:00", "22:00 22:40 23:00 23:40"},
		{europe + "timezone:\nschedule: {reconcile: }", "Europe/London 24:00, Europe/Berlin 24:00", "22:00 22:40 23:00 23:40"},
		{europe + "schedule: {reconcile: ['0 23 * * *', '40 23 * * *']}", "Europe/London 24:00, Europe/Berlin 24:00", "23:00 23:40"},
		{europe + "schedule: {reconcile: []}", "Europe/London 24:00, Europe/Berlin 24:00", ""},
		{"amazon: {marketplace_id: DE}", "Europe/Berlin 24:00", "22:00 22:40 23:00 23:40"},
		{"amazon: {marketplace_id: DE}\ntimezone: Europe/London", "Europe/London 24:00", "23:00 23:40"},
		{"amazon: {marketplace_id: DE}\nreconcile: {cut_off: '16:00'}", "Europe/London 16:00", "23:00 23:40"},
		{"amazon: {cut_off: '16:00', other_marketplaces: IE}", "Europe/London 16:00, Europe/Dublin 24:00", "15:00 15:40 23:00 23:40"},
		{"timezone: Europe/Paris\n" + ebay, "Europe/Paris 24:00", "22:00 22:40"},
		{"reconcile: {cut_off: '16:00'}\n" + mirakl + "cut_off: 16:00", "Europe/London 16:00", "15:00 15:40 23:00 23:40"},
		{mirakl + "timezone: Europe/Paris\n  shop: {kind: forward}", "Europe/Paris 24:00", "22:00 22:40 23:00 23:40"},
		{"timezone: Europe/London\naccounts: {us: {kind: amazon, marketplace_id: US}}", "America/Los_Angeles 24:00", "07:00 07:40 23:00 23:40"},
	} {
		calendar, day := parse(t, c.text).Calendar, time.Date(2026, 12, 3, 0, 0, 0, 0, time.UTC)
		var cutOffs, slots []string
		for _, each := range calendar.CutOffs() {
			cutOffs = append(cutOffs, fmt.Sprint(each.Zone, " ", each.At))
		}
		for _, at := range calendar.Slots(schedule.Reconcile, day, day.AddDate(0, 0, 1)) {
			slots = append(slots, at.UTC().Format("15:04"))
		}
		if strings.Join(cutOffs, ", ") != c.cutOffs || strings.Join(slots, " ") != c.slots {
			t.Errorf("%q: got the cut-offs %q, and reconciliations at %v UTC", c.text, cutOffs, slots)
		}
	}
}

func TestARebuiltCalendarMovesTheCutOffsThatFollowTheShop(t *testing.T) {
	c, zone := parse(t, "amazon: {other_marketplaces: DE}\n"+ebay), time.FixedZone("elsewhere", 3600)
	if err := c.RebuildCalendar(zone); err != nil {
		t.Fatal(err)
	}
	if all := c.Calendar.CutOffs(); c.Calendar.Zone() != zone || all[0].Zone != zone || all[1].Zone == zone || all[2].Zone != zone {
		t.Errorf("got %v", all)
	}
}

func TestAnAccountsValuesAreReadAsPeopleTypeThem(t *testing.T) {
	for _, date := range []string{"2026-03-25", "25/03/2026", "3/25/2026", "25.3.2026", "25 March 2026", "Mar 25th, 2026", "2026-03-25T14:05:00Z", "20260325"} {
		if got := parse(t, "accounts:\n ebay:\n  kind: ebay\n  consent_date: "+date).All[0].Consented; !got.Equal(time.Date(2026, 3, 25, 0, 0, 0, 0, time.UTC)) {
			t.Errorf("%s: got %s", date, got)
		}
	}
	for _, limit := range []string{"2.5", "2.5%", "'2,5 %'"} {
		if got := parse(t, mirakl+"late_limit: "+limit).All[0].LateLimit; got != 2.5 {
			t.Errorf("%s: got %g", limit, got)
		}
	}
	from := parse(t, "amazon: {ship_from: {Leeds: {address: {name: N, line1: L, postcode: 01234, country: uk}}}}").All[0].ShipFrom["Leeds"]
	if from.Address.Country != "GB" || from.Address.Postcode != "01234" {
		t.Errorf("got %+v", from)
	}
}

func TestAnAccountIsChecked(t *testing.T) {
	const from = "amazon:\n ship_from:\n  Lille:\n   "
	wantRefused(t, map[string]string{
		"accounts:\n  B&Q: {kind: mirakl}":   "line 2: accounts.B&Q is not a name",
		"accounts: {b_q: {kind: mirakl}}":    "not a name",
		"accounts: {amazon: {kind: amazon}}": "move it there",
		"accounts:\n  bq:":                   "line 2: accounts.bq.kind is missing",
		"accounts: {bq: {kind: miracle}}":    "did you mean mirakl?",
		"accounts: {shop: {kind: forward}}":  "only forward accounts",
		"amazon: {kind: ebay}":               "can only be amazon",
		"amazon: {shop_id: 1}":               "only for mirakl",

		mirakl + "client_id: c":                            "line 4: accounts.bq.client_id does not apply to an account of kind mirakl; remove it, since it is only for amazon, ebay",
		mirakl + "endpoint: bq.invalid":                    "begins https://",
		mirakl + "endpoint: http://bq.invalid":             "unencrypted",
		mirakl + "endpoint: https://bq.invalid?hunter2":    "an address alone",
		mirakl + "shop_id: -1":                             "the shop's number",
		mirakl + "shop_id: B&Q":                            "a whole number",
		mirakl + "late_limit: 0.04":                        "write 4 for 4%",
		mirakl + "late_limit: .nan":                        "in per cent",
		mirakl + "timezone: Paris":                         "line 4: accounts.bq.timezone",
		mirakl + "cut_off: 5pm":                            "line 4: accounts.bq.cut_off",
		mirakl + "channels: ['']":                          "an empty value",
		mirakl + "carriers: {Evri: }":                      "such as {Evri: HERMES}",
		mirakl + "carriers: {Royal Mail: A, royalmail: B}": "the same carrier",
		mirakl + "api_key_file: ~/key":                     "write the whole path",

		"accounts: {e: {kind: ebay, token_url: 'http://ebay.invalid'}}": "unencrypted",
		"accounts: {e: {kind: ebay, consent_date: 03/04/2026}}":         "could be 2026-04-03 or 2026-03-04",
		"accounts: {e: {kind: ebay, consent_date: last spring}}":        "write it like 2026-03-25",

		"amazon: {other_marketplaces: [Germany]}":             "not a marketplace",
		"amazon: {other_marketplaces: [GB]}":                  "already the home marketplace",
		"amazon: {other_marketplaces: [DE, " + germany + "]}": "has DE twice",
		"amazon: {other_marketplaces: [US]}":                  "an account of its own",

		"amazon: {rate_limits: {searchorder: {rate: 1}}}":                 "did you mean searchOrders?",
		"amazon: {rate_limits: {getOrder: {rate: 0}}}":                    "amazon.rate_limits.getOrder needs a rate or a burst",
		"amazon: {rate_limits: {getOrder: {rate: .nan}}}":                 "getOrder.rate must be in calls a second",
		"amazon: {rate_limits: {getOrder: {rate: fast}}}":                 "getOrder.rate is \"fast\", but must be a number",
		"amazon: {rate_limits: {getOrder: {burst: 2.5}}}":                 "getOrder.burst is \"2.5\", but must be a whole number",
		"accounts: {us: {kind: amazon, burst: 1}}":                        "rate_limits.CALL.burst",
		"amazon: {rate_limits: {getOrder: {burst: -1}}}":                  "getOrder.burst must be a number of calls",
		"amazon: {rate_limits: {getOrder: {brust: 1}}}":                   "did you mean burst?",
		"accounts: {e: {kind: ebay, rate_limits: {getOrder: {rate: 1}}}}": "rate_limits does not apply",
		from:                                     "line 3: amazon.ship_from: warehouse \"Lille\": give a supply source id",
		from + "address: {name: N, country: FR}": "needs a name and a line1",
		from + "address: {name: N, line1: L, country: France}":       "two-letter",
		from + "supply_source_id: a\n  lille: {supply_source_id: b}": "listed twice",
	})
}

func TestAccountsAreCheckedAgainstEachOtherAndTheQueues(t *testing.T) {
	const (
		forward = "amazon: {seller_id: A1}\naccounts: {shop: {kind: forward, queue_url: "
		shop    = "{kind: mirakl, endpoint: 'https://bq.invalid', shop_id: 7}"
	)
	wantRefused(t, map[string]string{
		"amazon: {seller_id: A1}\naccounts: {de: {kind: amazon, seller_id: A1, marketplace_id: DE}}": "line 2: accounts.de.seller_id is already that of amazon",
		"accounts: {a: &a {kind: ebay, refresh_token_file: t}, b: *a}":                               "both are one seller",
		"accounts: {a: " + shop + ", b: " + shop + "}":                                               "the same shop as a",
		"accounts: {a: {kind: ebay, channels: 'eBay *'}, b: {kind: ebay, channels: ['EBAY *']}}":     "already means the account a",
		"accounts: {a: {kind: ebay, channels: B}, b: {kind: ebay}}":                                  "already means the account b",
		"amazon: &a {seller_id: A1}\naccounts: {e: {<<: *a, kind: ebay}}":                            "accounts.e.seller_id does not apply",

		forward + "shop}}": "not its name or ARN",
		forward + "'https://eu-west-2.queue.amazonaws.com/123456789012/despatches/'}}\nqueue: {url: " + queueURL + "}": "queue.url itself",
		forward + queueURL + "}}\nqueue: {dead_letter_url: " + queueURL + "}":                                          "the dead-letter queue",
	})
	parse(t, "amazon: {seller_id: A1}\naccounts: {us: {kind: amazon, seller_id: A1, marketplace_id: US}}")
	parse(t, "accounts: {a: {kind: mirakl, endpoint: 'http://localhost:1'}, b: {kind: mirakl, endpoint: 'http://localhost:1'}}")
}

func TestAnUnknownKeyInAnAccountGetsAdviceForItsKind(t *testing.T) {
	wantRefused(t, map[string]string{
		mirakl + "shopid: 1":        "line 4: accounts.bq.shopid is not a setting; did you mean shop_id?",
		mirakl + "api_key: hunter2": "use accounts.bq.api_key_file or the environment",
		mirakl + "url: a":           "use one of kind, channels, carriers, timezone, cut_off, endpoint, shop_id, api_key_file, late_limit",
		mirakl + "ledger: a":        "ledger, not indented",
		"shop_id: 1":                "did you mean accounts.NAME.shop_id?",
		"client_id: c":              "did you mean amazon.client_id or accounts.NAME.client_id or sign_in.oidc.client_id?",
		"ebay: {client_id: c}":      "write it under accounts",
		"accounts: [{kind: ebay}]":  "each account under its name",

		"amazon: {ship_from: {Lille: {city: Lille}}}":             "ship_from.WAREHOUSE.address.city",
		"amazon: {ship_from: {Lille: {address: {post_code: 1}}}}": "did you mean postcode?",
	})
}

func TestEveryAccountsMissingSettingsAndSecretsAreNamedAtOnce(t *testing.T) {
	dir := t.TempDir()
	c, err := config.Parse([]byte("accounts:\n b-q: {kind: mirakl}\n deb: {kind: mirakl, api_key_file: key}\n ebay: {kind: ebay}\n shop: {kind: forward}\n us: {kind: amazon}"), dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"line 2: accounts.b-q.endpoint", "accounts.ebay.client_id", "accounts.shop.queue_url", "accounts.us.seller_id", "accounts.us.marketplace_id"} {
		wantProblem(t, c.RequireServices(), want+" is missing")
	}
	for _, want := range []string{"DESPATCH_B_Q_API_KEY", "accounts.deb.api_key_file cannot be read", "DESPATCH_EBAY_REFRESH_TOKEN, or accounts.ebay.refresh_token_file", "DESPATCH_US_CLIENT_SECRET"} {
		wantProblem(t, c.RequireSecrets(), want)
	}

	writeFile(t, filepath.Join(dir, "key"), "from a file\n")
	for _, a := range c.All {
		for _, name := range a.Variables() {
			t.Setenv(name, name)
		}
	}
	fromVariable, _ := c.All[0].APIKey()
	fromFile, _ := c.All[1].APIKey()
	if err := c.RequireSecrets(); err != nil || fromVariable != "DESPATCH_B_Q_API_KEY" || fromFile != "from a file" {
		t.Errorf("got %q, %q and %v", fromVariable, fromFile, err)
	}
}

func TestRateLimitsReachTheClientsOptions(t *testing.T) {
	limits := parse(t, "amazon: {rate_limits: {searchOrders: {rate: 0.05, burst: 40}, getOrder: {rate: 2}}}").All[0].AmazonRateLimits()
	if got := fmt.Sprint(limits); got != "map[getOrder:{2 0} searchOrders:{0.05 40}]" {
		t.Errorf("got %s", got)
	}
}
