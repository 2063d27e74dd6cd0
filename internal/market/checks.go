package market

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// IsID reports whether s can be stored, shown and put in a URL's path as the name of something.
func IsID(s string) bool {
	return strings.Trim(s, ".") != "" && len(s) <= 512 && Printable(s) == s
}

// IsWebURL reports whether s can be an endpoint.
func IsWebURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != ""
}

// RefusedWith is the status of the *Refusal that an error wraps, or zero if it wraps none.
func RefusedWith(err error) int {
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		return refusal.Status
	}
	return 0
}

// Unsound makes an error wrap ErrUnsoundReport, and leaves its text as it is.
func Unsound(err error) error { return marked{err, ErrUnsoundReport} }

// Refuse is the answer to a request that is too wrong to be worth sending.
func Refuse(format string, args ...any) error {
	return &Refusal{Status: http.StatusBadRequest, Reason: fmt.Sprintf(format, args...)}
}
