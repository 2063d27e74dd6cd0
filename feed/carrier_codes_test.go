package feed

import (
	"slices"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/plain"
)

func listedCodes() []string {
	return strings.FieldsFunc(codeList, func(r rune) bool { return r == '\n' || r == '\r' })
}

func TestEveryListedCodeIsSentAsItself(t *testing.T) {
	aliases := map[string]string{"Interlink": "DPD Local", "ROYAL_MAIL": "Royal Mail", "UKMail": "UK MAIL", "APC-Overnight": "APC Overnight"}
	carriers, _ := NewCarriers(nil)
	for _, code := range listedCodes() {
		want := code
		if alias, ok := aliases[code]; ok {
			want = alias
		}
		if r := carriers.route(code, ""); r.shipping.Code != want || r.warning != "" && code != otherCode {
			t.Errorf("%q: got %+v", code, r)
		}
		for _, written := range []string{strings.ToUpper(code), plain.Fold(code), strings.ReplaceAll(code, " ", "_")} {
			if got := carriers.route(written, "").shipping.Code; plain.Fold(got) != plain.Fold(want) {
				t.Errorf("%q: got %q, want %q", written, got, want)
			}
		}
		if c := carrierWithCode(code); c != nil && !c.ordinary {
			if got := carriers.route(code+" Next Day", "").shipping; got.Code != want || !strings.HasSuffix(got.Method, "Next Day") {
				t.Errorf("%q with a service: got %+v", code, got)
			}
		}
	}
}

func TestTheTablesNameOnlyListedCodes(t *testing.T) {
	codes := slices.Concat(ordinaryCodes, brokerCodes)
	for family, members := range codeFamilies {
		codes = append(append(codes, family), members...)
	}
	for _, c := range knownCarriers {
		codes = append(codes, c.code, c.company())
	}
	for _, code := range codes {
		if !slices.Contains(listedCodes(), code) {
			t.Errorf("%q is not in the list", code)
		}
	}
}

func TestTheCodesOfACompanyAreOneFamily(t *testing.T) {
	for code, want := range map[string]string{
		"DHL eCommerce": "DHL", "DHLPL": "DHL", "UPSMI": "UPS", "DX Secure": "DX", "Hermes Logistik Gruppe": "Hermes",
		"Bartolini": "BRT", "PostNL": "Post NL", "RMLGB": "Royal Mail", "Evri": "Hermes",
		"APC POSTAL LOGISTICS": "APC POSTAL LOGISTICS", "Parcelhub": otherCode, "Unlisted": "Unlisted",
	} {
		if got := companyOf(code); got != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}
