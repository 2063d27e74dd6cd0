package contract

import (
	"reflect"
	"slices"
	"time"
)

// A golden file has one of these placeholders wherever only the type of a value is promised.
const (
	anyString  = "<string>"
	anyTime    = "<time>" // RFC 3339
	anyDate    = "<date>" // YYYY-MM-DD
	anyNumber  = "<number>"
	anyBoolean = "<boolean>"
)

// typeOnlyFields hold wording, ids, paths, addresses and versions. Everything inside such a field is masked too.
var typeOnlyFields = []string{
	"alerts", "causes", "claim", "detail", "doubt", "error", "fix", "note", "reason", "remedy", "subject", "warnings",
	"dismissed", "feed_id", "feeds", "id",
	"amazon_endpoint", "aws_endpoint", "config", "config_file", "dead_letter_url", "env", "env_file", "export_file",
	"from", "page", "queue_url", "send_example", "source", "to",
	"go", "ledger_format", "version",
}

// mask puts placeholders in a decoded output. Times and dates are always masked, and with typeOnly every value is.
func mask(value any, typeOnly bool) any {
	switch value := value.(type) {
	case map[string]any:
		masked := map[string]any{}
		for name, field := range value {
			// The field "problem" is wording in a reconciliation's finding, but an object in an order.
			_, isText := field.(string)
			masked[name] = mask(field, typeOnly || slices.Contains(typeOnlyFields, name) || name == "problem" && isText)
		}
		return masked
	case []any:
		masked := []any{}
		for _, entry := range value {
			entry = mask(entry, typeOnly)
			// One entry of each shape says all that is promised about a masked list.
			if !typeOnly || !slices.ContainsFunc(masked, func(earlier any) bool { return reflect.DeepEqual(earlier, entry) }) {
				masked = append(masked, entry)
			}
		}
		return masked
	}
	if placeholder := placeholderFor(value); placeholder != "" && (typeOnly || placeholder == anyTime || placeholder == anyDate) {
		return placeholder
	}
	return value
}

// placeholderFor returns the narrowest placeholder that stands for a value, or "" for an object, a list or null.
func placeholderFor(value any) string {
	switch value := value.(type) {
	case string:
		if _, err := time.Parse(time.RFC3339, value); err == nil {
			return anyTime
		}
		if _, err := time.Parse(time.DateOnly, value); err == nil {
			return anyDate
		}
		return anyString
	case float64:
		return anyNumber
	case bool:
		return anyBoolean
	}
	return ""
}
