package buckets_test

import (
	"io"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/despatchfeed/despatch/internal/buckets"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

func TestEachBucketIsReadInItsOwnRegionAfterOneRedirect(t *testing.T) {
	cloud := awssim.New(1)
	regions := map[string]string{"london": awssim.Region, "ireland": "eu-west-1", "virginia": "us-east-1"}
	for bucket, region := range regions {
		cloud.ConfigureBucket(bucket, awssim.BucketConfig{Region: region})
		cloud.PutObject(bucket, "key", []byte(bucket))
	}
	if _, err := cloud.S3().ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new("ireland")}); err == nil || !strings.Contains(err.Error(), "PermanentRedirect") {
		t.Fatalf("the SDK alone got %v, so this shows nothing", err)
	}

	client := buckets.NewClient(cloud.Config())
	for range 2 {
		for bucket := range regions {
			out, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: new("key")})
			if err != nil {
				t.Fatal(err)
			}
			if body, _ := io.ReadAll(out.Body); string(body) != bucket {
				t.Errorf("%s gave %q", bucket, body)
			}
		}
	}
	if calls := cloud.Calls()["GetObject"]; calls != 6+2 {
		t.Errorf("%d calls, want six and two redirects", calls)
	}

	listing, err := buckets.NewClient(cloud.Config()).ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new("ireland")})
	if err != nil || len(listing.Contents) != 1 {
		t.Errorf("got %+v, %v", listing, err)
	}
}
