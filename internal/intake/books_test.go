package intake_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/despatchfeed/despatch/internal/record"
)

// books holds orders written as "account number".
type books struct {
	held, stale []string
	failure     error
}

func (b books) Holds(account, number string) (bool, error) {
	return slices.Contains(b.held, account+" "+number), b.failure
}

func (b books) IsCurrent(account string) (bool, error) {
	return !slices.Contains(b.stale, account), nil
}

func TestANumberThatNothingElsePlacesGoesToTheOneBookThatHoldsIt(t *testing.T) {
	held := []string{"bq 7-A", "bq 8-A", "tesco 8-A", "ebay 1234", spell("amazon-us ORDER"), spell("bq EBAY")}
	checkRoutingBy(t, books{held: held}, accounts+secondAmazon, map[string]string{
		`{BOX, "order": "7-A"}`:                          "bq 7-A",
		`{BOX, "order": "7-A", "channel": "Kingfisher"}`: "bq 7-A",
		`{BOX, "order": "7-A", "channel": "tesco"}`:      "tesco 7-A",
		`{BOX, "order": "1234"}`:                         "ebay 1234",
		`{BOX, "order": "EBAY"}`:                         "ebay EBAY",
		`{USUAL}`:                                        "amazon-us ORDER",
		`{BOX, "order": "8-A"}`:                          "!an order of the accounts bq and tesco; no channel is named",
		`{BOX, "order": "9-A"}`:                          "!run despatch sync",
		`{BOX, "order": "203-0000000-0000009"}`:          "!run despatch sync",
		`{BOX, "order": "7-A", "channel": "Etsy"}`:       "!fits no account",
		`{BOX, "order": "7-A", "reference": "9-A"}`:      "!no channel is named",
	})
	checkRoutingBy(t, books{held: held, stale: []string{"tesco", "amazon", "ebay"}}, accounts+secondAmazon, map[string]string{
		`{BOX, "order": "7-A"}`: "!may also be one of the account tesco, whose order book is not up to date",
		`{USUAL}`:               "amazon-us ORDER",
	})
	checkRoutingBy(t, books{held: held, stale: []string{"bq", "amazon", "ebay"}}, accounts, map[string]string{`{BOX, "order": "7-A"}`: "bq 7-A"})
}

func TestBooksThatFailPostponeOnlyAMessageThatNeedsThem(t *testing.T) {
	broken := books{failure: errors.New("disk I/O error")}
	for _, c := range []struct {
		settings, body string
		postponed      bool
	}{
		{accounts, `[{USUAL}, {BOX, "order": "7-A"}]`, true},
		{accounts, `[{USUAL}, {BOX, "order": "7-A", "channel": "bq"}]`, false},
		{"", `{BOX, "order": "7-A"}`, false},
	} {
		r := configured(t, c.settings).Reader.Read(record.Message{Body: spell(c.body), SentAt: sentAt, Books: broken})
		if errors.Is(r.Postponed, broken.failure) != c.postponed {
			t.Errorf("%s: %+v", c.body, r)
		}
	}
}

func TestAShopsOnlyAccountNeedsNoChannel(t *testing.T) {
	checkRouting(t, `accounts: {bq: {kind: mirakl, endpoint: "https://bq.example.com"}}`, map[string]string{
		`{BOX, "order": "7-A"}`: "bq 7-A",
		`{BOX, "order": "7-A", "store": "Leeds", "source": "wms"}`: "bq 7-A",
		`{BOX, "order": "7-A", "store": "Etsy"}`:                   "!fits no account",
		`{BOX, "order": "7-A", "channel": "Tesco"}`:                "!fits no account",
		`{BOX, "order": "EBAY"}`:                                   "!no channel is named",
		`{USUAL}`:                                                  "!no channel is named",
		`{BOX}`:                                                    "!no order number",
	})
	checkRouting(t, `accounts: {ebay: {kind: ebay, client_id: x}}`, map[string]string{`{BOX, "order": "110-22"}`: "ebay 110-22", `{USUAL}`: "!no channel is named"})
}
