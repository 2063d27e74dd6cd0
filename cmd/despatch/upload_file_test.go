package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/despatchfeed/despatch/test/cluster/loopback"
)

func TestUploadFileReachesParcelsOnTheQueueWithoutTheLockOrAmazon(t *testing.T) {
	s := enterShop(t, "")
	numbers := s.Despatch(2)
	out, _ := expectExit(t, 0, "upload-file")
	expectPhrases(t, out, "No file was written", "No run has read the queue yet", "--read-queue")

	s.Queue.Send(`{"order_number":"203-9999999-9999999","carrier":"DPD","tracking_number":"15500000000001","items":[{"sku":"MUG","quantity":1}]}`)
	holdLock(t, s)
	out, _ = expectExit(t, 3, "upload-file", "--read-queue")
	expectPhrases(t, out, "with 2 parcels", "https://sellercentral.amazon.co.uk/", "charges their buyers", "203-9999999-9999999", "have not been read")
	files, _ := filepath.Glob("amazon-UK-*.txt")
	if len(files) != 1 {
		t.Fatalf("it wrote %q", files)
	}
	text, err := os.ReadFile(files[0])
	s.Must(err)
	expectPhrases(t, string(text), numbers[0], loopback.Tracking(numbers[1]))
	if calls := s.Market.Faults.Calls(); len(calls) > 0 || len(s.Queue.Bodies()) != 3 {
		t.Errorf("Amazon had the calls %v, and the queue has %q", calls, s.Queue.Bodies())
	}
}

func TestUploadFileSaysWhyThereIsNone(t *testing.T) {
	s := enterShop(t, "")
	_, log := expectExit(t, 2, "upload-file", "--account", "ebay")
	expectPhrases(t, log, "only for Amazon", "use one of amazon")
	s.Configure("shadow: true\n")
	_, log = expectExit(t, 2, "upload-file", "--read-queue")
	expectPhrases(t, log, "this is a shadow")
}
