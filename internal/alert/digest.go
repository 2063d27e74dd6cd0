package alert

import (
	"context"
	"time"
)

// OwesDigest reports whether the digest of a time has yet to be queued for some channel.
func (c *Notifier) OwesDigest(slot time.Time) (bool, error) {
	for _, channel := range c.chatChannels() {
		if queued, err := c.Ledger.HasDigest(slot, channel.Name()); !queued {
			return true, err
		}
	}
	return false, nil
}

// PostDigest queues the digest of a time and tries to deliver it. However many post it, each channel gets one. A pager gets none.
func (c *Notifier) PostDigest(ctx context.Context, slot time.Time, subject, body string) error {
	if err := c.Ledger.QueueDigest(time.Now(), slot, namesOf(c.chatChannels()), subject, body); err != nil {
		return err
	}
	c.deliverAll(context.WithoutCancel(ctx)) // A delivery that is cut short might be made twice.
	return nil
}
