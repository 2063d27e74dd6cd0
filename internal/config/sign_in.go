package config

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// UsersVariable holds the lines of the users file, on a platform that gives no files.
	UsersVariable = "DESPATCH_SIGN_IN_USERS"
	// SubjectPrefix begins an entry of [OIDC.Allowed] that is the provider's own id for a person.
	SubjectPrefix = "sub:"

	defaultSessionDays = 30
)

// SignIn says who the page's named users are.
type SignIn struct {
	UsersFile   string `yaml:"users_file"`
	SessionDays int    `yaml:"session_days"`
	OIDC        OIDC   `yaml:"oidc"`
}

// OIDC is an OpenID Connect provider, and those of its people who may sign in.
type OIDC struct {
	Issuer           string `yaml:"issuer"`
	ClientID         string `yaml:"client_id"`
	ClientSecretFile string `yaml:"client_secret_file"`
	Allowed          Values `yaml:"allowed"`
}

// Enabled reports whether named users are configured. If so, the page asks everyone who they are, even while no user can be read.
func (s SignIn) Enabled() bool { return s.HasPasswords() || s.OIDC.Enabled() }

// HasPasswords reports whether there is a users file, or the variable that stands in for it.
func (s SignIn) HasPasswords() bool {
	return s.UsersFile != "" || strings.TrimSpace(os.Getenv(UsersVariable)) != ""
}

// UsersSource names where [SignIn.Users] reads, for a message.
func (s SignIn) UsersSource() string {
	if s.UsersFile == "" {
		return UsersVariable
	}
	return "sign_in.users_file"
}

// Users reads the name:hash lines. A file that does not exist yet has none.
func (s SignIn) Users() (string, error) {
	if s.UsersFile == "" {
		// Many platforms allow a variable only one line.
		return strings.ReplaceAll(os.Getenv(UsersVariable), ",", "\n"), nil
	}
	text, err := readFile(s.UsersFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", errorf("the users file cannot be read (%v); check its path and permissions", err)
	}
	// A line may end in CR alone. CRLF is kept, so that `user add` can write the file as it was saved.
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(toText(text)), nil
}

// SessionLength is how long a browser stays signed in.
func (s SignIn) SessionLength() time.Duration { return time.Duration(s.SessionDays) * 24 * time.Hour }

// Enabled reports whether a provider is configured.
func (o OIDC) Enabled() bool { return o.Issuer != "" }

// ClientSecret is "" for a public client, which PKCE alone protects.
func (o OIDC) ClientSecret() (string, error) {
	return secret{"sign_in.oidc.client_secret_file", o.ClientSecretFile, "DESPATCH_SIGN_IN_OIDC_CLIENT_SECRET"}.read()
}

func (c *Config) checkSignIn(p *problems, dir string) {
	s := &c.SignIn
	anchorPath(p, "sign_in.users_file", &s.UsersFile, dir)
	anchorPath(p, "sign_in.oidc.client_secret_file", &s.OIDC.ClientSecretFile, dir)
	if !c.written["sign_in.session_days"] {
		s.SessionDays = defaultSessionDays
	}
	if s.SessionDays < 1 || s.SessionDays > 365 {
		p.add("sign_in.session_days", "must be from 1 to 365")
	}
	if o := &s.OIDC; o.Enabled() || o.ClientID != "" || o.ClientSecretFile != "" || len(o.Allowed) > 0 {
		o.check(p)
		if c.PublicURL == "" {
			p.add("sign_in.oidc", "needs public_url, the page's address, to which the provider sends people back")
		}
	}
}

func (o *OIDC) check(p *problems) {
	requirement{"sign_in.oidc.issuer", o.Issuer, "", "the provider's issuer URL, such as https://accounts.google.com"}.check(p)
	requirement{"sign_in.oidc.client_id", o.ClientID, "", "the id that the provider gave this application"}.check(p)
	switch u, _ := url.Parse(o.Issuer); {
	case o.Issuer == "":
	case !market.IsWebURL(o.Issuer) || u.Scheme != "https" && !isLoopback(u.Hostname()):
		p.add("sign_in.oidc.issuer", "must be a URL that begins https://")
	case strings.Contains(u.Path, "/.well-known/"):
		p.add("sign_in.oidc.issuer", "must be the issuer itself; leave out /.well-known/ and what follows it")
	}
	if len(o.Allowed) == 0 {
		p.add("sign_in.oidc.allowed", "is missing; list the e-mail addresses that may sign in, or anyone with an account at the provider could")
	}
	o.Allowed = slices.Clone(o.Allowed)
	for i, entry := range o.Allowed {
		entry = strings.TrimSpace(entry)
		subject, isSubject := strings.CutPrefix(entry, SubjectPrefix)
		user, domain, _ := strings.Cut(entry, "@")
		isAddress := user != "" && domain != "" && !strings.ContainsAny(entry, "*,;<> ")
		if isSubject && subject == "" || !isSubject && !isAddress {
			p.add("sign_in.oidc.allowed", "has %s; each entry is one person's whole e-mail address, or %s and the provider's id for them", plain.Quote(entry), SubjectPrefix)
		}
		o.Allowed[i] = entry
	}
}
