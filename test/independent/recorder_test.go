//go:build independent

package independent_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/despatchfeed/despatch/test/iam"
)

// A recorder stands before an AWS server, and notes the permission that each call needs.
type recorder struct {
	url  string
	mu   sync.Mutex
	used map[string]bool
}

func record(t *testing.T, endpoint string) *recorder {
	target, err := url.Parse(endpoint)
	check(t, err)
	r, proxy := &recorder{used: map[string]bool{}}, httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		needs := permission(request, body)
		r.mu.Lock()
		r.used[needs] = true
		// S3 says that an object is missing only to a caller who may list the bucket.
		if objects, is := strings.CutPrefix(needs, "s3:GetObject "); is {
			r.used["s3:ListBucket "+strings.TrimSuffix(objects, "/*")] = true
		}
		// moto's deletes undo one another if they overlap, so only polls may.
		if strings.HasPrefix(needs, "sqs:ReceiveMessage ") {
			r.mu.Unlock()
		} else {
			defer r.mu.Unlock()
		}
		proxy.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// permissions has the same form as a policy's.
func (r *recorder) permissions() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.used))
}

func queueARN(name string) string { return "arn:aws:sqs:" + region + ":123456789012:" + name }

// permission turns a call that it does not know into something that no policy allows.
func permission(r *http.Request, body []byte) string {
	if call, is := strings.CutPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS."); is {
		var in struct{ QueueURL, QueueName string }
		_ = json.Unmarshal(body, &in)
		return iam.Action("sqs", call) + " " + queueARN(cmp.Or(in.QueueName, path.Base(in.QueueURL)))
	}
	if form, _ := url.ParseQuery(string(body)); form.Has("TopicArn") {
		return iam.Action("sns", form.Get("Action")) + " " + form.Get("TopicArn")
	}
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	switch query := r.URL.Query(); {
	case query.Get("list-type") == "2":
		return iam.Action("s3", "ListObjectsV2") + " arn:aws:s3:::" + bucket
	case key != "" && query.Has("x-id"):
		return iam.Action("s3", query.Get("x-id")) + " arn:aws:s3:::" + bucket + "/*"
	}
	return r.Method + " " + r.URL.String()
}
