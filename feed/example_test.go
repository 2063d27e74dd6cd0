package feed_test

import (
	"fmt"
	"log"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// A message becomes a parcel, and the parcel a feed.
func Example() {
	carriers, err := feed.NewCarriers(nil)
	if err != nil {
		log.Fatal(err)
	}
	reader, err := feed.NewReader(carriers, nil, nil, time.UTC)
	if err != nil {
		log.Fatal(err)
	}
	now := time.Date(2026, 12, 3, 17, 30, 0, 0, time.UTC)
	reading := reader.Read(`[
		{"order_id": "203-1234567-1234567", "courier": "RM Tracked 24", "tracking": "ab 1234 5678 5gb"},
		{"order_id": "203-7654321-7654321", "tracking": "15501234567890"}
	]`, nil, now)
	fmt.Println(reading.Errors[0])

	parcel := reading.Parcels[0]
	parcel.DespatchedAt = feed.ShipDate(parcel.DespatchedAt, time.Time{}, now)
	_, taken, err := feed.Document("A1EXAMPLESELLER", []feed.Parcel{parcel})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d in the feed: %s by %s\n", taken, parcel.TrackingNumber, parcel.Shipping.Method)
	// Output:
	// entry 2: order 203-7654321-7654321 has no carrier; name the carrier that took the parcel
	// 1 in the feed: AB123456785GB by Royal Mail Tracked 24
}
