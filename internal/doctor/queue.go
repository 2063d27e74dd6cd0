package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

const (
	day              = 24 * time.Hour
	longestRetention = 14 * day
	// Amazon cancels an order a week after its deadline, so a message is of use for that long.
	enoughRetention = 7 * day

	// Below fewestReceives, a few lost replies can dead-letter a message that was never read.
	fewestReceives, usualReceives, mostReceives = 5, 250, 1000
	// A limit on receives should outlast a long weekend on which every slot is tried twice.
	badDays, triesPerSlot = 3, 2
)

func (d *Doctor) checkQueue(ctx context.Context, n *notes) {
	url := d.Config.Queue.URL
	queue, err := sqsdrain.Describe(ctx, d.Queue, url)
	if err != nil {
		n.add(Failed, err.Error(), "check queue.url, the network, and that the AWS credentials allow sqs:GetQueueAttributes")
		return
	}
	n.ok("%s answers, with about %s waiting, %d in flight and %d delayed", nameOf(url), plain.Count(queue.Visible, "message"), queue.Hidden, queue.Delayed)
	noteKey(n, url, queue, "receiving", "kms:Decrypt")

	if queue.Wait == 0 {
		n.add(Warning, "ReceiveMessageWaitTimeSeconds is 0. despatch asks for a long poll each time, but a reader that does not can be told that the queue is empty when it is not",
			setAttribute(url, "ReceiveMessageWaitTimeSeconds", 20))
	}
	if queue.Delay > 0 {
		n.add(Warning, "DelaySeconds hides each new message for "+plain.Duration(queue.Delay)+", so one sent just before a slot misses it", setAttribute(url, "DelaySeconds", 0))
	}
	if queue.FIFO {
		n.add(Warning, "this is a FIFO queue, which gives out at most ten messages of a group until they are deleted, so a run is slow if one group holds many",
			"use a standard queue, or have the warehouse send the order number as MessageGroupId")
	}
	week := weekFrom(d.Config.Calendar, time.Now())
	checkRetention(n, url, queue.Retention, week.longestGap())
	d.checkRedrive(n, queue, week.busiest())
	if d.Config.Queue.DeadLetterURL != "" || queue.DeadLetterARN != "" {
		n.check = "dead letters"
		d.checkDeadLetters(ctx, n, queue)
	}
}

const keyToSend = "kms:GenerateDataKey and kms:Decrypt"

// noteKey names a queue's KMS key, which only a real message can put to the test. AWS's own key needs no permission.
func noteKey(n *notes, url string, queue sqsdrain.Info, use, permissions string) {
	if queue.KMSKey != "" && !strings.HasSuffix(queue.KMSKey, "alias/aws/sqs") {
		n.ok("%s is encrypted with the KMS key %s, so %s needs %s on that key, which only a real run can prove", nameOf(url), queue.KMSKey, use, permissions)
	}
}

func checkRetention(n *notes, url string, retention, gap time.Duration) {
	is := "MessageRetentionPeriod is " + plain.Duration(retention)
	switch {
	case retention == 0: // not reported
	case retention <= gap:
		n.add(Unsafe, is+", and the schedule leaves the queue alone for up to "+plain.Duration(gap)+", so messages can expire unread", keepLongest(url))
	case retention < enoughRetention:
		n.add(Warning, is+", so an outage of that length loses messages", keepLongest(url))
	}
}

func (d *Doctor) checkRedrive(n *notes, queue sqsdrain.Info, slotsADay int) {
	enough := min(max(slotsADay*badDays*triesPerSlot, fewestReceives), mostReceives)
	advised := max(enough, usualReceives)
	spent := fmt.Sprintf("maxReceiveCount is %d, and each run, reconciliation and retry spends one receive", queue.MaxReceives)
	raise := fmt.Sprintf("raise maxReceiveCount in the queue's RedrivePolicy to %d", advised)
	switch {
	case queue.DeadLetterARN == "" && d.Config.Queue.DeadLetterURL == "":
		n.add(Warning, "there is no RedrivePolicy, so unreadable and refused messages stay on the queue until they expire",
			fmt.Sprintf("name a dead-letter queue in a RedrivePolicy with a maxReceiveCount of %d, or in queue.dead_letter_url", advised))
	case queue.DeadLetterARN == "":
	case queue.MaxReceives < fewestReceives:
		n.add(Unsafe, spent+", so one bad evening can dead-letter good messages", raise)
	case queue.MaxReceives < enough:
		n.add(Warning, spent+". At "+plain.Count(slotsADay, "slot")+" a day, trouble over a long weekend can dead-letter good messages", raise)
	}
}

func (d *Doctor) checkDeadLetters(ctx context.Context, n *notes, source sqsdrain.Info) {
	var queue sqsdrain.Info
	url, err := d.deadLetterURL(ctx, source)
	if err == nil {
		queue, err = sqsdrain.Describe(ctx, d.Queue, url)
	}
	if err != nil {
		n.add(Failed, err.Error(), "check that the dead-letter queue exists, and that the AWS credentials allow sqs:GetQueueUrl, sqs:GetQueueAttributes and sqs:SendMessage on it")
		return
	}
	if depth := queue.Visible + queue.Hidden + queue.Delayed; depth > 0 {
		n.add(Warning, nameOf(url)+" holds about "+plain.Count(depth, "message"),
			"deal with the problems that `despatch status` lists, then move the messages back or purge them")
	} else {
		n.ok("%s answers, and is empty", nameOf(url))
	}
	noteKey(n, url, queue, "dead-lettering", keyToSend)
	// On a standard queue a message's age runs on from its first sending.
	if queue.Retention > 0 && queue.Retention < longestRetention && queue.Retention <= source.Retention {
		n.add(Warning, "its MessageRetentionPeriod is "+plain.Duration(queue.Retention)+", no longer than the queue's own, so a message can expire before anyone has looked at it",
			keepLongest(url))
	}
}

func (d *Doctor) deadLetterURL(ctx context.Context, source sqsdrain.Info) (string, error) {
	if url := d.Config.Queue.DeadLetterURL; url != "" {
		return url, nil
	}
	target, err := arn.Parse(source.DeadLetterARN)
	if err != nil {
		return "", fmt.Errorf("read the RedrivePolicy's target %s: %w", source.DeadLetterARN, err)
	}
	out, err := d.Queue.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &target.Resource, QueueOwnerAWSAccountId: &target.AccountID})
	if err != nil {
		return "", fmt.Errorf("find %s: %w", source.DeadLetterARN, err)
	}
	return aws.ToString(out.QueueUrl), nil
}

func (d *Doctor) checkForward(ctx context.Context, n *notes, a config.Account) {
	key := a.Key("queue_url")
	target, err := sqsdrain.Describe(ctx, d.Queue, a.QueueURL)
	if err != nil {
		n.add(Failed, err.Error(), "check "+key+", and that the AWS credentials allow sqs:GetQueueAttributes and sqs:SendMessage on that queue")
		return
	}
	n.ok("%s answers, with about %s waiting", nameOf(a.QueueURL), plain.Count(target.Visible, "message"))
	noteKey(n, a.QueueURL, target, "forwarding", keyToSend)
	source, err := sqsdrain.Describe(ctx, d.Queue, d.Config.Queue.URL)
	switch {
	case err != nil || target.ARN == "": // The queue's own check reports its failure.
	case target.ARN == source.ARN, target.ARN == source.DeadLetterARN:
		n.add(Misconfigured, nameOf(a.QueueURL)+" is the queue itself, or the target of its RedrivePolicy", "set "+key+" to the other program's own queue")
	case source.FIFO && !target.FIFO:
		n.add(Warning, "the queue is FIFO and "+nameOf(a.QueueURL)+" is not, so forwarded messages can arrive out of order, or twice", "set "+key+" to a FIFO queue")
	}
}

func nameOf(url string) string {
	url = strings.TrimRight(url, "/")
	return url[strings.LastIndex(url, "/")+1:]
}

func keepLongest(url string) string {
	return setAttribute(url, "MessageRetentionPeriod", int(longestRetention.Seconds()))
}

func setAttribute(url, name string, value int) string {
	return fmt.Sprintf("aws sqs set-queue-attributes --queue-url %s --attributes %s=%d", url, name, value)
}
