package warehouse

import (
	"strings"
	"testing"
)

const (
	object1 = `{"order_id": "` + order1 + `", "carrier": "DPD", "despatched_at": "2025-12-03T16:00:00Z", "tracking": 15509900000101}`
	object2 = `{"orderId": "` + order2 + `", "Carrier": "Evri", "despatchedAt": "2025-12-03 17:30", "tracking": "0099000000000502"}`
)

func TestEveryShapeOfJSONGivesTheSameParcels(t *testing.T) {
	both, list := gives(parcel1, parcel2), "["+object1+",\n"+object2+"]"
	tracked := func(value string) string { return strings.Replace(object1, "15509900000101", value, 1) }
	checkFiles(t, map[string]fileCase{
		"a list":             {list, both},
		"lines":              {"\uFEFF" + object1 + "\r\n\r\n" + object2, both},
		"indented objects":   {strings.ReplaceAll(lines(object1, object2), ", ", ",\n  "), both},
		"an envelope":        {`{"tags": ["a"], "count": 2, "despatches": ` + list + `, "next": null}`, both},
		"pages":              {lines(`{"data": [`+object1+`]}`, `{"data": [`+object2+`]}`), both},
		"an empty list":      {"[]", gives()},
		"an empty envelope":  {`{"despatches": []}`, gives()},
		"a key of later use": {lines(object1, `{"voided": true, `+object2[1:]), gives(parcel1).andVoid(number2)},
		"items":              {`{"items": [{"sku": "MUG", "quantity": 2}, {"sku": "LID", "quantity": 1}], ` + object1[1:], gives(parcel1 + " MUG*2 LID*1")},
		"a long number":      {tracked("99000000000009061"), gives("1 DPD 99000000000009061 2025-12-03 16:00")},
		"a list of numbers":  {tracked(`[15509900000101, "15509900000102"]`), gives(parcel1, "1 DPD 15509900000102 2025-12-03 16:00")},
		"a ruined number":    {"[\n" + object2 + ",\n\n" + tracked("1.55e13") + "]", gives(parcel2).andBad("4: ruined")},
		"a broken line":      {lines(object1[:50], object2), gives(parcel2).andBad("1: not a whole JSON object")},
		"a list cut off":     {list[:len(list)-9], gives(parcel1).andError("line 2: the JSON is cut off")},
		"a list left open":   {list[:len(list)-1], both.andError("line 2")},
		"an error's reply":   {`{"error": "not signed in"}`, gives().andError("no heading")},
	})
}
