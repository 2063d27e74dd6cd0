package awssim

import (
	"cmp"
	"encoding/base64"
	"strconv"
	"strings"
	"time"
)

type handleInput struct {
	ReceiptHandle     string
	VisibilityTimeout *int
}

// handle names one delivery of a message, so the queue need not remember it.
func (q *Queue) handle(m *message) string {
	return base64.StdEncoding.EncodeToString([]byte(q.name + " " + m.id + " " + strconv.Itoa(m.receives)))
}

// lookUp returns nil for a message that has left the queue.
func (q *Queue) lookUp(handle string) (m *message, newest bool, err *apiError) {
	text, _ := base64.StdEncoding.DecodeString(handle)
	parts := strings.Split(string(text), " ")
	if len(parts) != 3 || parts[0] != q.name {
		return nil, false, refuse("ReceiptHandleIsInvalid", "%.100q is not a valid receipt handle", handle)
	}
	m = q.messages[parts[1]]
	return m, m != nil && parts[2] == strconv.Itoa(m.receives), nil
}

// delete returns the message, if this call is what deleted it.
func (q *Queue) delete(handle string) (*message, *apiError) {
	m, newest, err := q.lookUp(handle)
	switch {
	case m == nil:
		return nil, err
	case q.fifo && (!newest || m.state != hidden):
		return nil, invalid("the receipt handle has expired")
	case !newest:
		return nil, nil
	case !q.fifo && q.server.chance(q.server.quirks.Reappear):
		q.move(m, visible, time.Now())
	default:
		q.move(m, absent, time.Now())
	}
	return m, nil
}

func (q *Queue) changeVisibility(in handleInput) *apiError {
	timeout, errTimeout := secondsWithin("VisibilityTimeout", in.VisibilityTimeout, maxHidden, 0)
	m, newest, errHandle := q.lookUp(in.ReceiptHandle)
	switch err := cmp.Or(errTimeout, errHandle); {
	case err != nil:
		return err
	case !newest:
		return invalid("the message does not exist or is not available for a visibility timeout change")
	case q.fifo && m.state != hidden:
		return invalid("the receipt handle has expired")
	case timeout > 0 && time.Since(m.receivedAt)+timeout > maxHidden:
		return invalid("the total VisibilityTimeout for the message is beyond the limit of 43200 seconds")
	}
	q.showAt(m, hidden, time.Now().Add(timeout))
	return nil
}
