package market

import "fmt"

// An OffsetPage is one page of a search at a marketplace that pages by offset.
//
// An order that is confirmed leaves the list, and those after it move to lower offsets, where a reader going upwards would miss them.
// So the first page gives the total, and the rest go from the end of the list down to its start. Some orders come twice.
type OffsetPage struct {
	// Offset and Size are what to ask for.
	Offset, Size int

	number int // from 0, so that no token repeats
	// When the page before was read, the list held total orders, and none from unseenEnd on was still to be seen.
	total, unseenEnd int
}

const offsetToken = "%d.%d.%d"

// NewOffsetPage takes [Search.Token], which is empty for the first page.
func NewOffsetPage(token string, size int) (OffsetPage, error) {
	p := OffsetPage{Size: size}
	if token == "" {
		return p, nil
	}
	if _, err := fmt.Sscanf(token, offsetToken, &p.number, &p.total, &p.unseenEnd); err != nil {
		return p, fmt.Errorf("%.40q is not the token of a page", token)
	}
	overlap := size / 10 // An order that joins the list moves others up, and the total hides it if another has left.
	p.Offset = max(0, p.unseenEnd+overlap-size)
	return p, nil
}

// Next returns [Page.Next], given how many orders the page held and the total that came with it.
// It is an error if the two do not agree, since orders would then be missed.
func (p OffsetPage) Next(held, total int) (token string, err error) {
	if total < 0 || held != min(p.Size, max(0, total-p.Offset)) {
		return "", fmt.Errorf("the page at offset %d holds %d orders of a total of %d", p.Offset, held, total)
	}
	unseenEnd := min(total, p.unseenEnd+max(0, total-p.total))
	if unseenEnd <= p.Offset+p.Size {
		unseenEnd = min(unseenEnd, p.Offset)
	}
	if unseenEnd <= 0 {
		return "", nil
	}
	return fmt.Sprintf(offsetToken, p.number+1, total, unseenEnd), nil
}
