package markettest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/market/ebay"
	"github.com/despatchfeed/despatch/internal/market/mirakl"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
)

// Subjects lists every kind of account that despatch confirms orders for.
func Subjects() []Subject {
	return slices.Concat([]Subject{Amazon(nil)}, EbaySubjects(), MiraklSubjects())
}

// EbaySubjects is eBay as it is thought to answer, and as it may answer where its documents are silent.
func EbaySubjects() []Subject {
	return []Subject{
		Ebay("eBay", ebaysim.Settings{RefuseCancelled: true}),
		Ebay("eBay with other answers", ebaysim.Settings{
			RefuseCancelled: true, Repeat: ebaysim.RepeatConflicts, Split: ebaysim.SplitNotStarted, UnknownID: ebaysim.UnknownFails400,
			BareNotFound: true, OpaqueIDs: true, NewestFirst: true, RefuseOffsetPastEnd: true,
		}),
	}
}

// MiraklSubjects is an operator with shipments and one without, and two that may exist.
func MiraklSubjects() []Subject {
	return []Subject{
		Mirakl("Mirakl with shipments", miraklsim.Settings{Shipments: true}),
		Mirakl("Mirakl without shipments", miraklsim.Settings{}),
		Mirakl("Mirakl that prepares shipments", miraklsim.Settings{Shipments: true, OnlyPrepares: true, NoNumberForShipments: true}),
		Mirakl("Mirakl that claims shipments", miraklsim.Settings{ClaimsShipments: true, RefuseNameAlone: true}),
	}
}

// Amazon is a UK account. configure, unless nil, changes the client's options.
func Amazon(configure func(*amazon.Options)) Subject {
	return Subject{
		Name:     "Amazon",
		Number:   func(n int) string { return fmt.Sprintf("203-0000000-%07d", n) },
		PageSize: 100,
		Private:  []string{amazonsim.ClientSecret, amazonsim.RefreshToken, amazonsim.BuyerTown, amazonsim.BuyerPostcode},
		Simulate: func() Simulator {
			sim := amazonsim.New(amazonsim.Settings{})
			return Simulator{sim, &sim.Store, &sim.Faults}
		},
		Connect: func(c Connection) (market.Market, error) {
			options := amazon.Options{
				SellerID: amazonsim.SellerID, MarketplaceID: amazonsim.MarketplaceID, ClientID: amazonsim.ClientID,
				Endpoint: Endpoint, TokenURL: TokenHost + amazonsim.TokenPath, HTTP: c.HTTP, Log: c.Log,
				Secrets: func() (string, string, error) { return c.Secret(amazonsim.ClientSecret), amazonsim.RefreshToken, nil },
			}
			if configure != nil {
				configure(&options)
			}
			return amazon.New(options)
		},
	}
}

// Ebay is an account at an eBay that behaves as the settings say.
func Ebay(name string, settings ebaysim.Settings) Subject {
	return Subject{
		Name:     name,
		Number:   func(n int) string { return fmt.Sprintf("03-00000-%05d", n) },
		PageSize: 200,
		Private:  append(strings.Fields(ebaysim.Buyer), ebaysim.ClientSecret, ebaysim.RefreshToken),
		Simulate: func() Simulator {
			sim := ebaysim.New(settings)
			return Simulator{sim, &sim.Store, &sim.Faults}
		},
		Connect: func(c Connection) (market.Market, error) {
			return ebay.New(ebay.Options{
				Name: "ebay", ClientID: ebaysim.ClientID, Endpoint: Endpoint, TokenURL: TokenHost + ebaysim.TokenPath, HTTP: c.HTTP, Log: c.Log,
				Secrets: func() (string, string, error) { return c.Secret(ebaysim.ClientSecret), ebaysim.RefreshToken, nil },
			})
		},
	}
}

// Mirakl is a shop at an operator that behaves as the settings say.
func Mirakl(name string, settings miraklsim.Settings) Subject {
	return Subject{
		Name:     name,
		Number:   func(n int) string { return fmt.Sprintf("BQ_%05d-A", n) },
		PageSize: 100,
		Private:  append(strings.Fields(miraklsim.Buyer), miraklsim.APIKey),
		Simulate: func() Simulator {
			sim := miraklsim.New(settings)
			return Simulator{sim, &sim.Store, &sim.Faults}
		},
		Connect: func(c Connection) (market.Market, error) {
			return mirakl.New(mirakl.Options{
				Name: "bq", Endpoint: Endpoint, ShopID: miraklsim.ShopID, HTTP: c.HTTP, Log: c.Log,
				APIKey: func() (string, error) { return c.Secret(miraklsim.APIKey), nil },
			})
		},
	}
}
