package config

import (
	"cmp"
	_ "embed"
	"fmt"
)

// What the starter file holds in place of a value that was not given. RequireServices refuses these.
const (
	placeholderQueueURL = "https://sqs.eu-west-2.amazonaws.com/000000000000/YOUR-QUEUE"
	placeholderSellerID = "YOUR-SELLER-ID"
	placeholderClientID = "YOUR-CLIENT-ID"
)

//go:embed starter.yaml.tmpl
var starter string

// Starter is the commented file that `despatch init` writes. An empty argument gets a placeholder.
func Starter(queueURL, sellerID, clientID string) []byte {
	return fmt.Appendf(nil, starter,
		cmp.Or(queueURL, placeholderQueueURL), cmp.Or(sellerID, placeholderSellerID), cmp.Or(clientID, placeholderClientID))
}
