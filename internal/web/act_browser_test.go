package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/cluster/loopback"
)

// serveOnLoopback runs serve and its site on real sockets, and returns the site's address and the alerts as they come.
func serveOnLoopback(t *testing.T, shop *loopback.Shop) (address string, alerts <-chan string) {
	heard := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var alert struct{ Text string }
		_ = json.NewDecoder(r.Body).Decode(&alert)
		heard <- html.UnescapeString(alert.Text)
	}))
	t.Cleanup(hook.Close)
	page := httptest.NewUnstartedServer(nil)
	address = "http://" + page.Listener.Addr().String()
	for name, value := range shop.Env {
		t.Setenv(name, value)
	}
	cfg, err := config.Load(shop.Configure(fmt.Sprintf("public_url: %s\nalerts: {webhook_url: %q}\n", address, hook.URL)))
	shop.Must(err)
	j, err := job.Build(cfg, job.Services{AWS: shop.Cloud.Config(), Web: http.DefaultClient, Log: zap.NewNop()})
	shop.Must(err)
	l, err := ledger.Open(filepath.Join(shop.Dir, "despatch.db"))
	shop.Must(err)
	j.UseLedger(l)

	server := &job.Server{Job: j, Actions: job.NewActionQueue(j)}
	page.Config.Handler = siteOf(server.Actions)
	page.Start()
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(t.Context()) })
	t.Cleanup(func() { page.Close(); serving.Wait(); _ = l.Close() })
	return address, heard
}

// onAPhone requires that the page fits 390 pixels, and that each button is large enough for a thumb.
func (b tab) onAPhone(name string, texts ...string) {
	b.Helper()
	b.shows(texts...)
	b.holds(`document.documentElement.scrollWidth <= 390`)
	b.holds(`[...document.querySelectorAll("main button, main .button")].every((each) => each.offsetHeight >= 40)`)
	if *screenshots == "" {
		return
	}
	png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, "act-"+name+"-390.png"), png, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
}

func TestARefusedOrderIsMendedOnAPhoneFromTheAlertsLink(t *testing.T) {
	browser := startChromium(t)
	allowOnCall(t)
	shop := loopback.Open(t, "")
	number := shop.Despatch(1)[0]
	shop.Market.SetQuirks(number, ordersim.Quirks{Refuse: "the carrier is not valid for this tracking number"})
	address, alerts := serveOnLoopback(t, shop)
	var link string
	select {
	case alert := <-alerts:
		if link = regexp.MustCompile(regexp.QuoteMeta(address) + `/[\w?=&-]+`).FindString(alert); link == "" {
			t.Fatalf("the alert has no link: %s", alert)
		}
	case <-browser.Done():
		t.Fatal(context.Cause(browser))
	}
	shop.Market.SetQuirks(number, ordersim.Quirks{})
	b := tab{T: t, ctx: browser}
	tap := func(selector string) chromedp.Action[chromedp.Void] { return chromedp.Click(chromedp.CSS(selector)) }
	see := func(selector string) chromedp.Action[chromedp.Void] {
		return chromedp.WaitVisible(chromedp.CSS(selector))
	}
	write := func(selector, text string) chromedp.Action[chromedp.Void] {
		return chromedp.SendKeys(chromedp.CSS(selector), text)
	}

	b.do(chromedp.EmulateViewport(390, 760), chromedp.Navigate(link), write("#username", onCall), write("#password", onCallPassword+"\r"), see(`main a[href^="retry?"]`))
	b.onAPhone("1-linked", number, "the carrier is not valid")
	b.do(tap(`main a[href^="retry?"]`), write("[name=carrier]", "UPS"))
	b.onAPhone("2-values", "Retry this order", loopback.Tracking(number))
	b.do(tap("main .primary"), write("[name=note]", "It went with UPS"))
	b.onAPhone("3-question", "Confirm 1 parcel?", "UPS", "charges the buyer")

	// The marketplace does not answer until the outcome is on show, so only a refresh in place can bring the news.
	answer := make(chan struct{})
	release := sync.OnceFunc(func() { close(answer) })
	defer release()
	shop.Market.Faults.Inject(func(call sandbox.Call) sandbox.Fault {
		if call.Op == "confirmShipment" {
			<-answer
		}
		return sandbox.Fault{}
	})
	b.do(tap("main .primary"), see(".state.unfinished"))
	b.onAPhone("4-sending", "Being sent")
	b.eval(`window.sameDocument = true`)
	release()
	b.do(see(".state.finished"))
	b.onAPhone("5-confirmed", "Confirmed", "sam retried "+number, "It went with UPS")
	b.holds(`window.sameDocument === true`)

	b.eval(`setTimeout(() => history.back())`)
	b.do(see(`main a.primary[href^="action?"]`))
	b.onAPhone("6-back", "Already done")
	if o, _ := shop.Market.Order(number); o.Status != ordersim.Shipped || len(o.Packages) != 1 || o.Packages[0].Carrier != "UPS" {
		t.Errorf("got %+v", o)
	}
}
