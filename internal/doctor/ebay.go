package doctor

import (
	"context"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/market/ebay"
)

func (a account) checkConsent(_ context.Context, n *notes) {
	key, now, ends := a.Key("consent_date"), time.Now(), ebay.ConsentEnds(a.Consented)
	date, renew := ends.Format(time.DateOnly), "have the seller consent again, store the new refresh token, and set "+key+" to that day"
	switch {
	case a.Consented.IsZero():
		n.add(Warning, "no date of consent is set, so nobody will be warned before the refresh token's 18 months end", "set "+key+" to the day on which the token was granted")
	case a.Consented.After(now.Add(day)): // The seller's date may be ahead of UTC's.
		n.add(Warning, "the date of consent is in the future, so the warning would come too late", "set "+key+" to the day on which the token was granted, not the day on which it ends")
	case !now.Before(ends):
		n.add(Unsafe, "the refresh token's 18 months ended on "+date, renew)
	case ends.Sub(now) <= job.ConsentWarning:
		n.add(Warning, "the refresh token ends on "+date+", and no parcel can be confirmed after that", renew)
	default:
		n.ok("the refresh token lasts until %s", date)
	}
}
