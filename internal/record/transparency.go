package record

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// MaxCodes bounds a parcel's Transparency codes, so that any one parcel fits in a feed.
	MaxCodes = 1000
	// maxCodeLength leaves room beyond the 38 characters of the longest known form.
	maxCodeLength = 100
)

// ErrTooManyCodes means that a parcel has over [MaxCodes].
var ErrTooManyCodes = fmt.Errorf("the parcel has over %d Transparency codes; give only those of the units in it", MaxCodes)

// A Code is the Transparency code on one unit, with its item where the record says which that is.
type Code struct {
	ItemID, SKU, Code string
}

func isCodeSeparator(r rune) bool { return r == ',' || r == ';' || r == '|' || unicode.IsSpace(r) }

// addCodes adds the entry's own Transparency codes, as those of an item, to a list that it leaves unchanged.
func (e *Entry) addCodes(codes []Code, item Item) ([]Code, error) {
	codes = slices.Clip(codes)
	count := len(codes)
	for _, v := range e.values[TransparencyCodes] {
		if v.Fault != nil {
			return nil, v.Fault
		}
		for code := range strings.FieldsFuncSeq(v.Text, isCodeSeparator) {
			switch count++; {
			case count > 2*MaxCodes, len(codes) == MaxCodes && !hasCode(codes, code): // Each may stand both on its item and beside the order.
				return nil, ErrTooManyCodes
			case len(code) > maxCodeLength:
				return nil, fmt.Errorf("the Transparency code %s is over %d characters; put commas between codes", plain.Quote(code), maxCodeLength)
			case IsRuined(code):
				return nil, fmt.Errorf("a spreadsheet has ruined the Transparency code, leaving %s; keep that column as text", plain.Quote(code))
			case !IsNothing(code) && !hasCode(codes, code):
				codes = append(codes, Code{item.ID, item.SKU, code})
			}
		}
	}
	return codes, nil
}

func hasCode(codes []Code, code string) bool {
	return slices.ContainsFunc(codes, func(c Code) bool { return c.Code == code })
}

// codes returns a record's codes with those that stand beside its order. If it has one item, they are that item's.
func (e *Entry) codes(r Record) ([]Code, error) {
	var item Item
	if len(r.Items) == 1 {
		item = r.Items[0]
	}
	return e.addCodes(r.Codes, item)
}

// joinCodes changes neither list, since other records may share them. It stops once there are too many.
func joinCodes(codes, more []Code) []Code {
	codes = slices.Clip(codes)
	for _, c := range more {
		if len(codes) <= MaxCodes && !hasCode(codes, c.Code) {
			codes = append(codes, c)
		}
	}
	return codes
}
