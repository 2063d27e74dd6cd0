package awssim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const defaultMaxReceives = 10

type settings struct {
	wait, visibility, delay, retention time.Duration
	maxBytes                           int
	contentDedup                       bool
	deadLetter                         *Queue
	maxReceives                        int
	kmsKey                             string
}

var queueName = regexp.MustCompile(`^[\w-]{1,80}(\.fifo)?$`)

func (s *Server) createQueue(name string, attributes map[string]string) (*Queue, *apiError) {
	fifo := strings.HasSuffix(name, ".fifo")
	if !queueName.MatchString(name) || fifo != strings.EqualFold(attributes["FifoQueue"], "true") {
		return nil, invalid("a queue's name is 1 to 80 letters, digits, - and _, and ends in .fifo if and only if FifoQueue is true")
	}
	if q := s.queues[name]; q != nil {
		if wanted, err := q.with(attributes); err != nil || wanted != q.settings {
			return nil, cmp.Or(err, refuse("QueueNameExists", "queue %s exists with other attributes", name))
		}
		return q, nil
	}
	q := &Queue{
		server: s, name: name, fifo: fifo, created: time.Now(),
		settings: settings{visibility: 30 * time.Second, retention: 4 * 24 * time.Hour, maxBytes: maxMessageBytes},
		messages: map[string]*message{}, groups: map[string]*group{}, recent: map[string]sent{},
	}
	if err := q.configure(attributes); err != nil {
		return nil, err
	}
	s.queues[name] = q
	return q, nil
}

func (q *Queue) configure(attributes map[string]string) *apiError {
	wanted, err := q.with(attributes)
	if err == nil {
		q.settings = wanted
	}
	return err
}

// with returns the queue's settings as attributes would leave them.
func (q *Queue) with(attributes map[string]string) (settings, *apiError) {
	wanted := q.settings
	for name, value := range attributes {
		ok := true
		number := func(least, most int) int {
			n, err := strconv.Atoi(value)
			ok = err == nil && n >= least && n <= most
			return n
		}
		switch name {
		case "ReceiveMessageWaitTimeSeconds":
			wanted.wait = seconds(number(0, 20))
		case "VisibilityTimeout":
			wanted.visibility = seconds(number(0, 43_200))
		case "DelaySeconds":
			wanted.delay = seconds(number(0, 900))
		case "MessageRetentionPeriod":
			wanted.retention = seconds(number(60, 1_209_600))
		case "MaximumMessageSize":
			wanted.maxBytes = number(1024, maxMessageBytes)
		case "ContentBasedDeduplication":
			wanted.contentDedup, ok = strings.EqualFold(value, "true"), q.fifo
		case "RedrivePolicy":
			wanted.deadLetter, wanted.maxReceives, ok = q.parseRedrive(value)
		case "KmsMasterKeyId":
			wanted.kmsKey = value
		case "FifoQueue", "Policy", "RedriveAllowPolicy", "SqsManagedSseEnabled",
			"KmsDataKeyReusePeriodSeconds", "DeduplicationScope", "FifoThroughputLimit": // accepted, with no effect
		default:
			return wanted, refuse("InvalidAttributeName", "unknown attribute %q", name)
		}
		if !ok {
			return wanted, refuse("InvalidAttributeValue", "invalid value %q for %s", value, name)
		}
	}
	return wanted, nil
}

func (q *Queue) parseRedrive(text string) (target *Queue, maxReceives int, ok bool) {
	if text == "" {
		return nil, 0, true
	}
	policy := struct {
		DeadLetterTargetArn string
		MaxReceiveCount     json.Number
	}{MaxReceiveCount: json.Number(strconv.Itoa(defaultMaxReceives))}
	if json.Unmarshal([]byte(text), &policy) != nil {
		return nil, 0, false
	}
	target = q.server.byARN(policy.DeadLetterTargetArn)
	maxReceives, _ = strconv.Atoi(policy.MaxReceiveCount.String())
	return target, maxReceives, target != nil && target != q && target.fifo == q.fifo && maxReceives > 0
}

func (s *Server) byARN(arn string) *Queue { return s.queues[arn[strings.LastIndex(arn, ":")+1:]] }

func redrivePolicy(target *Queue, maxReceives int) string {
	return fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":%d}`, target.ARN(), maxReceives)
}

func (q *Queue) attributes() map[string]string {
	inSeconds := func(d time.Duration) string { return strconv.Itoa(int(d / time.Second)) }
	counters := q.counters()
	attributes := map[string]string{
		"QueueArn":                              q.ARN(),
		"CreatedTimestamp":                      strconv.FormatInt(q.created.Unix(), 10),
		"ApproximateNumberOfMessages":           strconv.Itoa(counters.Visible),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(counters.Hidden),
		"ApproximateNumberOfMessagesDelayed":    strconv.Itoa(counters.Delayed),
		"ReceiveMessageWaitTimeSeconds":         inSeconds(q.wait),
		"VisibilityTimeout":                     inSeconds(q.visibility),
		"DelaySeconds":                          inSeconds(q.delay),
		"MessageRetentionPeriod":                inSeconds(q.retention),
		"MaximumMessageSize":                    strconv.Itoa(q.maxBytes),
	}
	if q.fifo {
		attributes["FifoQueue"], attributes["ContentBasedDeduplication"] = "true", strconv.FormatBool(q.contentDedup)
	}
	if q.kmsKey != "" {
		attributes["KmsMasterKeyId"] = q.kmsKey
	}
	if q.deadLetter != nil {
		attributes["RedrivePolicy"] = redrivePolicy(q.deadLetter, q.maxReceives)
	}
	return attributes
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// within checks an optional parameter.
func within(name string, value *int, least, most, otherwise int) (int, *apiError) {
	if value == nil {
		return otherwise, nil
	}
	if *value < least || *value > most {
		return 0, invalid("%s is %d; it must be from %d to %d", name, *value, least, most)
	}
	return *value, nil
}

func secondsWithin(name string, value *int, most, otherwise time.Duration) (time.Duration, *apiError) {
	n, err := within(name, value, 0, int(most/time.Second), int(otherwise/time.Second))
	return seconds(n), err
}
