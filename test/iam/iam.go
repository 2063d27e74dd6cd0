// Package iam tells the tests of the deployed policy which permission a call needs.
package iam

import "strings"

// Action is the IAM action that permits one of a service's calls.
func Action(service, call string) string {
	if service == "s3" && call == "ListObjectsV2" {
		return "s3:ListBucket"
	}
	return service + ":" + strings.TrimSuffix(call, "Batch")
}

// KeyActions are what SQS asks of KMS in the sender's name, when the queue is encrypted under a key of one's own.
func KeyActions() []string { return []string{"kms:Decrypt", "kms:GenerateDataKey"} }
