package feed

import (
	"slices"
	"strings"
	"unicode"

	"github.com/despatchfeed/despatch/internal/plain"
)

// mostWords is the most words in a carrier's name or a product code.
const mostWords = 5

// A word is a run of letters or of digits, in lower case, with its place in the text.
type word struct {
	text       string
	start, end int
}

// splitWords also splits "RM48" and "RoyalMail".
func splitWords(text string) []word {
	var words []word
	start, last := -1, ' '
	for i, r := range text + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		turns := unicode.IsDigit(r) != unicode.IsDigit(last) || unicode.IsUpper(r) && unicode.IsLower(last)
		if start >= 0 && (!inWord || turns) {
			words = append(words, word{strings.ToLower(text[start:i]), start, i})
			start = -1
		}
		if start < 0 && inWord {
			start = i
		}
		last = r
	}
	return words
}

func joinWords(words []word) string {
	var joined strings.Builder
	for _, w := range words {
		joined.WriteString(w.text)
	}
	return joined.String()
}

// spaceWords returns the words of text with one space between them.
func spaceWords(text string) string {
	var texts []string
	for _, w := range splitWords(text) {
		texts = append(texts, w.text)
	}
	return strings.Join(texts, " ")
}

// recognise finds the carrier that text names, and the service named beside it.
func recognise(text string) (known *carrier, service string) {
	if method, rest := royalMailProduct(text, false); method != "" {
		if isIdentifier(text) && strings.IndexAny(rest, "_-") == 0 {
			rest = spellOut(rest)
		}
		return carrierWithCode(royalMail), method + rest
	}
	words := splitWords(text)
	known, first, last := firstBuiltIn(text, words)
	if known != nil && first == 0 && last == len(words)-1 {
		return known, "" // Interlink is one of Amazon's codes, but the firm is now DPD Local.
	}
	if listed := carrierWithCode(text); listed != nil {
		return listed, ""
	}
	if known == nil {
		if known, last = openingCode(text, words); known == nil {
			return nil, ""
		}
		// A broker or a postage seller may stand before the carrier, as in "Parcelhub UPS".
		if known.broker || !known.listedOnly {
			if carriedBy, service := recognise(text[words[last].end:]); carriedBy != nil && !carriedBy.ordinary {
				return carriedBy, service
			}
		}
	}
	service = known.serviceIn(text[words[last].end:])
	if service == "" {
		service = known.serviceIn(text[:words[first].start])
	}
	if method, rest := royalMailProduct(service, true); known.code == royalMail && method != "" {
		return known, method + rest
	}
	if isIdentifier(text) {
		service = spellOut(service)
	}
	// Royal Mail's services bear its name, and "48" alone says little.
	if service != "" && (known.code == royalMail || allDigits(service)) {
		service = known.code + " " + service
	}
	return known, service
}

// firstBuiltIn finds the first name of a built-in carrier, at its longest, and the indexes of its first and last words.
func firstBuiltIn(text string, words []word) (known *carrier, first, last int) {
	for first := range words {
		name := ""
		for i := first; i < min(len(words), first+mostWords); i++ {
			name += words[i].text
			for k := range knownCarriers {
				c := &knownCarriers[k]
				if slices.Contains(c.names, name) ||
					first == 0 && (slices.Contains(c.openers, name) || slices.Contains(c.initials, name) && opensService(text, words[i+1:])) {
					known, last = c, i
				}
			}
		}
		if known != nil {
			return known, first, last
		}
	}
	return nil, 0, 0
}

// opensService reports whether the last words of text may follow a built-in carrier's initials.
func opensService(text string, rest []word) bool {
	return len(rest) == 0 || serviceWords[rest[0].text] || isDigit(rest[0].text[0]) || software.MatchString(text[rest[0].start:])
}

// openingCode finds the longest of Amazon's codes that opens text, and the index of its last word.
func openingCode(text string, words []word) (known *carrier, last int) {
	const mostInitials = 3
	for n := min(len(words), mostWords); n > 0; n-- {
		key := joinWords(words[:n])
		if code, ok := postageSellers[key]; ok {
			return carrierWithCode(code), n - 1
		}
		c := carrierWithCode(text[words[0].start:words[n-1].end])
		// Many firms share initials, so those count only if all that follows is a service.
		if c != nil && c.listedOnly && !c.ordinary && (len(key) > mostInitials || allServiceWords(words[n:])) {
			return c, n - 1
		}
	}
	return nil, 0
}

func allServiceWords(words []word) bool {
	return !slices.ContainsFunc(words, func(w word) bool {
		return !serviceWords[w.text] && !allDigits(w.text) && !slices.Contains(moreServiceWords, w.text)
	})
}

// serviceIn returns the service in the text beside the carrier's name, without what joined the two.
func (c *carrier) serviceIn(s string) string {
	const joiners = " -–—_:,./|"
	s = strings.TrimRight(strings.TrimLeft(s, joiners+")]"), joiners+"([")
	if strings.HasPrefix(s, "(") && strings.Index(s, ")") == len(s)-1 {
		s = strings.TrimSpace(s[1 : len(s)-1])
	} else if !strings.Contains(s, "(") {
		s = strings.TrimSuffix(s, ")") // The bracket opened inside the name: "DHL (eCommerce Packet)".
	}
	s = withoutSoftware(s)
	if isNonService(s) || slices.Contains([]string{"courier", "couriers", "via", "by"}, plain.Fold(s)) {
		return ""
	}
	// "Evri (Hermes)" names one company twice.
	words := splitWords(s)
	if again, first, last := firstBuiltIn(s, words); again != nil && again.company() == c.company() && first == 0 && last == len(words)-1 && !isDivision(s) {
		return ""
	}
	return s
}
