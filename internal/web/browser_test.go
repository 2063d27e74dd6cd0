package web_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/schedule"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in this `folder`")

// phoneHeight is what a browser shows of a page on a phone that is 390 pixels wide.
const phoneHeight = 700

// A tab is headless Chromium, pointed at one site.
type tab struct {
	*testing.T
	ctx  context.Context
	site *site
	url  string
	down *atomic.Bool
}

func startChromium(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("skipped: chromium is not installed: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	// This is the only limit on the start too, which can be slow on a busy machine.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox,
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("hide-scrollbars", true),
		chromedp.StartTimeout(0))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	return ctx
}

func newTab(browser context.Context, t *testing.T) tab {
	b := tab{T: t, ctx: browser, site: newSite(t), down: new(atomic.Bool)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.down.Load() {
			panic(http.ErrAbortHandler)
		}
		b.site.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b tab) eval(script string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+script+")))()", chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatal(err)
	}
	return value
}

func (b tab) holds(script string) {
	b.Helper()
	if got := b.eval(script); got != "true" {
		b.Errorf("%s is %s", script, got)
	}
}

func (b tab) shows(texts ...string) {
	b.Helper()
	page := b.eval("document.body.innerText")
	for _, text := range texts {
		if !strings.Contains(page, text) {
			b.Errorf("%q is not on the page:\n%s", text, page)
		}
	}
}

// inEveryLook opens a path on a desktop and a phone, light and dark.
func (b tab) inEveryLook(name, path string) {
	for _, width := range []int64{1280, 390} {
		backgrounds := map[string]bool{}
		for _, scheme := range []string{"light", "dark"} {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			b.site.Must(err)
			b.do(chromedp.EmulateViewport(width, phoneHeight), chromedp.Navigate(b.url+path))
			b.holds(fmt.Sprint("document.documentElement.scrollWidth <= ", width))
			backgrounds[b.eval("getComputedStyle(document.body).backgroundColor")] = true
			if *screenshots != "" {
				png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
				b.site.Must(err)
				b.site.Must(os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), png, 0o600))
			}
		}
		if len(backgrounds) != 2 {
			b.Errorf("dark mode changes nothing: %v", backgrounds)
		}
	}
}

func TestInChromium(t *testing.T) {
	browser := startChromium(t)

	t.Run("the page loads cleanly, fits a phone and leads to an order", func(t *testing.T) {
		b := newTab(browser, t)
		refused := b.site.month(time.Now())
		console := chromedp.Console(b.ctx)
		b.inEveryLook("tonight", "/")
		b.shows(notice, "Needs a person", "despatch retry "+refused, "Last 30 days", "Derby", "Reconciliation")
		b.holds(`[...document.querySelectorAll("svg rect.left_late")].some(bar => bar.getBoundingClientRect().height > 5)`)
		b.eval(`console.log("end")`)
		for message, err := range console { // a breach of the policy, a missing file or a script's error would come first
			if err != nil || message.Text != "end" {
				t.Errorf("the console says %v (%v)", message, err)
			}
			break
		}

		b.do(chromedp.SendKeys(chromedp.CSS(".search input"), "jd0002210123456\r"), chromedp.WaitVisible(chromedp.CSS(".history")))
		b.shows(refused, "the tracking number does not fit the carrier")
		b.inEveryLook("order", "/order?q="+refused)
	})

	t.Run("several accounts fit a phone, and a rate stays unfolded through a refresh", func(t *testing.T) {
		b := newTab(browser, t)
		b.site.withAccounts(time.Now())
		b.inEveryLook("accounts", "/")
		b.shows("forwards its messages", "despatch retry 'bq:10 & 1-A'")
		b.eval(`(document.querySelector("#rate-ebay- summary").click(), refresh())`)
		b.shows("eBay judges lateness by carrier scans")
		b.holds(`document.querySelector("#rate-ebay- .limit") === null`)
	})

	t.Run("a phone's first screen names a failing service, and answers for each account", func(t *testing.T) {
		b := newTab(browser, t)
		b.site.configure("amazon: {marketplace_id: A1F83G8C2ARO7P}\naccounts: {ebay: {kind: ebay}, bq: {kind: mirakl, endpoint: 'https://bq.example'}}")
		b.site.refuse(14, "The tracking number is not valid for this carrier")
		var failing ledger.Summary
		failing.SetFailing(time.Now().Add(-time.Minute), "ebay", []string{"could not reach the marketplace: HTTP 503 " + strings.Repeat("and so on ", 30)})
		b.site.Pass(schedule.Run, time.Now(), "", failing)
		b.inEveryLook("failing", "/")
		b.shows("ebay is not answering, since", "HTTP 503", "14 × Amazon refused a parcel: The tracking number", "At risk", "No known risk")
		b.holds(`accounts.getBoundingClientRect().bottom <= innerHeight`)
		b.inEveryLook("problems", "/problems")
	})

	t.Run("a day of the chart opens its late orders, by finger and by keyboard", func(t *testing.T) {
		b := newTab(browser, t)
		late := b.site.Due(time.Now().AddDate(0, 0, -2), 2, "Leeds", time.Hour, 0)
		b.site.Due(time.Now().AddDate(0, 0, -2), 30, "Leeds", time.Hour, 2*time.Hour)
		const bar = `document.querySelector(".bars a[href*='show=late']")`
		listed := chromedp.WaitVisible(chromedp.CSS("#orders"))
		b.do(chromedp.EmulateViewport(390, phoneHeight), chromedp.Navigate(b.url))
		b.holds(`(window.box = (document.querySelector(".legend").scrollIntoView({block: "center"}), ` + bar + `.querySelector(".day").getBoundingClientRect())).width >= 24 && box.right <= 390`)
		var x, y float64
		_, err := fmt.Sscan(b.eval(`box.x + box.width / 2 + " " + (box.y + 5)`), &x, &y)
		b.site.Must(err)
		b.do(chromedp.MouseClickXY(x, y), listed)
		b.shows(append(late, "2 orders")...)

		b.do(chromedp.EmulateViewport(1280, phoneHeight), chromedp.Navigate(b.url))
		b.holds(`(` + bar + `.focus(), document.activeElement.tabIndex === 0 && document.activeElement.localName === "a")`)
		b.do(chromedp.KeyEvent("\r"), listed)
		b.shows(late...)
		b.inEveryLook("orders", "/orders?show=counted")
	})

	t.Run("a refresh keeps the focus, the selection, the scroll position and what was typed", func(t *testing.T) {
		b := newTab(browser, t)
		ids, _ := b.site.refuse(20, "no")
		b.do(chromedp.EmulateViewport(390, phoneHeight), chromedp.Navigate(b.url+"/problems"))
		b.eval(`(window.line = document.getElementById("problem-` + ids[12] + `"), line.querySelector("a").focus(), line.scrollIntoView(),
			getSelection().selectAllChildren(line.querySelector("code")), window.top0 = line.getBoundingClientRect().top)`)
		b.site.Numbered(ids[:1], rt.Accepted(time.Now(), "A"))
		b.site.Must(b.site.Ledger.Raise(time.Now(), ledger.Problem{ID: "credentials", Kind: ledger.Credentials}))
		b.eval(`refresh()`)
		b.shows("refuses our credentials")
		b.holds(`!document.body.innerText.includes("` + ids[0] + `") && line.isConnected && document.activeElement === line.querySelector("a")`)
		b.holds(`getSelection().toString() === "despatch retry ` + ids[12] + `" && Math.abs(line.getBoundingClientRect().top - top0) < 2`)

		b.do(chromedp.Navigate(b.url+"/orders?show=refused"), chromedp.Click(chromedp.CSS("#filters summary")), chromedp.SendKeys(chromedp.CSS("[name=warehouse]"), "Lee"))
		b.site.refuse(1, "no")
		b.eval(`refresh()`)
		b.shows("20 orders")
		b.holds(`filters.open && document.activeElement.name === "warehouse" && document.activeElement.value === "Lee"`)
	})

	t.Run("an order's page follows its mending, and says when serve has stopped", func(t *testing.T) {
		b := newTab(browser, t)
		ids, _ := b.site.refuse(1, "the carrier is not known")
		b.do(chromedp.Navigate(b.url + "/order?q=%23" + ids[0] + ","))
		b.shows("Amazon refused a parcel")
		b.site.Numbered(ids, rt.Accepted(time.Now(), "A"))
		b.eval(`(main.dataset.live = 0.05, schedule())`)
		b.do(chromedp.WaitVisible(chromedp.CSS(".state.up_to_date")))
		b.holds(`document.querySelector(".problem") === null`)
		b.down.Store(true)
		b.eval(`refresh()`)
		b.shows("Confirmed on time", "this page is out of date")
	})

	t.Run("text from messages stays text", func(t *testing.T) {
		b := newTab(browser, t)
		for name, path := range map[string]string{"markup": "/", "markup-order": "/order?q=" + b.site.withMarkup(time.Now())} {
			b.inEveryLook(name, path)
			b.shows(markup)
			b.holds(`document.querySelector("main img") === null`)
		}
	})

	t.Run("behind a password it counts down, keeps current, and says when it cannot", func(t *testing.T) {
		b := newTab(browser, t)
		b.site.password = "sesame"
		b.do(chromedp.Navigate(strings.Replace(b.url, "//", "//anyone:sesame@", 1)))
		b.shows("Not started")
		b.holds(`(countdown.dataset.seconds = 3800, readAt = Date.now() - 61000, tick(), /^1h 0[12]m$/.test(countdown.textContent))`)

		b.site.Must(b.site.Ledger.Raise(time.Now(), ledger.Problem{ID: "credentials", Kind: ledger.Credentials}))
		b.holds(`refresh().then(() => stale.hidden && document.title.startsWith("Needs a person"))`)
		b.shows("refuses our credentials")
		b.down.Store(true)
		b.eval(`refresh()`)
		b.shows("this page is out of date")
		b.down.Store(false)
		b.holds(`refresh().then(() => stale.hidden)`)

		b.site.password = "changed"
		b.holds(`refresh().then(() => stale.hidden && !main.hasAttribute("data-live"))`)
		b.shows("Sign in again")
	})
}
