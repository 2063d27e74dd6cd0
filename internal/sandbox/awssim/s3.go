package awssim

import (
	"bytes"
	"crypto/md5"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxObjectBytes = 256 << 20

type object struct {
	body     []byte
	etag     string
	modified time.Time
}

var (
	errNoBucket = &apiError{http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist."}
	errNoKey    = &apiError{http.StatusNotFound, "NoSuchKey", "The specified key does not exist."}
	errDenied   = &apiError{http.StatusForbidden, "AccessDenied", "Access Denied"}
	errMoved    = &apiError{http.StatusMovedPermanently, "PermanentRedirect", "The bucket must be addressed at the endpoint of its own region."}
)

// BucketConfig says where a bucket is, and what its clients may not do. The zero value allows everything.
type BucketConfig struct {
	// Region puts the bucket in another region than the server's. Calls signed for any other get a redirect that names it.
	Region string
	// DenyGet withholds s3:GetObject.
	DenyGet bool
	// DenyList withholds s3:ListBucket, without which a missing key is answered as a refused one is.
	DenyList bool
}

// ConfigureBucket replaces a bucket's settings at any time, making the bucket if need be.
func (s *Server) ConfigureBucket(bucket string, c BucketConfig) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bucketConfigs[bucket] = c
	s.makeBucket(bucket)
}

func (s *Server) bucketConfig(bucket string) BucketConfig {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bucketConfigs[bucket]
}

func (s *Server) makeBucket(bucket string) {
	if s.buckets[bucket] == nil {
		s.buckets[bucket] = map[string]object{}
	}
}

// PutObject stores an object, making its bucket if need be. The caller must not change body afterwards.
func (s *Server) PutObject(bucket, key string, body []byte) {
	o := object{body, fmt.Sprintf(`"%x"`, md5.Sum(body)), time.Now().UTC().Truncate(time.Second)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.makeBucket(bucket)
	s.buckets[bucket][key] = o
}

func (s *Server) serveS3(w http.ResponseWriter, r *http.Request) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	op, work := "Unsupported", func(http.ResponseWriter, *http.Request, string, string) *apiError {
		return &apiError{http.StatusNotImplemented, "NotImplemented", "the sandbox serves SQS's JSON protocol, SNS Publish, and path-style S3 objects"}
	}
	switch {
	case key == "" && bucket != "" && r.Method == http.MethodGet:
		op, work = "ListObjectsV2", s.listObjects
	case key != "" && r.Method == http.MethodGet:
		op, work = "GetObject", s.getObject
	case key != "" && r.Method == http.MethodHead:
		op, work = "HeadObject", s.getObject
	case key != "" && r.Method == http.MethodPut:
		op, work = "PutObject", s.putObject
	}
	fail := func(w http.ResponseWriter, status int) { injected(status).writeS3(w) }
	s.Serve(w, r, op, fail, func(w http.ResponseWriter, r *http.Request) {
		if region := s.bucketConfig(bucket).Region; !signedFor(r, region) {
			w.Header().Set("X-Amz-Bucket-Region", region)
			errMoved.writeS3(w)
		} else if err := work(w, r, bucket, key); err != nil {
			err.writeS3(w)
		}
	})
}

func (s *Server) getObject(w http.ResponseWriter, r *http.Request, bucket, key string) *apiError {
	s.mu.Lock()
	objects := s.buckets[bucket]
	o, found := objects[key]
	s.mu.Unlock()
	switch c := s.bucketConfig(bucket); {
	case objects == nil:
		return errNoBucket
	case found && c.DenyGet, !found && c.DenyList:
		return errDenied
	case !found:
		return errNoKey
	}
	w.Header().Set("ETag", o.etag)
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", o.modified, bytes.NewReader(o.body))
	return nil
}

func (s *Server) putObject(w http.ResponseWriter, r *http.Request, bucket, key string) *apiError {
	var content io.Reader = http.MaxBytesReader(w, r.Body, maxObjectBytes)
	if strings.Contains(r.Header.Get("Content-Encoding"), "aws-chunked") {
		content = httputil.NewChunkedReader(content)
	}
	body, err := io.ReadAll(content)
	if err != nil {
		return refuse("IncompleteBody", "%v", err)
	}
	s.PutObject(bucket, key, body)
	return nil
}

type listing struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	Name, Prefix          string
	KeyCount              int
	IsTruncated           bool
	NextContinuationToken string `xml:",omitempty"`
	Contents              []listed
	CommonPrefixes        []struct{ Prefix string }
}

type listed struct {
	Key, ETag    string
	LastModified time.Time
	Size         int
}

func (s *Server) listObjects(w http.ResponseWriter, r *http.Request, bucket, _ string) *apiError {
	s.mu.Lock()
	objects := maps.Clone(s.buckets[bucket])
	s.mu.Unlock()
	if objects == nil {
		return errNoBucket
	}
	if s.bucketConfig(bucket).DenyList {
		return errDenied
	}
	query := r.URL.Query()
	limit, err := strconv.Atoi(query.Get("max-keys"))
	if err != nil || limit < 1 || limit > 1000 {
		limit = 1000
	}
	out := listing{Name: bucket, Prefix: query.Get("prefix")}
	last, delimiter := max(query.Get("continuation-token"), query.Get("start-after")), query.Get("delimiter")
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		rest, matches := strings.CutPrefix(key, out.Prefix)
		folder, _, nested := strings.Cut(rest, delimiter)
		if nested = nested && delimiter != ""; nested {
			key = out.Prefix + folder + delimiter
		}
		if !matches || key <= last {
			continue
		}
		if out.KeyCount == limit {
			out.IsTruncated, out.NextContinuationToken = true, last
			break
		}
		if o := objects[key]; nested {
			out.CommonPrefixes = append(out.CommonPrefixes, struct{ Prefix string }{key})
		} else {
			out.Contents = append(out.Contents, listed{key, o.etag, o.modified, len(o.body)})
		}
		out.KeyCount, last = out.KeyCount+1, key
	}
	writeXML(w, http.StatusOK, out)
	return nil
}
