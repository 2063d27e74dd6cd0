package config

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/despatchfeed/despatch/internal/order"
)

// A secret comes from a file if one is configured, and otherwise from the environment.
// It is read at each use, so that it can be rotated without a restart.
type secret struct {
	fileKey, file string
	env           string
}

// read returns "" only if neither is set. Its errors name the key and not the path, in case the secret was put there.
func (s secret) read() (string, error) {
	if s.file == "" {
		return strings.TrimSpace(os.Getenv(s.env)), nil
	}
	text, err := readFile(s.file)
	if err != nil {
		return "", errorf("the file named by %s cannot be read (%v); check its path and permissions", s.fileKey, err)
	}
	value := strings.TrimSpace(toText(text))
	if value == "" {
		return "", errorf("the file named by %s is empty; put the secret in it", s.fileKey)
	}
	if strings.ContainsAny(value, "\r\n\x00") {
		return "", errorf("the file named by %s is not one line of text; leave only the secret in it", s.fileKey)
	}
	return value, nil
}

func (s secret) require(what string) (string, error) {
	value, err := s.read()
	if err == nil && value == "" {
		err = errorf("%s is missing; set %s, or %s", what, s.env, s.fileKey)
	}
	return value, err
}

// Variable is the environment variable that stands in for one of the account's secret files, as "api_key" does for api_key_file.
func (a Account) Variable(secretName string) string {
	return strings.ToUpper("DESPATCH_" + strings.ReplaceAll(cmp.Or(a.Name, order.FirstAccount), "-", "_") + "_" + secretName)
}

func (a Account) requireSecret(name, file, what string) (string, error) {
	if a.block() == order.FirstAccount {
		what = "Amazon's " + what
	} else {
		what = "the " + what + " of " + a.Name
	}
	return secret{a.Key(name + "_file"), file, a.Variable(name)}.require(what)
}

// Secrets reads the application's client secret and the seller's refresh token, for Amazon and eBay.
func (a Account) Secrets() (clientSecret, refreshToken string, err error) {
	clientSecret, secretErr := a.requireSecret("client_secret", a.ClientSecretFile, "client secret")
	refreshToken, tokenErr := a.requireSecret("refresh_token", a.RefreshTokenFile, "refresh token")
	if err := joinErrors(secretErr, tokenErr); err != nil {
		return "", "", err
	}
	return clientSecret, refreshToken, nil
}

// APIKey reads a Mirakl account's key.
func (a Account) APIKey() (string, error) { return a.requireSecret("api_key", a.APIKeyFile, "API key") }

// Variables names the environment variables that can hold the account's secrets.
func (a Account) Variables() (names []string) {
	for _, key := range keysOfKind[a.Kind] {
		if secretName, isSecret := strings.CutSuffix(key, "_file"); isSecret {
			names = append(names, a.Variable(secretName))
		}
	}
	return names
}

// RequireSecrets checks that the secrets which the account's kind needs can be read.
func (a Account) RequireSecrets() (err error) {
	switch a.Kind {
	case Amazon, Ebay:
		_, _, err = a.Secrets()
	case Mirakl:
		_, err = a.APIKey()
	case Forward: // It has the queue's AWS credentials.
	}
	return err
}

// RequireSecrets checks every account's, and reports all that are missing at once.
func (c *Config) RequireSecrets() error {
	var errs []error
	for _, a := range c.All {
		errs = append(errs, a.RequireSecrets())
	}
	return joinErrors(errs...)
}

// LedgerLocation is the ledger's path, or its URL with the password put in. It must not be shown.
func (c *Config) LedgerLocation() (string, error) {
	if !isPostgres(c.Ledger) {
		return c.Ledger, nil
	}
	password, err := secret{"ledger_password_file", c.LedgerPasswordFile, "DESPATCH_LEDGER_PASSWORD"}.read()
	if err != nil {
		return "", err
	}
	if password == "" {
		return c.Ledger, nil
	}
	u, err := url.Parse(c.Ledger)
	if err != nil {
		return "", errorf("ledger is not a valid URL; write it like postgres://USER@HOST:PORT/DATABASE")
	}
	u.User = url.UserPassword(u.User.Username(), password)
	// One in the query would win.
	if query := u.Query(); query.Has("password") {
		query.Del("password")
		u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	}
	return u.String(), nil
}

// ListenPassword guards the status page. It may be "" only if the page listens on loopback, or has named users.
func (c *Config) ListenPassword() (string, error) {
	s := secret{"listen_password_file", c.ListenPasswordFile, "DESPATCH_LISTEN_PASSWORD"}
	if host, _, _ := net.SplitHostPort(c.Listen); isLoopback(host) || c.SignIn.Enabled() {
		return s.read()
	}
	return s.require("other machines can reach listen (" + c.Listen + "), and its password")
}

// Password is the database password from password_file or password_env, or "" if neither is configured.
func (s Source) Password() (string, error) {
	password, err := secret{"a warehouse's password_file", s.PasswordFile, s.PasswordEnv}.read()
	if err == nil && password == "" && s.PasswordEnv != "" {
		err = errorf("%s, which a warehouse's password_env names, is not set; set it, or use password_file", s.PasswordEnv)
	}
	return password, err
}
