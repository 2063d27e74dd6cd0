package alert

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
)

// Beat says that a run or a reconciliation has finished, so that silence can raise an alarm elsewhere.
// It stays silent while an alert has reached nobody, since that alarm is then the only one left.
func (c *Notifier) Beat(ctx context.Context) {
	// Flush drops nothing without a channel. Only a real pass gets here, so having none means that the last was removed.
	c.dropRemovedChannels()
	if c.Heartbeat == nil {
		return
	}
	if unheard, err := c.hasUnheardAlert(); len(c.Channels) > 0 && (unheard || err != nil) {
		c.Log.Warn("the heartbeat is held back until every alert has got through on some channel", zap.Error(err))
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendLimit)
	defer cancel()
	for tries := 1; ; tries++ {
		err := c.Heartbeat(ctx)
		if err == nil {
			return
		}
		if tries == 3 || ctx.Err() != nil {
			c.Log.Warn("could not call the heartbeat", zap.Error(err))
			return
		}
		time.Sleep(time.Second)
	}
}

// hasUnheardAlert reports whether an alert waits on a channel that is failing, and has got through on no other.
// It may not have been tried itself, if the channel has asked for a pause.
func (c *Notifier) hasUnheardAlert() (bool, error) {
	waiting, err := c.Ledger.WaitingAlerts()
	failing := map[string]bool{}
	for _, a := range waiting {
		failing[a.Channel] = failing[a.Channel] || a.Tries > 0
	}
	for _, a := range waiting {
		if a.Kind == ledger.ProblemsAlert && failing[a.Channel] {
			if unheard, _, err := c.Ledger.Unheard(a); unheard || err != nil {
				return true, err
			}
		}
	}
	return false, err
}
