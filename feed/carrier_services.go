package feed

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/despatchfeed/despatch/internal/plain"
)

// royalMailProducts gives the service for each of Royal Mail's product codes. Where a code ends in 24 or 48, the number decides the speed.
var royalMailProducts = map[string]string{
	"rm24": "24", "crl24": "24", "crl1": "24",
	"rm48": "48", "crl48": "48", "crl2": "48",

	"tpn": "Tracked 24", "tpm": "Tracked 24", "trn": "Tracked 24", "trm": "Tracked 24",
	"tps": "Tracked 48", "tpl": "Tracked 48", "trs": "Tracked 48", "trl": "Tracked 48",
	"tpn24": "Tracked 24", "tps24": "Tracked 24", "tpm24": "Tracked 24", "trn24": "Tracked 24", "trs24": "Tracked 24", "trm24": "Tracked 24",
	"tpn48": "Tracked 48", "tps48": "Tracked 48", "tpl48": "Tracked 48", "trn48": "Tracked 48", "trs48": "Tracked 48", "trl48": "Tracked 48",
	"tolp24": "Tracked 24", "tolp24sf": "Tracked 24 with Signature",
	"tolp48": "Tracked 48", "tolp48sf": "Tracked 48 with Signature",

	"tsn": "Tracked Returns 24", "tsn24": "Tracked Returns 24",
	"tss": "Tracked Returns 48", "tss48": "Tracked Returns 48",

	"bpl1": "1st Class", "stl1": "1st Class", "olp1": "1st Class", "bpr1": "Signed For 1st Class", "olp1sf": "Signed For 1st Class",
	"bpl2": "2nd Class", "stl2": "2nd Class", "olp2": "2nd Class", "bpr2": "Signed For 2nd Class", "olp2sf": "Signed For 2nd Class",

	"sd1": "Special Delivery by 1pm", "sd2": "Special Delivery by 1pm", "sd3": "Special Delivery by 1pm",
	"sd1olp": "Special Delivery by 1pm", "sd2olp": "Special Delivery by 1pm", "sd3olp": "Special Delivery by 1pm",
	"sd4": "Special Delivery by 9am", "sd5": "Special Delivery by 9am", "sd6": "Special Delivery by 9am",
}

// serviceWords are the words with which the name of a service begins.
var serviceWords = map[string]bool{
	"tracked": true, "untracked": true, "signed": true, "recorded": true, "special": true, "first": true, "second": true,
	"express": true, "next": true, "standard": true, "economy": true, "international": true, "large": true, "letter": true,
}

// moreServiceWords are the other words of which services are named.
var moreServiceWords = []string{
	"am", "pm", "by", "pre", "before", "noon", "day", "days", "nextday", "same", "two", "h", "hr", "hour", "hours", "overnight",
	"saturday", "sunday", "priority", "premium", "ground", "air", "man", "parcel", "packet", "pallet", "delivery", "service",
}

// nonServices stand where a service would, but only finish a company's name or say how the label was made. They are folded.
var nonServices = []string{
	"uk", "gb", "ltd", "limited", "plc", "group", "ukltd", "gmbh", "inc", "solutions",
	"manual", "manually", "manuallabel", "manualentry", "default", "custom", "other", "unknown", "unspecified", "notspecified",
}

// software matches the name or version of a label system at the start of a text.
var software = regexp.MustCompile(`^(?i:v\d(\.\d+)*|api|oba|dmo|integration|walleted|click[ _-]*(&|and|n)?[ _-]*drop)($|[ _:,/|)\]-]+)`)

// royalMailProduct reads the product code that opens text, and returns its method and the text after it.
// Unless Royal Mail is already named, or is named before it, a code that could be a firm's initials does not count.
func royalMailProduct(text string, named bool) (method, rest string) {
	words := splitWords(text)
	for n := min(len(words), mostWords); n > 0; n-- {
		key, end := joinWords(words[:n]), words[n-1].end
		// TPN is a pallet network, and "SD 2 Man" is no product.
		distinct := strings.HasSuffix(key, "24") || strings.HasSuffix(key, "48") || n > 1 && end-words[0].start == len(key)
		for _, prefix := range []string{"", "rm", "rmg", "royalmail"} {
			code, found := strings.CutPrefix(key, prefix)
			if service := royalMailProducts[code]; found && service != "" && (named || distinct || prefix != "") {
				return royalMail + " " + service, strings.TrimLeft(text[end:], ")]")
			}
		}
	}
	return "", ""
}

// methodFor returns what to send for a parcel's service, or nothing if that names no service. The carrier may be nil.
func (c *carrier) methodFor(service string) string {
	if isNonService(service) {
		return ""
	}
	if c == nil {
		return service
	}
	if method, rest := royalMailProduct(service, true); c.code == royalMail && method != "" && rest == "" {
		return method
	}
	named, rest := recognise(service)
	switch {
	case named == nil || named.company() != c.company():
		return service
	case rest == "" && isDivision(service):
		return service
	case rest == "", named == c && isIdentifier(service):
		return rest
	}
	return service
}

func isNonService(text string) bool {
	return slices.Contains(nonServices, plain.Fold(text)) || withoutSoftware(text) == ""
}

func withoutSoftware(text string) string {
	for software.MatchString(text) {
		text = software.ReplaceAllString(text, "")
	}
	return text
}

// isDivision reports whether text is a code that adds to its company's name, and so also names a service, as DHL Express does.
func isDivision(text string) bool {
	c := carrierWithCode(text)
	return c != nil && plain.Fold(c.code) != plain.Fold(c.company()) && strings.HasPrefix(plain.Fold(c.code), plain.Fold(c.company()))
}

// isIdentifier reports whether text was written for a program to read, as rm_tracked_24 was.
func isIdentifier(text string) bool {
	return !strings.Contains(text, " ") && (strings.Contains(text, "_") || strings.Contains(text, "-") && text == strings.ToLower(text))
}

// spellOut turns tracked_24 into "Tracked 24".
func spellOut(identifier string) string {
	last := ' '
	return strings.Map(func(r rune) rune {
		switch {
		case r == '_' || r == '-':
			r = ' '
		case last == ' ':
			r = unicode.ToUpper(r)
		default:
			r = unicode.ToLower(r)
		}
		last = r
		return r
	}, identifier)
}

// These match the words of a method, in lower case with single spaces.
var (
	saysUntracked = regexp.MustCompile(`\b(un|non|not) ?tracked\b|\bno tracking\b`)
	saysTracked   = regexp.MustCompile(`\btracked\b`)
	saysClass     = regexp.MustCompile(`\b(class|1 st|2 nd|first|second)\b`)
	saysPlainPost = regexp.MustCompile(`\b(letters?|packets?|small|stamp(s|ed)?|frank(ed|ing)|standard|economy|airmail)\b`)
	saysParcelID  = regexp.MustCompile(`\b(24|48|special delivery)\b`)
)

// needsNumber reports whether Amazon refuses a method without a tracking number.
// Royal Mail 24 and 48 are not called tracked, but Amazon wants their parcel id.
func needsNumber(code, method string) bool {
	byRoyalMail := companyOf(code) == royalMail
	if product, rest := royalMailProduct(method, true); byRoyalMail && product != "" {
		method = product + rest
	}
	words := spaceWords(method)
	if code == otherCode || saysUntracked.MatchString(words) {
		return false
	}
	return saysTracked.MatchString(words) || byRoyalMail && saysParcelID.MatchString(words) && !saysClass.MatchString(words)
}

// namesPlainPost reports whether text reads as a postal service that may have no tracking number.
func namesPlainPost(text string) bool {
	words := spaceWords(text)
	return saysUntracked.MatchString(words) || saysClass.MatchString(words) || saysPlainPost.MatchString(words)
}
