package order

import (
	"fmt"
	"slices"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/plain"
)

// joinCodes adds the codes that are new, since some warehouses send a record for each unit.
func joinCodes(have, more []feed.TransparencyCode) []feed.TransparencyCode {
	if len(have) == 0 || len(more) == 0 {
		return slices.Concat(have, more)
	}
	known := make(map[string]bool, len(have))
	for _, c := range have {
		known[c.Code] = true
	}
	return append(slices.Clip(have), slices.DeleteFunc(slices.Clone(more), func(c feed.TransparencyCode) bool { return known[c.Code] })...)
}

// codesOf lists the Transparency codes in a share's box. A correction that names none keeps those of the numbers that it replaces.
func (s *share) codesOf() []feed.TransparencyCode {
	codes := s.TransparencyCodes
	if len(codes) == 0 {
		for _, old := range s.olds {
			codes = joinCodes(codes, old.TransparencyCodes)
		}
	}
	return codes
}

// placeCodes gives each code the id of its line, at most one for each unit. A code that names no item is
// placed only if just one of the lines can take it: a wrong code is worse than none, which can be added later.
func (o *Order) placeCodes(s share, lines []feed.Item) (placed []feed.TransparencyCode) {
	codes := s.codesOf()
	if len(codes) == 0 {
		return nil
	}
	room := map[string]int{}
	for _, line := range lines {
		room[line.ID] += line.Quantity
	}
	held := slices.DeleteFunc(slices.Clone(o.Seen.Items), func(line feed.OrderItem) bool { return room[line.ID] == 0 })
	enrolled := slices.DeleteFunc(slices.Clone(held), func(line feed.OrderItem) bool { return !line.Transparency })
	if len(enrolled) == 0 {
		enrolled = held
	}
	for _, c := range codes {
		item, fits := s.SKUs.Apply([]feed.Item{{ID: c.ItemID, SKU: c.SKU}})[0], held
		i := slices.IndexFunc(fits, func(line feed.OrderItem) bool {
			return room[line.ID] > 0 && (names(feed.Item{ID: item.ID}, line) || names(feed.Item{SKU: item.SKU}, line))
		})
		if _, unknown := o.matchItems([]feed.Item{item}); len(unknown) > 0 && len(enrolled) == 1 {
			i, fits = 0, enrolled
		}
		if i >= 0 && room[fits[i].ID] > 0 {
			room[fits[i].ID]--
			placed = append(placed, feed.TransparencyCode{ItemID: fits[i].ID, Code: c.Code})
		}
	}
	return placed
}

// checkTransparency notes, once, each parcel that we confirmed with fewer codes than it has enrolled units.
// It is sent all the same, since codes can be added later and lateness cannot be mended.
func (o *Order) checkTransparency() {
	if !slices.ContainsFunc(o.Seen.Items, func(line feed.OrderItem) bool { return line.Transparency }) {
		return
	}
	for _, s := range o.shares() {
		if s.State != Confirmed || s.SentAt.IsZero() || s.CodesChecked {
			continue
		}
		units := 0
		for _, line := range o.Seen.Items {
			i := slices.IndexFunc(s.lines, func(item feed.Item) bool { return item.ID == line.ID })
			switch {
			case !line.Transparency:
			case len(s.lines) == 0:
				units += line.Ordered
			case i >= 0:
				units += s.lines[i].Quantity
			}
		}
		checked := s.origin.CodesChecked // A correction changes only the number.
		if s.CodesChecked, s.dirty = true, true; !checked && max(s.CodesSent, s.origin.CodesSent) < units {
			o.lackingCodes = fmt.Sprintf("%s holds %s in the Transparency programme, and was confirmed with %s",
				s.label(), plain.Count(units, "unit"), plain.Count(s.CodesSent, "code"))
			o.note(s.Identity, "needs a person", o.lackingCodes)
		}
	}
}
