package market

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	maxServerText = 600 // characters
	redacted      = "[redacted]"
)

func (c *Client) rememberSecrets(secrets ...string) {
	const kept = 32 // Every exchange renews the lasting secrets, so only old access tokens are dropped.
	c.mu.Lock()
	defer c.mu.Unlock()
	c.secrets = slices.DeleteFunc(c.secrets, func(s string) bool { return slices.Contains(secrets, s) })
	c.secrets = append(c.secrets, secrets...)
	c.secrets = c.secrets[max(0, len(c.secrets)-kept):]
}

// Redact makes a server's words fit for a log or an error.
// It removes control characters, then secrets, and only then shortens, so that no half of a secret is left.
func (c *Client) Redact(text string, alsoSecret ...string) string {
	c.mu.Lock()
	secrets := slices.Concat(c.secrets, alsoSecret)
	c.mu.Unlock()
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // One may contain another.

	text = Printable(text)
	for _, secret := range secrets {
		if secret != "" {
			text = strings.NewReplacer(secret, redacted, url.QueryEscape(secret), redacted).Replace(text)
		}
	}
	if c.api.SecretShapes != nil {
		text = c.api.SecretShapes.ReplaceAllString(text, redacted)
	}
	return plain.Clip(strings.Join(strings.Fields(text), " "), maxServerText)
}

// Printable drops invisible characters too, unlike [plain.Text], since they would hide a match with a secret or a SKU.
func Printable(text string) string {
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
