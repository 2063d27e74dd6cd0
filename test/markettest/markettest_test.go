package markettest_test

import (
	"testing"

	"github.com/despatchfeed/despatch/test/markettest"
)

func TestEveryMarketKeepsTheContract(t *testing.T) {
	for _, subject := range markettest.Subjects() {
		t.Run(subject.Name, func(t *testing.T) { markettest.Run(t, subject, nil) })
	}
}
