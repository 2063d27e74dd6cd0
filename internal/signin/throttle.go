package signin

import (
	"maps"
	"time"

	"golang.org/x/time/rate"
)

// An allowance is how many wrong passwords may come at once, and how soon each is forgiven.
type allowance struct {
	burst int
	every time.Duration
}

// Each is wider than the one before, so that one guesser runs out of their own allowance before they can use up anyone else's.
var (
	perClientAndName = allowance{10, 15 * time.Second}
	perClient        = allowance{25, 8 * time.Second}
	perName          = allowance{30, 5 * time.Second}
	// overall bounds the time spent in bcrypt, and the number of counters.
	overall = allowance{60, time.Second}
)

// A counter is one allowance, of one client, one name, both or neither.
type counter struct {
	allowance
	client, name string
}

// A throttle has the counters that have been charged lately. One that is absent is full.
type throttle map[counter]*rate.Limiter

// wait is how long it will be until every counter allows another guess.
func (t throttle) wait(now time.Time, counters []counter) (longest time.Duration) {
	for _, c := range counters {
		if limiter := t[c]; limiter != nil {
			longest = max(longest, time.Duration((1-limiter.TokensAt(now))*float64(c.every)))
		}
	}
	return longest
}

// charge counts one wrong password, and forgets the counters that have filled up again.
func (t throttle) charge(now time.Time, counters []counter) {
	maps.DeleteFunc(t, func(c counter, limiter *rate.Limiter) bool { return limiter.TokensAt(now) >= float64(c.burst) })
	for _, c := range counters {
		if t[c] == nil {
			t[c] = rate.NewLimiter(rate.Every(c.every), c.burst)
		}
		t[c].ReserveN(now, 1)
	}
}
