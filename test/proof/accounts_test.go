package proof

import (
	"cmp"
	"net/http"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/test/world"
)

// drawChannels leaves half of the evenings to Amazon's home marketplace alone. On two in five of the others, one account gets no healthy minutes.
func (e *evening) drawChannels() {
	for mixed := e.chance(0.5); mixed && len(e.setup.Channels) == 0; {
		for _, c := range world.EveryChannel {
			if e.chance(0.45) {
				e.setup.Channels = append(e.setup.Channels, c)
			}
		}
	}
	e.channels = append([]world.Channel{world.Amazon}, e.setup.Channels...)
	if len(e.channels) > 1 && e.chance(0.4) {
		e.unhealthy = pick(e, e.channels...).Account()
	}
	e.drawUnknownFacts()
}

// drawUnknownFacts picks one of the plausible answers wherever a marketplace's documents are silent.
func (e *evening) drawUnknownFacts() {
	maybe := func() bool { return e.chance(0.3) }
	amazon := &e.setup.Market
	amazon.AcceptWrongMarketplace, amazon.RefuseOtherMarketplacesInFeed, amazon.EmptySearchOfSeveral = maybe(), maybe(), maybe()
	e.setup.Ebay = ebaysim.Settings{
		OrderLag: pick(e, 0, e.upTo(2*time.Minute)), ClockSkew: pick(e, 0, e.upTo(4*time.Minute)-2*time.Minute), TokenLife: pick(e, 0, 20*time.Minute),
		Repeat:    pick(e, ebaysim.RepeatAdds, ebaysim.RepeatIgnored, ebaysim.RepeatAsksForPut, ebaysim.RepeatConflicts),
		Split:     pick(e, ebaysim.SplitInProgress, ebaysim.SplitNotStarted, ebaysim.SplitFulfilled),
		UnknownID: pick(e, ebaysim.UnknownAbsent, ebaysim.UnknownWarns, ebaysim.UnknownFails400, ebaysim.UnknownFails404),
		Carriers:  pick(e, nil, nil, []string{"RoyalMail"}), MostFulfilments: pick(e, 0, 2),

		ProxyFaults: maybe(), RefuseSecondNumber: maybe(), RefuseCancelled: maybe(), RefuseEarlyDates: maybe(), BareNotFound: maybe(),
		OpaqueIDs: maybe(), HideQuantities: maybe(), NewestFirst: maybe(), RefuseOffsetPastEnd: maybe(), QuotaIn200: maybe(),
	}
	e.setup.Mirakl = miraklsim.Settings{
		OrderLag: pick(e, 0, e.upTo(2*time.Minute)), RetryAfter: pick(e, 0, e.upTo(2*time.Minute)), ReadInterval: pick(e, 0, 0, 5*time.Second),
		ConfigurationStatus: pick(e, 0, 0, http.StatusForbidden, http.StatusNotFound),

		ProxyFaults: maybe(), OnlyListedCarriers: maybe(), ClaimsShipments: maybe(), ListsShipments: maybe(), OnlyPrepares: maybe(),
		RefuseCorrections: maybe(), RefuseNameAlone: maybe(), RequireTracking: maybe(), NetQuantities: maybe(), NoNumberForShipments: maybe(),
	}
}

// operator is nil unless the channel is a Mirakl operator of this evening's.
func (e *evening) operator(c world.Channel) *miraklsim.Server {
	return map[world.Channel]*miraklsim.Server{world.BQ: e.BQ, world.Decathlon: e.Decathlon}[c]
}

// expectManyProcesses is for an evening with a restart or a command, since one process cannot know what another was asked to wait.
func (e *evening) expectManyProcesses() {
	for _, c := range e.channels {
		if operator := e.operator(c); operator != nil {
			operator.Change(func(s *miraklsim.Settings) { s.ManyClients = true })
		}
	}
}

// drawAccountsTrouble gives faults to the unhealthy account, or else to one drawn by lot, and sometimes to others as well.
// The rest are left well, so that a delay there can only be another's doing.
func (e *evening) drawAccountsTrouble() {
	troubled := cmp.Or(e.unhealthy, pick(e, e.channels...).Account())
	for _, c := range e.channels {
		if c.Account() != troubled && e.chance(0.75) {
			continue
		}
		switch c {
		case world.Germany: // It has Amazon's.
		case world.Amazon:
			e.drawAmazonTrouble()
		case world.Ebay:
			e.drawEbayTrouble()
		case world.BQ, world.Decathlon:
			e.drawMiraklTrouble(c)
		case world.Shop:
			e.drawForwardTrouble()
		}
	}
}

func (e *evening) drawEbayTrouble() {
	reads, write := []string{"getOrders", "getOrder", "getShippingFulfillments"}, []string{"createShippingFulfillment"}
	e.drawFaults(world.Ebay, nil, []string{"token"}, reads, reads[2:], write, write)
	for e.chance(0.3) {
		e.at(e.duringWork(), e.Ebay.ExpireTokens)
	}
	e.drawLockout(world.Ebay, "the quota is spent", func(on bool) { e.Ebay.Change(func(s *ebaysim.Settings) { s.QuotaSpent = on }) })
	e.drawLockout(world.Ebay, "the seller is suspended", func(on bool) { e.Ebay.Change(func(s *ebaysim.Settings) { s.Suspended = on }) })
	bySeller := e.chance(0.5)
	e.drawLockout(world.Ebay, "tokens are refused", func(on bool) {
		e.Ebay.Change(func(s *ebaysim.Settings) { s.ConsentEnded, s.SecretRevoked = on && bySeller, on && !bySeller })
		e.Ebay.ExpireTokens()
	})
}

func (e *evening) drawMiraklTrouble(c world.Channel) {
	operator, writes := e.operator(c), []string{"OR23", "OR24", "ST01", "ST23", "ST24"}
	e.drawFaults(c, nil, []string{"OR11"}, []string{"ST11"}, []string{"PC01", "SH21"}, []string{"OR24", "ST24"}, writes, writes)
	e.drawLockout(c, "the key is revoked", func(on bool) { operator.Change(func(s *miraklsim.Settings) { s.KeyRevoked = on }) })
	if c.Account() == e.unhealthy && e.chance(0.3) { // Ten minutes are too few for many parcels at this pace.
		e.Note("%s allows one read a minute", c)
		operator.Change(func(s *miraklsim.Settings) { s.ReadInterval = time.Minute })
	}
}

func (e *evening) drawForwardTrouble() {
	e.drawFaults(world.Shop, nil)
	e.drawLockout(world.Shop, "its queue's key is refused", func(on bool) { e.Forwarded.BreakKey(map[bool]string{true: "KmsAccessDenied"}[on]) })
}
