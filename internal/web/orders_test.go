package web_test

import (
	"encoding/csv"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/report"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

var (
	// countedLink is a link to a list whose text has a number. A bar's has the day first.
	countedLink = regexp.MustCompile(`<a (?:class="card" )?href="(orders\?[^"]+)">(?:\s*<title>[^:]+: |[^<\d]*<b[^>]*>)?([\d,]+)(?:[ <])(?:of ([\d,]+))?`)
	listTotal   = regexp.MustCompile(`id="total">([\d,]+) order`)
	listedOrder = regexp.MustCompile(`<li id="order-([^"]+)"`)
	nextPage    = regexp.MustCompile(`rel="next" href="([^"]+)"`)
)

func (s *site) page(path string) string { return s.ask("GET " + path).Body.String() }

func TestEveryNumberOpensJustTheOrdersThatItCounted(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		now := time.Now()
		s.withAccounts(now)
		for back, warehouse := range map[int]string{1: "Leeds", 2: "LEEDS", 11: "", 30: "Derby & Co", 31: "Derby & Co"} {
			day := now.AddDate(0, 0, -back)
			s.Due(day, 3, warehouse, 12*time.Hour, 18*time.Hour)
			s.Due(day, 2, warehouse, 33*time.Hour, 34*time.Hour)
			s.Due(day, 1, "Derby & Co", 12*time.Hour, 0)
		}
		s.Due(now, 2, "Leeds", 12*time.Hour, 18*time.Hour) // It is on time, and not yet counted.
		s.Booked(now, feed.Order{Status: feed.Unshipped, Deadline: now.Add(time.Hour)})

		links, lists := countedLink.FindAllStringSubmatch(s.page("/"), -1), map[string]bool{}
		for _, found := range links {
			link, counted := html.UnescapeString(found[1]), found[2]
			if counted == "0" && found[3] != "" { // A day with no bar opens all its orders.
				counted = found[3]
			}
			if counted == "0" && strings.Contains(link, "to=") {
				continue
			}
			if got := listTotal.FindStringSubmatch(s.page("/" + link)); got == nil || got[1] != counted {
				t.Errorf("%s was counted as %s, and lists %v", link, counted, got)
			}
			lists[regexp.MustCompile(`show=\w+`).FindString(link)] = true
		}
		if len(lists) != 10 {
			t.Errorf("the numbers lead to only these lists: %v", lists)
		}
	})
}

func TestTheNextLinksLeadThroughAWholeListAndTheSheetHasItAll(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		for back := range 3 {
			s.Due(time.Now().AddDate(0, 0, -1-back), 40, "=SUM(A1)", time.Hour, 0)
		}
		seen, pages := map[string]bool{}, 0
		for link := []string{"", "orders?show=late"}; link != nil; pages++ {
			page := s.page("/" + html.UnescapeString(link[1]))
			for _, found := range listedOrder.FindAllStringSubmatch(page, -1) {
				seen[found[1]] = true
			}
			link = nextPage.FindStringSubmatch(page)
		}
		if len(seen) != 120 || pages != 3 {
			t.Errorf("%d orders on %d pages", len(seen), pages)
		}
		want(t, s.ask("GET /orders?show=late&page=99999999999"), 200, "101 to 120 of 120")
		want(t, s.ask("GET /orders?show=late&page=x&from=2026-11-09"), 200, "40 orders")

		sheet := s.ask("GET /orders.csv?show=late&warehouse=%3Dsum(a1)")
		rows, err := csv.NewReader(sheet.Body).ReadAll()
		if s.Must(err); len(rows) != 121 || fmt.Sprint(rows[0]) != fmt.Sprint(report.OrderHeadings) || rows[1][4] != "'=SUM(A1)" {
			t.Errorf("%d rows, beginning %q", len(rows), rows[:2])
		}
	})
}

func TestALongListIsNotCountedToItsEnd(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		s.Orders(2100, rt.Leaves(time.Now(), feed.Parcel{TrackingNumber: "A"}))
		want(t, s.ask("GET /orders?show=to_send"), 200, "At least 2,050 orders", "Deadline not known yet")
		want(t, s.ask("GET /orders?show=to_send&page=2"), 200, "51 to 100 of 2,100")
	})
}

func TestAMistakenFilterIsExplainedBesideTheForm(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		for query, text := range map[string]string{
			"show=soon": "no list named", "from=yesterday": "Due from: ", "from=2026-11-09&to=2026-11-01": "is after Due to",
		} {
			want(t, s.ask("GET /orders?"+query), 400, text, "Show orders")
			want(t, s.ask("GET /orders.csv?"+query), 400, text)
		}
		want(t, s.ask("GET /orders?account=nobody&warehouse=%00%ff"), 200, "0 orders at nobody")
	})
}
