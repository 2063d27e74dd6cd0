package warehouse

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/despatchfeed/despatch/internal/warehouse/table"
)

// Objects is the part of S3 that a source uses. *s3.Client satisfies it.
type Objects interface {
	GetObject(context.Context, *s3.GetObjectInput, ...func(*s3.Options)) (*s3.GetObjectOutput, error)
	ListObjectsV2(context.Context, *s3.ListObjectsV2Input, ...func(*s3.Options)) (*s3.ListObjectsV2Output, error)
}

// fetchTimeout bounds a listing, a download or a query.
const fetchTimeout = 2 * time.Minute

const wildcards = "*?["

func isPattern(name string) bool { return strings.ContainsAny(name, wildcards) }

func bucketAndKey(url string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
	return bucket, key
}

func (s *Source) listObjects(ctx context.Context, url string, since time.Time) ([]string, error) {
	if s.objects == nil {
		return nil, errors.New("there is no S3 client")
	}
	bucket, pattern := bucketAndKey(url)
	if !isPattern(pattern) {
		return []string{url}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	prefix := pattern[:strings.IndexAny(pattern, wildcards)]
	var urls []string
	for pages := s3.NewListObjectsV2Paginator(s.objects, &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			key := aws.ToString(object.Key)
			matches, err := path.Match(pattern, key)
			if err != nil {
				return nil, err
			}
			old := object.LastModified != nil && object.LastModified.Before(since)
			if matches && !old && !strings.HasSuffix(key, "/") && !workInProgress.MatchString(path.Base(key)) {
				urls = append(urls, "s3://"+bucket+"/"+key)
			}
		}
	}
	return urls, nil
}

// openObject downloads to a temporary file. An object appears whole, so there is nothing to wait for.
func (s *Source) openObject(ctx context.Context, url string) (*file, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	bucket, key := bucketAndKey(url)
	object, err := s.objects.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if errors.As(err, new(*types.NoSuchKey)) {
		return nil, errAbsent
	}
	if err != nil {
		return nil, err
	}
	defer object.Body.Close()
	if aws.ToInt64(object.ContentLength) > table.MaxFile {
		return nil, table.ErrTooLarge
	}
	spool, err := os.CreateTemp("", "despatch-export-")
	if err != nil {
		return nil, err
	}
	discard := func() {
		spool.Close()
		os.Remove(spool.Name())
	}
	size, err := io.Copy(spool, io.LimitReader(object.Body, table.MaxFile+1))
	if err != nil {
		discard()
		return nil, err
	}
	return &file{SectionReader: io.NewSectionReader(spool, 0, size), changed: aws.ToTime(object.LastModified), close: discard}, nil
}
