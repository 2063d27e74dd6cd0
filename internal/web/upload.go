package web

import (
	"errors"
	"mime"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/upload"
)

const (
	// peekLife bounds the use of a reading of the queue, since a label may be voided after it.
	peekLife = 10 * time.Minute
	// leftOutShown keeps the page small on a phone.
	leftOutShown = 200
)

// uploads serves Amazon's shipping confirmation file.
type uploads struct {
	*site
	// readingQueue lets one request at a time read the queue, so that a double tap does not hide the messages from itself.
	readingQueue sync.Mutex
	mu           sync.Mutex
	peek         job.Peek
}

type uploadPage struct {
	frame
	upload.Set
	upload.Choice
	// Refusal says why there is no file.
	Refusal string
	// Peek is zero unless the queue is included.
	Peek        job.Peek
	CanPeek     bool
	MoreLeftOut int
}

func (s *site) addUploadRoutes(mux *http.ServeMux) {
	u := &uploads{site: s}
	mux.Handle("GET /upload", s.reading(u.page))
	mux.Handle("GET /upload.txt", s.reading(u.download))
	mux.Handle("POST /upload", s.acting(u.readQueue))
}

func (u *uploads) recentPeek() job.Peek {
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.peek.At) > peekLife {
		u.peek = job.Peek{}
	}
	return u.peek
}

// read returns false once it has answered the request with why there is no file.
func (u *uploads) read(w http.ResponseWriter, r *http.Request, v visitor) (page uploadPage, ok bool) {
	page = uploadPage{frame: u.frame("Confirm by file", v), Peek: u.recentPeek(), CanPeek: u.Actions != nil,
		Choice: upload.Choice{Account: r.FormValue("account"), Marketplace: r.FormValue("marketplace")}}
	var err error
	page.Set, err = upload.Make(u.Ledger, u.Config, time.Now(), page.Choice, page.Peek.Records)
	if refusal, refused := errors.AsType[upload.ChoiceError](err); refused {
		page.Refusal = refusal.Error()
		u.render(w, http.StatusNotFound, "upload.html", page)
	} else if err != nil {
		u.fail(w, v, err)
	}
	return page, err == nil
}

func (u *uploads) page(w http.ResponseWriter, r *http.Request, v visitor) {
	page, ok := u.read(w, r, v)
	if !ok {
		return
	}
	page.Peek.At = page.Peek.At.In(u.Config.Calendar.Zone())
	if page.MoreLeftOut = max(len(page.LeftOut)-leftOutShown, 0); page.MoreLeftOut > 0 {
		page.LeftOut = page.LeftOut[:leftOutShown]
	}
	u.render(w, http.StatusOK, "upload.html", page)
}

// download goes back to the page if the file is no longer the one that was offered there.
func (u *uploads) download(w http.ResponseWriter, r *http.Request, v visitor) {
	page, ok := u.read(w, r, v)
	if !ok {
		return
	}
	if len(page.Files) != 1 || r.FormValue("queue") != "" && page.Peek.At.IsZero() {
		backToUpload(w, r)
		return
	}
	f := page.Files[0]
	w.Header().Set("Content-Type", mime.FormatMediaType("text/plain", map[string]string{"charset": f.Charset}))
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}))
	_, _ = w.Write(f.Bytes())
}

func (u *uploads) readQueue(w http.ResponseWriter, r *http.Request, _ visitor) {
	defer backToUpload(w, r)
	if u.Actions == nil || (upload.Choice{}).Check(u.Config) != nil {
		return
	}
	u.readingQueue.Lock()
	defer u.readingQueue.Unlock()
	if peek := u.Actions.Job.PeekQueue(r.Context()); r.Context().Err() == nil {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.peek = peek
	}
}

func backToUpload(w http.ResponseWriter, r *http.Request) {
	seeOther(w, "upload?account="+url.QueryEscape(r.FormValue("account")))
}
