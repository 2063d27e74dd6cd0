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

// refuse names the carrier in a refusal's problem as the warehouse wrote it, since that is the name to look for and to map.
func (o *Order) refuse(p *Parcel, kind Trouble, reason string) {
	o.move(p, Refused, reason)
	if kind == ParcelRefused {
		reason = DescribeRefusal(reason, cmp.Or(p.Carrier, p.Shipping.Name, p.Shipping.Code))
	}
	o.Flag(kind, reason)
}
