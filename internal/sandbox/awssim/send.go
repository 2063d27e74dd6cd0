package awssim

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxMessageBytes = 1 << 20
	maxAttributes   = 10
	maxDelay        = 15 * time.Minute
	dedupWindow     = 5 * time.Minute
)

type attribute struct {
	DataType    string
	StringValue string `json:",omitempty"`
	BinaryValue []byte `json:",omitempty"`
}

type sendInput struct {
	MessageBody            string
	DelaySeconds           *int
	MessageAttributes      map[string]attribute
	MessageGroupID         string `json:"MessageGroupId"`
	MessageDeduplicationID string `json:"MessageDeduplicationId"`
}

type sendOutput struct {
	MessageID              string `json:"MessageId,omitempty"`
	MD5OfMessageBody       string `json:",omitempty"`
	MD5OfMessageAttributes string `json:",omitempty"`
	SequenceNumber         string `json:",omitempty"`
}

// sent is what a FIFO queue remembers of a deduplication id.
type sent struct {
	id       string
	sequence int
	at       time.Time
}

func (q *Queue) send(in sendInput) (sendOutput, *apiError) {
	if q.contentDedup && in.MessageDeduplicationID == "" {
		in.MessageDeduplicationID = fmt.Sprintf("%x", sha256.Sum256([]byte(in.MessageBody)))
	}
	delay, err := secondsWithin("DelaySeconds", in.DelaySeconds, maxDelay, q.delay)
	if err = cmp.Or(err, q.checkSend(in), checkAttributes(in.MessageAttributes)); err != nil {
		return sendOutput{}, err
	}
	out := sendOutput{
		MD5OfMessageBody:       fmt.Sprintf("%x", md5.Sum([]byte(in.MessageBody))),
		MD5OfMessageAttributes: attributesMD5(in.MessageAttributes),
	}
	first, repeat := q.recent[in.MessageDeduplicationID]
	if !repeat || time.Since(first.at) >= dedupWindow {
		m := &message{
			id: q.server.newID(), body: in.MessageBody, md5: out.MD5OfMessageBody, attributes: in.MessageAttributes,
			group: in.MessageGroupID, dedup: in.MessageDeduplicationID, sentAt: time.Now(),
		}
		q.add(m, m.sentAt.Add(delay))
		first = sent{m.id, m.sequence, m.sentAt}
	}
	out.MessageID = first.id
	if q.fifo {
		q.recent[in.MessageDeduplicationID], out.SequenceNumber = first, strconv.Itoa(first.sequence)
	}
	return out, nil
}

func (q *Queue) checkSend(in sendInput) *apiError {
	switch {
	case q.keyError != "":
		return q.keyRefusal()
	case in.MessageBody == "":
		return refuse("MissingParameter", "the request must contain the parameter MessageBody")
	case !allowedText(in.MessageBody):
		return refuse("InvalidMessageContents", "the body holds characters that SQS does not allow")
	case in.size() > q.maxBytes:
		return invalid("the message must be shorter than %d bytes", q.maxBytes)
	case q.fifo && in.MessageGroupID == "":
		return refuse("MissingParameter", "the request must contain the parameter MessageGroupId")
	case q.fifo && in.MessageDeduplicationID == "":
		return invalid("the queue needs ContentBasedDeduplication, or the message a MessageDeduplicationId")
	case q.fifo && in.DelaySeconds != nil && *in.DelaySeconds != 0:
		return invalid("DelaySeconds cannot be set for one message of a FIFO queue")
	case !q.fifo && in.MessageDeduplicationID != "":
		return invalid("MessageDeduplicationId is only for FIFO queues")
	}
	return nil
}

var attributeType = regexp.MustCompile(`^(String|Number|Binary)(\..+)?$`)

func checkAttributes(attributes map[string]attribute) *apiError {
	if len(attributes) > maxAttributes {
		return invalid("a message can have at most %d attributes", maxAttributes)
	}
	for name, a := range attributes {
		if !attributeType.MatchString(a.DataType) || a.value() == "" || !allowedText(a.StringValue) {
			return invalid("message attribute %q needs a known type, and a value in allowed characters", name)
		}
	}
	return nil
}

func allowedText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

func (in sendInput) size() int {
	size := len(in.MessageBody)
	for name, a := range in.MessageAttributes {
		size += len(name) + len(a.DataType) + len(a.value())
	}
	return size
}

func (a attribute) binary() bool { return strings.HasPrefix(a.DataType, "Binary") }

func (a attribute) value() string {
	if a.binary() {
		return string(a.BinaryValue)
	}
	return a.StringValue
}

// attributesMD5 is the digest that the Java and .NET clients check.
func attributesMD5(attributes map[string]attribute) string {
	if len(attributes) == 0 {
		return ""
	}
	var encoded []byte
	field := func(text string) {
		encoded = append(binary.BigEndian.AppendUint32(encoded, uint32(len(text))), text...)
	}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		a, transport := attributes[name], byte(1)
		if a.binary() {
			transport = 2
		}
		field(name)
		field(a.DataType)
		encoded = append(encoded, transport)
		field(a.value())
	}
	return fmt.Sprintf("%x", md5.Sum(encoded))
}

func (s *Server) newID() string {
	a, b := s.random.Uint64(), s.random.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))
}
