package sqsdrain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	maxPayloadBytes  = 64 << 20
	maxKeyBytes      = 1024
	downloadTimeout  = time.Minute
	pointerAttribute = "S3MessageBodyKey" // "(bucket)key", from the Node.js extended client
)

// ObjectGetter is the part of *s3.Client that an Unwrapper calls.
type ObjectGetter interface {
	GetObject(context.Context, *s3.GetObjectInput, ...func(*s3.Options)) (*s3.GetObjectOutput, error)
}

type pointer struct {
	Bucket string `json:"s3BucketName"`
	Key    string `json:"s3Key"`
}

// String is safe to print, whatever the message held.
func (p pointer) String() string { return fmt.Sprintf("%.200q", "s3://"+p.Bucket+"/"+p.Key) }

// openPointer reads ["some.class.S3Pointer", {…}], or the object alone. Alone, it must hold
// nothing else: a payload may well mention an S3 object of its own.
func openPointer(body []byte) *envelope {
	var pair []json.RawMessage
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &pair) == nil && len(pair) == 2 && strings.HasSuffix(unquote(pair[0]), "S3Pointer") {
		body = pair[1]
	} else if json.Unmarshal(body, &fields) != nil || len(fields) > 2 {
		return nil
	}
	var p pointer
	if json.Unmarshal(body, &p) != nil || p.Bucket == "" {
		return nil
	}
	return &envelope{pointer: &p}
}

func attributePointer(location string) (*envelope, error) {
	rest, opened := strings.CutPrefix(location, "(")
	bucket, key, closed := strings.Cut(rest, ")")
	if !opened || !closed {
		return nil, fmt.Errorf("%w: attribute %s is %.200q, not (bucket)key", ErrUnreadable, pointerAttribute, location)
	}
	return &envelope{pointer: &pointer{bucket, key}}, nil
}

func (u Unwrapper) fetch(ctx context.Context, p pointer) (string, error) {
	switch {
	case !slices.Contains(u.Buckets, p.Bucket):
		return "", fmt.Errorf("%w: it points to %s, whose bucket is not among the allowed payload buckets", ErrUnreadable, p)
	case u.S3 == nil:
		return "", fmt.Errorf("fetch payload %s: the Unwrapper has no S3 client", p)
	case p.Key == "" || len(p.Key) > maxKeyBytes:
		return "", fmt.Errorf("%w: it points to %s, which is no valid key", ErrUnreadable, p)
	}
	var payload string
	again := briefly(func(err error) bool { return passing(err) && !errors.Is(err, ErrUnreadable) })
	err := retry(ctx, again, func(context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, downloadTimeout) // longer than a call is given
		defer cancel()
		payload, err = u.download(ctx, p)
		return err
	})
	// A refusal is not the message's fault: it is mended by granting access.
	switch code := errorCode(err); {
	case code == "NoSuchKey" || code == "NoSuchBucket":
		return "", fmt.Errorf("%w: it points to %s, which does not exist", ErrUnreadable, p)
	case err != nil && !passing(err):
		return "", refused{fmt.Errorf("S3 refuses the payload %s; check that the credentials have s3:GetObject on it (and kms:Decrypt, if it has a KMS key), "+
			"and s3:ListBucket on its bucket, without which an object that no longer exists is refused too: %w", p, err)}
	case err != nil && !errors.Is(err, ErrUnreadable):
		return "", fmt.Errorf("fetch payload %s: %w", p, err)
	}
	return payload, err
}

func (u Unwrapper) download(ctx context.Context, p pointer) (string, error) {
	out, err := u.S3.GetObject(ctx, &s3.GetObjectInput{Bucket: &p.Bucket, Key: &p.Key}, func(o *s3.Options) {
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		o.DisableLogOutputChecksumValidationSkipped = true
	})
	if err != nil {
		return "", err
	}
	defer out.Body.Close()
	var payload strings.Builder
	size := aws.ToInt64(out.ContentLength)
	if size <= maxPayloadBytes {
		payload.Grow(int(max(size, 0)))
		if size, err = io.Copy(&payload, io.LimitReader(out.Body, maxPayloadBytes+1)); err != nil {
			return "", err
		}
	}
	if size > maxPayloadBytes {
		return "", fmt.Errorf("%w: it points to %s, which is over the limit of %d MiB", ErrUnreadable, p, maxPayloadBytes>>20)
	}
	return payload.String(), nil
}
