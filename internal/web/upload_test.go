package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"golang.org/x/crypto/bcrypt"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/web"
	rt "github.com/despatchfeed/despatch/test/reporttest"
	"github.com/despatchfeed/despatch/test/world"
)

func TestTheUploadPageOffersTheFileAndNamesWhatItLeavesOut(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		want(t, s.ask("GET /upload"), 200, "There is no parcel")
		now := s.At("2026-11-10 22:00")
		number, refused := s.Orders(1, rt.Leaves(now, feed.Parcel{TrackingNumber: rt.Tracking}))[0], s.withMarkup(now)
		page := s.ask("GET /upload?account=amazon")
		want(t, page, 200, "1 parcel", "charges their buyers", "upload.txt?account=amazon&amp;marketplace=UK", "/orders-v3/order/"+refused, "&lt;img")
		file := s.ask("GET /upload.txt?account=amazon&marketplace=UK")
		want(t, file, 200, number+"\t\t\t2026-11-10\tRoyal Mail\t\t"+rt.Tracking)
		if strings.Contains(file.Body.String(), refused) || file.Header().Get("Content-Disposition") != "attachment; filename=amazon-UK-20261110-221200.txt" {
			t.Errorf("got %v\n%s", file.Header(), file.Body)
		}
		want(t, s.ask("GET /upload?account=ebay"), 404, "only for Amazon")
		s.configure("shadow: true")
		want(t, s.ask("GET /upload.txt"), 404, "this is a shadow")
	})
}

func TestAnOutageIsMendedByFileAndNothingIsSentAgain(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		hash, err := bcrypt.GenerateFromPassword([]byte(samsPassword), bcrypt.MinCost)
		w.Must(err)
		w.Must(os.WriteFile(filepath.Join(w.Dir, "users"), append([]byte("sam:"), hash...), 0o600))
		w.Configure("sign_in: {users_file: users}")
		parcels := w.Orders(30)
		w.Despatch(parcels...)
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: http.StatusServiceUnavailable}))
		p := w.Start()
		defer p.Serve()()
		s := &site{Handler: web.Handler(web.Options{Ledger: p.Ledger, Config: w.Config, Log: zap.NewNop(), Actions: job.NewActionQueue(p.Job),
			Password: func() (string, error) { return "", nil }})}
		sam, download := []string{"Authorization", basicOf("sam:" + samsPassword)}, "GET /upload.txt?account=amazon&marketplace=UK&queue=1"

		w.Until("17:10")
		want(w.T, s.ask("GET /upload", sam...), 200, "There is no parcel", "No run has read the queue yet", "Include the queue")
		want(w.T, s.ask("POST /upload"), http.StatusUnauthorized)
		wantRedirect(w.T, s.ask("POST /upload?account=amazon", sam...), "upload?account=amazon")
		want(w.T, s.ask("GET /upload", sam...), 200, "30 parcels", "queue=1")
		rows := strings.Split(strings.TrimSpace(s.ask(download, sam...).Body.String()), "\r\n")[1:]
		for _, row := range rows {
			cells := strings.Split(row, "\t")
			w.Market.ShipElsewhere(cells[0], cells[6])
		}
		w.Until("17:21")
		wantRedirect(w.T, s.ask(download, sam...), "upload?account=amazon")

		w.Heal()
		w.Until("17:40")
		w.WantOnTime(parcels...)
		for _, parcel := range parcels {
			if got := w.Truth(parcel).Confirmations; len(got) > 0 {
				w.T.Fatalf("%s was sent again: %+v", parcel.Order, got)
			}
		}
		if left := w.Queue.Bodies(); len(left) > 0 {
			w.T.Errorf("the queue still has %q", left)
		}
	})
}
