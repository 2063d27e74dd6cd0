package sqsdrain

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// A Message is one message from the queue.
type Message struct {
	ID, Body   string
	Attributes map[string]string // binary values are in base64; nil if there are none
	SentAt     time.Time
}

// content is what a hold keeps of a message in case it must be copied to another queue.
type content struct {
	body, group string
	attributes  []attribute // a map would cost several times as much
	sentAt      int64       // Unix milliseconds
}

type attribute struct{ name, dataType, value string }

func (a attribute) binary() bool { return strings.HasPrefix(a.dataType, "Binary") }
func (a attribute) size() int    { return len(a.name) + len(a.dataType) + len(a.value) }

func (c *content) size() int {
	if c == nil {
		return 0
	}
	size := len(c.body)
	for _, a := range c.attributes {
		size += a.size()
	}
	return size
}

func (c *content) message(id string) Message {
	m := Message{ID: id, Body: c.body, SentAt: time.UnixMilli(c.sentAt)}
	if len(c.attributes) > 0 {
		m.Attributes = make(map[string]string, len(c.attributes))
	}
	for _, a := range c.attributes {
		if a.binary() {
			a.value = base64.StdEncoding.EncodeToString([]byte(a.value))
		}
		m.Attributes[a.name] = a.value
	}
	return m
}

// A delivery is one receipt of a message. Each has its own handle.
type delivery struct {
	id, handle   string
	receives     int32
	content      *content // nil if the body failed its checksum
	damagedGroup string   // set only then
}

var systemAttributes = []types.MessageSystemAttributeName{
	types.MessageSystemAttributeNameApproximateReceiveCount,
	types.MessageSystemAttributeNameSentTimestamp,
	types.MessageSystemAttributeNameMessageGroupId,
}

func parseDelivery(m types.Message) delivery {
	receives, _ := strconv.ParseInt(m.Attributes["ApproximateReceiveCount"], 10, 32)
	d := delivery{id: aws.ToString(m.MessageId), handle: aws.ToString(m.ReceiptHandle), receives: int32(receives)}
	body := aws.ToString(m.Body)
	if damaged(body, m.MD5OfBody) {
		d.damagedGroup = m.Attributes["MessageGroupId"]
		return d
	}
	sentAt, err := strconv.ParseInt(m.Attributes["SentTimestamp"], 10, 64)
	if err != nil {
		sentAt = time.Now().UnixMilli()
	}
	d.content = &content{body: body, group: m.Attributes["MessageGroupId"], sentAt: sentAt}
	for name, v := range m.MessageAttributes {
		a := attribute{name, aws.ToString(v.DataType), aws.ToString(v.StringValue)}
		if a.binary() {
			a.value = string(v.BinaryValue)
		}
		d.content.attributes = append(d.content.attributes, a)
	}
	return d
}

// damaged reports whether SQS gave a checksum that is not the body's.
func damaged(body string, checksum *string) bool {
	sum := md5.Sum([]byte(body))
	want := aws.ToString(checksum)
	return want != "" && !strings.EqualFold(want, hex.EncodeToString(sum[:]))
}
