package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/test/contract"
)

func TestContractRoutesAndMetricsOnlyGrow(t *testing.T) {
	demoAt(t, "12:00:00", func(t *testing.T) {
		printed, _ := startUntilInterrupted[map[string]any](t, "demo", "--serve", "--listen=127.0.0.1:0")
		page, _ := printed["page"].(string)
		script, _ := printed["script"].(map[string]any)
		for _, route := range []string{"", "healthz", fmt.Sprint("order?q=", script["refused"])} {
			fetchRoute(t, page+route)
		}
		contract.CheckLines(t, "metrics.txt", metricFacts(fetchRoute(t, page+"metrics")))
	})
}

// fetchRoute requires status 200, and returns the body.
func fetchRoute(t *testing.T, url string) string {
	t.Helper()
	// An idle connection would keep virtual time from moving on.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v\n%s", url, response.Status, err, body)
	}
	return string(body)
}

// metricFacts lists each metric's type, and each value of each of its labels.
func metricFacts(exposition string) (facts []string) {
	label := regexp.MustCompile(`\w+="[^"]*"`)
	for line := range strings.Lines(exposition) {
		if declared, ok := strings.CutPrefix(line, "# TYPE "); ok {
			facts = append(facts, strings.TrimSpace(declared))
		} else if name, labels, ok := strings.Cut(line, "{"); ok && !strings.HasPrefix(line, "#") {
			for _, pair := range label.FindAllString(labels, -1) {
				facts = append(facts, name+" "+pair)
			}
		}
	}
	return facts
}
