package awssim_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

func TestAnObjectComesBackAsItWasPut(t *testing.T) {
	r := newRig(t, 1, "q", healthy)
	client, bucket, key := r.server.S3(), "exports", "leeds/a day.csv"
	_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader("a,b\r\n")})
	r.must(err)
	out, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	r.must(err)
	defer out.Body.Close()
	body, err := io.ReadAll(out.Body)
	r.must(err)
	equal(t, "body", string(body), "a,b\r\n")

	_, err = client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: new("other")})
	r.refused(err, "NoSuchKey")
	_, err = client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: new("other"), Key: &key})
	r.refused(err, "NoSuchBucket")
}

func TestAListingComesInPagesByPrefixAndFolder(t *testing.T) {
	r := newRig(t, 1, "q", healthy)
	for _, key := range []string{"in/a", "in/b/1", "in/b/2", "in/c", "out/d"} {
		r.server.PutObject("exports", key, nil)
	}
	pages := s3.NewListObjectsV2Paginator(r.server.S3(), &s3.ListObjectsV2Input{
		Bucket: new("exports"), Prefix: new("in/"), Delimiter: new("/"), MaxKeys: new(int32(2)),
	})
	var listed [][]string
	for pages.HasMorePages() {
		page, err := pages.NextPage(t.Context())
		r.must(err)
		var names []string
		for _, o := range page.Contents {
			names = append(names, *o.Key)
		}
		for _, folder := range page.CommonPrefixes {
			names = append(names, *folder.Prefix)
		}
		listed = append(listed, names)
	}
	equal(t, "pages", fmt.Sprint(listed), "[[in/a in/b/] [in/c]]")
}

func TestWhatIsPublishedToSNSIsKept(t *testing.T) {
	r := newRig(t, 1, "q", healthy)
	client, want := sns.NewFromConfig(r.server.Config()), awssim.Notification{TopicARN: "arn", Subject: "Late", Message: "a & b"}
	_, err := client.Publish(t.Context(), &sns.PublishInput{TopicArn: &want.TopicARN, Subject: &want.Subject, Message: &want.Message})
	r.must(err)
	_, err = client.Publish(t.Context(), &sns.PublishInput{TopicArn: &want.TopicARN, Subject: new(strings.Repeat("x", 101)), Message: &want.Message})
	r.refused(err, "InvalidParameter")
	equal(t, "published", fmt.Sprint(r.server.Published()), fmt.Sprint([]awssim.Notification{want}))
}
