package web_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/schedule"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

// refuse writes n orders that are refused for one reason, and returns them with the id of their cause.
func (s *site) refuse(n int, reason string) (ids []string, cause string) {
	now := time.Now()
	ids = s.Orders(n, rt.Leaves(now, feed.Parcel{TrackingNumber: "A"}), rt.Read(now, feed.Order{Status: feed.Unshipped, Deadline: s.Calendar.CutOff(now).Add(-time.Second)}),
		rt.Refused(now, "A", reason))
	p, err := s.Ledger.Problem(ids[0])
	s.Must(err)
	return ids, p.CauseID()
}

var tags = regexp.MustCompile(`<[^>]*>`)

// words is a page without its markup.
func (s *site) words(path string) string { return tags.ReplaceAllString(s.page(path), "") }

func TestEachRefusedOrderHasItsOwnRemedy(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		ids, cause := s.refuse(14, "the carrier is not known")
		paths := []string{"/", "/problems", "/problems?cause=" + cause}
		for _, path := range paths {
			page := s.words(path)
			for _, id := range ids {
				if !strings.Contains(page, "Try: despatch retry "+id+"\n") && !strings.Contains(page, "Try: despatch retry "+id+"Try") {
					t.Errorf("%s has no command for %s:\n%s", path, id, page)
				}
			}
			want(t, s.ask("GET "+path), 200, "How to allow actions")
		}
		s.withUsers(t, "")
		for _, path := range paths {
			links := []string{"retry?cause=" + cause, "dismiss?cause=" + cause, "Retry all 14"}
			for _, id := range ids {
				links = append(links, "retry?order="+id, "dismiss?id="+id)
			}
			want(t, s.askAsSam("GET "+path), 200, links...)
		}
	})
}

func TestManyProblemsAreAllReachedByPagesOfBoundedSize(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		ids, cause := s.refuse(120, "the carrier is not known")
		for i := range 11 {
			s.refuse(1, fmt.Sprint("error ", i))
		}
		for path, lines := range map[string]int{"/": 30, "/problems": 29, "/problems?page=2": 2, "/problems?cause=" + cause: 50, "/problems?page=9&cause=" + cause: 20} {
			if got := strings.Count(s.page(path), `id="problem-`); got != lines {
				t.Errorf("%s lists %d problems, want %d", path, got, lines)
			}
		}
		want(t, s.ask("GET /"), 200, "131 open problems", "See all 120", "6 more causes", "and 10 more causes")
		all := s.page("/problems?cause="+cause) + s.page("/problems?page=2&cause="+cause) + s.page("/problems?page=3&cause="+cause)
		for _, id := range ids {
			if !strings.Contains(all, `id="problem-`+id) {
				t.Fatalf("%s is on no page", id)
			}
		}
	})
}

func TestAnAlertsLinkSaysClearedOnlyWhenNoProblemIsOpen(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		ids, cause := s.refuse(1, "the carrier is not known")
		s.Numbered(ids, rt.Accepted(time.Now(), "A"))
		want(t, s.ask("GET /problems?cause="+cause), 200, "This problem has cleared")
		other, _ := s.refuse(1, "another reason")
		want(t, s.ask("GET /problems?cause="+cause), 200, "Nothing has that cause any more", other[0])
	})
}

func TestEveryPageUsesASellersWordsAndOneSpellingOfTheDeadline(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		now := time.Now()
		ids, cause := s.refuse(2, "no")
		waiting := s.Due(now, 1, "Leeds", time.Hour, 0)[0]
		s.Pass(schedule.Run, s.At("2026-11-10 17:30"), ledger.Unfinished, ledger.Summary{})
		s.Must(s.Ledger.Raise(now, ledger.Problem{ID: "outage", Account: "amazon", Kind: ledger.Outage, Deadline: s.Calendar.NextCutOff(now)}))
		ours := regexp.MustCompile(`(?i)\b(owed|slots?|pass|passes|lanes?)\b|24:00|Nov 00:00`)
		s.Config.Shadow = true
		for _, path := range []string{"/", "/problems", "/problems?cause=" + cause, "/orders?show=open", "/order?q=" + ids[0], "/order?q=" + waiting} {
			if page := s.words(path); ours.MatchString(page) || !strings.Contains(page, " 23:59") || !strings.Contains(page, "Shadow: despatch sends nothing") {
				t.Errorf("%s has %q:\n%s", path, ours.FindString(page), page)
			}
		}
	})
}
