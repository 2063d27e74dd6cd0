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

// Implied lists what a service checks besides an action, though despatch makes no such call.
func Implied(action string) []string {
	switch action {
	case "sqs:SendMessage": // SQS asks these of KMS in the caller's name, if the queue has a key of one's own.
		return []string{"kms:Decrypt", "kms:GenerateDataKey"}
	case "sqs:ReceiveMessage":
		return []string{"kms:Decrypt"}
	case "s3:GetObject": // S3 says that an object is missing only to a caller who may list the bucket.
		return []string{"kms:Decrypt", "s3:ListBucket"}
	}
	return nil
}
