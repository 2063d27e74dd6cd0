//go:build independent

package independent_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/sqsdrain"
	"github.com/despatchfeed/despatch/test/iam"
)

var everyKindOfAttribute = map[string]types.MessageAttributeValue{
	"Label":   {DataType: new("Binary.png"), BinaryValue: []byte{0, 0xff, 0x89}},
	"Weight":  {DataType: new("Number"), StringValue: new("15")},
	"Channel": {DataType: new("String.name"), StringValue: new("Shopify")},
}

func createQueue(t *testing.T, client *sqs.Client, name string, options ...func(*sqs.Options)) (url string) {
	t.Helper()
	in := &sqs.CreateQueueInput{QueueName: &name}
	if strings.HasSuffix(name, ".fifo") {
		in.Attributes = map[string]string{"FifoQueue": "true"}
	}
	out, err := client.CreateQueue(t.Context(), in, options...)
	check(t, err)
	return *out.QueueUrl
}

// openParcels opens a new queue of 12 messages. On a FIFO queue, message n is in the group n mod 3.
func openParcels(t *testing.T, client *sqs.Client, name string) *sqsdrain.Hold {
	t.Helper()
	source := createQueue(t, client, name)
	for n := range 12 {
		in := &sqs.SendMessageInput{QueueUrl: &source, MessageBody: new(fmt.Sprint("Zoë ", n)), MessageAttributes: everyKindOfAttribute}
		if strings.HasSuffix(name, ".fifo") {
			in.MessageGroupId, in.MessageDeduplicationId = new(fmt.Sprint(n%3)), new(fmt.Sprint(n))
		}
		_, err := client.SendMessage(t.Context(), in)
		check(t, err)
	}
	hold, err := sqsdrain.Open(t.Context(), client, source, sqsdrain.Options{Wait: time.Second})
	check(t, err)
	return hold
}

func closeHold(t *testing.T, hold *sqsdrain.Hold) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check(t, hold.Close(ctx))
}

func drain(t *testing.T, hold *sqsdrain.Hold) (ids []string) {
	t.Helper()
	_, err := hold.Drain(t.Context(), func(messages []sqsdrain.Message) error {
		for _, m := range messages {
			ids = append(ids, m.ID)
		}
		return nil
	})
	check(t, err)
	return ids
}

func forwardAll(t *testing.T, hold *sqsdrain.Hold, target string, ids []string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	copied, err := hold.Forward(ctx, target, ids)
	if err != nil || len(copied) != len(ids) || len(ids) == 0 {
		t.Fatalf("%d of %d messages were forwarded: %v", len(copied), len(ids), err)
	}
}

// takeCopies empties a queue, checks each message's attributes, and returns the bodies by group.
func takeCopies(t *testing.T, client *sqs.Client, queueURL string) map[string][]string {
	t.Helper()
	groups := map[string][]string{}
	for {
		out, err := client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &queueURL, MessageAttributeNames: []string{"All"},
			MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll}})
		check(t, err)
		if len(out.Messages) == 0 {
			return groups
		}
		m := out.Messages[0]
		if !reflect.DeepEqual(m.MessageAttributes, everyKindOfAttribute) {
			t.Errorf("%s has the attributes %+v", *m.Body, m.MessageAttributes)
		}
		group := m.Attributes["MessageGroupId"]
		groups[group] = append(groups[group], *m.Body)
		_, err = client.DeleteMessage(t.Context(), &sqs.DeleteMessageInput{QueueUrl: &queueURL, ReceiptHandle: m.ReceiptHandle})
		check(t, err)
	}
}

func TestMessagesForwardedTwiceReachAFIFOQueueOnceUnchangedAndInOrder(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) string{
		"fauxqs": startFauxqs,
		"moto":   func(t *testing.T) string { return startMoto(t).endpoint },
	} {
		t.Run(name, func(t *testing.T) {
			client := sqs.NewFromConfig(awsConfig(start(t)))
			hold, target := openParcels(t, client, "parcels.fifo"), createQueue(t, client, "shop.fifo")
			defer closeHold(t, hold)
			for hold.Totals().Deleted < 12 { // fauxqs delivers one message of a group at a time.
				ids := drain(t, hold)
				if copied, err := hold.Forward(t.Context(), target+"-gone", ids); !errors.Is(err, sqsdrain.ErrRefused) || len(copied) > 0 {
					t.Errorf("a missing queue took %d messages, with the error %v", len(copied), err)
				}
				slices.Reverse(ids)
				forwardAll(t, hold, target, ids)
				forwardAll(t, hold, target, ids)
				check(t, hold.Delete(t.Context(), ids))
			}

			const want = "map[0:[Zoë 0 Zoë 3 Zoë 6 Zoë 9] 1:[Zoë 1 Zoë 4 Zoë 7 Zoë 10] 2:[Zoë 2 Zoë 5 Zoë 8 Zoë 11]]"
			if got := fmt.Sprint(takeCopies(t, client, target)); got != want {
				t.Errorf("the groups are %s, want %s", got, want)
			}
		})
	}
}

func TestForwardingUsesTheWholeOfItsPolicyAndNoMore(t *testing.T) {
	t.Parallel()
	m := startMoto(t)
	const key = "arn:aws:kms:" + region + ":123456789012:key/1234abcd"
	outputs := m.createStack("despatches", map[string]string{"ForwardQueueArns": queueARN("shop") + "," + queueARN("shop.fifo"), "ForwardKeyArns": key})
	calls := record(t, m.endpoint)
	client := sqs.NewFromConfig(awsConfig(calls.url))
	hold := openParcels(t, client, "parcels")
	defer closeHold(t, hold)
	ids := drain(t, hold)

	before := calls.permissions()
	for _, name := range []string{"shop", "shop.fifo"} {
		target := createQueue(t, m.sqs, name)
		forwardAll(t, hold, target, ids)
		expectDepth(t, client, target, 12) // This is the call that doctor makes.
	}
	used := slices.DeleteFunc(calls.permissions(), func(permission string) bool { return slices.Contains(before, permission) })
	for _, action := range iam.Implied("sqs:SendMessage") {
		used = append(used, action+" "+key)
	}
	slices.Sort(used)
	if allowed := m.permissions(map[string]string{
		"ForwardPolicyArn": outputs["ForwardPolicyArn"], "ForwardKeyPolicyArn": outputs["ForwardKeyPolicyArn"],
	}); !slices.Equal(used, allowed) {
		t.Errorf("forwarding used %q, and the policies allow %q", used, allowed)
	}
}

func TestMessagesAreForwardedToAQueueInAnotherRegion(t *testing.T) {
	t.Parallel()
	m := startMoto(t)
	hold := openParcels(t, m.sqs, "parcels")
	defer closeHold(t, hold)
	ids := drain(t, hold)
	createQueue(t, m.sqs, "shop", func(o *sqs.Options) { o.Region = "us-east-2" })
	// The client calls only its own endpoint. This host is there to name the region.
	const target = "https://sqs.us-east-2.amazonaws.com/123456789012/shop"
	forwardAll(t, hold, target, ids)
	if queue := expectDepth(t, m.sqs, target, 12); !strings.Contains(queue.ARN, ":us-east-2:") {
		t.Errorf("the copies are on %s", queue.ARN)
	}
}
