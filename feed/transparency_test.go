package feed_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

const amazonsCode, sgtin = "AZ:L1Z2H38F4C5Q6R7E5K6Z1C2K3E", "0100376204200301214P1OZMT7D8B81EMF4WW4"

// coded makes a parcel that lists one item once for each quantity.
func coded(codes []string, quantities ...int) feed.Parcel {
	p := feed.Parcel{OrderNumber: "203-1234567-1234567", Shipping: feed.Shipping{Code: "DPD"}, DespatchedAt: time.Unix(1e9, 0)}
	for _, quantity := range quantities {
		p.Items = append(p.Items, feed.Item{ID: "1", Quantity: quantity})
	}
	for _, code := range codes {
		p.TransparencyCodes = append(p.TransparencyCodes, feed.TransparencyCode{ItemID: "1", Code: code})
	}
	return p
}

func TestCodesNeverBreakTheSchemaAndSayIfTheyAreBetterSentDirectly(t *testing.T) {
	many := func(n int) []string { return slices.Repeat([]string{amazonsCode}, n) }
	item := regexp.MustCompile(`<Item>.*?</AmazonOrderItemCode>(?:<Quantity>(\d+))?(.*?)</Item>`)
	for _, c := range []struct {
		parcel feed.Parcel
		want   string // each Item's quantity and count of codes
		suits  bool
	}{
		{coded(nil, 2), "2:0", true},
		{coded([]string{amazonsCode, sgtin, " "}, 2), "2:2", true},
		{coded(many(3), 1, 2), "1:1 2:2", true},
		{coded(many(10), 10), "10:10", true},
		{coded(many(21), 23), "10:10 10:10 3:1", false},
		{coded(many(11), 0), "10:10 :1", false},
		{coded(many(12), 10), "10:10", false},
		{coded([]string{"SN1234567"}, 1), "1:1", false},
		{coded([]string{strings.Repeat("9", 51), sgtin}, 2), "2:1", false},
	} {
		document, _, err := feed.Document("SELLER", []feed.Parcel{c.parcel})
		var got []string
		for _, m := range item.FindAllStringSubmatch(string(document), -1) {
			got = append(got, fmt.Sprint(m[1], ":", strings.Count(m[2], "<TransparencyCode>")))
		}
		if suits := c.parcel.CodesSuitFeed(); err != nil || strings.Join(got, " ") != c.want || suits != c.suits {
			t.Errorf("got %q, %t and %v, want %q and %t", got, suits, err, c.want, c.suits)
		}
	}
}
