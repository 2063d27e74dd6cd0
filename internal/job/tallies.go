package job

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// keepTallies counts the days of the late rate that end or change, until ctx ends, so that the page seldom has to.
func (j *Job) keepTallies(ctx context.Context) {
	for plain.Sleep(ctx, syncGap) {
		if err := plain.Recover(j.Log, func() error { return report.RefreshTallies(j.Ledger, j.Config, time.Now()) }); err != nil {
			j.Log.Warn("could not count the late rate", zap.Error(err))
		}
	}
}
