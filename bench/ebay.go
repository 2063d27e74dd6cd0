package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/ebay"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	ebayParcels = 3000
	ebayLatency = 100 * time.Millisecond
	// The loop would take ten minutes, and its time is the same for each order, so it is timed on a sample.
	loopSample = 50

	leastSpeedUp, mostCallsAParcel = 12, 1.1
)

// ebayBesideLoop compares `despatch run` with a loop that reads and then confirms each order.
func ebayBesideLoop() {
	fmt.Printf("\nConfirming %d eBay parcels at %s a call\n", ebayParcels, ebayLatency)
	defaultWait := config.Default().Queue.Wait
	results := medians(whole, timeEbayLoop, ebayRun(shortWait), ebayRun(defaultWait))
	loop, ours := results[0], results[1]
	for i, row := range []struct{ name, note string }{
		{"read, then confirm", fmt.Sprintf("timed on %d orders and scaled, with no queue and no ledger", loopSample)},
		{"despatch", fmt.Sprintf("from start to exit, with two closing polls at a queue.wait of %s", shortWait)},
		{"", fmt.Sprintf("the same at the default queue.wait of %s, which is not held to the target", defaultWait)},
	} {
		fmt.Printf("  %-18s %6.1f s, %.3f calls a parcel: %s\n", row.name, results[i].whole.Seconds(), float64(results[i].calls)/ebayParcels, row.note)
	}
	speedUp := loop.whole.Seconds() / ours.whole.Seconds()
	verdict := metIf(speedUp >= leastSpeedUp && float64(ours.calls) <= mostCallsAParcel*ebayParcels)
	fmt.Printf("  %.1f times as fast. The target of %d times, with at most %.1f calls a parcel, is %s\n", speedUp, leastSpeedUp, mostCallsAParcel, verdict)
}

func newEbayStage(n int) (*stage, *ebaysim.Server) {
	sim := ebaysim.New(ebaysim.Settings{})
	sim.Faults.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Delay: ebayLatency} })
	return newStageAt(n, marketplace{
		handler: sim, orders: &sim.Store,
		orderNumber: func(i int) string { return fmt.Sprintf("%02d-13500-%05d", 1+i%27, i) },
		settings: func(url string) string {
			return fmt.Sprintf("accounts: {ebay: {kind: ebay, client_id: %s, endpoint: %q}}", ebaysim.ClientID, url)
		},
	}), sim
}

func ebayRun(wait time.Duration) func() timing {
	return func() timing {
		s, sim := newEbayStage(ebayParcels)
		defer s.close()
		s.wait = wait
		command, started := s.despatch("despatch.db", "run"), time.Now()
		s.execute(command)
		took := time.Since(started)
		requireShippedOnce(sim)
		return timing{whole: took, calls: callsTo(sim)}
	}
}

// timeEbayLoop uses despatch's own client, which already has its token when the clock starts.
func timeEbayLoop() timing {
	s, sim := newEbayStage(loopSample)
	defer s.close()
	client, err := ebay.New(ebay.Options{ClientID: ebaysim.ClientID, Endpoint: s.market.URL,
		Secrets: func() (string, string, error) { return ebaysim.ClientSecret, ebaysim.RefreshToken, nil }})
	must(err)
	ctx, orders := context.Background(), sim.Orders()
	_, err = client.Orders(ctx, []string{orders[0].Number})
	must(err)

	before, started := callsTo(sim), time.Now()
	for i, o := range orders {
		read, err := client.Orders(ctx, []string{o.Number})
		must(err)
		p := feed.Parcel{OrderNumber: o.Number, Shipping: feed.Shipping{Code: "DPD"}, TrackingNumber: fmt.Sprintf("1550%010d", i), DespatchedAt: started}
		for _, line := range read[0].Items {
			p.Items = append(p.Items, feed.Item{ID: line.ID, Quantity: line.Remaining})
		}
		must(client.Confirm(ctx, market.Shipment{Parcel: p}))
	}
	took := time.Since(started)
	requireShippedOnce(sim)
	const scale = ebayParcels / loopSample
	return timing{whole: took * scale, calls: (callsTo(sim) - before) * scale}
}

// callsTo counts every call, even those for a token.
func callsTo(sim *ebaysim.Server) (total int) {
	for _, n := range sim.Faults.Calls() {
		total += n
	}
	return total
}

func requireShippedOnce(sim *ebaysim.Server) {
	for _, o := range sim.Orders() {
		if o.Status != ordersim.Shipped || len(o.Confirmations) != 1 {
			log.Fatalf("order %s is %s, after %d confirmations", o.Number, o.Status, len(o.Confirmations))
		}
	}
	if violations := sim.Violations(); len(violations) > 0 {
		log.Fatalf("eBay objects to %q", violations)
	}
}
