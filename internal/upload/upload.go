// Package upload makes the files with which a person confirms parcels in Seller Central while Amazon's API is down.
// It calls nobody, changes nothing and needs no lock.
package upload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A Choice narrows the files to one account, or to one marketplace by its id or country. Each may be empty.
type Choice struct{ Account, Marketplace string }

// A ChoiceError says why there is no such file.
type ChoiceError string

func (e ChoiceError) Error() string { return string(e) }

// A Set is the files that were asked for. Its JSON is part of the command line's contract.
type Set struct {
	// Files has none that would be empty.
	Files   []*File   `json:"files"`
	LeftOut []LeftOut `json:"left_out"`
	// QueueReadAt is when the last pass that drained the queue began. Later messages may not be in the ledger.
	QueueReadAt time.Time `json:"queue_read_at,omitzero"`
}

// A File is for one marketplace of one account.
type File struct {
	Name    string `json:"name"`
	Account string `json:"account"`
	// Country is the marketplace's. An order that was never read is in the home marketplace's file.
	Country   string `json:"country"`
	Parcels   int    `json:"parcels"`
	UploadURL string `json:"upload_url"`

	*amazon.FlatFile `json:"-"`
}

// LeftOut is an unconfirmed parcel that is in no file.
type LeftOut struct {
	OrderNumber    string `json:"order_number"`
	Account        string `json:"account"`
	TrackingNumber string `json:"tracking_number,omitempty"`
	Reason         string `json:"reason"`
	URL            string `json:"marketplace_url,omitempty"`
}

// Check returns a [ChoiceError] if no file can be made for the choice.
func (c Choice) Check(cfg *config.Config) error {
	_, _, err := c.resolve(cfg)
	return err
}

// resolve returns the chosen accounts, and the marketplace's id if one is chosen.
func (c Choice) resolve(cfg *config.Config) (accounts []config.Account, marketplaceID string, err error) {
	var names []string
	for _, a := range cfg.All {
		if a.Kind != config.Amazon {
			continue
		}
		if names = append(names, a.Name); c.Account == "" || strings.EqualFold(strings.TrimSpace(c.Account), a.Name) {
			accounts = append(accounts, a)
		}
	}
	m, known := amazon.FindMarketplace(strings.TrimSpace(c.Marketplace))
	switch {
	case cfg.Shadow:
		err = ChoiceError("this is a shadow, which makes no confirmation file, since the old job confirms the orders")
	case len(names) == 0:
		err = ChoiceError("the confirmation file is only for Amazon, and no Amazon account is configured")
	case len(accounts) == 0:
		err = ChoiceError(fmt.Sprintf("the confirmation file is only for Amazon, and no Amazon account is named %s; use one of %s", plain.Quote(c.Account), strings.Join(names, ", ")))
	case c.Marketplace != "" && !known:
		err = ChoiceError(plain.Quote(c.Marketplace) + " is not one of Amazon's marketplaces; give a country's code, such as UK or DE")
	}
	return accounts, m.ID, err
}

// Make writes the chosen files from the ledger's unconfirmed parcels, as they would stand with some records from the queue.
func Make(l *ledger.Ledger, cfg *config.Config, now time.Time, c Choice, queued []order.Record) (Set, error) {
	set := Set{Files: []*File{}, LeftOut: []LeftOut{}}
	accounts, marketplaceID, err := c.resolve(cfg)
	if err != nil {
		return set, err
	}
	record := order.Recorder(queued, nil)
	for _, a := range accounts {
		ids, err := l.UnsettledOrders(a.Name)
		if err != nil {
			return set, err
		}
		ids = append(ids, order.IDs(slices.DeleteFunc(slices.Clone(queued), func(r order.Record) bool { return r.Account != a.Name }))...)
		slices.Sort(ids)
		var failure error
		err = l.View(now, slices.Compact(ids), func(o *order.Order) {
			record(o)
			o.Reroute(cfg.Rules.Carriers, cfg.Rules.SKUs)
			o.Conclude()
			if m := marketplaceOf(o, a); failure == nil && cmp.Or(marketplaceID, m.ID) == m.ID {
				failure = set.add(o, cfg, a, m)
			}
		})
		if err := cmp.Or(err, failure); err != nil {
			return set, err
		}
	}
	set.Files = slices.DeleteFunc(set.Files, func(f *File) bool { return f.Parcels == 0 })
	set.QueueReadAt, err = queueReadAt(l, cfg)
	return set, err
}

// marketplaceOf falls back on the UK for an account whose id is not in Amazon's list, as the configuration's default does.
func marketplaceOf(o *order.Order, a config.Account) (m amazon.Marketplace) {
	for _, name := range []string{o.Seen.Marketplace, a.MarketplaceID, "UK"} {
		if m, known := amazon.FindMarketplace(name); known {
			return m
		}
	}
	return m
}

func (s *Set) add(o *order.Order, cfg *config.Config, a config.Account, m amazon.Marketplace) error {
	i := slices.IndexFunc(s.Files, func(f *File) bool { return f.Account == a.Name && f.Country == m.Country })
	if i < 0 {
		flat, err := amazon.NewFlatFile(m, market.NewCarrierCodes(a.Carriers, cfg.Rules.Carriers), a.ShipFromRules())
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%s-%s-%s.txt", a.Name, m.Country, o.Now().In(cfg.Calendar.Zone()).Format("20060102-150405"))
		i, s.Files = len(s.Files), append(s.Files, &File{Name: name, Account: a.Name, Country: m.Country, UploadURL: m.UploadPage(), FlatFile: flat})
	}
	for _, c := range unconfirmed(o) {
		if c.heldBecause == "" {
			err := s.Files[i].Add(c.Parcel)
			if err == nil {
				s.Files[i].Parcels++
				continue
			}
			c.heldBecause = err.Error()
		}
		s.LeftOut = append(s.LeftOut, LeftOut{o.Number, a.Name, c.TrackingNumber, c.heldBecause, cfg.OrderURL(a.Name, m.ID, o.Number)})
	}
	return nil
}

func queueReadAt(l *ledger.Ledger, cfg *config.Config) (time.Time, error) {
	const enough = 200
	passes, err := l.RecentPasses(enough)
	for _, p := range passes {
		if p.Summary.Drained && !p.Summary.ReceivedNothing {
			return p.StartedAt.In(cfg.Calendar.Zone()).Truncate(time.Second), err
		}
	}
	return time.Time{}, err
}
