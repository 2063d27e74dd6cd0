package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// checkShadow looks for signs that a shadow would get in the old job's way. Nothing at SQS says for certain which queue is the copy.
func (d *Doctor) checkShadow(ctx context.Context, n *notes) {
	n.add(Warning, "this is a shadow: it sends and forwards nothing, so the old job must still confirm every order", "remove shadow: true when you switch; see docs/moving.md")
	const ownCopy = "set queue.url to a copy that only the shadow reads, since it hides and deletes messages"
	name := nameOf(d.Config.Queue.URL)
	if lower := strings.ToLower(name); d.Config.HasQueue() && !strings.Contains(lower, "shadow") && !strings.Contains(lower, "copy") {
		n.add(Warning, "the name "+name+" has neither shadow nor copy in it, so it may be the old job's own queue", ownCopy)
	}
	if slices.ContainsFunc(d.Config.All, func(a config.Account) bool { return a.Kind == config.Forward }) {
		n.ok("messages for a forward account are deleted from the copy without being forwarded")
	}
	if !d.canCallAWS() {
		return
	}
	// The queue's own check reports a failure.
	if queue, err := sqsdrain.Describe(ctx, d.Queue, d.Config.Queue.URL); err == nil && queue.Hidden > 0 {
		n.add(Warning, name+" has "+plain.Count(queue.Hidden, "message")+" in flight; unless the shadow is at work just now, another program reads this queue", ownCopy)
	}
}
