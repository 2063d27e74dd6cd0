package config_test

import "testing"

func TestAnOrderLinksToItsPageAtItsMarketplace(t *testing.T) {
	cfg := parse(t, `
amazon: {marketplace_id: UK}
accounts:
  ebay: {kind: ebay}
  bq: {kind: mirakl, endpoint: "https://bq.example/api/"}
  shop: {kind: forward, queue_url: "https://sqs.eu-west-2.amazonaws.com/123456789012/shop"}`)
	for _, c := range []struct{ account, marketplace, number, want string }{
		{"amazon", "", "203-1234567-1234567", "https://sellercentral.amazon.co.uk/orders-v3/order/203-1234567-1234567"},
		{"amazon", "A1PA6795UKMFR9", "302-1234567-1234567", "https://sellercentral.amazon.de/orders-v3/order/302-1234567-1234567"},
		{"ebay", "", "03-12345-12345&x", "https://www.ebay.com/mesh/ord/details?orderid=03-12345-12345%26x"},
		{"bq", "", "10/1 #A", "https://bq.example/mmp/shop/order/10%2F1%20%23A"},
		{"shop", "", "1", ""},
		{"gone", "", "1", ""},
	} {
		if got := cfg.OrderURL(c.account, c.marketplace, c.number); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.account, c.number, got, c.want)
		}
	}
}
