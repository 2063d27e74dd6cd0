package awssim

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A standard queue is spread over shardCount servers, of which a short poll asks sampledShards.
// AWS publishes neither figure; these leave some tens of a few hundred messages behind at the first empty reply.
const (
	shardCount    = 16
	sampledShards = 4
)

const (
	maxBatch             = 10
	maxHidden            = 12 * time.Hour
	defaultInFlightLimit = 120_000
)

type receiveInput struct {
	MaxNumberOfMessages, WaitTimeSeconds, VisibilityTimeout            *int
	AttributeNames, MessageSystemAttributeNames, MessageAttributeNames []string
}

type wireMessage struct {
	MessageID                      string `json:"MessageId"`
	ReceiptHandle, Body, MD5OfBody string
	Attributes                     map[string]string    `json:",omitempty"`
	MessageAttributes              map[string]attribute `json:",omitempty"`
	MD5OfMessageAttributes         string               `json:",omitempty"`
}

// A reply is a ReceiveMessage answer in the making.
type reply struct {
	Messages []wireMessage `json:",omitempty"`

	asked      receiveInput
	room       int
	visibility time.Duration
}

// receive is called with the lock held, and lets go of it while it waits.
func (q *Queue) receive(ctx context.Context, in receiveInput) (*reply, *apiError) {
	limit, errLimit := within("MaxNumberOfMessages", in.MaxNumberOfMessages, 1, maxBatch, 1)
	wait, errWait := secondsWithin("WaitTimeSeconds", in.WaitTimeSeconds, 20*time.Second, q.wait)
	visibility, errVisibility := secondsWithin("VisibilityTimeout", in.VisibilityTimeout, maxHidden, q.visibility)
	if err := cmp.Or(errLimit, errWait, errVisibility); err != nil {
		return nil, err
	}
	if q.keyError != "" && q.counts.Visible > 0 {
		return nil, q.keyRefusal()
	}
	s := q.server
	if s.chance(s.quirks.PartialReply) {
		limit = 1 + s.random.IntN(limit)
	}
	r := &reply{asked: in, visibility: visibility}
	if wait == 0 {
		if q.inFlightRoom() <= 0 && !q.fifo {
			return nil, &apiError{403, "OverLimit", "too many messages are in flight"}
		}
		q.fill(r, limit, sampledShards)
		return r, nil
	}
	if s.chance(s.quirks.EarlyEmpty) {
		return r, nil
	}
	if s.quirks.AbandonedPolls {
		ctx = context.WithoutCancel(ctx)
	}
	blind := s.chance(s.quirks.FalseEmpty)
	for end := time.Now().Add(wait); ctx.Err() == nil; q.await(ctx, end) {
		if !blind {
			q.fill(r, limit, shardCount)
		}
		if len(r.Messages) > 0 || !time.Now().Before(end) {
			break
		}
	}
	return r, nil
}

// await returns when the queue may have changed, or at end.
func (q *Queue) await(ctx context.Context, end time.Time) {
	if len(q.timers) > 0 && q.timers[0].at.Before(end) {
		end = q.timers[0].at
	}
	if q.changed == nil {
		q.changed = make(chan struct{})
	}
	changed := q.changed
	q.server.mu.Unlock()
	select {
	case <-changed:
	case <-ctx.Done():
	case <-time.After(time.Until(end)):
	}
	q.lock()
}

func (q *Queue) inFlightRoom() int {
	return cmp.Or(q.server.quirks.InFlightLimit, defaultInFlightLimit) - q.counts.Hidden
}

func (q *Queue) fill(r *reply, limit, shards int) {
	r.room = max(0, min(limit, q.inFlightRoom()))
	if q.fifo {
		q.takeInOrder(r)
		return
	}
	// Choosing first keeps a message from coming twice in one reply.
	lists := []*[]ticket{&q.copies}
	for _, i := range q.server.random.Perm(shardCount)[:shards] {
		lists = append(lists, &q.shards[i])
	}
	var chosen []*message
	for _, list := range lists {
		for len(chosen) < r.room {
			m := next(list)
			if m == nil {
				break
			}
			if m.state == hidden || !q.redrive(m) {
				chosen = append(chosen, m)
			}
		}
	}
	for _, m := range chosen {
		q.deliver(m, r)
	}
}

// redrive moves m to the dead-letter queue if one more receive would be too many.
func (q *Queue) redrive(m *message) bool {
	if q.deadLetter == nil || m.receives < q.maxReceives {
		return false
	}
	moved := &message{
		id: m.id, body: m.body, md5: m.md5, attributes: m.attributes, group: m.group, dedup: m.dedup,
		source: q, sentAt: m.sentAt,
	}
	if q.fifo {
		moved.sentAt = time.Now()
	}
	q.move(m, absent, time.Now())
	q.deadLetter.catchUp()
	q.deadLetter.add(moved, time.Now())
	return true
}

func (q *Queue) deliver(m *message, r *reply) {
	s, now := q.server, time.Now()
	if m.receives == 0 {
		m.firstReceivedAt = now
	}
	first := m.state == visible
	m.receives, m.receivedAt = m.receives+1, now
	q.mostReceives = max(q.mostReceives, m.receives)
	q.showAt(m, hidden, now.Add(r.visibility))
	if first && !q.fifo && m.state == hidden && s.chance(s.quirks.Duplicate) {
		q.copies = append(q.copies, m.ticket())
	}
	out := wireMessage{
		MessageID: m.id, ReceiptHandle: q.handle(m), Body: m.body, MD5OfBody: m.md5,
		Attributes:        only(q.systemAttributes(m), slices.Concat(r.asked.AttributeNames, r.asked.MessageSystemAttributeNames)),
		MessageAttributes: only(m.attributes, r.asked.MessageAttributeNames),
	}
	out.MD5OfMessageAttributes = attributesMD5(out.MessageAttributes)
	if s.chance(s.quirks.DamagedBody) {
		out.Body += "?"
	}
	r.Messages, r.room = append(r.Messages, out), r.room-1
}

func (q *Queue) systemAttributes(m *message) map[string]string {
	attributes := map[string]string{
		"SenderId":                         Account,
		"SentTimestamp":                    strconv.FormatInt(m.sentAt.UnixMilli(), 10),
		"ApproximateReceiveCount":          strconv.Itoa(m.receives),
		"ApproximateFirstReceiveTimestamp": strconv.FormatInt(m.firstReceivedAt.UnixMilli(), 10),
	}
	if m.group != "" {
		attributes["MessageGroupId"] = m.group
	}
	if q.fifo {
		attributes["MessageDeduplicationId"], attributes["SequenceNumber"] = m.dedup, strconv.Itoa(m.sequence)
	}
	if m.source != nil {
		attributes["DeadLetterQueueSourceArn"] = m.source.ARN()
	}
	return attributes
}

// only keeps the attributes that were asked for: by name, by "prefix.*", or as "All".
func only[V any](attributes map[string]V, names []string) map[string]V {
	if slices.Contains(names, "All") {
		return attributes
	}
	kept := map[string]V{}
	for name, value := range attributes {
		if slices.ContainsFunc(names, func(asked string) bool {
			prefix, wild := strings.CutSuffix(asked, ".*")
			return asked == name || wild && strings.HasPrefix(name, prefix)
		}) {
			kept[name] = value
		}
	}
	return kept
}
