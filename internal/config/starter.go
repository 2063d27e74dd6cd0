package config

import (
	"bytes"
	"cmp"
	_ "embed"
	"strconv"
	"text/template"

	"github.com/despatchfeed/despatch/internal/market/amazon"
)

// What the starter file holds in place of a value that was not given. RequireServices refuses these.
const (
	placeholderQueueURL = "https://sqs.eu-west-2.amazonaws.com/000000000000/YOUR-QUEUE"
	placeholderSellerID = "YOUR-SELLER-ID"
	placeholderClientID = "YOUR-CLIENT-ID"
)

//go:embed starter.yaml.tmpl
var starter string

// A Setup is what `despatch init` has been told. All of it is optional.
type Setup struct {
	QueueURL                        string
	SellerID, ClientID, Marketplace string
	OtherMarketplaces               []string
	EbayClientID                    string
	Mirakl, Forward                 []NamedURL
}

// A NamedURL is an account's name, with its endpoint or its queue.
type NamedURL struct{ Name, URL string }

// Starter is the commented file that `despatch init` writes. It has an Amazon account unless s names only other marketplaces.
func Starter(s Setup) []byte {
	file := struct {
		Setup
		HasAmazon bool
		Timezone  string
	}{Setup: s}
	file.HasAmazon = s.SellerID+s.ClientID+s.Marketplace != "" || len(s.OtherMarketplaces) > 0 || s.EbayClientID == "" && len(s.Mirakl) == 0
	file.QueueURL, file.Marketplace = cmp.Or(s.QueueURL, placeholderQueueURL), cmp.Or(s.Marketplace, "UK")
	file.SellerID, file.ClientID = cmp.Or(s.SellerID, placeholderSellerID), cmp.Or(s.ClientID, placeholderClientID)
	// The schedule then keeps the home marketplace's hours, and its cut-off stays where it was.
	if home, _ := amazon.FindMarketplace(file.Marketplace); home.Zone != defaults().Timezone {
		file.Timezone = home.Zone
	}
	var text bytes.Buffer
	form := template.Must(template.New("").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(starter))
	if err := form.Execute(&text, file); err != nil {
		panic(err) // The template is a constant, and memory cannot fail to be written.
	}
	return text.Bytes()
}
