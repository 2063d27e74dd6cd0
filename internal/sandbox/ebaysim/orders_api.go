package ebaysim

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

var (
	orderNumber = regexp.MustCompile(`^\d{2}-\d{5}-\d{5}$`)
	periodTerm  = regexp.MustCompile(`^\[(.+Z)\.\.(.+Z)?\]$`)
)

// mentioned finds the order that a client names, inventing it if the settings say so.
func (s *Server) mentioned(number string, now time.Time) *ordersim.Live {
	if s.Find(number) == nil && s.settings.InventOrders && orderNumber.MatchString(number) {
		invented := s.Add(ordersim.Order{Number: number, Created: now.AddDate(0, 0, -30), Deadline: now.Add(24 * time.Hour)}, now)
		invented.Updated, invented.Invented = now, true
	}
	return s.Find(number)
}

func unknownOrder(number string) answer { return badRequest(32100, "Invalid order ID: "+number) }

func (s *Server) getOrder(c call) answer {
	switch o := s.mentioned(c.PathValue("id"), c.now); {
	case o != nil:
		return ok(s.view(o, c.now).render(c))
	case s.settings.BareNotFound:
		return answer{status: http.StatusNotFound}
	}
	return unknownOrder(c.PathValue("id"))
}

func (s *Server) getFulfilments(c call) answer {
	o := s.mentioned(c.PathValue("id"), c.now)
	if o == nil {
		return unknownOrder(c.PathValue("id"))
	}
	all := s.view(o, c.now).renderFulfilments()
	return ok(object{"total": len(all), "fulfillments": all})
}

func (s *Server) getOrders(c call) answer {
	switch query := c.URL.Query(); {
	case strings.ContainsAny(c.URL.RawQuery, "[]{}|"):
		return s.malformed(c, 30800, "brackets, braces and bars must be percent-encoded")
	case query.Has("orderIds"):
		return s.listByID(c, strings.Split(query.Get("orderIds"), ","))
	}
	return s.search(c)
}

func (s *Server) listByID(c call, ids []string) answer {
	if len(ids) > 50 || slices.Contains(ids, "") {
		return s.malformed(c, 30900, "orderIds takes from 1 to 50 ids, none of them empty")
	}
	body, orders := object{"href": c.url(c.URL.RequestURI()), "limit": 50, "offset": 0}, []object{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		switch o := s.mentioned(id, c.now); {
		case o != nil:
			orders = append(orders, s.view(o, c.now).render(c))
		case s.settings.UnknownID == UnknownWarns:
			body["warnings"] = errorList(32100, "Invalid order ID: "+id)
		case s.settings.UnknownID == UnknownFails400:
			return unknownOrder(id)
		case s.settings.UnknownID == UnknownFails404:
			return answer{status: http.StatusNotFound}
		}
	}
	body["orders"], body["total"] = orders, len(orders)
	return ok(body)
}

// search pages by offset among the orders that match now, so an order that leaves the list moves all that follow it.
func (s *Server) search(c call) answer {
	query := c.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	if err != nil || limit < 1 || limit > 200 {
		return s.malformed(c, 31100, "Invalid limit: %s", query.Get("limit"))
	}
	offset, err := strconv.Atoi(cmp.Or(query.Get("offset"), "0"))
	if err != nil || offset < 0 {
		return s.malformed(c, 31000, "Invalid offset: %s", query.Get("offset"))
	}
	f, refusal := s.parseFilter(c, query.Get("filter"))
	if refusal.status != 0 {
		return refusal
	}
	found := s.matching(f, c.now)
	if s.settings.RefuseOffsetPastEnd && offset > 0 && offset >= len(found) {
		return badRequest(31000, "Invalid offset: "+query.Get("offset"))
	}
	orders, rest := []object{}, found[min(offset, len(found)):]
	for _, v := range rest[:min(limit, len(rest))] {
		rendered := v.render(c)
		if v.order.UnreadableInSearch {
			delete(rendered, "orderFulfillmentStatus")
		}
		orders = append(orders, rendered)
	}
	link := func(offset int) string {
		query.Set("offset", strconv.Itoa(offset))
		return c.url(ordersPath + "?" + query.Encode())
	}
	body := object{"href": link(offset), "total": len(found), "limit": limit, "offset": offset, "orders": orders}
	if limit < len(rest) {
		body["next"] = link(offset + limit)
	}
	if offset > 0 {
		body["prev"] = link(max(0, offset-limit))
	}
	return ok(body)
}

func (s *Server) matching(f filter, now time.Time) (found []view) {
	for _, o := range s.All() {
		v, at := s.view(o, now), o.Created
		if f.byModified {
			at = v.Updated
		}
		if !o.Unsearchable && !at.Before(f.from) && (f.to.IsZero() || !at.After(f.to)) && (f.statuses == nil || slices.Contains(f.statuses, v.status())) {
			found = append(found, v)
		}
	}
	slices.SortStableFunc(found, func(a, b view) int { return a.order.Created.Compare(b.order.Created) })
	if s.settings.NewestFirst {
		slices.Reverse(found)
	}
	return found
}

type filter struct {
	byModified bool
	from, to   time.Time
	statuses   []string
}

// parseFilter gives a refusal with no status if the filter is sound.
func (s *Server) parseFilter(c call, text string) (f filter, refusal answer) {
	f.from = c.now.AddDate(0, 0, -90)
	for term := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		switch name, value, _ := strings.Cut(term, ":"); {
		case name == "lastmodifieddate" && strings.Contains(text, "creationdate:"):
			s.Violate("%s: lastmodifieddate is ignored beside creationdate", c.op)
		case name == "lastmodifieddate", name == "creationdate":
			f.byModified = name == "lastmodifieddate"
			if f.from, f.to, refusal = s.parsePeriod(c, value); refusal.status != 0 {
				return f, refusal
			}
		case name != "orderfulfillmentstatus":
			return f, s.malformed(c, 30700, "Invalid filter name: %s", name)
		case value == "{NOT_STARTED|IN_PROGRESS}", value == "{FULFILLED|IN_PROGRESS}":
			f.statuses = strings.Split(strings.Trim(value, "{}"), "|")
		default:
			return f, s.malformed(c, 30800, "Invalid filter value %s for filter %s", value, name)
		}
	}
	return f, answer{}
}

func (s *Server) parsePeriod(c call, text string) (from, to time.Time, refusal answer) {
	ends := periodTerm.FindStringSubmatch(text)
	if ends == nil {
		return from, to, s.malformed(c, 30810, "Invalid date format: %s", text)
	}
	from, err := time.Parse(timeFormat, ends[1])
	if err == nil && ends[2] != "" {
		to, err = time.Parse(timeFormat, ends[2])
	}
	switch {
	case err != nil:
		refusal = s.malformed(c, 30810, "Invalid date format: %s", text)
	case from.Before(c.now.AddDate(-2, 0, 0)):
		refusal = s.malformed(c, 30830, "Time range between start date and end date must be within '2' years.")
	case !to.IsZero() && to.Before(from):
		refusal = s.malformed(c, 30840, "Start date should be before end date")
	case s.inFuture(c, from), s.inFuture(c, to): // A client cannot know eBay's clock before its first call.
		refusal = badRequest(30850, "Start and end dates can't be in the future")
	}
	return from, to, refusal
}
