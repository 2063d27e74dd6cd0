package web

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

const (
	ordersPerPage = 50
	// A list is counted for countedAhead orders past its page, and has mostPages pages, so that a page costs little whatever the ledger holds.
	countedAhead, mostPages = 2000, 200
	// searchTime ends a search through days that have little to show.
	searchTime = 3 * time.Second
	// parcelsPerOrder bounds the lines under one order.
	parcelsPerOrder = 5
)

type ordersPage struct {
	frame
	Asked                           listQuery
	Lists                           []orderList
	Accounts, Countries, Warehouses []string
	// Mistake says what is wrong with the query.
	Mistake string
	Orders  []listedOrder
	Pager   pager
	// Parcels is the number in the whole list, where that is what the first page counted.
	Parcels int
	// Full is set on the last page that is offered, if the list goes on.
	Full bool
	// StoppedAt is the deadline at which a long search stopped, and Onward goes on from its day.
	StoppedAt time.Time
	Onward    string
	// Caveats say what may be missing from the orders that are due.
	Caveats []string
}

type listedOrder struct {
	report.Listed
	MoreParcels int
}

var errEnough = errors.New("enough orders have been counted")

func (s *site) orders(w http.ResponseWriter, r *http.Request, v visitor) {
	now := time.Now().In(s.Config.Calendar.Zone())
	page := ordersPage{Asked: listQueryOf(r.URL.Query(), now), Lists: orderLists}
	list, mistake := page.Asked.list()
	page.frame = s.frame(list.Title, v)
	page.Section = "orders"
	code, err := http.StatusOK, s.readChoices(&page)
	if mistake != nil {
		code, page.Mistake = http.StatusBadRequest, mistake.Error()
	} else if err == nil {
		err = s.readOrders(r.Context(), &page, list.filter, min(pageAsked(r.URL.Query()), mostPages))
	}
	if err == nil && list.filter.Due {
		err = s.readCaveats(&page, now)
	}
	if err == nil {
		s.render(w, code, "orders.html", page)
	} else if r.Context().Err() == nil {
		s.fail(w, v, err)
	}
}

// readChoices fills the form's lists. They include whatever was asked for, so that the form shows every filter that is in force.
func (s *site) readChoices(page *ordersPage) error {
	rate, err := s.lateRate()
	page.Accounts, page.Countries = []string{page.Asked.Account}, []string{page.Asked.Country}
	for _, r := range rate.Accounts {
		page.Accounts, page.Countries = append(page.Accounts, r.Account), append(page.Countries, r.Country)
		for _, w := range r.Longest().Warehouses {
			page.Warehouses = append(page.Warehouses, w.Label())
		}
	}
	for _, choices := range []*[]string{&page.Accounts, &page.Countries, &page.Warehouses} {
		slices.Sort(*choices)
		*choices = slices.DeleteFunc(slices.Compact(*choices), func(choice string) bool { return choice == "" })
	}
	return err
}

func (s *site) readOrders(ctx context.Context, page *ordersPage, filter report.Filter, number int) error {
	total, now := 0, time.Now()
	filter.StopAt = now.Add(searchTime)
	err := report.ListOrders(s.Ledger, s.Config, now, filter, func(o report.Listed) error {
		if total == number*ordersPerPage+countedAhead {
			return errEnough
		}
		if len(filter.States) > 0 {
			page.Parcels += len(o.Parcels)
		}
		if total < number*ordersPerPage {
			if total%ordersPerPage == 0 { // Each page takes the place of the one before, so a list that ends early shows its last.
				page.Orders = nil
			}
			more := max(len(o.Parcels)-parcelsPerOrder, 0)
			o.Parcels = o.Parcels[:len(o.Parcels)-more]
			page.Orders = append(page.Orders, listedOrder{o, more})
		}
		total++
		return ctx.Err()
	})
	page.Pager = pagerOf("orders", page.Asked.values(), number, ordersPerPage, total)
	if page.Full = number == mostPages && page.Pager.Next != ""; page.Full {
		page.Pager.Next = ""
	}
	if stopped, ok := errors.AsType[report.StoppedError](err); ok {
		onward := page.Asked
		onward.From = stopped.Before.Format(time.DateOnly)
		page.StoppedAt, page.Onward = stopped.Before, onward.URL()
	} else if !errors.Is(err, errEnough) {
		return err
	}
	page.Pager.AtLeast = true
	return nil
}

func (s *site) readCaveats(page *ordersPage, now time.Time) error {
	books, err := report.ReadBooks(s.Ledger, s.Config, page.Asked.Account)
	for _, b := range books {
		if !b.IsWhole(now) {
			page.Caveats = append(page.Caveats, b.Account+": "+b.Summary(now))
		}
	}
	return err
}

// sheetPatience is how long a download may stand still. The server's own limit, for a whole reply, is too short for a month of a large shop.
const sheetPatience = time.Minute

// ordersSheet sends the whole of a list as it is read, with the columns of despatch orders --csv.
func (s *site) ordersSheet(w http.ResponseWriter, r *http.Request, v visitor) {
	now := time.Now().In(s.Config.Calendar.Zone())
	asked := listQueryOf(r.URL.Query(), now)
	list, err := asked.list()
	if err != nil {
		s.orders(w, r, v) // It shows the mistake beside the form.
		return
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="orders-%s-%s.csv"`, list.Name, now.Format(time.DateOnly)))
	sheet, reply := csv.NewWriter(w), http.NewResponseController(w)
	_ = sheet.Write(report.OrderHeadings) // The writer keeps its first error.
	err = report.ListOrders(s.Ledger, s.Config, now, list.filter, func(o report.Listed) error {
		_ = reply.SetWriteDeadline(time.Now().Add(sheetPatience))
		for _, row := range o.Rows() {
			cells := row.Cells()
			for i := range cells {
				cells[i] = plain.Cell(cells[i])
			}
			_ = sheet.Write(cells)
		}
		return cmp.Or(sheet.Error(), r.Context().Err())
	})
	if err != nil {
		if sheet.Error() == nil && r.Context().Err() == nil {
			s.logUnreadable(err)
		}
		panic(http.ErrAbortHandler) // The browser then reports a failed download. Half a file could pass for a whole one.
	}
	sheet.Flush()
}
