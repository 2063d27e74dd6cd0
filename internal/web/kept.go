package web

import (
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/report"
)

const (
	// Keeping the late rate for rateRest times what it took holds it to 0.5% of the ledger's time. Tonight's figures must be fresher.
	rateRest, tonightRest = 200, 10
	longestRest           = 5 * time.Minute
	// A reading that is quicker than this is not kept.
	quickReading = 250 * time.Millisecond
)

// A kept holds a costly reading for a while, so that open pages cannot take the ledger from the work.
type kept[T any] struct {
	mu    sync.Mutex
	value T
	until time.Time
}

// get reads again once the last reading has been kept for rest times as long as it took.
func (k *kept[T]) get(rest time.Duration, read func(now time.Time) (T, error)) (T, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if now := time.Now(); !now.Before(k.until) {
		value, err := read(now)
		if err != nil {
			return value, err
		}
		if k.value = value; time.Since(now) >= quickReading {
			k.until = time.Now().Add(min(rest*time.Since(now), longestRest))
		}
	}
	return k.value, nil
}

// readings are those that grow with the size of the shop. Requests share them, and so must not change them.
type readings struct {
	rate    kept[report.LateRate]
	causes  kept[[]report.Cause]
	notLeft kept[map[string]report.Backlog]
}

func (s *site) lateRate() (report.LateRate, error) {
	return s.kept.rate.get(rateRest, func(now time.Time) (report.LateRate, error) { return report.ReadLateRate(s.Ledger, s.Config, now, "") })
}

func (s *site) openCauses() ([]report.Cause, error) {
	return s.kept.causes.get(tonightRest, func(now time.Time) ([]report.Cause, error) { return report.ReadCauses(s.Ledger, s.Config, now) })
}

func (s *site) notLeft() (map[string]report.Backlog, error) {
	return s.kept.notLeft.get(tonightRest, func(now time.Time) (map[string]report.Backlog, error) {
		return report.ReadNotLeft(s.Ledger, s.Config, now)
	})
}
