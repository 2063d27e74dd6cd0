package order

import "testing"

func TestAnIDSplitsIntoWhatMadeIt(t *testing.T) {
	for id, want := range map[string][2]string{
		"203-1234567-1234567": {FirstAccount, "203-1234567-1234567"},
		"bq:1001-A":           {"bq", "1001-A"},
		"amazon-us:a:b":       {"amazon-us", "a:b"},
		"Order: 7":            {FirstAccount, "Order: 7"},
		"amazon:7":            {FirstAccount, "amazon:7"},
	} {
		if account, name := SplitID(id); [2]string{account, name} != want || ID(account, name) != id {
			t.Errorf("%q splits into %q and %q", id, account, name)
		}
	}
}
