package feed

// otherCode is Amazon's code for a carrier that it does not list.
const otherCode = "Other"

// defaultMethod is sent when nothing names a service, since Amazon asks for one on every confirmation.
const defaultMethod = "Standard"

// A carrier is one of Amazon's codes, and the ways in which warehouses write it. Names are folded.
type carrier struct {
	code string
	// family is shared by the codes of one company; empty means the code itself.
	family string
	// method replaces defaultMethod.
	method string
	// names count anywhere in a text, as whole words.
	names []string
	// openers could be ordinary words ("pick ups", "in post"), so they count only at the start.
	openers []string
	// initials could open any firm's name, so they count only alone or before a service.
	initials []string
	// doubt says what is odd about a tracking number, if anything.
	doubt func(number string) string
}

var knownCarriers = []carrier{
	{code: "Royal Mail", method: "Royal Mail 48", names: []string{"royalmail", "royalmailgroup"}, initials: []string{"rm", "rmg"}, doubt: doubtRoyalMail},
	{code: "Parcelforce", method: "Express 48", names: []string{"parcelforce", "parcelforceworldwide", "royalmailparcelforce"}, initials: []string{"pf", "pfw"}, doubt: doubtS10},
	{code: "DPD", method: "Next Day", names: []string{"dpd", "dpduk"}, doubt: doubtDPD},
	{code: "DPD Local", family: "DPD", method: "Next Day", names: []string{"dpdlocal"}, openers: []string{"interlink", "interlinkexpress"}, doubt: doubtDPD},
	// Amazon's list has no Evri.
	{code: "Hermes", names: []string{"evri", "evriuk", "evricorporate", "hermes", "myhermes"}, doubt: doubtEvri},
	{code: "Hermes UK", family: "Hermes", names: []string{"hermesuk"}, doubt: doubtEvri},
	{code: "Hermes (Corporate)", family: "Hermes", names: []string{"hermescorporate"}, doubt: doubtEvri},
	{code: "Yodel", names: []string{"yodel"}},
	{code: "InPost", openers: []string{"inpost", "inpostuk"}},
	{code: "Whistl", names: []string{"whistl"}},
	{code: "DHL", names: []string{"dhl"}, doubt: doubtDHL},
	{code: "DHL Express", family: "DHL", method: "Express", names: []string{"dhlexpress"}, doubt: doubtDHL},
	{code: "DHL Parcel UK", family: "DHL", method: "Next Day", names: []string{"dhlparceluk", "dhlecommerceuk"}},
	{code: "UK MAIL", family: "DHL", method: "Next Day", openers: []string{"ukmail"}},
	{code: "APC", method: "Next Day", openers: []string{"apc"}},
	{code: "APC Overnight", family: "APC", method: "Next Day", names: []string{"apcovernight"}},
	{code: "DX", method: "Next Day", openers: []string{"dx"}},
	{code: "DX Freight", family: "DX", method: "Next Day", names: []string{"dxfreight"}},
	{code: "UPS", names: []string{"unitedparcelservice"}, openers: []string{"ups"}, doubt: doubtUPS},
	{code: "FedEx", names: []string{"fedex", "federalexpress"}, doubt: doubtFedEx},
	{code: "TNT", method: "Express", openers: []string{"tnt"}},
	{code: "Amazon Shipping", openers: []string{"amazonshipping", "shipwithamazon"}, initials: []string{"swa"}},

	{code: "Aramex", names: []string{"aramex"}},
	{code: "Canada Post", openers: []string{"canadapost", "postescanada"}, doubt: doubtS10},
	{code: "Chronopost", names: []string{"chronopost"}},
	{code: "Deutsche Post", names: []string{"deutschepost"}, doubt: doubtS10},
	{code: "DHL Global Mail", family: "DHL", names: []string{"dhlglobalmail"}},
	{code: "Fastway", openers: []string{"fastway"}},
	{code: "GLS", openers: []string{"gls"}},
	{code: "India Post", openers: []string{"indiapost"}, doubt: doubtS10},
	{code: "La Poste", openers: []string{"laposte"}, doubt: doubtS10},
	{code: "OnTrac", openers: []string{"ontrac"}},
	{code: "Poste Italiane", names: []string{"posteitaliane"}, doubt: doubtS10},
	{code: "USPS", names: []string{"usps", "unitedstatespostalservice"}, doubt: doubtS10},
}

// royalMailProducts are product codes that warehouses write in place of the carrier.
var royalMailProducts = map[string]string{
	"rm24": "Royal Mail 24", "crl24": "Royal Mail 24",
	"rm48": "Royal Mail 48", "crl48": "Royal Mail 48",
	"tpn24": "Royal Mail Tracked 24", "tps48": "Royal Mail Tracked 48",
}

// serviceWords are the words with which the name of a service begins.
var serviceWords = map[string]bool{
	"tracked": true, "untracked": true, "signed": true, "recorded": true, "special": true, "first": true, "second": true,
	"express": true, "next": true, "standard": true, "economy": true, "international": true, "large": true, "letter": true,
}

func (c *carrier) company() string {
	if c.family != "" {
		return c.family
	}
	return c.code
}
