package amazon

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	maxServerText = 600 // characters
	redacted      = "[redacted]"
)

// secretShapes catches credentials that we never held or have forgotten, and anything signed.
var secretShapes = regexp.MustCompile(`(?i)Atz[a-z](\||%7C)[^\s"']+|amzn1\.oa2-cs\.[^\s"']+|https?://[^\s"'?]*\?[^\s"']+|X-Amz-[a-z-]+=[^\s"']+`)

// A redactor makes a server's words fit for a log or an error.
type redactor struct {
	mu      sync.Mutex
	secrets []string // the most recent last
}

func (r *redactor) remember(secrets ...string) {
	const kept = 32 // every exchange renews the lasting secrets, so only old access tokens fall off
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secrets = slices.DeleteFunc(r.secrets, func(s string) bool { return slices.Contains(secrets, s) })
	r.secrets = append(r.secrets, secrets...)
	r.secrets = r.secrets[max(0, len(r.secrets)-kept):]
}

// clean removes control characters, then secrets, and only then shortens, so that no half of a secret is left.
func (r *redactor) clean(text string, alsoSecret ...string) string {
	r.mu.Lock()
	secrets := slices.Concat(r.secrets, alsoSecret)
	r.mu.Unlock()
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may contain another

	text = printable(text)
	for _, secret := range secrets {
		if secret != "" {
			text = strings.NewReplacer(secret, redacted, url.QueryEscape(secret), redacted).Replace(text)
		}
	}
	text = strings.Join(strings.Fields(secretShapes.ReplaceAllString(text, redacted)), " ")
	if runes := []rune(text); len(runes) > maxServerText {
		return string(runes[:maxServerText]) + "…"
	}
	return text
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return -1
		}
		return r
	}, text)
}

// isID reports whether s can be stored, shown and put in a URL's path as the name of something.
func isID(s string) bool {
	return strings.Trim(s, ".") != "" && len(s) <= 512 && printable(s) == s
}
