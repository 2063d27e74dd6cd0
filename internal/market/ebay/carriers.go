package ebay

// otherCarrier is eBay's code for a carrier that it does not list.
const otherCarrier = "Other"

// carrierCodes gives eBay's code for each of the feed package's that has one. eBay's are from a copy of its list made in 2016,
// which knows DPD Local as Interlink, DHL Parcel UK as UKMail, and Evri as Hermes.
var carrierCodes = byFeedCode(map[string][]string{
	"ABF":                   {"ABF"},
	"APC":                   {"APC", "APC Overnight", "APC-Overnight"},
	"ARAMEX":                {"Aramex"},
	"AustraliaPost":         {"Australia Post", "AUSSIE_POST", "Australia Post-ArticleId", "Australia Post-Consignment"},
	"Bartolini":             {"Bartolini", "BRT"},
	"BPost":                 {"BPOST"},
	"CEVA":                  {"CEVA"},
	"ChinaPost":             {"China Post"},
	"Chronopost":            {"Chronopost"},
	"Colissimo":             {"Colissimo"},
	"Correos":               {"Correos"},
	"CPC":                   {"Canada Post"},
	"DBSchenker":            {"DB Schenker"},
	"DeutschePost":          {"Deutsche Post"},
	"DHL":                   {"DHL", "DHL-Paket", "DHLPL"},
	"DHLEXPRESS":            {"DHL Express"},
	"DHLGlobalMail":         {"DHL Global Mail", "DHL eCommerce"},
	"DPD":                   {"DPD"},
	"Fastway":               {"Fastway"},
	"FedEx":                 {"FedEx", "FEDEX_JP", "Fedex Freight"},
	"FedExSmartPost":        {"FedEx SmartPost"},
	"FourPX":                {"4PX"},
	"GLS":                   {"GLS"},
	"Hermes":                {"Hermes", "Hermes UK", "Hermes (Corporate)", "Hermes Logistik Gruppe", "Hermes Einrichtungsservice"},
	"HongKongPost":          {"Hongkong Post"},
	"IndiaPost":             {"India Post"},
	"Interlink":             {"DPD Local", "Interlink"},
	"JapanPost":             {"Japan Post"},
	"Landmark":              {"Landmark", "Landmark Global"},
	"LAPOSTE":               {"La Poste"},
	"MondialRelay":          {"Mondial Relay"},
	"MRW":                   {"MRW"},
	"Nacex":                 {"Nacex", "NACEX"},
	"ONTRACK":               {"OnTrac"},
	"OsterreichischePostAG": {"AT Post", "AT POST"},
	"Parcelforce":           {"Parcelforce"},
	"PocztaPolska":          {"Polish Post"},
	"PosteItaliane":         {"Poste Italiane"},
	"PostNL":                {"PostNL", "Post NL"},
	"RoyalMail":             {"Royal Mail", "RMLGB"},
	"SDA":                   {"SDA"},
	"Seur":                  {"Seur"},
	"SINGAPOREPOST":         {"Singapore Post"},
	"SwissPost":             {"Swiss post", "Schweizer Post"},
	"TNT":                   {"TNT", "TNTIT"},
	"UKMail":                {"UK MAIL", "UKMail", "DHL Parcel UK"},
	"UPS":                   {"UPS", "UPS Freight"},
	"UPSMailInnovations":    {"UPS Mail Innovations", "UPSMI"},
	"USPS":                  {"USPS"},
	"YANWEN":                {"Yanwen"},
	"Yodel":                 {"Yodel"},
})

func byFeedCode(table map[string][]string) map[string]string {
	codes := map[string]string{}
	for ebayCode, feedCodes := range table {
		for _, code := range feedCodes {
			codes[code] = ebayCode
		}
	}
	return codes
}
