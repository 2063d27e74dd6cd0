//go:build independent

package independent_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// A moto is one account on a server of its own.
type moto struct {
	t        *testing.T
	endpoint string
	sqs      *sqs.Client
}

func startMoto(t *testing.T) moto {
	endpoint := startServer(t, "moto", "moto_server", "-H", "127.0.0.1", "-p")
	return moto{t, endpoint, sqs.NewFromConfig(awsConfig(endpoint))}
}

// queueURL asks, since the stack's own output names AWS's real host.
func (m moto) queueURL(name string) string {
	m.t.Helper()
	out, err := m.sqs.GetQueueUrl(m.t.Context(), &sqs.GetQueueUrlInput{QueueName: &name})
	check(m.t, err)
	return *out.QueueUrl
}

func (m moto) putInNewBucket(bucket, key, text string) {
	m.t.Helper()
	client := s3.NewFromConfig(awsConfig(m.endpoint), func(o *s3.Options) { o.UsePathStyle = true })
	_, err := client.CreateBucket(m.t.Context(), &s3.CreateBucketInput{Bucket: &bucket,
		CreateBucketConfiguration: &s3types.CreateBucketConfiguration{LocationConstraint: region}})
	check(m.t, err)
	_, err = client.PutObject(m.t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(text)})
	check(m.t, err)
}

// The evening uses every feature that calls AWS, so that the calls can be held against the policy.
func TestAnEveningOnTheTemplatesStackUsesItsWholePolicyAndNoMore(t *testing.T) {
	t.Parallel()
	m := startMoto(t)
	outputs := m.createStack("despatches", map[string]string{"ExportBucket": "exports", "PayloadBucket": "payloads", "ForwardQueueArns": queueARN("shop")})
	shopQueue := createQueue(t, m.sqs, "shop")
	queue, deadLetters := m.queueURL("despatches"), m.queueURL("despatches-dead-letters")
	if q := expectDepth(t, m.sqs, queue, 0); q.Wait != 20*time.Second || !strings.HasSuffix(q.DeadLetterARN, ":despatches-dead-letters") {
		t.Errorf("the template made %+v", q)
	}

	calls := record(t, m.endpoint)
	s := newShop(t, calls.url, fmt.Sprintf(`
queue: {url: %q, wait: 1s, visibility: 1m, payload_buckets: [payloads]}
warehouse: [{file: "s3://exports/despatches-{date}*.csv"}]
alerts: {sns_topic_arn: %q}
accounts: {shop: {kind: forward, channels: [Shopify], queue_url: %q}}`, queue, outputs["TopicArn"], shopQueue))

	messages := s.sell(50)
	m.putInNewBucket("payloads", "large", messages[0])
	messages[0] = `["software.amazon.payloadoffloading.PayloadS3Pointer", {"s3BucketName": "payloads", "s3Key": "large"}]`
	send(t, m.sqs, queue, append(messages, "not a parcel"))
	const shopMessage = `{"channel": "Shopify", "order_number": "#1001", "carrier": "DPD", "tracking_number": "15509999999999"}`
	_, err := m.sqs.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: &queue, MessageBody: new(shopMessage), MessageAttributes: everyKindOfAttribute})
	check(t, err)
	// Yesterday, which is over whatever the time is now.
	day := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	m.putInNewBucket("exports", "despatches-"+day+".csv",
		fmt.Sprintf("Order number,Carrier,Tracking number\n%s,%s,%s\n", s.parcels[0].Order, s.parcels[0].Carrier, s.parcels[0].Tracking))

	s.despatch(3, "run", "--dry-run") // it releases, where a run may not need to
	expectDepth(t, m.sqs, shopQueue, 0)
	s.run(3, totals{Received: 52, Deleted: 51, DeadLettered: 1, Forwarded: 1})
	if copies := takeCopies(t, m.sqs, shopQueue); !slices.Equal(copies[""], []string{shopMessage}) {
		t.Errorf("the shop's queue has %q", copies)
	}
	s.expectAllConfirmedOnceInOneFeed()
	expectDepth(t, m.sqs, queue, 0)
	expectDepth(t, m.sqs, deadLetters, 1)
	s.despatch(0, "reconcile", "--date", day)
	s.despatch(3, "doctor") // it objects to a schedule with no reconciliation

	if used, allowed := calls.permissions(), m.permissions(outputs); !slices.Equal(used, allowed) {
		t.Errorf("the binary used\n  %s\nand the policy allows\n  %s", strings.Join(used, "\n  "), strings.Join(allowed, "\n  "))
	}
}

func TestForAnExistingQueueTheTemplateAddsNoneAndGrantsThatOne(t *testing.T) {
	t.Parallel()
	m := startMoto(t)
	// Both are named, since moto cannot leave a statement out of a policy.
	outputs := m.createStack("guard", map[string]string{"ExistingQueueName": "old.fifo", "ExistingDeadLetterQueueName": "old-dead.fifo"})

	queues, err := m.sqs.ListQueues(t.Context(), &sqs.ListQueuesInput{})
	check(t, err)
	if len(queues.QueueUrls) > 0 {
		t.Errorf("the stack made %q", queues.QueueUrls)
	}
	granted := map[string]bool{}
	for _, permission := range m.permissions(outputs) {
		_, resource, _ := strings.Cut(permission, " ")
		granted[resource] = true
	}
	if want := map[string]bool{queueARN("old.fifo"): true, queueARN("old-dead.fifo"): true, outputs["TopicArn"]: true}; !maps.Equal(granted, want) {
		t.Errorf("the policy covers %v, want %v", granted, want)
	}
}
