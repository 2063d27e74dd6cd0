package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/market/mirakl"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A shopReader is the [Marketplace] of a Mirakl account.
type shopReader interface {
	Shop(ctx context.Context) (mirakl.Shop, error)
}

func (a account) checkShop(ctx context.Context, n *notes) {
	reader, ok := a.market.(shopReader)
	if !ok {
		return
	}
	shop, err := reader.Shop(ctx)
	if !a.answered(n, err) {
		return
	}
	name, parts := fmt.Sprintf("shop %d, %s", shop.ID, plain.Quote(shop.Name)), "takes only whole orders, so a part waits for the rest"
	if shop.Shipments {
		parts = "takes part shipments"
	}
	n.ok("the key is for %s; the operator %s", name, parts)
	if a.ShopID != 0 && a.ShopID != shop.ID {
		n.add(Misconfigured, fmt.Sprintf("%s is %d, but the operator answers for shop %d", a.Key("shop_id"), a.ShopID, shop.ID), "mend that setting, or use that shop's own API key")
	}
	if shop.State != "OPEN" && shop.State != "" {
		n.add(Warning, "the shop's state is "+shop.State+", so the operator may refuse confirmations", "see the operator's portal for the reason")
	}
	n.check = "carriers"
	a.checkCarriers(n, shop)
}

func (a account) checkCarriers(n *notes, shop mirakl.Shop) {
	names := make([]string, len(shop.Carriers))
	for i, carrier := range shop.Carriers {
		names[i] = carrier.String()
	}
	var lacking []string
	for _, name := range slices.Sorted(maps.Keys(a.Carriers)) {
		if !slices.ContainsFunc(shop.Carriers, func(c mirakl.Carrier) bool { return c.Code == a.Carriers[name] }) {
			lacking = append(lacking, fmt.Sprintf("%s (for %s)", plain.Quote(a.Carriers[name]), name))
		}
	}
	if len(lacking) > 0 {
		fix := "remove them from " + a.Key("carriers") + ", since the operator lists no carriers"
		if len(names) > 0 {
			fix = "in " + a.Key("carriers") + ", use the operator's own codes: " + strings.Join(names, ", ")
		}
		n.add(Misconfigured, "the operator has no carrier with the code "+strings.Join(lacking, " or ")+", so it would refuse those parcels", fix)
		return
	}
	others := "takes others by name"
	if shop.OnlyListedCarriers {
		others = "refuses any other"
	}
	n.ok("the operator lists %s and %s", plain.Count(len(names), "carrier"), others)
}
