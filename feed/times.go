package feed

import "time"

// ShipDate is the despatch time to send, in whole seconds of UTC. Amazon wants it between the order's
// creation and its own clock, so it is no later than a minute before now, unless the order is newer
// than that. orderCreated is zero if it is not known.
func ShipDate(despatched, orderCreated, now time.Time) time.Time {
	t := now.Add(-time.Minute)
	if !despatched.IsZero() && despatched.Before(t) {
		t = despatched
	}
	if t = t.Truncate(time.Second); t.Before(orderCreated) {
		t = orderCreated.Add(time.Second - 1).Truncate(time.Second)
	}
	return t.UTC()
}
