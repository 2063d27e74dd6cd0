package amazonsim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	urlLife = 5 * time.Minute
	// keyPrefix puts an escaped slash in each URL, as real ones have had, to catch a client that rewrites them.
	keyPrefix = "documents/"
)

type document struct {
	contentType string
	content     []byte // nil until uploaded
	report      bool
	gzipped     bool
}

func (s *Server) store(d *document) (id string) {
	id = fmt.Sprintf("amzn1.tortuga.4.eu.%08d", len(s.documents)+1)
	s.documents[id] = d
	return id
}

func (s *Server) createFeedDocument(c call) answer {
	var request struct{ ContentType string }
	if err := c.decode(&request); err != nil {
		return s.malformed(c, "%v", err)
	}
	if !strings.HasPrefix(request.ContentType, "text/xml") {
		return s.malformed(c, "contentType %q is not XML", request.ContentType)
	}
	id := s.store(&document{contentType: request.ContentType})
	return answer{http.StatusCreated, object{"feedDocumentId": id, "url": presign(c, http.MethodPut, id, request.ContentType)}}
}

// locate answers getFeedDocument and getReportDocument, which differ in what they call the id.
func (s *Server) locate(idKey string) func(call) answer {
	return func(c call) answer {
		id := c.PathValue("id")
		d := s.documents[id]
		switch {
		case d == nil:
			return apiError(http.StatusNotFound, "NotFound", "There is no such document.")
		case !d.report:
			return s.malformed(c, "an input document cannot be fetched back")
		}
		body := object{idKey: id, "url": presign(c, http.MethodGet, id, "")}
		if d.gzipped {
			body["compressionAlgorithm"] = "GZIP"
		}
		return answer{http.StatusOK, body}
	}
}

func (s *Server) upload(c call) answer {
	d, refusal := s.signedFor(c)
	if d == nil {
		return refusal
	}
	if c.ContentLength < 0 {
		s.Violate("upload: no Content-Length")
		return storageError(http.StatusNotImplemented, "NotImplemented")
	}
	d.content = c.body
	return answer{status: http.StatusOK}
}

func (s *Server) download(c call) answer {
	d, refusal := s.signedFor(c)
	if d == nil {
		return refusal
	}
	return answer{http.StatusOK, file{cmp.Or(d.contentType, "text/xml"), d.content}}
}

func presign(c call, method, id, contentType string) string {
	scheme := "http"
	if c.TLS != nil || c.URL.Scheme == "https" {
		scheme = "https"
	}
	path, expires := "/storage/"+url.PathEscape(keyPrefix+id), c.now.Add(urlLife).Unix()
	return fmt.Sprintf("%s://%s%s?Expires=%d&X-Amz-Signature=%s", scheme, c.Host, path, expires, signature(method, path, contentType, expires))
}

func signature(method, path, contentType string, expires int64) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, method, path, contentType, expires)))
}

// signedFor returns the document that a presigned request may use, or nil and the reason.
func (s *Server) signedFor(c call) (*document, answer) {
	expires, _ := strconv.ParseInt(c.query.Get("Expires"), 10, 64)
	switch {
	case c.Header.Get("Authorization") != "" || c.Header.Get("X-Amz-Access-Token") != "":
		s.Violate("%s: credentials were sent to a presigned URL", c.op)
		return nil, storageError(http.StatusBadRequest, "InvalidArgument")
	case c.query.Get("X-Amz-Signature") != signature(c.Method, c.URL.EscapedPath(), c.Header.Get("Content-Type"), expires):
		s.Violate("%s: the URL or the content type is not what was signed", c.op)
		return nil, storageError(http.StatusForbidden, "SignatureDoesNotMatch")
	case c.now.Unix() > expires:
		return nil, storageFault(http.StatusForbidden)
	}
	return s.documents[strings.TrimPrefix(c.PathValue("key"), keyPrefix)], storageError(http.StatusNotFound, "NoSuchKey")
}

func storageFault(status int) answer {
	if status == http.StatusForbidden {
		return storageError(status, "AccessDenied")
	}
	return storageError(status, strings.ReplaceAll(http.StatusText(status), " ", ""))
}

func storageError(status int, code string) answer {
	return answer{status, fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?><Error><Code>%s</Code></Error>`, code)}
}
