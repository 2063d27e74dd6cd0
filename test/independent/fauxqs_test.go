//go:build independent

package independent_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// fauxqs's own command listens on every address.
const fauxqsOnLoopback = `
import { buildApp } from "fauxqs";
await buildApp({ logger: false }).listen({ host: "127.0.0.1", port: Number(process.argv.at(-1)) });`

func startFauxqs(t *testing.T) (endpoint string) {
	return startServer(t, "fauxqs", "node", "--input-type=module", "--eval", fauxqsOnLoopback)
}

func TestAThousandMessagesOnFauxqsAreConfirmedAndDeleted(t *testing.T) {
	t.Parallel()
	endpoint := startFauxqs(t)
	client := sqs.NewFromConfig(awsConfig(endpoint))
	queue, err := client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: aws.String("despatches")})
	check(t, err)

	// The wait is the real 20 seconds. The visibility is shorter than the drain, so the hold has to be extended.
	s := newShop(t, endpoint, fmt.Sprintf("queue: {url: %q, visibility: 30s}", *queue.QueueUrl))
	send(t, client, *queue.QueueUrl, s.sell(1000))
	expectDepth(t, client, *queue.QueueUrl, 1000)

	s.run(0, totals{Received: 1000, Deleted: 1000})

	s.expectAllConfirmedOnceInOneFeed()
	expectDepth(t, client, *queue.QueueUrl, 0)
}
