package awssim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Message is a message as tests and the demo see it.
type Message struct {
	ID         string // set by the queue, as are SentAt and Receives
	Body       string
	Attributes map[string]string
	Group      string        // required on a FIFO queue
	Delay      time.Duration // when sending; zero means the queue's own
	SentAt     time.Time
	Receives   int
}

// Counts are a queue's messages by state.
type Counts struct{ Visible, Hidden, Delayed int }

// Total is the number of messages on the queue.
func (c Counts) Total() int { return c.Visible + c.Hidden + c.Delayed }

// QueueConfig describes a queue. Zero fields take SQS's defaults.
type QueueConfig struct {
	Name                               string // ending in .fifo for a FIFO queue
	Wait, Visibility, Delay, Retention time.Duration
	DeadLetter                         *Queue
	MaxReceives                        int // before a message moves to DeadLetter; by default 10
	// Region puts the queue in another region than the server's. Only calls signed for that region find it.
	Region string
	// KMSKey names the key that encrypts the queue.
	KMSKey string
}

// A Queue is one simulated queue. The server's lock guards it.
type Queue struct {
	server   *Server
	name     string
	fifo     bool
	created  time.Time
	region   string // empty in the server's own
	keyError string
	settings

	messages     map[string]*message
	sequence     int
	mostReceives int
	counts       Counts
	history      []snapshot // for the lagging counters
	timers       timeline   // when messages stop being delayed or hidden
	ages         timeline   // when they were sent
	changed      chan struct{}

	shards [shardCount][]ticket // the visible messages of a standard queue
	copies []ticket             // hidden messages that will be delivered again

	groups map[string]*group
	ready  []*group // FIFO groups that may have something to deliver
	recent map[string]sent
}

// CreateQueue makes a queue. It panics on a configuration that SQS would refuse.
func (s *Server) CreateQueue(c QueueConfig) *Queue {
	attributes := map[string]string{}
	for name, d := range map[string]time.Duration{
		"ReceiveMessageWaitTimeSeconds": c.Wait, "VisibilityTimeout": c.Visibility,
		"DelaySeconds": c.Delay, "MessageRetentionPeriod": c.Retention,
	} {
		if d != 0 {
			attributes[name] = strconv.Itoa(int(d / time.Second))
		}
	}
	if strings.HasSuffix(c.Name, ".fifo") {
		attributes["FifoQueue"] = "true"
	}
	attributes["KmsMasterKeyId"] = c.KMSKey
	if c.DeadLetter != nil {
		attributes["RedrivePolicy"] = redrivePolicy(c.DeadLetter, cmp.Or(c.MaxReceives, defaultMaxReceives))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	q, err := s.createQueue(c.Name, attributes)
	if err != nil {
		panic(err)
	}
	q.region = c.Region
	return q
}

// Name is the queue's name.
func (q *Queue) Name() string { return q.name }

// ARN is the queue's ARN.
func (q *Queue) ARN() string {
	return "arn:aws:sqs:" + cmp.Or(q.region, Region) + ":" + Account + ":" + q.name
}

// URL is the queue's URL for the clients that Server.Config makes.
// They never call its host, which is there to name the region.
func (q *Queue) URL() string {
	if q.region != "" {
		return q.URLAt("https://sqs." + q.region + ".amazonaws.com")
	}
	return q.URLAt(Endpoint)
}

// BreakKey fails every send, and every receive that has a message to decrypt, with a KMS error, such as KmsAccessDenied.
// The empty code mends the key. A batch fails entry by entry, inside an HTTP 200.
func (q *Queue) BreakKey(code string) {
	defer q.lock()()
	q.keyError = code
}

func (q *Queue) keyRefusal() *apiError { return refuse(q.keyError, "the queue's key cannot be used") }

// URLAt is the queue's URL on a server that listens at endpoint.
func (q *Queue) URLAt(endpoint string) string { return endpoint + "/" + Account + "/" + q.name }

// Send sends a plain body and returns its message id. On a FIFO queue all such share one group.
func (q *Queue) Send(body string) string {
	if q.fifo {
		return q.SendMessage(Message{Body: body, Group: "default"})
	}
	return q.SendMessage(Message{Body: body})
}

// SendMessage sends m, never deduplicated, and returns its id. It panics on one that SQS would refuse.
func (q *Queue) SendMessage(m Message) string {
	defer q.lock()()
	in := sendInput{MessageBody: m.Body, MessageGroupID: m.Group}
	if m.Delay > 0 {
		in.DelaySeconds = new(int(m.Delay / time.Second))
	}
	if q.fifo {
		in.MessageDeduplicationID = q.server.newID()
	}
	if len(m.Attributes) > 0 {
		in.MessageAttributes = map[string]attribute{}
	}
	for name, value := range m.Attributes {
		in.MessageAttributes[name] = attribute{DataType: "String", StringValue: value}
	}
	out, err := q.send(in)
	if err != nil {
		panic(err)
	}
	return out.MessageID
}

// Counts are exact, whatever the lag of the counters that clients read.
func (q *Queue) Counts() Counts {
	defer q.lock()()
	return q.counts
}

// Messages returns what is on the queue, in any state, in order of arrival.
func (q *Queue) Messages() []Message {
	defer q.lock()()
	messages := make([]Message, 0, len(q.messages))
	for _, m := range q.inOrder() {
		messages = append(messages, m.public())
	}
	return messages
}

// Bodies returns the bodies of Messages.
func (q *Queue) Bodies() (bodies []string) {
	for _, m := range q.Messages() {
		bodies = append(bodies, m.Body)
	}
	return bodies
}

// MostReceives is the most times that any message, deleted or not, has been received from this queue.
func (q *Queue) MostReceives() int {
	defer q.lock()()
	return q.mostReceives
}

func (q *Queue) lock() (unlock func()) {
	q.server.mu.Lock()
	q.catchUp()
	return q.server.mu.Unlock
}

func (q *Queue) inOrder() []*message {
	return slices.SortedFunc(maps.Values(q.messages), func(a, b *message) int { return a.sequence - b.sequence })
}
