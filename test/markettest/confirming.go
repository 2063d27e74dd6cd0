package markettest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

var confirmingPromises = []promise{
	{"a confirmed order is shipped and shows its number", wholeOrder},
	{"a part leaves the rest, unless only whole orders are taken", partShipment},
	{"untracked post is taken or refused as the terms say", untrackedPost},
	{"a correction replaces the number of an editable package, and of no other", correction},
	{"a repeat changes nothing where the terms call it safe", repeat},
	{"a refusal gives the marketplace's reason and is not repeated", refusal},
	{"a cancelled, unpaid or unknown order is not confirmed", unconfirmable},
	{"confirmations side by side each apply once", sideBySide},
	{"a confirmation whose context has ended is not sent", endedContext},
}

func twoLines() ordersim.Order {
	return ordersim.Order{Items: []ordersim.Item{{SKU: "MUG", Quantity: 2}, {SKU: "JUG", Quantity: 3}}}
}

func remaining(o feed.Order) (counts []int) {
	for _, item := range o.Items {
		counts = append(counts, item.Remaining)
	}
	return counts
}

// wantShown wants a reading to give a status, what remains of each line, and the number of each shipment.
func (s *Scene) wantShown(o ordersim.Order, status feed.OrderStatus, left []int, shipments ...market.Shipment) {
	s.Helper()
	got := s.Read(o)
	missing := slices.ContainsFunc(shipments, func(sent market.Shipment) bool { return !got.Shows(sent.Parcel.TrackingNumber) })
	if got.Status != status || !slices.Equal(remaining(got), left) || missing || len(got.TrackingNumbers()) != len(shipments) {
		s.Errorf("read %+v, want %s with %v left and %d numbers", got, status, left, len(shipments))
	}
}

func wholeOrder(s *Scene) {
	o := s.Place(twoLines())
	box := Shipment(o, 1)
	s.Must(s.confirm(box))
	s.wantTruth(o, ordersim.Shipped, box)
	s.wantShown(o, feed.Shipped, []int{0, 0}, box)

	unlisted := s.Place(twoLines())
	box = Shipment(unlisted, 2)
	box.Parcel.Carrier, box.Parcel.Shipping = "Smith & Sons", feed.Shipping{Code: "Other", Name: "Smith & Sons"}
	s.Must(s.confirm(box))
	s.wantShown(unlisted, feed.Shipped, []int{0, 0}, box)
}

func partShipment(s *Scene) {
	o := s.Place(twoLines())
	mugs, oneJug, twoJugs := o.Items[0], o.Items[1], o.Items[1]
	oneJug.Quantity, twoJugs.Quantity = 1, 2
	first, second, third := Shipment(o, 1, mugs), Shipment(o, 2, oneJug), Shipment(o, 3, twoJugs)
	if s.Read(o).WholeOnly {
		if err := s.confirm(first); !errors.Is(err, market.ErrNotApplied) {
			s.Errorf("a part gave %v", err)
		}
		s.wantTruth(o, ordersim.Unshipped)
		return
	}
	s.Must(s.confirm(first))
	s.wantShown(o, feed.PartiallyShipped, []int{0, 3}, first)
	s.Must(s.confirm(second))
	s.wantShown(o, feed.PartiallyShipped, []int{0, 2}, first, second)
	var found []int
	s.searchAll(unshipped(), func(o feed.Order) { found = remaining(o) })
	if !slices.Equal(found, []int{0, 2}) {
		s.Errorf("a search shows %v left", found)
	}
	s.Must(s.confirm(third))
	s.wantShown(o, feed.Shipped, []int{0, 0}, first, second, third)
	s.wantTruth(o, ordersim.Shipped, first, second, third)
}

func untrackedPost(s *Scene) {
	o := s.Place(ordersim.Order{})
	letter := Shipment(o, 1)
	letter.Parcel.Carrier, letter.Parcel.TrackingNumber = "Royal Mail", ""
	letter.Parcel.Shipping = feed.Shipping{Code: "Royal Mail", Method: "Second Class"}
	err := s.confirm(letter)
	if !s.Market.Terms().DirectUntracked {
		if !isRefusal(err) {
			s.Errorf("got %v, want a refusal", err)
		}
		return
	}
	s.Must(err)
	s.wantTruth(o, ordersim.Shipped, letter)
	s.wantShown(o, feed.Shipped, []int{0}) // No stand-in may pass for a tracking number.
}

func correction(s *Scene) {
	o := s.Place(ordersim.Order{})
	wrong, right := Shipment(o, 1), Shipment(o, 2)
	s.Must(s.confirm(wrong))
	packages := s.Read(o).Packages
	if len(packages) != 1 || packages[0].Reference == "" {
		s.Fatalf("the order shows %+v", packages)
	}
	right.Edit, right.Reference, right.Parcel.Replaces = true, packages[0].Reference, wrong.Parcel.TrackingNumber
	err, stands := s.confirm(right), right
	if packages[0].Editable {
		s.Must(err)
	} else if stands = wrong; !isRefusal(err) {
		s.Errorf("got %v, want a refusal", err)
	}
	s.wantTruth(o, ordersim.Shipped, stands)
	s.wantShown(o, feed.Shipped, []int{0}, stands)
}

func repeat(s *Scene) {
	if !s.Market.Terms().RepeatIsSafe {
		s.Skip("the terms promise nothing of a repeat")
	}
	o := s.Place(twoLines())
	oneMug := o.Items[0]
	oneMug.Quantity = 1
	box := Shipment(o, 1, oneMug)
	s.Must(s.confirm(box))
	s.Must(s.confirm(box))
	s.wantShown(o, feed.PartiallyShipped, []int{1, 3}, box)
}

func refusal(s *Scene) {
	const reason = "The moon is in the wrong phase"
	o := s.Place(ordersim.Order{Quirks: ordersim.Quirks{Refuse: reason}})
	if err := s.confirm(Shipment(o, 1)); !isRefusal(err) || !errors.Is(err, market.ErrNotApplied) || !strings.Contains(err.Error(), reason) {
		s.Errorf("got %v, want a refusal that says %q", err, reason)
	}
	if n := len(s.truth(o).Confirmations); n != 1 {
		s.Errorf("it was sent %d times", n)
	}
}

func unconfirmable(s *Scene) {
	for _, status := range []ordersim.Status{ordersim.Cancelled, ordersim.Pending} {
		if err := s.confirm(Shipment(s.Place(ordersim.Order{Status: status}), 1)); !errors.Is(err, market.ErrNotApplied) {
			s.Errorf("a %s order gave %v, want it not applied", status, err)
		}
	}
	o := s.Place(ordersim.Order{})
	for _, number := range []string{s.subject.Number(999), "", "..", "../" + o.Number, o.Number + "?", o.Number + "," + o.Number} {
		box := Shipment(o, 1)
		box.Parcel.OrderNumber = number
		if err := s.confirm(box); !isRefusal(err) {
			s.Errorf("order %q gave %v, want a refusal", number, err)
		}
	}
	s.wantTruth(o, ordersim.Unshipped)
}

func sideBySide(s *Scene) {
	orders := s.placeMany(3 * s.Market.Terms().ConfirmsAtOnce)
	var group sync.WaitGroup
	for i, o := range orders {
		group.Go(func() {
			box := Shipment(o, i+1)
			if err := s.confirm(box); err != nil {
				s.Error(err)
			}
			s.wantTruth(o, ordersim.Shipped, box)
		})
	}
	group.Wait()
}

func endedContext(s *Scene) {
	o := s.Place(ordersim.Order{})
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	if err := s.confirmBy(ctx, Shipment(o, 1)); !errors.Is(err, market.ErrNotApplied) || isRefusal(err) {
		s.Errorf("got %v, want an error that is not applied, and is no refusal", err)
	}
}
