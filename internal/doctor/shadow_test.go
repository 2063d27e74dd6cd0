package doctor_test

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/despatchfeed/despatch/internal/doctor"
)

func TestAShadowIsCheckedAsFullyAndWarnedOffTheOldJobsQueue(t *testing.T) {
	for name, more := range map[string][]string{"despatches-shadow": nil, "despatches": {"warning shadow: may be the old job's own queue"}} {
		synctest.Test(t, func(t *testing.T) {
			s := newShop(t)
			s.queue.Name, s.settings["shadow"] = name, "true"
			r := s.examine()
			s.expect(r, append([]string{"warning shadow: sends and forwards nothing"}, more...)...)
			for _, check := range []string{"feeds", "orders", "clock"} {
				if !slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool { return f.Check == check }) {
					t.Errorf("%s was not checked", check)
				}
			}
		})
	}
}
