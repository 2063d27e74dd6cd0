package ebay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/despatchfeed/despatch/internal/market"
)

// The error ids that change what happens next.
const (
	quotaSpent = 2001
	// Lower ids are those of eBay's gateway, which knows nothing of orders.
	firstFulfilmentError = 30000
	systemError          = 30500
	badOffset            = 31000
	unknownOrder         = 32100
	badNumberOrCarrier   = 32300
	sellerSuspended      = 32400
	badDate              = 32500
	tooManyNumbers       = 34100
	alreadyFulfilled     = 34500
)

const deniedAdvice = "check that the seller consented to the scope sell.fulfillment, and that the keyset and the endpoint are both production's or both the sandbox's"

var (
	// secretShapes matches eBay's tokens and client secrets.
	secretShapes = regexp.MustCompile(`(?i)v(\^|%5E)1\.1(#|%23)[^\s"']+|\b(PRD|SBX)-[0-9a-f]{12}(-[0-9a-f]{4}){4}`)
	explainedID  = regexp.MustCompile(`eBay error (\d+):`)
)

// listedErrors returns the reasons in one of eBay's own error bodies. It leaves out their parameters, which may quote an order's details.
func listedErrors(body []byte) string {
	var reply struct {
		Errors []struct {
			ErrorID              int
			Message, LongMessage string
		}
	}
	if json.Unmarshal(body, &reply) != nil {
		return ""
	}
	var reasons []string
	for _, e := range reply.Errors[:min(len(reply.Errors), 5)] {
		if e.ErrorID > 0 {
			reasons = append(reasons, fmt.Sprintf("eBay error %d: %s", e.ErrorID, cmp.Or(e.LongMessage, e.Message)))
		}
	}
	return strings.Join(reasons, "; ")
}

// explain lets an empty body through as a refusal, since eBay's model gives 404 and 409 none. [Client.call] then makes it an [unexplained].
func explain(body []byte) string {
	if len(body) == 0 {
		return "with no reason given"
	}
	return listedErrors(body)
}

// errorID is the id of the first of eBay's errors that err quotes, or zero.
func errorID(err error) (id int) {
	if err == nil {
		return 0
	}
	if match := explainedID.FindStringSubmatch(err.Error()); match != nil {
		id, _ = strconv.Atoi(match[1])
	}
	return id
}

// An unexplained is a 4xx with no body. A proxy may have sent it, so alone it proves nothing.
type unexplained struct {
	status int
	text   string
}

func (u unexplained) Error() string { return u.text }

// failedWith is the status of the 4xx that ended a call, with or without a reason from eBay. It is zero for any other outcome.
func failedWith(err error) int {
	bare, _ := errors.AsType[unexplained](err)
	return cmp.Or(market.RefusedWith(err), bare.status)
}

// call makes a call, and sorts out the failures whose status does not say what they mean.
func (c *Client) call(ctx context.Context, r market.Request) error {
	read := r.Read
	r.Read = func(body []byte) error {
		reasons := listedErrors(body)
		if reasons == "" {
			return read(body)
		}
		if err := errors.New(reasons); errorID(err) != quotaSpent {
			return err
		}
		return fmt.Errorf("%s (%w, although the status was a success)", reasons, market.ErrRateLimited)
	}
	err := c.api.Do(ctx, c.gate, r)
	refusal, refused := errors.AsType[*market.Refusal](err)
	switch id := errorID(err); {
	case id == sellerSuspended:
		return fmt.Errorf("%w: %w: %s; eBay has suspended the seller, so see the messages in Seller Hub", market.ErrNotApplied, market.ErrCredentials, err.Error())
	case refused && id == 0:
		return unexplained{refusal.Status, err.Error()}
	}
	return err
}

func (c *Client) grantAdvice(code string) string {
	switch code {
	case "invalid_client":
		return "check " + c.setting("client_id") + " and the client secret, which eBay calls the App ID and the Cert ID"
	case "invalid_grant":
		return "the refresh token is wrong, revoked or over 18 months old; have the seller consent again, use the new token, and set " + c.setting("consent_date")
	}
	return fmt.Sprintf("check %s, %s, the client secret and the refresh token", c.setting("token_url"), c.setting("client_id"))
}
