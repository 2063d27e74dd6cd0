package world

import (
	"maps"
	"slices"

	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

func anyForShop(parcels []*Parcel) bool {
	return slices.ContainsFunc(parcels, func(p *Parcel) bool { return p.Channel == Shop })
}

// hasCopy reports whether a message is on Shop's queue, unchanged.
func (w *World) hasCopy(m awssim.Message) bool {
	return slices.ContainsFunc(w.Forwarded.Messages(), func(c awssim.Message) bool { return isCopy(c, m) })
}

func isCopy(c, of awssim.Message) bool {
	return c.Body == of.Body && c.Group == of.Group && maps.Equal(c.Attributes, of.Attributes)
}

// wrongCopies lists what is on Shop's queue and should not be, or came before an earlier message of its FIFO group.
// A second copy is allowed, since the reply to the first may have been lost.
func (w *World) wrongCopies() (broken []string) {
	if w.Forwarded == nil {
		return nil
	}
	copies := w.Forwarded.Messages()
	for i, c := range copies {
		original := slices.IndexFunc(w.toForward, func(m awssim.Message) bool { return isCopy(c, m) })
		if original < 0 {
			broken = append(broken, WrongCopy+": "+c.Body)
			continue
		}
		overtook := c.Group != "" && slices.ContainsFunc(w.toForward[:original], func(earlier awssim.Message) bool {
			return earlier.Group == c.Group && !slices.ContainsFunc(copies[:i], func(c awssim.Message) bool { return isCopy(c, earlier) })
		})
		if overtook {
			broken = append(broken, OutOfOrder+": "+c.Body)
		}
	}
	return broken
}
