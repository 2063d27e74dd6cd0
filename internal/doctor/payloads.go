package doctor

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

// absentKey names no object. How S3 answers for it shows how it will answer for a payload that has expired.
const absentKey = "despatch-doctor-no-such-object"

func (d *Doctor) checkPayloadBucket(ctx context.Context, n *notes, bucket string) {
	out, err := d.Payloads.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: new(absentKey)})
	code := ""
	if answer, answered := errors.AsType[smithy.APIError](err); answered {
		code = answer.ErrorCode()
	} else if err == nil {
		_ = out.Body.Close() // Nothing was read.
	}
	switch {
	case err == nil, code == "NoSuchKey":
		n.ok("the bucket %s answers, and says when a payload is missing", bucket)
	case code == "AccessDenied":
		n.add(Warning, "the bucket "+bucket+" refuses a request for an absent object. Either no payload can be read, or one that has expired cannot be told from one that is refused",
			"allow s3:GetObject on the bucket's objects, and s3:ListBucket on the bucket itself")
	case code == "NoSuchBucket":
		n.add(Failed, "there is no bucket "+bucket, "check queue.payload_buckets")
	default:
		n.add(Failed, "the bucket "+bucket+" cannot be read: "+err.Error(), "check queue.payload_buckets, the network and the AWS credentials")
	}
}
