// Command bench times the built despatch beside its peers, on one simulated SQS with 15 ms added to every call. bench/run starts it.
package main

import (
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
	only   = flag.String("only", "", "run one part: peers, scale or history")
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
	}{{"peers", peers}, {"scale", scale}, {"history", history}} {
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

// median runs a trial for each round, and returns the one in the middle.
func median[T any](trial func() T, by func(T) time.Duration) T {
	all := make([]T, *rounds)
	for i := range all {
		all[i] = trial()
	}
	slices.SortFunc(all, func(a, b T) int { return int(by(a) - by(b)) })
	return all[len(all)/2]
}

func itself(d time.Duration) time.Duration { return d }

func peers() {
	fmt.Printf("\nReceiving and deleting %d messages\n", messages)
	ours := median(func() timing { return timeRun(messages, "") }, timing.queueTime)
	fmt.Printf("  %-22s %6.2f s: %.2f to receive and record, %.2f to delete\n", "despatch", ours.queueTime().Seconds(), ours.recording.Seconds(), ours.deleting.Seconds())
	fmt.Printf("  %-22s left out: two closing polls of queue.wait each, and %.2f s to read the orders, send the feed and record its report\n", "", ours.marketplace.Seconds())

	self, err := os.Executable()
	must(err)
	for _, peer := range []struct {
		name string
		args []string
	}{
		{"bare Go loop, 64 calls", []string{self, "-bare"}},
		{"boto3, 32 threads", []string{*python, "bench/peer.py", "32"}},
		{"boto3, plain loop", []string{*python, "bench/peer.py", "1"}},
	} {
		took := median(func() time.Duration {
			s := newStage(messages)
			defer s.close()
			s.execute(exec.Command(peer.args[0], append(peer.args[1:], s.queueURL())...))
			return s.lastDelete.Sub(s.firstReceive)
		}, itself)
		fmt.Printf("  %-22s %6.2f s: %.2f times ours\n", peer.name, took.Seconds(), took.Seconds()/ours.queueTime().Seconds())
	}
}

func scale() {
	fmt.Println("\nA whole run, less its closing polls")
	var small time.Duration
	for _, n := range []int{messages, 10 * messages} {
		peak := int64(0)
		t := median(func() timing {
			t := timeRun(n, "")
			peak = max(peak, t.peakBytes)
			return t
		}, func(t timing) time.Duration { return t.whole })
		if small == 0 {
			small = t.whole
		}
		fmt.Printf("  %7d messages %6.2f s (%.1f times), at most %d MiB\n", n, t.whole.Seconds(), t.whole.Seconds()/small.Seconds(), peak>>20)
	}
}
