// Package buckets reads S3 buckets in any region. The SDK calls only its client's region, and does not follow S3's redirect.
package buckets

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// A Client learns each bucket's region from the first call that S3 turns away, and remembers it. It is safe for concurrent use.
type Client struct {
	s3 *s3.Client

	mu      sync.Mutex
	regions map[string]string // by bucket
}

// NewClient calls nothing. With an endpoint of its own, such as the sandbox's, it puts the bucket in the path.
func NewClient(cfg aws.Config) *Client {
	return &Client{s3: s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil }), regions: map[string]string{}}
}

// GetObject is the SDK's, in the bucket's region.
func (c *Client) GetObject(ctx context.Context, in *s3.GetObjectInput, options ...func(*s3.Options)) (out *s3.GetObjectOutput, err error) {
	err = c.inRegionOf(aws.ToString(in.Bucket), options, func(options []func(*s3.Options)) error {
		out, err = c.s3.GetObject(ctx, in, options...)
		return err
	})
	return out, err
}

// ListObjectsV2 is the SDK's, in the bucket's region.
func (c *Client) ListObjectsV2(ctx context.Context, in *s3.ListObjectsV2Input, options ...func(*s3.Options)) (out *s3.ListObjectsV2Output, err error) {
	err = c.inRegionOf(aws.ToString(in.Bucket), options, func(options []func(*s3.Options)) error {
		out, err = c.s3.ListObjectsV2(ctx, in, options...)
		return err
	})
	return out, err
}

// inRegionOf makes a call, and makes it once more if the error says that the bucket is in another region.
func (c *Client) inRegionOf(bucket string, options []func(*s3.Options), call func([]func(*s3.Options)) error) error {
	c.mu.Lock()
	region, known := c.regions[bucket]
	c.mu.Unlock()
	if !known {
		region = c.s3.Options().Region
	}
	options = append(slices.Clip(options), func(o *s3.Options) { o.Region = region })
	err := call(options)
	reply, answered := errors.AsType[*awshttp.ResponseError](err)
	if !answered || reply.Response == nil || reply.Response.Response == nil {
		return err
	}
	named := reply.Response.Header.Get("X-Amz-Bucket-Region")
	if named == "" || named == region {
		return err
	}
	region = named
	c.mu.Lock()
	c.regions[bucket] = region
	c.mu.Unlock()
	return call(options)
}
