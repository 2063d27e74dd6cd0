// Package sqsurl reads the URLs of SQS queues.
package sqsurl

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var regionName = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)

// Region is the AWS region in the host of a queue's URL, or "" if it names none.
func Region(queueURL string) string {
	u, err := url.Parse(queueURL)
	if err != nil {
		return ""
	}
	labels := strings.Split(strings.ToLower(u.Hostname()), ".")
	for i, label := range labels {
		// sqs.REGION.amazonaws.com and its private forms, or the older REGION.queue.amazonaws.com.
		current := i > 0 && (labels[i-1] == "sqs" || labels[i-1] == "sqs-fips")
		if regionName.MatchString(label) && (current || slices.Index(labels, "queue") == i+1) {
			return label
		}
	}
	return ""
}
