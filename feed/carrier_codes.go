package feed

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// codeList has Amazon's carrier codes, one on each line. The misspellings are Amazon's.
//
//go:embed carrier_codes.txt
var codeList string

// ordinaryCodes are also everyday words or surnames, so they count only as the whole of a carrier's name.
var ordinaryCodes = []string{
	"A-1", "ARAS", "AT POST", "AT Post", "Andere", "Arkas", "Asgard", "Assett", "B2C", "B2C Europe", "Best Buy", "Best Express",
	"Blue Package", "CargoLine", "Caribou", "Centex", "Chrono Express", "Citypost", "Conway", "DYNAMIC EXPRESS", "Delivery Group",
	"Der Kurier", "Digital Delivery", "DirectLog", "Ecom Express", "Emons", "Energo", "Estes", "FAST EST", "FRACHTPOST",
	"FRANCE EXPRESS", "First Flight", "First Mile", "France Express", "GEL", "GO!", "HS code", "Home Logistics", "HubEurope",
	"Interno", "JP_EXPRESS", "Landmark", "Mainpost", "Mezzi propri", "Milkman", "ONTIME", "Otro", "Overnite Express", "PIN",
	"Panther", "Parcel Station", "ParcelOne", "Pilot", "Post Modern", "Professional", "R+L", "Roadrunner", "SPRING",
	"Self Delivery", "Sending", "ShipEconomy", "ShipGlobal", "Smartmail", "Sonstige", "Speedex", "Spoton", "Sprint", "Stampit",
	"Susa", "TXT", "Target", "Total Express", "Trackon", "Translink", "Upsilon", "Urban Express", "Via Xpress", "WINIT",
}

// brokerCodes do not say who carries the parcel, so anything else that names a carrier outranks them.
var brokerCodes = []string{
	"GFS", "Huxloe", "Huxloe Logistics", "ITD Global", "Intersoft", "MBE", "PARCEL2GO.COM", "Parcel Hub", "Parcel Monkey",
	"Parcel2go", "Parcelhub", "Sendcloud", "Seven Senders", "Shipmate", "Andere", "Otro", "Sonstige",
}

// codeFamilies gives the other codes of a company. Codes that differ only in case or punctuation need no entry.
var codeFamilies = map[string][]string{
	"AO":                        {"AO Deutschland"},
	"ARAS":                      {"Aras Kargo"},
	"Amazon Shipping":           {"AMAUK", "AMAZON HORIZON", "AMZL", "AMZL_UK"},
	"Australia Post":            {"AUSSIE_POST", "Australia Post-ArticleId", "Australia Post-Consignment"},
	"B2C":                       {"B2C Europe"},
	"BRT":                       {"Bartolini"},
	"CEVA":                      {"Ceva Lojistik"},
	"COLIS PRIVE":               {"Colis Privé"},
	"Correos":                   {"Correos Express"},
	"DACHSER":                   {"DACSHER", "DASCHER"},
	"DHL":                       {"DHLPL"},
	"Delivery Group":            {"The Delivery Group"},
	"First Flight":              {"First Flight China"},
	"GEL":                       {"GEL Express"},
	"GEODIS":                    {"Geodis Calberson"},
	"IDS":                       {"IDS Netzwerk"},
	"La Poste":                  {"Coliposte", "Colissimo", "Delivengo"},
	"Landmark":                  {"Landmark Global"},
	"NipponExpress":             {"NITTSU"},
	"Pilot":                     {"Pilot Freight"},
	"Raben":                     {"Raben Group"},
	royalMail:                   {"RMLGB"},
	"SAGAWA":                    {"SagawaExpress"},
	"SF Express":                {"Shunfeng Express"},
	"SPRING":                    {"Spring GDS"},
	"Seino":                     {"SEINO TRANSPORTATION"},
	"ShipGlobal":                {"Ship Global US"},
	"StarTrack-ArticleID":       {"StarTrack-Consignment"},
	"Swiss post":                {"Schweizer Post"},
	"TNT":                       {"TNTIT"},
	"The Professional Couriers": {"Professional"},
	"UPS":                       {"UPSMI"},
	"XPO":                       {"XPO Freight"},
	"YAMATO":                    {"YamatoTransport"},
}

// listedCarriers has Amazon's codes, but for Other, by their letters and digits. A few have several spellings.
var listedCarriers = indexCodes()

func indexCodes() map[string][]*carrier {
	families := map[string]string{}
	for family, codes := range codeFamilies {
		for _, code := range codes {
			families[code] = family
		}
	}
	index := map[string][]*carrier{}
	for line := range strings.Lines(codeList) {
		code := strings.TrimSpace(line)
		if code == otherCode {
			continue
		}
		key := joinWords(splitWords(code))
		c := &carrier{
			code: code, family: families[code], listedOnly: true,
			ordinary: slices.Contains(ordinaryCodes, code), broker: slices.Contains(brokerCodes, code),
		}
		if spellings := index[key]; len(spellings) > 0 {
			c.family = spellings[0].company()
		}
		index[key] = append(index[key], c)
	}
	// A built-in carrier stands for every spelling of its code, so ROYAL_MAIL is sent as Royal Mail.
	for i := range knownCarriers {
		index[joinWords(splitWords(knownCarriers[i].code))] = []*carrier{&knownCarriers[i]}
	}
	return index
}

// carrierWithCode finds the carrier whose code is the whole of text, in any case, spacing and punctuation.
// Of several spellings it takes the nearest, and then the first in the list.
func carrierWithCode(text string) *carrier {
	spellings := listedCarriers[joinWords(splitWords(text))]
	for _, matches := range []func(*carrier) bool{
		func(c *carrier) bool { return c.code == text },
		func(c *carrier) bool { return strings.EqualFold(c.code, text) },
		func(c *carrier) bool { return plain.Fold(c.code) == plain.Fold(text) },
		func(c *carrier) bool { return !c.ordinary }, // "Go" is not "GO!".
	} {
		if i := slices.IndexFunc(spellings, matches); i >= 0 {
			return spellings[i]
		}
	}
	return nil
}

// companyOf returns the same text for all of a company's codes, and Other for a code that does not say who carries the parcel.
func companyOf(code string) string {
	known, _ := recognise(code)
	switch {
	case known == nil:
		return code
	case known.broker:
		return otherCode
	}
	return known.company()
}
