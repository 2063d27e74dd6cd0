package order

import (
	"testing"
	"time"
)

// likeEbay is a marketplace with no feeds, at which a repeat may add a second shipment.
func likeEbay(_ *Progress, f *Facts) { f.HasFeeds, f.DirectUntracked, f.RepeatAdds = false, true, true }

func TestWhereARepeatMayAddAShipment(t *testing.T) {
	noNumber := func(p *Progress, _ *Facts) { p.Tracked = false }
	oldSent := func(age time.Duration) change { return func(p *Progress, _ *Facts) { p.OldSentAt = ago(age) } }
	specify(t, []row{
		{"a run confirms directly", given{likeEbay}, SendDirect, nil},
		{"after reading the order", given{likeEbay, neverRead}, Read, nil},
		{"untracked post goes directly too", given{likeEbay, noNumber}, SendDirect, nil},
		{"at Amazon it cannot", given{noNumber, urgent}, SendFeed, nil},
		{"an unanswered parcel is read at the end of feed.settle", given{likeEbay, unanswered(minute)}, Wait, until(9 * minute)},
		{"a reconciliation does not repeat it sooner", given{likeEbay, reconciliation, unanswered(minute)}, Wait, until(9 * minute)},
		{"nor does an operator's retry", given{likeEbay, retry, unanswered(minute)}, Wait, until(9 * minute)},
		{"an urgent one is given half the time that was left", given{likeEbay, urgent, unanswered(minute)}, Wait, until(2 * minute)},
		{"and is then read, however long reads have been down", given{likeEbay, urgent, unanswered(5 * minute), readAgo(6 * minute), reads(failing(hour))}, Read, mustStay},
		{"a correction waits until the old number has had time to show", given{likeEbay, oldSent(minute), readAgo(2 * minute)}, Read, nil},
		{"and is sent if that never got there", given{likeEbay, oldSent(hour)}, SendDirect, nil},
		{"a correction that has no call needs a person", given{likeEbay, feedOnly}, AskPerson, nil},
	})
}

func TestAPartOfAnOrderThatTakesNoParts(t *testing.T) {
	part := func(p *Progress, _ *Facts) { p.AwaitsRest, p.Direct = true, false }
	specify(t, []row{
		{"it waits, and keeps no command waiting", given{likeEbay, part}, Wait, canLeave},
		{"even when it is due", given{likeEbay, part, urgent}, Wait, isUrgent},
		{"each command reads its order again, since the rest may be cancelled", given{likeEbay, part, stale}, Read, nil},
	})
}

func TestAParcelWithTransparencyCodes(t *testing.T) {
	coded := func(p *Progress, _ *Facts) { p.CodesUnplaced = true }
	specify(t, []row{
		{"its order is read first, however many there are to read", given{neverRead, coded}, Read, func(s Step) bool { return !s.Optional }},
		{"it goes without them if reads stay down", given{neverRead, coded, reads(failing(3 * minute))}, SendFeed, nil},
		{"serial numbers go directly", given{func(p *Progress, _ *Facts) { p.CodesNeedDirect = true }}, SendDirect, nil},
		{"it also goes without them if the read cannot be made in time", given{neverRead, coded, overLimit}, SendFeed, nil},
	})
}
