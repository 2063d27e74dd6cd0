package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// URLVariable is set by the environment file to the address of a running sandbox.
	URLVariable = "DESPATCH_SANDBOX_URL"

	requestTimeout  = 10 * time.Second
	maxRequestBytes = 8 << 20
)

// A BadRequest is a running sandbox's reason for not doing what it was asked.
type BadRequest string

func (b BadRequest) Error() string { return string(b) }

// post sends a request to a running sandbox's route, and returns its reply.
func post[Reply, Request any](ctx context.Context, url string, wanted Request) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, _ := json.Marshal(wanted)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	switch {
	case err != nil:
		return reply, err
	case response.StatusCode == http.StatusBadRequest:
		return reply, BadRequest(strings.TrimSpace(string(text)))
	case response.StatusCode != http.StatusOK:
		return reply, fmt.Errorf("%s answered %s", url, response.Status)
	}
	err = json.Unmarshal(text, &reply)
	return reply, err
}

// handle is the sandbox's side of post.
func handle[Reply, Request any](act func(context.Context, Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var wanted Request
		var reply Reply
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&wanted)
		if err == nil {
			reply, err = act(r.Context(), wanted)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // It fails only if the client has gone.
	}
}
