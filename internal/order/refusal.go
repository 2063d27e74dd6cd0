package order

import (
	"cmp"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

const carrierClause = "; carrier: "

// DescribeRefusal adds the carrier, if there is one, to the reason for a refusal.
func DescribeRefusal(reason, carrier string) string {
	if carrier == "" {
		return reason
	}
	return plain.Clip(reason, maxReason) + carrierClause + plain.Clip(carrier, 100)
}

// SplitRefusal undoes [DescribeRefusal].
func SplitRefusal(detail string) (reason, carrier string) {
	if at := strings.LastIndex(detail, carrierClause); at >= 0 {
		return detail[:at], detail[at+len(carrierClause):]
	}
	return detail, ""
}

func (o *Order) refuse(p *Parcel, kind Trouble, reason string) {
	o.move(p, Refused, reason)
	if kind == ParcelRefused {
		reason = p.describeRefusal(reason)
	}
	o.Flag(kind, reason)
}

// describeRefusal names the carrier as the warehouse wrote it, since that is the name to look for and to map.
func (p *Parcel) describeRefusal(reason string) string {
	return DescribeRefusal(reason, cmp.Or(p.Carrier, p.Shipping.Name, p.Shipping.Code))
}

// FlagRefusal opens the problem of the parcel that was refused last, in the words of that refusal.
// Other words would give it another cause, and the link in its alert would then say that it had cleared.
func (o *Order) FlagRefusal() {
	var last *Parcel
	for _, p := range o.Parcels {
		if p.State == Refused && (last == nil || !p.ChangedAt.Before(last.ChangedAt)) {
			last = p
		}
	}
	if last != nil {
		o.Flag(ParcelRefused, last.describeRefusal(last.Reason))
	}
}
