package feed

import (
	"slices"
	"strings"
	"unicode"
)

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

// recognise finds the first known carrier that text names, and the service named beside it.
func recognise(text string) (known *carrier, service string) {
	words := splitWords(text)
	if len(words) >= 2 {
		if product, ok := royalMailProducts[words[0].text+words[1].text]; ok {
			return carrierWithCode("Royal Mail"), product + text[words[1].end:]
		}
	}
	for first := range words {
		known, last := longestName(words, first)
		if known == nil {
			continue
		}
		service = trimService(text[words[last].end:])
		if service == "" {
			service = trimService(text[:words[first].start])
		}
		// Royal Mail's services bear its name, and "48" alone says little.
		if service != "" && (known.code == "Royal Mail" || allDigits(service)) {
			service = known.code + " " + service
		}
		return known, service
	}
	return nil, ""
}

// longestName finds the longest name that starts at words[first], and the index of its last word.
func longestName(words []word, first int) (known *carrier, last int) {
	const mostWords = 5
	name := ""
	for i := first; i < min(len(words), first+mostWords); i++ {
		name += words[i].text
		beforeService := i+1 == len(words) || serviceWords[words[i+1].text] || isDigit(words[i+1].text[0])
		for k := range knownCarriers {
			c := &knownCarriers[k]
			if slices.Contains(c.names, name) ||
				first == 0 && (slices.Contains(c.openers, name) || beforeService && slices.Contains(c.initials, name)) {
				known, last = c, i
			}
		}
	}
	return known, last
}

// trimService strips what joined a service to its carrier, and words that only finish a company's name.
func trimService(s string) string {
	s = strings.TrimLeft(s, " -–—_:,./|)]")
	s = strings.TrimRight(s, " -–—_:,./|([")
	if strings.HasPrefix(s, "(") && strings.Index(s, ")") == len(s)-1 {
		s = strings.TrimSpace(s[1 : len(s)-1])
	}
	switch fold(s) {
	case "uk", "gb", "ltd", "limited", "plc", "group", "courier", "couriers", "ukltd", "via", "by":
		return ""
	}
	return s
}

// carrierWithCode finds a known carrier by its code, in any case.
func carrierWithCode(code string) *carrier {
	for i := range knownCarriers {
		if fold(knownCarriers[i].code) == fold(code) {
			return &knownCarriers[i]
		}
	}
	return nil
}
