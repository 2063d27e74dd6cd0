package markettest

import (
	"fmt"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
)

// Subjects lists every kind of account that despatch confirms orders for.
func Subjects() []Subject { return []Subject{Amazon(nil)} }

// Amazon is a UK account. configure, unless nil, changes the client's options.
func Amazon(configure func(*amazon.Options)) Subject {
	return Subject{
		Name:    "Amazon",
		Number:  func(n int) string { return fmt.Sprintf("203-0000000-%07d", n) },
		Private: []string{amazonsim.ClientSecret, amazonsim.RefreshToken}, // The client never asks for a buyer's details.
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
