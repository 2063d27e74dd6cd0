package signin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A person is what the provider says of someone.
type person struct {
	Subject       string     `json:"sub"`
	Email         string     `json:"email"`
	EmailVerified *looseBool `json:"email_verified"`
	Username      string     `json:"preferred_username"`
}

// A looseBool also takes "true" in quotes, as some providers send it.
type looseBool bool

func (b *looseBool) UnmarshalJSON(text []byte) error {
	*b = strings.Trim(string(text), `"`) == "true"
	return nil
}

// A NotAllowedError is a person whom the provider knows and sign_in.oidc.allowed does not list.
type NotAllowedError struct {
	Email    string
	Verified bool
	// Entry is what would let them in, if it were added to the list.
	Entry string
}

func (e *NotAllowedError) Error() string { return e.Entry + " is not in sign_in.oidc.allowed" }

func (who person) identify(settings config.OIDC) (Identity, error) {
	verified := strings.Contains(who.Email, "@") && who.EmailVerified != nil && bool(*who.EmailVerified) && !strings.HasPrefix(who.Email, config.SubjectPrefix)
	entries := []string{config.SubjectPrefix + who.Subject}
	if verified {
		entries = slices.Insert(entries, 0, who.Email)
	}
	for _, entry := range entries {
		if allows(settings, entry) {
			name := plain.Clip(plain.Text(cmp.Or(lowerASCII(who.Email), who.Username, entry)), 254)
			return Identity{Name: name, method: byProvider, subject: entry}, nil
		}
	}
	return Identity{}, &NotAllowedError{who.Email, verified, entries[0]}
}

// allows ignores letter case in an address, but not in a subject, where it tells people apart.
func allows(settings config.OIDC, entry string) bool {
	return slices.ContainsFunc(settings.Allowed, func(allowed string) bool {
		if strings.HasPrefix(entry, config.SubjectPrefix) || strings.HasPrefix(allowed, config.SubjectPrefix) {
			return entry == allowed
		}
		return lowerASCII(entry) == lowerASCII(allowed)
	})
}

// lowerASCII leaves other letters alone: Unicode's rules would make the Kelvin sign a k, and so one person's address another's.
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, s)
}
