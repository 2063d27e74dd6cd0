package doctor

import (
	"context"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/signin"
)

// signInChecks has none for a page that only reads, which is no fault.
func (d *Doctor) signInChecks() (checks []check) {
	if d.Config.SignIn.HasPasswords() {
		checks = append(checks, check{"users", "", d.checkUsers})
	}
	if d.Config.SignIn.OIDC.Enabled() {
		checks = append(checks, check{"oidc", "", d.checkProvider})
	}
	return checks
}

func (d *Doctor) checkUsers(_ context.Context, n *notes) {
	text, err := d.Config.SignIn.Users()
	if err != nil {
		n.misconfigured(err)
		return
	}
	users, source := signin.ParseUsers(text), d.Config.SignIn.UsersSource()
	for _, fault := range users.Faults {
		n.add(Warning, "in "+source+", "+fault, "delete that line, or write it again with despatch user add NAME")
	}
	if len(users.All) == 0 {
		n.add(Misconfigured, source+" has no user, so nobody can sign in with a password", "check that it is the right one, and run despatch user add NAME")
		return
	}
	n.ok("%s can sign in with a password", plain.Count(len(users.All), "user"))
}

func (d *Doctor) checkProvider(_ context.Context, n *notes) {
	settings, provider := d.Config.SignIn.OIDC, signin.NewProvider(d.Config)
	secret, err := settings.ClientSecret()
	if n.misconfigured(err); err == nil && secret == "" {
		n.add(Warning, "there is no client secret, which works only if the provider knows despatch as a public client",
			"set sign_in.oidc.client_secret_file or DESPATCH_SIGN_IN_OIDC_CLIENT_SECRET")
	}
	if err := provider.Check(); err != nil {
		n.add(Failed, err.Error(), "check that sign_in.oidc.issuer is exactly the provider's issuer, to the last slash, and can be reached from this machine")
		return
	}
	n.ok("%s answers, and %s may sign in; its redirect URI must be %s, which only signing in can prove",
		settings.Issuer, strings.Join(settings.Allowed, ", "), provider.RedirectURL())
}
