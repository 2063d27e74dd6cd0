package feed

import (
	"regexp"
	"slices"
)

// maxCodesPerItem is the most Transparency codes that Amazon's schema allows in one Item element.
const maxCodesPerItem = 10

// feedCode matches the two forms of code that a feed takes: Amazon's own, and an SGTIN. Any other is a plain serial number.
var feedCode = regexp.MustCompile(`^((AZ|ZA):[0-9A-Za-z]{26}|[0-9]{16}[0-9A-Za-z]{22})$`)

// CodesByItem lists the Transparency codes of each of the parcel's Items, in their order.
// Items that have the same id share its codes by their quantities.
func (p Parcel) CodesByItem() [][]string {
	byItem := make([][]string, len(p.Items))
	if len(p.TransparencyCodes) == 0 {
		return byItem
	}
	left, last := map[string][]string{}, map[string]int{}
	for _, c := range p.TransparencyCodes {
		if code := clean(c.Code); code != "" {
			left[c.ItemID] = append(left[c.ItemID], code)
		}
	}
	for i, item := range p.Items {
		last[item.ID] = i
	}
	for i, item := range p.Items {
		codes := left[item.ID]
		n := len(codes)
		if i != last[item.ID] && item.Quantity > 0 {
			n = min(n, item.Quantity)
		}
		byItem[i], left[item.ID] = codes[:n:n], codes[n:]
	}
	return byItem
}

// CodesSuitFeed reports whether a feed is known to carry all of the parcel's Transparency codes. It is false for a plain
// serial number, and for over ten codes of one item. Such a parcel is better confirmed directly: [Document] takes it,
// but Amazon may refuse its message, or accept it without the codes.
func (p Parcel) CodesSuitFeed() bool {
	return len(p.TransparencyCodes) == 0 || !slices.ContainsFunc(p.CodesByItem(), func(codes []string) bool {
		return len(codes) > maxCodesPerItem || slices.ContainsFunc(codes, func(code string) bool { return !feedCode.MatchString(code) })
	})
}
