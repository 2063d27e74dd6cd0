package web_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestSigningInOnAPhoneBehindAProxy(t *testing.T) {
	b := newTab(startChromium(t), t)
	proxy := httptest.NewServer(http.StripPrefix("/despatch", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Sec-Fetch-Site") // Over plain HTTP a browser sends it only to localhost, and then Origin decides.
		b.site.ServeHTTP(w, r)
	})))
	defer proxy.Close()
	b.url = proxy.URL + "/despatch"
	users := b.site.withProvider(t, b.url)
	signedIn := chromedp.WaitVisible(chromedp.CSS("#who form"))
	b.inEveryLook("sign-in", "/sign-in")

	b.do(chromedp.EmulateViewport(390, 700), chromedp.Navigate(b.url+"/order?q=203-1"),
		chromedp.SendKeys(chromedp.CSS("#username"), "Sam"), chromedp.SendKeys(chromedp.CSS("#password"), "a slip\r"), chromedp.WaitVisible(chromedp.CSS("#trouble")),
		chromedp.SendKeys(chromedp.CSS("#password"), samsPassword+"\r"), signedIn)
	b.shows("Signed in as sam")
	b.holds(`location.pathname + location.search === "/despatch/order?q=203-1" && document.cookie === ""`)

	b.do(chromedp.Navigate(b.url + "/"))
	users.put("sam", "a new password")
	b.eval(`refresh()`)
	b.shows("Sign in again")
	b.holds(`stale.hidden`)

	b.do(chromedp.Click(chromedp.CSS("#signed-out a")), chromedp.Click(chromedp.CSS("#provider")), signedIn)
	b.shows("Signed in as jane.doe@example.com")
	b.do(chromedp.Click(chromedp.CSS("#who button")), chromedp.WaitVisible(chromedp.CSS("#password")))
	b.shows("You have signed out")
}
