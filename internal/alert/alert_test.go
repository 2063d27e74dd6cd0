package alert

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
)

func textOf(m Message) string {
	return string(m.fit(topicBytes, func(all []paragraph) []byte { return []byte(asText(all)) }))
}

func compose(problems []ledger.Problem, open ledger.ProblemCounts, now time.Time) string {
	return textOf(composer{now, "https://d.example.com", open}.problems(problems))
}

func TestThousandsOfProblemsMakeOneReadableAlert(t *testing.T) {
	now := time.Date(2026, 10, 6, 23, 0, 0, 0, time.UTC)
	var problems []ledger.Problem
	for i := range 5000 {
		number := fmt.Sprintf("203-0000000-%07d", i)
		problems = append(problems, ledger.Problem{ID: number, OrderNumber: number, Kind: ledger.Missing, Detail: "unshipped",
			Deadline: now.Add(time.Duration(i%3-1) * time.Hour)})
	}
	body := compose(problems, nil, now)
	for _, want := range []string{"5,000 problems", "203-0000000-0000104", "and 4895 more", "Time left: 1h 00m, until Tue 6 Oct 23:59", "despatch retry 203-0000000-0000000"} {
		if !strings.Contains(body, want) || len(body) > 4000 {
			t.Errorf("%d bytes, which should hold %q:\n%s", len(body), want, body)
		}
	}
}

func TestEveryKindOfProblemHasAdviceACommandAndARunbookEntry(t *testing.T) {
	runbook, err := os.ReadFile("../../docs/runbook.md")
	if err != nil {
		t.Fatal(err)
	}
	command := regexp.MustCompile(`^despatch [a-z-]+( x| --[a-z]+)?$`)
	for _, kind := range ledger.ProblemKinds {
		p := ledger.Problem{ID: "x", OrderNumber: "x", Kind: kind}
		if p.Advice() == "" || len(p.Commands()) == 0 || !strings.Contains(string(runbook), "# `"+string(kind)+"`") {
			t.Errorf("%s lacks one", kind)
		}
		for _, c := range p.Commands() {
			if !command.MatchString(c) {
				t.Errorf("%s: %q holds prose or a placeholder", kind, c)
			}
		}
	}
}

func TestEachAccountIsToldOfInItsOwnWords(t *testing.T) {
	now := time.Date(2026, 10, 6, 15, 0, 0, 0, time.UTC)
	for _, kind := range ledger.ProblemKinds {
		body := compose([]ledger.Problem{{ID: "bq:x", Account: "bq", Kind: kind}}, nil, now)
		if title := strings.Split(body, "\n")[2]; !strings.Contains(title, "bq") || regexp.MustCompile(`Amazon|AWS|Seller Central|[{}]`).MatchString(body) {
			t.Errorf("%s:\n%s", kind, body)
		}
	}
	body := compose([]ledger.Problem{
		{ID: "bq:it's 7", Account: "bq", OrderNumber: "it's 7", Kind: ledger.Missing, Detail: "open", Deadline: now.Add(time.Hour)},
		{ID: "203-1", Account: "amazon", OrderNumber: "203-1", Kind: ledger.Missing, Detail: "unshipped", Deadline: now.Add(9 * time.Hour)},
		{ID: "outage-queue", Kind: ledger.Outage, Detail: "no answer"},
	}, ledger.ProblemCounts{"bq": {ledger.Missing: 30}, "amazon": {ledger.Missing: 1}}, now)
	want := `despatch: 3 problems to look at (critical)

The queue does not answer (outage)
- no answer [outage-queue]
The parcels wait, and the next run tries again. If a deadline is near, confirm its orders at the marketplace.
Try: despatch doctor
Try: despatch catch-up
Open: https://d.example.com/problems?cause=` + ledger.Problem{Kind: ledger.Outage}.CauseID() + `

Left the warehouse, and still unshipped at Amazon (missing)
- 203-1: unshipped
Time left: 9h 00m, until Tue 6 Oct 23:59.
Retry it, or confirm it in Seller Central.
Try: despatch retry 203-1
Open: https://d.example.com/order?account=amazon&q=203-1

Left the warehouse, and still unshipped at bq (missing)
Now open: 30 problems of this kind.
- bq:it's 7: open
Time left: 1h 00m, until Tue 6 Oct 15:59.
Retry it, or confirm it on the marketplace's own site.
Try: despatch retry 'bq:it'\''s 7'
Open: https://d.example.com/order?account=bq&q=it%27s+7`
	if body != want {
		t.Errorf("got:\n%s\nwant:\n%s", body, want)
	}
}
