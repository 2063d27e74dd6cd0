package sqsdrain_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/sqsdrain"
)

const payload = `{"order_number": "203-1234567-1234567", "tracking_number": 12345678901234567890}`

func inSNS(body string) string {
	quoted, _ := json.Marshal(body)
	return `{"Type": "Notification", "MessageId": "1", "TopicArn": "arn:aws:sns:eu-west-2:000000000000:parcels", "Subject": null,
		"Message": ` + string(quoted) + `, "MessageAttributes": {"Courier": {"Type": "String", "Value": "DPD"}}}`
}

func inEvent(body string) string {
	return `{"version": "0", "id": "1", "detail-type": "Despatched", "source": "warehouse", "detail": ` + body + `}`
}

func barePointer(bucket, key string) string {
	return fmt.Sprintf(`{"s3BucketName": %q, "s3Key": %q}`, bucket, key)
}

func pointerTo(bucket, key string) string {
	return `["software.amazon.payloadoffloading.PayloadS3Pointer", ` + barePointer(bucket, key) + `]`
}

func keyAttribute(location string) sqsdrain.Message {
	return sqsdrain.Message{Body: "key", Attributes: map[string]string{"S3MessageBodyKey": location}}
}

// unwrapper may read the bucket "payloads", but not "private".
func (w *world) unwrapper() sqsdrain.Unwrapper {
	w.aws.PutObject("payloads", "a parcel", []byte(payload))
	w.aws.PutObject("payloads", "loop", []byte(pointerTo("payloads", "loop")))
	w.aws.PutObject("private", "a parcel", []byte(payload))
	return sqsdrain.Unwrapper{S3: w.aws.S3(), Buckets: []string{"payloads"}}
}

var wrapped = map[string]sqsdrain.Message{
	"no envelope":        {Body: payload},
	"SNS":                {Body: inSNS(payload)},
	"EventBridge":        {Body: inEvent(payload)},
	"four envelopes":     {Body: inSNS(inEvent(inSNS(inEvent(payload))))},
	"pointer":            {Body: pointerTo("payloads", "a parcel")},
	"early Java pointer": {Body: `["com.amazon.sqs.javamessaging.MessageS3Pointer",` + barePointer("payloads", "a parcel") + `]`},
	"bare pointer":       {Body: barePointer("payloads", "a parcel")},
	"attribute pointer":  keyAttribute("(payloads)a parcel"),
	"pointer in SNS":     {Body: inSNS(pointerTo("payloads", "a parcel"))},
}

func TestEveryEnvelopeYieldsItsPayloadUnchanged(t *testing.T) {
	standard(t, func(w *world) {
		u := w.unwrapper()
		for name, m := range wrapped {
			m.ID = name
			got, err := u.Unwrap(w.Context(), m)
			equal(w.T, name+": error", err, nil)
			equal(w.T, name+": body", got.Body, payload)
			equal(w.T, name+": id", got.ID, name)
		}
	})
}

func TestSNSAttributesJoinACopyOfTheMessagesOwn(t *testing.T) {
	own := map[string]string{"Depot": "Leeds"}
	got, err := sqsdrain.Unwrapper{}.Unwrap(t.Context(), sqsdrain.Message{Body: inSNS(payload), Attributes: own})
	equal(t, "error", err, nil)
	equal(t, "attributes", fmt.Sprint(got.Attributes), "map[Courier:DPD Depot:Leeds]")
	equal(t, "the caller's attributes", len(own), 1)
}

func TestABodyThatOnlyResemblesAnEnvelopeIsLeftAlone(t *testing.T) {
	for _, body := range []string{
		`{"Type": "SubscriptionConfirmation", "TopicArn": "arn", "Message": "confirm"}`,
		`{"Type": "Notification", "TopicArn": "arn"}`,
		`{"detail-type": "Despatched", "detail": {}}`,
		`{"order_number": "203-1234567-1234567", "s3BucketName": "labels", "s3Key": "label.pdf"}`,
		`["label", ` + barePointer("labels", "label.pdf") + `]`,
		inSNS(payload)[:100],
		inEvent(strings.Repeat("[", 100_000)),
	} {
		got, err := sqsdrain.Unwrapper{}.Unwrap(t.Context(), sqsdrain.Message{Body: body})
		if err != nil || got.Body != body {
			t.Errorf("%.100s: got %.100s, %v", body, got.Body, err)
		}
	}
}

func TestAMessageAtFaultIsUnreadable(t *testing.T) {
	standard(t, func(w *world) {
		u := w.unwrapper()
		for _, c := range []struct {
			sqsdrain.Message
			why       string
			downloads int
		}{
			{sqsdrain.Message{Body: inEvent(wrapped["four envelopes"].Body)}, "more than 4 envelopes", 0},
			{sqsdrain.Message{Body: pointerTo("payloads", "loop")}, "more than 4 envelopes", 4},
			{sqsdrain.Message{Body: pointerTo("private", "a parcel")}, "not among the allowed", 0},
			{keyAttribute("(private)a parcel"), "not among the allowed", 0},
			{keyAttribute("payloads/a parcel"), "not (bucket)key", 0},
			{keyAttribute("(\x1b[2J)key"), `"s3://\x1b[2J/key"`, 0},
			{sqsdrain.Message{Body: pointerTo("payloads", "")}, "no valid key", 0},
			{sqsdrain.Message{Body: pointerTo("payloads", strings.Repeat("k", 1025))}, "no valid key", 0},
			{sqsdrain.Message{Body: pointerTo("payloads", "gone")}, "does not exist", 1},
		} {
			before := w.calls("GetObject")
			got, err := u.Unwrap(w.Context(), c.Message)
			failsWith(w.T, err, c.why)
			equal(w.T, c.why+": unreadable", errors.Is(err, sqsdrain.ErrUnreadable), true)
			equal(w.T, c.why+": body", got.Body, c.Body)
			equal(w.T, c.why+": downloads", w.calls("GetObject")-before, c.downloads)
		}
	})
}

func TestAFaultOfS3OrOfTheSetUpIsNotTheMessages(t *testing.T) {
	standard(t, func(w *world) {
		u := w.unwrapper()
		mayPass := func(text string) {
			w.Helper()
			_, err := u.Unwrap(w.Context(), wrapped["pointer"])
			failsWith(w.T, err, text)
			equal(w.T, text+": unreadable", errors.Is(err, sqsdrain.ErrUnreadable), false)
		}
		w.spoil("GetObject", sandbox.Fault{Drop: true}, 1, 2)
		_, err := u.Unwrap(w.Context(), wrapped["pointer"])
		w.must(err)
		for text, fault := range map[string]sandbox.Fault{
			"AccessDenied":       {Status: http.StatusForbidden},
			"ServiceUnavailable": {Status: http.StatusServiceUnavailable},
			"fetch payload":      {Hang: true},
		} {
			w.spoil("GetObject", fault)
			mayPass(text)
		}
		u.S3 = nil
		mayPass("no S3 client")
	})
}

// An objectFunc answers every GetObject.
type objectFunc func(*s3.GetObjectInput) *s3.GetObjectOutput

func (f objectFunc) GetObject(_ context.Context, in *s3.GetObjectInput, _ ...func(*s3.Options)) (*s3.GetObjectOutput, error) {
	return f(in), nil
}

func TestAPayloadOver64MiBIsRefusedWithoutReadingItAll(t *testing.T) {
	const limit = 64 << 20
	content := strings.Repeat("x", limit+100)
	for _, c := range []struct {
		size, read int
		stated     *int64
	}{
		{size: limit, read: limit, stated: new(int64(limit))},
		{size: limit + 1, read: 0, stated: new(int64(limit + 1))},
		{size: limit + 100, read: limit + 1},
	} {
		body := strings.NewReader(content[:c.size])
		u := sqsdrain.Unwrapper{Buckets: []string{"payloads"}, S3: objectFunc(func(*s3.GetObjectInput) *s3.GetObjectOutput {
			return &s3.GetObjectOutput{ContentLength: c.stated, Body: io.NopCloser(body)}
		})}
		_, err := u.Unwrap(t.Context(), wrapped["pointer"])
		equal(t, "unreadable", errors.Is(err, sqsdrain.ErrUnreadable), c.size > limit)
		equal(t, "bytes read", c.size-body.Len(), c.read)
	}
}

func FuzzUnwrap(f *testing.F) {
	for _, m := range wrapped {
		f.Add(m.Body, m.Attributes["S3MessageBodyKey"], inSNS(payload))
	}
	f.Fuzz(func(t *testing.T, body, location, object string) {
		u := sqsdrain.Unwrapper{Buckets: []string{"payloads"}, S3: objectFunc(func(in *s3.GetObjectInput) *s3.GetObjectOutput {
			equal(t, "bucket", *in.Bucket, "payloads")
			return &s3.GetObjectOutput{Body: io.NopCloser(strings.NewReader(object))}
		})}
		m := sqsdrain.Message{Body: body}
		if location != "" {
			m.Attributes = keyAttribute(location).Attributes
		}
		got, err := u.Unwrap(t.Context(), m)
		if err != nil {
			if !errors.Is(err, sqsdrain.ErrUnreadable) || got.Body != body || strings.ContainsAny(err.Error(), "\x1b\n") {
				t.Fatalf("got %q with error %q", got.Body, err)
			}
			return
		}
		// No envelope is left, and one more around the payload makes no difference.
		again := []string{got.Body}
		if utf8.ValidString(got.Body) {
			again = append(again, inSNS(got.Body))
		}
		for _, body := range again {
			if same, err := u.Unwrap(t.Context(), sqsdrain.Message{Body: body}); err != nil || same.Body != got.Body {
				t.Fatalf("%q unwraps to %q, %v; want %q", body, same.Body, err, got.Body)
			}
		}
	})
}
