package config_test

import (
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/config"
)

func TestSignInSettingsThatCannotWorkAreRefused(t *testing.T) {
	const page, provider = "public_url: https://despatch.example.com\n", "issuer: 'https://id.example.com', client_id: a"
	parse(t, page+"sign_in: {oidc: {"+provider+", allowed: [Ops@example.com, 'sub:A1']}}")
	for text, want := range map[string]string{
		"sign_in: {session_days: 0}":                                                    "from 1 to 365",
		"sign_in: {oidc: {" + provider + ", allowed: a@example.com}}":                   "needs public_url",
		page + "sign_in: {oidc: {" + provider + "}}":                                    "allowed is missing",
		page + "sign_in: {oidc: {" + provider + ", allowed: ['*@example.com']}}":        "whole e-mail address",
		page + "sign_in: {oidc: {" + provider + ", allowed: 'a@b.test, c@b.test'}}":     "whole e-mail address",
		page + "sign_in: {oidc: {allowed: a@example.com}}":                              "issuer is missing",
		page + "sign_in: {oidc: {issuer: 'http://id.example.com'}}":                     "begins https://",
		page + "sign_in: {oidc: {issuer: 'https://id.example.com/.well-known/openid'}}": "leave out /.well-known/",
	} {
		if _, err := config.Parse([]byte(text), t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestNamedUsersStandInForTheSharedPassword(t *testing.T) {
	t.Setenv(config.UsersVariable, "sam:hash,kim:hash")
	c := parse(t, "listen: ':8480'")
	if _, err := c.ListenPassword(); err != nil {
		t.Error(err)
	}
	if lines, _ := c.SignIn.Users(); lines != "sam:hash\nkim:hash" {
		t.Errorf("the users are %q", lines)
	}
}
