package contract

import "testing"

func TestTheJSONComparisonAllowsOnlyAdditions(t *testing.T) {
	for _, c := range []struct {
		name, released, now string
		shapeOnly, allowed  bool
	}{
		{name: "a new field", released: `{"a": {"b": 1}}`, now: `{"a": {"b": 1, "c": 2}, "d": 3}`, allowed: true},
		{name: "a removed field that was zero", released: `{"a": 0}`, now: `{}`},
		{name: "a renamed field in a list", released: `{"orders": [{"a": 1}]}`, now: `{"orders": [{"b": 1}]}`},
		{name: "another count", released: `{"a": 1}`, now: `{"a": 2}`},
		{name: "a number as text", released: `{"a": 1}`, now: `{"a": "1"}`},
		{name: "a number as a list", released: `{"a": 1}`, now: `{"a": [1]}`},
		{name: "null for an empty list", released: `{"causes": []}`, now: `{"causes": null}`},
		{name: "other wording", released: `{"detail": "a", "causes": ["a", "b"]}`, now: `{"detail": "b", "causes": ["c"]}`, allowed: true},
		{name: "wording as an object", released: `{"causes": ["a"]}`, now: `{"causes": [{"text": "a"}]}`},
		{name: "another time", released: `{"at": "2026-01-01T00:00:00Z"}`, now: `{"at": "2027-06-01T12:00:00.5+01:00"}`, allowed: true},
		{name: "another format of time", released: `{"at": "2026-01-01T00:00:00Z"}`, now: `{"at": "1 Jan 2026"}`},
		{name: "parcels in another order", released: `{"parcels": [{"a": 1}, {"a": 1, "b": 2}]}`, now: `{"parcels": [{"a": 1, "b": 2}, {"a": 1}]}`, allowed: true},
		{name: "a further parcel", released: `{"parcels": [1]}`, now: `{"parcels": [1, 2]}`},
		{name: "one parcel in place of two alike", released: `{"parcels": [1, 1]}`, now: `{"parcels": [1, 2]}`},
		{name: "a longer history", released: `{"history": [1, 3]}`, now: `{"history": [1, 2, 3]}`, allowed: true},
		{name: "a shorter history", released: `{"history": [1, 2]}`, now: `{"history": [1]}`},
		{name: "a reversed history", released: `{"history": [1, 2]}`, now: `{"history": [2, 1]}`},
		{name: "the same shape", released: `{"a": 1, "b": [{"c": true}]}`, now: `{"a": 2, "b": [{"c": false}, {"d": 1}]}`, shapeOnly: true, allowed: true},
		{name: "another shape", released: `{"b": [{"c": true}]}`, now: `{"b": [{"c": "yes"}]}`, shapeOnly: true},
	} {
		golden := mask(decode(t, c.name, c.released), c.shapeOnly)
		if breaks := (comparison{c.shapeOnly}).breaks("", "", golden, decode(t, c.name, c.now)); (len(breaks) == 0) != c.allowed {
			t.Errorf("%s: allowed should be %v, and the breaks are %q", c.name, c.allowed, breaks)
		}
	}
}
