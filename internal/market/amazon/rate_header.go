package amazon

import (
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

// Amazon gives large sellers higher rates, and names the rate in a header. Users have found that header unreliable.
const (
	// headerFactor is how many times higher or lower than the published rate a header can move ours.
	headerFactor = 10
	// wrongHeaderLife is long, because believing a wrong header again would spend the night's searches by day.
	wrongHeaderLife = 24 * time.Hour
	lowerRateLife   = time.Hour
)

// readRate follows the header of a success. A lower rate is believed only after 429s have emptied the bucket,
// since nothing would ever show it to be wrong.
func (b *bucket) readRate(header http.Header) {
	rate, err := strconv.ParseFloat(header.Get("X-Amzn-Ratelimit-Limit"), 64)
	if b.configured || err != nil || rate <= 0 || math.IsNaN(rate) || math.IsInf(rate, 0) {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now, usualRate := time.Now(), 1/b.usual.Seconds()
	interval := intervalOf(min(max(rate, usualRate/headerFactor), usualRate*headerFactor))
	if interval < b.usual && now.Before(b.ignoreHigherUntil) || interval > b.usual && !now.Before(b.believeLowerUntil) {
		interval = b.usual
	}
	if interval == b.interval {
		return
	}
	// The tokens that are missing come back at the new rate. Another command's time was already reckoned at that rate.
	refill := scale(max(b.fullAt.Sub(now), 0), interval, b.interval)
	b.interval, b.fullAt = interval, plain.Later(now.Add(refill), b.noLaterThanEmpty(b.toldFullAt, interval))
}

// doubtRate hears of a 429. It gives up a header's higher rate if the bucket is known to be empty,
// or if the usual rate would explain the 429. The mutex is held.
func (b *bucket) doubtRate(empty bool) {
	now := time.Now()
	if empty {
		b.believeLowerUntil = now.Add(lowerRateLife)
	}
	if explained := b.usualFullAt.Sub(now) > time.Duration(b.burst)*b.usual/2; b.interval < b.usual && (empty || explained) {
		b.interval, b.fullAt, b.ignoreHigherUntil = b.usual, plain.Later(b.fullAt, b.usualFullAt), now.Add(wrongHeaderLife)
	}
}

func scale(d, by, over time.Duration) time.Duration {
	return time.Duration(float64(d) * float64(by) / float64(over))
}
