package web_test

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/internal/web"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

const (
	notice = "Sample data: none of these orders is real."
	markup = `<img src=x onerror="document.title='run'"><b>bold</b>`
)

type site struct {
	*rt.Shop
	http.Handler
	password    string
	passwordErr error
}

func newSite(t *testing.T) *site {
	s := &site{Shop: rt.Open(t, filepath.Join(t.TempDir(), "ledger.db"))}
	s.configure("")
	return s
}

func (s *site) configure(yaml string) {
	s.Configure(yaml)
	s.Handler = web.Handler(web.Options{Ledger: s.Ledger, Config: s.Config, Notice: notice, Log: zap.NewNop(),
		Password: func() (string, error) { return s.password, s.passwordErr }})
}

// inTheEvening runs a test at 22:12 on a virtual clock.
func inTheEvening(t *testing.T, test func(*testing.T, *site)) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		time.Sleep(time.Until(s.At("2026-11-10 22:12")))
		test(t, s)
	})
}

// ask takes a method and a URL, such as "GET /", and then pairs of a header and its value.
func (s *site) ask(request string, headers ...string) *httptest.ResponseRecorder {
	method, url, _ := strings.Cut(request, " ")
	if strings.HasPrefix(url, "/") {
		url = "http://127.0.0.1:8480" + url
	}
	r := httptest.NewRequest(method, url, nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, r)
	return reply
}

// askAsSam is for a site that has users.
func (s *site) askAsSam(request string) *httptest.ResponseRecorder {
	return s.ask(request, "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("sam:"+samsPassword)))
}

func want(t *testing.T, reply *httptest.ResponseRecorder, code int, texts ...string) {
	t.Helper()
	if reply.Code != code {
		t.Errorf("got %d, want %d: %.200s", reply.Code, code, reply.Body)
	}
	for _, text := range texts {
		if !strings.Contains(reply.Body.String(), text) {
			t.Errorf("%q is not in:\n%s", text, reply.Body)
		}
	}
}

// month writes 30 days of a shop with two warehouses, and returns an order that is refused tonight.
func (s *site) month(now time.Time) string {
	const hour = time.Hour
	for back := 30; back > 0; back-- {
		day := now.AddDate(0, 0, -back)
		s.Due(day, 70+back*7%23, "Leeds", 12*hour, 18*hour)
		s.Due(day, 30+back*5%11, "Derby", 12*hour, 18*hour)
		s.Due(day, back*back%7/2, "Derby", 33*hour, 34*hour)
		s.Due(day, max(0, back-23)*(back%3+1)/2, "Leeds", 12*hour, 33*hour)
	}
	s.Due(now.AddDate(0, 0, -1), 1, "Leeds", 12*hour, 0)
	for _, at := range s.Calendar.Slots(schedule.Run, now.Add(-72*hour), now) {
		n := 30 + at.Day()*at.Hour()%47
		s.Pass(schedule.Run, at, ledger.Finished, ledger.Summary{Received: n, Confirmed: n})
	}
	for _, at := range s.Calendar.Slots(schedule.Reconcile, now.Add(-72*hour), now) {
		s.Pass(schedule.Reconcile, at, ledger.Finished, ledger.Summary{Findings: map[string]int{"matched": 100 + at.Day()}})
	}
	left := now.Add(-hour)
	return s.Orders(1, rt.Leaves(left, feed.Parcel{TrackingNumber: "JD0002210123456", Warehouse: "Leeds"}),
		rt.Read(left, feed.Order{Status: feed.Unshipped, Deadline: s.Calendar.CutOff(now).Add(-time.Second)}),
		rt.Refused(left.Add(time.Minute), "JD0002210123456", "the tracking number does not fit the carrier"))[0]
}

// withMarkup writes a refused order whose every text from outside is markup.
func (s *site) withMarkup(now time.Time) string {
	at := now.AddDate(0, 0, -2)
	s.Pass(schedule.Run, now, ledger.Unfinished, ledger.Summary{Causes: []string{markup}})
	return s.Orders(1, rt.Leaves(at, feed.Parcel{TrackingNumber: markup, Warehouse: markup + strings.Repeat("w", 80)}),
		rt.Read(at, feed.Order{Status: feed.Unshipped, Deadline: at}), rt.Refused(at, feed.TrackingKey(markup), markup+strings.Repeat("x", 300)))[0]
}

// withAccounts adds other accounts' orders, among them a refused one whose number must be quoted.
func (s *site) withAccounts(now time.Time) {
	const hour = time.Hour
	s.configure(rt.Accounts)
	for account, marketplace := range map[string]string{"amazon": rt.Germany, "bq": "", "ebay": ""} {
		s.Of(account, marketplace).Due(now.AddDate(0, 0, -3), 15, "Leeds", 9*hour, 10*hour)
		s.Of(account, marketplace).Due(now.AddDate(0, 0, -3), 1, "Leeds", 9*hour, 33*hour)
	}
	left := rt.Leaves(now, feed.Parcel{TrackingNumber: "A"})
	s.Of("ebay", "").Orders(3, left)
	s.Of("decathlon", "").Numbered([]string{"10 & 1-A"}, left)
	s.Of("bq", "").Numbered([]string{"10 & 1-A"}, left, rt.Refused(now, "A", "the carrier is not one of the operator's"))
}
