package feed

// otherCode is Amazon's code for a carrier that it does not list.
const otherCode = "Other"

const royalMail = "Royal Mail"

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

	// listedOnly marks a carrier that is not built in, so that little but its code is known.
	listedOnly bool
	// ordinary and broker mark the members of ordinaryCodes and brokerCodes.
	ordinary, broker bool
}

// knownCarriers are the built-in carriers. A code that contains one of their names needs a row too, or the shorter name would capture its services.
var knownCarriers = []carrier{
	{code: royalMail, method: "Royal Mail 48", names: []string{"royalmail", "royalmailgroup"}, initials: []string{"rm", "rmg"}, doubt: doubtRoyalMail},
	{code: "Parcelforce", method: "Express 48", names: []string{"parcelforce", "parcelforceworldwide", "royalmailparcelforce"}, initials: []string{"pf", "pfw"}, doubt: doubtS10},
	{code: "DPD", method: "Next Day", names: []string{"dpd", "dpduk"}, doubt: doubtDPD},
	{code: "DPD Local", family: "DPD", method: "Next Day", names: []string{"dpdlocal"}, openers: []string{"interlink", "interlinkexpress"}, doubt: doubtDPD},
	// Amazon's list has no Evri.
	{code: "Hermes", names: []string{"evri", "evriuk", "evricorporate", "hermes", "myhermes"}, doubt: doubtEvri},
	{code: "Hermes UK", family: "Hermes", names: []string{"hermesuk"}, doubt: doubtEvri},
	{code: "Hermes (Corporate)", family: "Hermes", names: []string{"hermescorporate", "hermescorp"}, doubt: doubtEvri},
	{code: "Hermes Einrichtungsservice", family: "Hermes", names: []string{"hermeseinrichtungsservice"}},
	{code: "Hermes Logistik Gruppe", family: "Hermes", names: []string{"hermeslogistikgruppe"}},
	{code: "Yodel", names: []string{"yodel"}},
	{code: "InPost", openers: []string{"inpost", "inpostuk"}},
	{code: "Whistl", names: []string{"whistl"}},
	{code: "DHL", names: []string{"dhl"}, doubt: doubtDHL},
	{code: "DHL Express", family: "DHL", method: "Express", names: []string{"dhlexpress"}, doubt: doubtDHL},
	{code: "DHL Parcel UK", family: "DHL", method: "Next Day", names: []string{"dhlparceluk", "dhlparcelukmail", "dhlecommerceuk"}},
	{code: "UK MAIL", family: "DHL", method: "Next Day", openers: []string{"ukmail"}},
	{code: "APC", method: "Next Day", openers: []string{"apc"}},
	{code: "APC Overnight", family: "APC", method: "Next Day", names: []string{"apcovernight"}},
	{code: "DX", method: "Next Day", openers: []string{"dx"}},
	{code: "DX Freight", family: "DX", method: "Next Day", names: []string{"dxfreight"}},
	{code: "DX Express", family: "DX", method: "Next Day", openers: []string{"dxexpress"}},
	{code: "DX Secure", family: "DX", method: "Next Day", openers: []string{"dxsecure"}},
	{code: "UPS", names: []string{"unitedparcelservice"}, openers: []string{"ups"}, doubt: doubtUPS},
	{code: "FedEx", names: []string{"fedex", "federalexpress"}, doubt: doubtFedEx},
	{code: "TNT", method: "Express", openers: []string{"tnt"}},
	{code: "Amazon Shipping", openers: []string{"amazonshipping", "shipwithamazon"}, initials: []string{"swa"}},

	{code: "AFL/Fedex", family: "FedEx", names: []string{"aflfedex"}},
	// This is an American firm, unrelated to APC Overnight.
	{code: "APC POSTAL LOGISTICS", names: []string{"apcpostallogistics"}},
	{code: "Aramex", names: []string{"aramex"}},
	{code: "Canada Post", openers: []string{"canadapost", "postescanada"}, doubt: doubtS10},
	{code: "Chronopost", names: []string{"chronopost"}},
	{code: "Deutsche Post", names: []string{"deutschepost"}, doubt: doubtS10},
	{code: "DHL Global Mail", family: "DHL", names: []string{"dhlglobalmail"}},
	{code: "DHL eCommerce", family: "DHL", names: []string{"dhlecommerce"}},
	{code: "DHL Freight", family: "DHL", names: []string{"dhlfreight"}},
	{code: "DHL Home Delivery", family: "DHL", names: []string{"dhlhomedelivery"}},
	{code: "DHL Kargo", family: "DHL", names: []string{"dhlkargo"}},
	{code: "DHL-Paket", family: "DHL", names: []string{"dhlpaket"}, doubt: doubtS10},
	{code: "Fastway", openers: []string{"fastway"}},
	{code: "FEDEX_JP", family: "FedEx", names: []string{"fedexjp"}, doubt: doubtFedEx},
	{code: "Fedex Freight", family: "FedEx", names: []string{"fedexfreight"}},
	{code: "FedEx SmartPost", family: "FedEx", names: []string{"fedexsmartpost"}},
	{code: "GLS", openers: []string{"gls"}},
	{code: "India Post", openers: []string{"indiapost"}, doubt: doubtS10},
	{code: "La Poste", openers: []string{"laposte"}, doubt: doubtS10},
	{code: "OnTrac", openers: []string{"ontrac"}},
	{code: "Poste Italiane", names: []string{"posteitaliane"}, doubt: doubtS10},
	{code: "TNT Kargo", family: "TNT", method: "Express", openers: []string{"tntkargo"}},
	{code: "UPS Freight", family: "UPS", openers: []string{"upsfreight"}},
	{code: "UPS Mail Innovations", family: "UPS", names: []string{"upsmailinnovations"}, doubt: doubtUPS},
	{code: "USPS", names: []string{"usps", "unitedstatespostalservice"}, doubt: doubtS10},
}

// postageSellers gives the carrier whose labels a firm sells, unless the parcel names another.
var postageSellers = map[string]string{"stampscom": "USPS", "endicia": "USPS"}

func (c *carrier) company() string {
	if c.family != "" {
		return c.family
	}
	return c.code
}
