// Command bench times the built despatch beside its peers, on one simulated SQS with 15 ms added to every call. bench/run starts it.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"
)

const messages = 10_000

var (
	binary = flag.String("despatch", "./despatch", "the binary to measure")
	python = flag.String("python", "python3", "a Python that has boto3")
	rounds = flag.Int("rounds", 5, "each figure is the median of so many runs")
	only   = flag.String("only", "", "run one part: peers, scale, history, ebay, reading or audit")
	size   = flag.Float64("size", 1, "the fraction of their full size at which reading and audit are run")
	bare   = flag.String("bare", "", "be the bare Go loop on this queue")
)

func main() {
	if flag.Parse(); *bare != "" {
		must(bareLoop(*bare))
		return
	}
	fmt.Printf("%s/%s, %d CPUs shared with the simulators, %s; medians of %d\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), *rounds)
	for _, part := range []struct {
		name    string
		measure func()
	}{{"peers", peers}, {"scale", scale}, {"history", history}, {"ebay", ebayBesideLoop}, {"reading", reading}, {"audit", audit}} {
		if *only == "" || *only == part.name {
			part.measure()
		}
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func sized(n int) int { return int(float64(n) * *size) }

func metIf(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

// medians runs the trials in turn, round after round, so that a machine whose speed drifts favours none.
// It returns each one's middle result.
func medians(by func(timing) time.Duration, trials ...func() timing) []timing {
	all := make([][]timing, len(trials))
	for range *rounds {
		for i, trial := range trials {
			all[i] = append(all[i], trial())
		}
	}
	middles := make([]timing, len(trials))
	for i, results := range all {
		slices.SortFunc(results, func(a, b timing) int { return cmp.Compare(by(a), by(b)) })
		middles[i] = results[len(results)/2]
		middles[i].peakBytes = slices.MaxFunc(results, func(a, b timing) int { return cmp.Compare(a.peakBytes, b.peakBytes) }).peakBytes
	}
	return middles
}

func whole(t timing) time.Duration { return t.whole }

func runOf(n int, ledgerPath string) func() timing {
	return func() timing { return timeRun(n, ledgerPath) }
}

func peer(program string, args ...string) func() timing {
	return func() timing {
		s := newStage(messages)
		defer s.close()
		s.execute(exec.Command(program, append(args, s.queueURL())...))
		return timing{deleting: s.lastDelete.Sub(s.firstReceive)}
	}
}

func peers() {
	fmt.Printf("\nReceiving and deleting %d messages\n", messages)
	self, err := os.Executable()
	must(err)
	results := medians(timing.queueTime, runOf(messages, ""), peer(self, "-bare"), peer(*python, "bench/peer.py", "32"), peer(*python, "bench/peer.py", "1"))
	ours := results[0]
	fmt.Printf("  %-18s %6.2f s: %.2f to receive and record, %.2f to delete\n", "despatch", ours.queueTime().Seconds(), ours.recording.Seconds(), ours.deleting.Seconds())
	fmt.Printf("  %-18s left out: two closing polls of queue.wait each, and %.2f s to read the orders, send the feed and record its report\n", "", ours.marketplace.Seconds())
	for i, name := range []string{"bare Go loop", "boto3, 32 threads", "boto3, plain loop"} {
		took := results[i+1].queueTime().Seconds()
		fmt.Printf("  %-18s %6.2f s: %.2f times ours\n", name, took, took/ours.queueTime().Seconds())
	}
}

func scale() {
	fmt.Println("\nA whole run, less its closing polls")
	results := medians(whole, runOf(messages, ""), runOf(10*messages, ""))
	for i, t := range results {
		fmt.Printf("  %7d messages %6.2f s (%.1f times), at most %d MiB: %.2f to receive and record, %.2f for the marketplace, %.2f to delete\n",
			messages*(1+9*i), t.whole.Seconds(), t.whole.Seconds()/results[0].whole.Seconds(), t.peakBytes>>20,
			t.recording.Seconds(), t.marketplace.Seconds(), t.deleting.Seconds())
	}
}
