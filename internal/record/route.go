package record

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// An Order is the one that an entry is about. Beside an error, it holds as much as is known.
type Order struct {
	// Account is nil if it is not known.
	Account *Account
	// Number is empty for a forward account. Beside an error it is empty, or the value that comes nearest.
	Number string
	// Name is the key or the heading that gave Number.
	Name string
	// Channel is the value that picked Account. It is empty if something else did.
	Channel string
	// Claimed is set if the channel or the number points to any account, even where it is not clear which.
	Claimed bool
}

// Forwarded reports whether another program confirms the order.
func (o Order) Forwarded() bool { return o.Account != nil && o.Account.Forward }

// ErrNoOrderNumber means that no value has the form of the only account's order numbers. The caller says so in that marketplace's words.
var ErrNoOrderNumber = errors.New("no order number")

// Order finds the entry's account and order number: by its channel, then by the number's shape, then by the settings, then by the order books.
// It never guesses.
func (e *Entry) Order() (Order, error) {
	if !e.Router.ReadsChannels() {
		return e.orderByShape()
	}
	account, channel, err := e.accountByChannel()
	if err != nil {
		return Order{Claimed: true}, err
	}
	if account != nil {
		return e.orderAt(account, channel)
	}
	order, err := e.orderByShape()
	shapeless := errors.Is(err, ErrNoOrderNumber)
	if err == nil || !shapeless && !order.Claimed {
		return order, err
	}
	if usual := e.usualAccount(); usual != nil && (shapeless || usual.fits(order.Number)) {
		return e.orderAt(usual, Value{})
	}
	if shapeless {
		if takeAll := e.Router.picked(""); len(takeAll) == 1 { // Its channels has *, and no other account's does.
			return e.orderAt(takeAll[0], Value{})
		}
		err = e.fitsNoAccount(order.Number)
	}
	return e.orderByBook(order, err)
}

// usualAccount is the source's own account, or the shop's only one. It is nil if the entry's channel or number points elsewhere.
func (e *Entry) usualAccount() *Account {
	a := e.Router.Account(e.Account)
	if len(e.Router.accounts) == 1 {
		a = e.Router.First()
	}
	if a == nil || e.has(Channel, pointsElsewhere) ||
		!a.Strict && a.IsForeign != nil && e.has(OrderNumber, func(v Value) bool { return a.IsForeign(bareNumber(v.Text)) }) {
		return nil
	}
	return a
}

// pointsElsewhere reports whether a channel that fits no account may be some other place of sale. A store or a source may be only a building or a system.
func pointsElsewhere(v Value) bool {
	vague := isLooseChannel(v) || !v.Mapped && strings.Contains(Letters(v.Name), "store")
	return v.Text != "" && (!vague || otherChannel.MatchString(Letters(v.Text)))
}

// accountByChannel passes over a value that fits no account, such as the store "Leeds". The others must leave one account between them.
func (e *Entry) accountByChannel() (*Account, Value, error) {
	var (
		accounts []*Account
		channel  Value
	)
	for _, v := range e.values[Channel] {
		picked := e.Router.picked(v.Text)
		if v.Text == "" || len(picked) == 0 {
			continue
		}
		if accounts == nil {
			accounts, channel = picked, v
			continue
		}
		both := e.Router.those(func(a *Account) bool { return slices.Contains(accounts, a) && slices.Contains(picked, a) })
		if len(both) == 0 {
			return nil, channel, fmt.Errorf("%s, and %s; send one channel, or %s", describeChannel(channel, accounts), describeChannel(v, picked), e.mappingAdvice(Channel))
		}
		if accounts = both; isLooseChannel(channel) {
			channel = v
		}
	}
	switch len(accounts) {
	case 0:
		return nil, channel, nil
	case 1:
		return accounts[0], channel, nil
	}
	return nil, channel, fmt.Errorf("%s; change their channels setting so that only one fits", describeChannel(channel, accounts))
}

func describeChannel(v Value, accounts []*Account) string {
	return fmt.Sprintf("%s is %s, which fits %s", plain.Quote(v.Name), plain.Quote(v.Text), describeAccounts(accounts))
}

func describeAccounts(accounts []*Account) string {
	if len(accounts) == 1 {
		return "the account " + accounts[0].Name
	}
	return "the accounts " + strings.Join(namesOf(accounts), " and ")
}

// isLooseChannel reports whether a value's name may be that of the system which sent the record, as "source" may.
func isLooseChannel(v Value) bool {
	name := Letters(v.Name)
	return !v.Mapped && (strings.Contains(name, "source") || strings.Contains(name, "platform"))
}

// orderByShape finds the one well-formed order number among the values, since many systems give their own beside it.
func (e *Entry) orderByShape() (Order, error) {
	found, err := e.shapedNumber(e.Router.HasShape)
	order := Order{Number: found.Text, Name: found.Name}
	if err != nil {
		return order, err
	}
	accounts := e.Router.fitting(found.Text)
	if order.Claimed = true; len(accounts) > 1 {
		return order, fmt.Errorf("order %s has the form of the orders of %s, and no order book holds it; %s; or %s",
			found.Text, describeAccounts(accounts), e.channelAdvice(), e.syncAdvice())
	}
	order.Account = accounts[0]
	return order, nil
}

// shapedNumber returns the one value that has a shape. With [ErrNoOrderNumber] it returns the value that comes nearest.
func (e *Entry) shapedNumber(hasShape func(string) bool) (Value, error) {
	values, err := e.texts(OrderNumber)
	if err != nil {
		return Value{}, err
	}
	if !e.message { // Among headings, "Amazon order ID" is better than "Reference".
		values = prefer(values, func(v Value) bool { return hasTier(v.Name, OrderNumber, companyTier) && hasShape(bareNumber(v.Text)) })
	}
	var found, nearest Value
	for _, v := range values {
		number := v.Text
		if !hasShape(number) {
			number = bareNumber(number)
		}
		switch {
		case !hasShape(number):
			if nearest.Text == "" || likeness(v.Text) > likeness(nearest.Text) {
				nearest = v
			}
		case found.Text == "":
			found = Value{Name: v.Name, Text: number}
		case found.Text != number:
			return Value{}, e.disagree(OrderNumber, found, v)
		}
	}
	if found.Text == "" {
		return nearest, ErrNoOrderNumber
	}
	return found, nil
}

// likeness is higher for a long run of digits and hyphens, as marketplaces' numbers are and a shop's own seldom is.
func likeness(text string) int {
	return len(text) - len(strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, text))
}

// orderAt finds the order number of an entry whose channel has picked an account.
func (e *Entry) orderAt(a *Account, channel Value) (Order, error) {
	order := Order{Account: a, Channel: channel.Text, Claimed: true}
	found, err := e.shapedNumber(a.fits)
	if order.Number, order.Name = found.Text, found.Name; !a.Forward && !errors.Is(err, ErrNoOrderNumber) {
		return order, err
	}
	// An account with no shape may have any number, so only a doubtful channel gives way to another account's shape.
	if v, shaped := e.says(OrderNumber, func(v Value) bool { return e.Router.tidy(v.Text) != "" }); shaped && (a.HasShape != nil || isLooseChannel(channel)) {
		return Order{Number: v.Text, Claimed: true}, fmt.Errorf("%s, but %s has the form of the orders of %s; correct one of them, or %s",
			describeChannel(channel, []*Account{a}), plain.Quote(v.Text), describeAccounts(e.Router.fitting(e.Router.tidy(v.Text))), e.mappingAdvice(Channel))
	}
	if a.Forward {
		return Order{Account: a, Channel: channel.Text, Claimed: true}, nil
	}
	if !a.Strict {
		if found, err = e.shapelessNumber(a); err != nil {
			return order, err
		}
	}
	number, err := a.checkNumber(found.Text)
	if err == nil {
		order.Number, order.Name = number, found.Name
	}
	return order, err
}

// otherIdentifier is a name such as customer_id, under which only a value with an order number's shape is taken for one.
var otherIdentifier = whole(`(customer|client|store|merchant|seller)(id|code|number|no|num|nr)|(sales|channel|marketplace|source|platform)(id|code)`)

// shapelessNumber returns the only value that can be an account's order number, where its shape cannot tell it from the shop's own.
func (e *Entry) shapelessNumber(a *Account) (Value, error) {
	namesCompany := func(v Value) bool { return !v.Mapped && hasTier(v.Name, OrderNumber, companyTier) }
	values, err := e.texts(OrderNumber)
	values = slices.DeleteFunc(slices.Clone(values), func(v Value) bool {
		return namesCompany(v) && !strings.Contains(Letters(v.Name), a.Kind) || !v.Mapped && identifiers.get(v.Name, isOtherIdentifier)
	})
	if values = prefer(values, namesCompany); len(values) == 0 {
		return Value{}, err
	}
	found := prefer(values, func(v Value) bool { return !strings.HasPrefix(v.Text, "#") })[0]
	for _, v := range values {
		if strings.TrimPrefix(v.Text, "#") != strings.TrimPrefix(found.Text, "#") { // The values are not shown, since a reference may be a buyer's name.
			return Value{}, fmt.Errorf("%s and %s differ, and either could be the order number at the account %s; %s, or list the other under %s",
				plain.Quote(found.Name), plain.Quote(v.Name), a.Name, e.mappingAdvice(OrderNumber), e.setting("ignore"))
		}
	}
	return found, found.Inexact
}

var identifiers memo[bool]

func isOtherIdentifier(name string) bool { return otherIdentifier.MatchString(Letters(name)) }

func (e *Entry) fitsNoAccount(nearest string) error {
	cause, advice := "there is no order number", e.channelAdvice()
	if nearest != "" {
		cause = plain.Quote(nearest) + " has the form of no account's order numbers"
	}
	if nearest != "" && e.Router.takesAnyNumber() && !e.NamesOtherChannel() {
		cause, advice = cause+", and no order book holds it", advice+"; or "+e.syncAdvice()
	}
	return fmt.Errorf("%s; %s; if no account should have it, leave it out with %s", cause, advice, e.setting("keep"))
}

// channelAdvice says how the entry's channel can come to pick an account.
func (e *Entry) channelAdvice() string {
	if v, found := e.says(Channel, hasText); found {
		return fmt.Sprintf("%s is %s, which fits no account, so add that to the right account's channels", plain.Quote(v.Name), plain.Quote(v.Text))
	}
	advice := "no channel is named, so give an account's name or one of its channels as the channel, or " + e.mappingAdvice(Channel)
	if !e.message {
		advice += ", or set the source's account"
	}
	return advice
}

const miraklOperators = `mirakl|bq$|therange|debenhams`

var (
	miraklOperator = regexp.MustCompile(`^(` + miraklOperators + `)`)
	otherChannel   = regexp.MustCompile(`^(ebay|etsy|shopify|woocommerce|magento|bigcommerce|prestashop|squarespace|wix|onbuy|tiktok|temu|wayfair|walmart|` +
		`manomano|` + miraklOperators + `|notonthehighstreet|kaufland|cdiscount|allegro|zalando|otto$|bolcom|direct$|manual$|web$|website|webshop)`)
)

// NamesOtherChannel reports whether the entry says that its order was placed at a known marketplace or shop which is not served.
// That is not so if a channel only lacks its place in an account's channels, as "eBay UK" may.
func (e *Entry) NamesOtherChannel() bool {
	mayBeServed := func(v Value) bool {
		channel := Letters(v.Text)
		return slices.ContainsFunc(e.Router.accounts, func(a *Account) bool {
			return strings.HasPrefix(channel, Letters(a.Name)) || strings.HasPrefix(channel, a.Kind) || a.Kind == "mirakl" && miraklOperator.MatchString(channel)
		})
	}
	return e.has(Channel, func(v Value) bool { return otherChannel.MatchString(Letters(v.Text)) }) && (!e.Router.ReadsChannels() || !e.has(Channel, mayBeServed))
}
