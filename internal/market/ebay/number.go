package ebay

import "regexp"

var orderNumber = regexp.MustCompile(`^\d{2}-\d{5}-\d{5}$`)

// IsOrderNumber reports whether s has the usual shape of an eBay order number, such as 03-12345-67890.
// eBay does not promise that shape, so it serves only to route a record that names no channel.
func IsOrderNumber(s string) bool { return orderNumber.MatchString(s) }
