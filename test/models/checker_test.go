//go:build models

package models

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"

	"github.com/despatchfeed/despatch/test/markettest"
)

// A checker holds each exchange with one vendor's simulator to that vendor's models.
type checker struct {
	models []model
	// errorBody describes a failure for which the models give no body. If it is nil, such a body is not checked.
	errorBody *openapi3.SchemaRef

	mu        sync.Mutex
	exchanges int
	succeeded map[string]int // by operation
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// watch is a [markettest.Watch] that fails the test at each fault.
func (c *checker) watch(t *testing.T, simulator http.RoundTripper) http.RoundTripper {
	return c.between(simulator, func(fault string) { t.Error(fault) })
}

// isModelled leaves out the token exchange and Amazon's document store, which no model describes.
func isModelled(r *http.Request) bool {
	return strings.HasPrefix(r.URL.String(), markettest.Endpoint) && !strings.HasPrefix(r.URL.Path, "/storage/")
}

func (c *checker) between(simulator http.RoundTripper, report func(fault string)) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if !isModelled(r) {
			return simulator.RoundTrip(r)
		}
		request := c.route(r)
		if request == nil {
			report(fmt.Sprintf("%s %s is in no model", r.Method, r.URL.Path))
			return simulator.RoundTrip(r)
		}
		name := request.Route.Operation.OperationID
		for _, fault := range checkRequest(request, peek(&r.Body)) {
			report(name + " request: " + fault)
		}
		reply, err := simulator.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		for _, fault := range c.checkReply(request, reply) {
			report(fmt.Sprintf("%s reply %d: %s", name, reply.StatusCode, fault))
		}
		c.count(name, reply.StatusCode)
		return reply, nil
	})
}

func (c *checker) count(operation string, status int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.exchanges++; c.succeeded == nil {
		c.succeeded = map[string]int{}
	}
	if status < http.StatusMultipleChoices {
		c.succeeded[operation]++
	}
}

// peek reads a body, and leaves it to be read again.
func peek(body *io.ReadCloser) []byte {
	if *body == nil {
		return nil
	}
	content, _ := io.ReadAll(*body) // It is in memory.
	*body = io.NopCloser(bytes.NewReader(content))
	return content
}

func (c *checker) route(r *http.Request) *openapi3filter.RequestValidationInput {
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true, MultiError: true}
	options.WithCustomSchemaErrorFunc(briefly)
	for _, m := range c.models {
		if route, ids, err := m.router.FindRoute(r); err == nil {
			return &openapi3filter.RequestValidationInput{Request: r, Route: route, PathParams: ids, Options: options}
		}
	}
	return nil
}

// briefly leaves out the schema and the value, which a fault would otherwise quote whole.
func briefly(e *openapi3.SchemaError) string {
	return strings.Join(e.JSONPointer(), ".") + ": " + e.Reason
}

func checkRequest(in *openapi3filter.RequestValidationInput, body []byte) (faults []string) {
	if err := openapi3filter.ValidateRequest(in.Request.Context(), in); err != nil {
		faults = append(faults, err.Error())
	}
	parameters := slices.Concat(in.Route.PathItem.Parameters, in.Route.Operation.Parameters)
	for name, values := range in.Request.URL.Query() {
		switch p := parameters.GetByInAndName(openapi3.ParameterInQuery, name); {
		case p == nil:
			faults = append(faults, "unknown parameter "+name)
		case len(values) > 1 && (!p.Schema.Value.Type.Is(openapi3.TypeArray) || p.Explode != nil && !*p.Explode):
			faults = append(faults, "repeated parameter "+name)
		}
	}
	var schema *openapi3.SchemaRef
	if expected := in.Route.Operation.RequestBody; expected != nil {
		schema = jsonSchema(expected.Value.Content)
	}
	return append(faults, checkFields(body, schema)...)
}

// checkReply lets pass a failure that the model omits, since none lists all of them, but not such a success.
func (c *checker) checkReply(in *openapi3filter.RequestValidationInput, reply *http.Response) (faults []string) {
	body, failed := peek(&reply.Body), reply.StatusCode >= http.StatusBadRequest
	var schema *openapi3.SchemaRef
	if expected := in.Route.Operation.Responses.Status(reply.StatusCode); expected != nil {
		schema = jsonSchema(expected.Value.Content)
	} else if !failed {
		return []string{"the model has no such status"}
	}
	if schema == nil && failed {
		return c.checkErrorBody(body)
	}
	out := &openapi3filter.ResponseValidationInput{RequestValidationInput: in, Status: reply.StatusCode, Header: reply.Header, Options: in.Options}
	if err := openapi3filter.ValidateResponse(in.Request.Context(), out.SetBodyBytes(body)); err != nil {
		faults = append(faults, err.Error())
	}
	return append(faults, checkFields(body, schema)...)
}

func (c *checker) checkErrorBody(body []byte) []string {
	if c.errorBody == nil || len(body) == 0 {
		return nil
	}
	var value any
	_ = json.Unmarshal(body, &value) // What is not JSON stays nil, which the schema refuses.
	if err := c.errorBody.Value.VisitJSON(value, openapi3.SetSchemaErrorMessageCustomizer(briefly)); err != nil {
		return []string{err.Error()}
	}
	return checkFields(body, c.errorBody)
}

func jsonSchema(content openapi3.Content) *openapi3.SchemaRef {
	if media := content.Get("application/json"); media != nil {
		return media.Schema
	}
	return nil
}

func checkFields(body []byte, schema *openapi3.SchemaRef) (faults []string) {
	var value any
	if len(body) > 0 && json.Unmarshal(body, &value) != nil {
		return []string{"the body is not JSON"}
	}
	for _, path := range unknownFields("", value, schema) {
		faults = append(faults, "unknown field "+path)
	}
	return faults
}
