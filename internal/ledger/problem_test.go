package ledger

import (
	"slices"
	"sync"
	"testing"
	"time"
)

func anAlertEach(found []Problem) (composed []Alert) {
	for _, p := range found {
		subject := p.ID
		if p.IsReminder() {
			subject += " again"
		}
		composed = append(composed, Alert{Channel: "webhook", Subject: subject, Body: p.Detail})
	}
	return composed
}

// deliver queues and delivers what there is, and returns the subjects.
func (s *shop) deliver() (subjects []string) {
	must(0, s.QueueAlerts(s.tick(), anAlertEach))
	claimed := s.claim(time.Hour)
	must(0, s.ReturnAlerts(s.now, s.now, claimed, ""))
	for _, a := range claimed {
		subjects = append(subjects, a.Subject)
	}
	slices.Sort(subjects)
	return subjects
}

// claim takes the waiting alerts that nobody else holds.
func (s *shop) claim(lease time.Duration) []Alert {
	free := slices.DeleteFunc(must(s.WaitingAlerts()), func(a Alert) bool { return a.Tries > 0 && a.DueAt.After(s.now) })
	return must(s.ClaimAlerts(s.now.Add(lease), free))
}

func TestAProblemIsAlertedOnceEachTimeThatItOpens(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		raise := func(detail string) { check(t, s.Raise(s.tick(), Problem{ID: "p", Kind: Credentials, Detail: detail})) }
		raise("refused")
		opened := s.now
		expect(t, "new", s.deliver(), []string{"p"})
		raise("still refused")
		expect(t, "met again", s.deliver(), nil)
		if p := must(s.Problem("p")); p.Detail != "still refused" || !p.OpenedAt.Equal(opened) {
			t.Errorf("got %+v", p)
		}

		check(t, s.Resolve(s.tick(), "p"))
		raise("refused")
		expect(t, "back", s.deliver(), []string{"p"})

		s.take(Request{Verb: DismissProblem, Target: "p"})
		raise("refused")
		expect(t, "dismissed", s.openProblemIDs(), nil)
		check(t, s.Resolve(s.tick(), "p"))
		raise("refused")
		expect(t, "gone and back since its dismissal", s.deliver(), []string{"p"})
	})
}

func TestOfWhatHasPassedOnlyARecentStuckFeedOrMissedSlotIsAlerted(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		check(t, s.Raise(noon, Problem{ID: "old", Kind: FeedStuck}, Problem{ID: "feed", Kind: FeedStuck},
			Problem{ID: "slot", Kind: MissedSlot}, Problem{ID: "secret", Kind: Credentials}))
		check(t, s.Resolve(noon, "old"))
		check(t, s.Resolve(s.now, "feed", "slot", "secret"))
		expect(t, "alerts", s.deliver(), []string{"feed", "slot"})
	})
}

func TestAProblemDueTonightIsRemindedOfOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		raise := func(id string, deadline time.Time) {
			check(t, s.Raise(s.tick(), Problem{ID: id, Kind: BadRecord, Deadline: deadline}))
		}
		for id, deadline := range map[string]time.Time{"tonight": midnight, "mended": midnight, "tomorrow": midnight.Add(time.Second), "past": noon, "undated": {}} {
			raise(id, deadline)
		}
		s.deliver()
		check(t, s.Resolve(s.now, "mended"))
		started := s.tick()
		raise("just told", midnight)
		s.deliver()
		raise("untold", midnight)

		check(t, s.Remind(s.tick(), started, midnight))
		expect(t, "at the last reconciliation", s.deliver(), []string{"tonight again", "untold"})
		check(t, s.Remind(s.tick(), s.now, midnight))
		expect(t, "at its retry", s.deliver(), nil)
	})
}

func TestAnAlertIsKeptUntilItIsDelivered(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		check(t, s.Raise(s.now, Problem{ID: "p", Kind: Credentials}))
		check(t, s.QueueAlerts(s.now, anAlertEach))
		read := must(s.WaitingAlerts())
		check(t, s.ReturnAlerts(s.now, s.now, s.claim(time.Minute), "it answered 503"))
		expect(t, "claimed on an old reading", must(s.ClaimAlerts(s.now, read)), nil)
		again := s.claim(time.Minute)[0]
		expect(t, "tries after a failure", again.Tries, 2)
		expect(t, "its failure", again.Failure, "it answered 503")
		expect(t, "its channel is free at", must(s.ChannelFreeAt(s.now, "webhook")), again.DueAt)
		expect(t, "another channel is free at", must(s.ChannelFreeAt(s.now, "sns")), time.Time{})
		expect(t, "undelivered", len(must(s.UndeliveredAlerts())), 1)
		expect(t, "once its claimer has died", s.deliver(), []string{"p"})
		expect(t, "undelivered", must(s.UndeliveredAlerts()), nil)
	})
}

func TestTwoCommandsAtOnceDeliverEachAlertOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		ids, other := numbered(30), s.another()
		var delivered [2][]string
		for round := range slices.Chunk(ids, 5) {
			for _, id := range round {
				check(t, s.Raise(s.now, Problem{ID: id, Kind: BadRecord}))
			}
			var both sync.WaitGroup
			for i, command := range []*shop{s, other} {
				both.Go(func() { delivered[i] = append(delivered[i], command.deliver()...) })
			}
			both.Wait()
		}
		expect(t, "delivered", slices.Sorted(slices.Values(slices.Concat(delivered[:]...))), ids)
	})
}
