package doctor_test

import (
	"testing"
	"testing/synctest"

	"github.com/oauth2-proxy/mockoidc"
)

const samsLine = "sam:$2y$04$......................JAqYSv2n6p1Jh9d0y1yJb1i0x7Qm3yq\n"

func TestTheUsersFileIsChecked(t *testing.T) {
	for text, want := range map[string][]string{
		samsLine:                     nil,
		samsLine + "kim:$apr1$x$y\n": {"warning users: line 2 gives \"kim\" no whole bcrypt hash"},
		"# nobody yet\n":             {"misconfigured users: despatch user add NAME"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newShop(t)
			s.settings["sign_in"], s.settings["listen"] = "{users_file: users}", "'0.0.0.0:8480'"
			s.write("users", text)
			s.expect(s.examine(), want...)
		})
	}
}

func TestTheProviderIsChecked(t *testing.T) {
	provider, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	defer provider.Server.Close()
	provider.Server.SetKeepAlivesEnabled(false) // An idle connection would outlive the virtual clock.
	t.Setenv("DESPATCH_SIGN_IN_OIDC_CLIENT_SECRET", provider.ClientSecret)
	for issuer, want := range map[string][]string{provider.Issuer(): nil, provider.Issuer() + "/": {"failed oidc: to the last slash"}} {
		synctest.Test(t, func(t *testing.T) {
			s := newShop(t)
			s.settings["public_url"] = "https://despatch.example.com"
			s.settings["sign_in"] = "{oidc: {issuer: '" + issuer + "', client_id: a, allowed: sam@example.com}}"
			s.expect(s.examine(), want...)
		})
	}
}
