package job_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

var germany = []world.Channel{world.Germany}

func TestServeMeetsGermanysDeadlineAnHourBeforeLondons(t *testing.T) {
	playOn(t, germany, func(w *world.World) {
		w.Until("21:00")
		defer w.Start().Serve()()
		w.Until("21:20")
		stick(w, amazonsim.InProgress)
		german, british, neverLeft := w.OrderAt(world.Germany), w.Order(), w.OrderAt(world.Germany)
		w.Despatch(german, british)
		w.Until("23:00")
		w.WantOnTime(german)
		wantAlertBy(w, w.At("22:45"), "(not_despatched)", neverLeft.Order, "until Tue 6 Oct 22:59")
		wantNeverSent(w, neverLeft)
		w.Until("23:59")
		w.WantOnTime(british)
	})
}

func TestAMarketplaceThatIsNotConfiguredIsConfirmedButNeverAllClear(t *testing.T) {
	for name, mend := range map[string]func(*world.World, ledger.Problem){
		"configured": func(w *world.World, _ ledger.Problem) { w.Configure("") },
		"dismissed":  func(w *world.World, p ledger.Problem) { dismiss(w, "", p.ID) },
	} {
		t.Run(name, func(t *testing.T) {
			playOn(t, germany, func(w *world.World) {
				w.Configure("", ", other_marketplaces: [DE]", "")
				german := w.OrderAt(world.Germany)
				w.Despatch(german, w.Order())
				w.Run()
				w.WantOnTime(german)
				w.Until("22:00")
				if r := w.Reconcile(); r.Complete || r.Outcome != ledger.Unfinished {
					w.T.Errorf("got %+v", r)
				}
				wantAlertBy(w, time.Now(), "(other_marketplace)", "other_marketplaces")
				open := openProblems(w)
				mend(w, open[slices.IndexFunc(open, func(p ledger.Problem) bool { return p.Kind == ledger.OtherMarketplace })])
				w.Until("22:40")
				wantFindings(w, w.Reconcile(), ledger.Finished, findings{})
				wantNoProblems(w)
				w.Configure("")
			})
		})
	}
}

func TestAnAmericanAccountIsReconciledOnLondonsNextMorning(t *testing.T) {
	play(t, func(w *world.World) {
		const host, seller, marketplace = "127.0.0.1:99", "A2EXAMPLESELLER", "ATVPDKIKX0DER"
		w.Must(os.WriteFile(filepath.Join(w.Dir, "us-token"), []byte("Atzr|us"), 0o600))
		w.Configure(fmt.Sprintf(`accounts: {us: {kind: amazon, seller_id: %s, marketplace_id: US, client_id: %s, endpoint: "http://%s", token_url: "http://%[3]s%s",
  client_secret_file: client-secret, refresh_token_file: us-token}}`, seller, amazonsim.ClientID, host, amazonsim.TokenPath))
		us, deadline := amazonsim.New(amazonsim.Settings{SellerID: seller, MarketplaceID: marketplace, RefreshToken: "Atzr|us"}), w.At("32:00").Add(-time.Second)
		const left, neverLeft = "111-0000000-0000001", "111-0000000-0000002"
		p := w.Start()
		p.WrapHTTP = func(r *http.Request, next world.RoundTripper) (*http.Response, error) {
			if r.URL.Host == host {
				return sandbox.Client(us).Transport.RoundTrip(r)
			}
			return next(r)
		}
		w.Until("23:50")
		defer p.Serve()()
		w.Until("23:55")
		us.Place(ordersim.Order{Number: left, Deadline: deadline}, ordersim.Order{Number: neverLeft, Deadline: deadline})
		w.Until("26:00") // It is still afternoon in Los Angeles.
		w.Must(os.WriteFile(w.ExportPath(), []byte("Channel,Order,Carrier,Tracking,Despatched\nus,"+left+",UPS,1Z999AA10123456784,"+time.Now().Format(time.RFC3339)+"\n"), 0o600))
		since := time.Now()
		w.Until("08:00")
		wantPasses(w, since, "reconcile 07:00 of 2026-10-06", "reconcile 07:40 of 2026-10-06")
		if o, _ := us.Order(left); o.Status != ordersim.Shipped || o.ShippedAt.After(deadline) || len(us.Violations()) > 0 {
			w.T.Error(world.Describe(o), us.Violations())
		}
		wantAlertBy(w, w.At("07:10"), "(not_despatched)", neverLeft, "until Wed 7 Oct 07:59")
		wantAlerts(w, 0, "(incomplete)")
	})
}

func TestTransparencyCodesGoFromTheMessageToAmazon(t *testing.T) {
	play(t, func(w *world.World) {
		w.Market.Change(func(s *amazonsim.Settings) { s.RequireTransparency = true })
		enrolled := func(o *ordersim.Order) {
			o.Items = []ordersim.Item{{ID: "71000000000001", SKU: "MUG", Quantity: 2, Transparency: true}, {ID: "71000000000002", SKU: "JUG"}}
		}
		coded, lacking := w.Order(enrolled), w.Order(enrolled)
		codes := []string{"AZ:" + strings.Repeat("A", 26), "AZ:" + strings.Repeat("B", 26)}
		body, err := json.Marshal(struct {
			*world.Parcel
			Codes []string `json:"transparency_codes"`
		}{coded, codes})
		w.Must(err)
		w.SendBody(string(body), coded)
		w.Send(lacking)
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 2, Deleted: 1, DeadLettered: 1})
		w.WantOnTime(coded)
		got := w.Truth(coded).Confirmations
		if len(got) != 1 || !slices.Equal(got[0].TransparencyCodes, []ordersim.TransparencyCode{{ItemID: "71000000000001", Code: codes[0]}, {ItemID: "71000000000001", Code: codes[1]}}) {
			w.T.Errorf("Amazon got %+v", got)
		}
		wantAlertBy(w, time.Now(), lacking.Order, "Transparency")
	})
}
