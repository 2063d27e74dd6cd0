package web

import (
	"net/url"
	"strconv"
)

// A pager is one page's place in a list. A link is empty where there is no such page.
type pager struct {
	// First and Last number the page's lines, from 1.
	First, Last, Total int
	// AtLeast is set if the counting stopped at Total.
	AtLeast        bool
	Previous, Next string
}

// pageAsked reads the page's number. Anything but a number from 1 up is the first page.
func pageAsked(query url.Values) int {
	n, _ := strconv.Atoi(query.Get("page"))
	return max(n, 1)
}

// pagerOf gives the last page for one that is past the end, as happens when a list shrinks while it is read.
func pagerOf(path string, query url.Values, page, size, total int) pager {
	page = min(page, max((total+size-1)/size, 1))
	p := pager{First: (page-1)*size + 1, Last: min(page*size, total), Total: total}
	link := func(page int) string {
		query.Set("page", strconv.Itoa(page))
		return path + "?" + query.Encode()
	}
	if page > 1 {
		p.Previous = link(page - 1)
	}
	if p.Last < total {
		p.Next = link(page + 1)
	}
	return p
}
