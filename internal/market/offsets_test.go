package market_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/despatchfeed/despatch/internal/market"
)

// pageThrough reads a list of so many orders, which change alters after each page. It fails if an order that stayed was missed.
func pageThrough(t *testing.T, orders int, change func(list, page []int) []int) (pages int) {
	t.Helper()
	list := make([]int, orders)
	for i := range list {
		list[i] = i
	}
	seen, tokens := map[int]bool{}, map[string]bool{}
	for token := ""; !tokens[""]; pages++ {
		p, err := market.NewOffsetPage(token, 100)
		if err != nil {
			t.Fatal(err)
		}
		page := slices.Clone(list[min(p.Offset, len(list)):min(p.Offset+p.Size, len(list))])
		if token, err = p.Next(len(page), len(list)); err != nil || tokens[token] || pages > 100 {
			t.Fatalf("page %d gave token %q and error %v", pages, token, err)
		}
		tokens[token] = true
		for _, order := range page {
			seen[order] = true
		}
		list = change(list, page)
	}
	for _, order := range list {
		if order >= 0 && !seen[order] {
			t.Fatalf("order %d of %d was missed", order, orders)
		}
	}
	return pages
}

func TestAStillListCostsFewPagesMoreThanItFills(t *testing.T) {
	for orders, want := range map[int]int{0: 1, 100: 1, 101: 3, 180: 3, 1000: 13} {
		if got := pageThrough(t, orders, func(list, _ []int) []int { return list }); got != want {
			t.Errorf("%d orders took %d pages, want %d", orders, got, want)
		}
	}
}

func TestNoOrderIsSkippedWhenOthersLeaveOrJoinBetweenPages(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		pageThrough(t, random.IntN(700), func(list, page []int) []int {
			return slices.DeleteFunc(list, func(order int) bool { return slices.Contains(page, order) })
		})
		pageThrough(t, random.IntN(700), func(list, _ []int) []int {
			list = slices.DeleteFunc(list, func(int) bool { return random.IntN(5) == 0 })
			return slices.Insert(list, 0, slices.Repeat([]int{-1}, random.IntN(11))...)
		})
		crowds := 3
		pageThrough(t, random.IntN(700), func(list, _ []int) []int {
			crowds = max(0, crowds-1)
			return slices.Insert(list, 0, slices.Repeat([]int{-1}, crowds*70)...)
		})
	}
}

func TestAPageThatDisagreesWithItsTotalIsAnError(t *testing.T) {
	first, _ := market.NewOffsetPage("", 100)
	for _, c := range [][2]int{{0, 5}, {10, 500}, {3, 0}, {0, -1}} {
		if token, err := first.Next(c[0], c[1]); err == nil {
			t.Errorf("%d orders of %d gave token %q", c[0], c[1], token)
		}
	}
	if _, err := market.NewOffsetPage("https://example.invalid/next", 100); err == nil {
		t.Error("a link was taken for a token")
	}
}
