package amazon

import (
	"encoding/json"
	"fmt"
	"regexp"
)

const deniedAdvice = "check in Seller Central that the client secret has not expired, and that the app has the Inventory and Order Tracking role " +
	"for this marketplace (after adding a role, authorise the app again and use the new refresh token)"

// secretShapes matches Amazon's tokens and client secrets, and anything signed.
var secretShapes = regexp.MustCompile(`(?i)Atz[a-z](\||%7C)[^\s"']+|amzn1\.oa2-cs\.[^\s"']+|https?://[^\s"'?]*\?[^\s"']+|X-Amz-[a-z-]+=[^\s"']+`)

// explain returns the reasons in one of the API's own error bodies, which always have a code.
func explain(body []byte) (reasons string) {
	var reply struct {
		Errors []struct{ Code, Message, Details string }
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Errors) == 0 || reply.Errors[0].Code == "" {
		return ""
	}
	for _, e := range reply.Errors[:min(len(reply.Errors), 5)] {
		reasons += fmt.Sprintf(" %s: %s %s", e.Code, e.Message, e.Details)
	}
	return reasons
}

func (o Options) grantAdvice(code string) string {
	switch code {
	case "invalid_client":
		return "check " + o.setting("client_id") + " and the client secret, which Amazon has you replace every 180 days"
	case "invalid_grant":
		return "authorise the app again in Seller Central, and use the new refresh token"
	}
	return "check " + o.setting("token_url") + ", " + o.setting("client_id") + ", the client secret and the refresh token"
}
