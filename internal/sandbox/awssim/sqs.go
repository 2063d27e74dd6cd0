package awssim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// maxRequestBytes leaves room for a full message in which every character is escaped.
const maxRequestBytes = 8 << 20

// A request has the fields of every SQS call.
type request struct {
	QueueURL                   string `json:"QueueUrl"`
	QueueName, QueueNamePrefix string
	SourceArn, DestinationArn  string
	Attributes                 map[string]string
	ReceiptHandle              string
	Entries                    []batchEntry
	sendInput
	receiveInput

	deleted []Message // for the hook
	queue   *Queue
}

type batchEntry struct {
	ID string `json:"Id"`
	sendInput
	handleInput
}

func (s *Server) serveSQS(w http.ResponseWriter, r *http.Request, op string) {
	// Reading first lets a real server notice a client that hangs up during a fault.
	var in request
	malformed := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&in)
	fail := func(w http.ResponseWriter, status int) { injected(status).writeJSON(w) }
	s.Serve(w, r, op, fail, func(w http.ResponseWriter, r *http.Request) {
		if malformed != nil {
			invalid("the request cannot be read: %v", malformed).writeJSON(w)
			return
		}
		s.mu.Lock()
		out, err := s.call(r, op, &in)
		hook := s.onDelete
		s.mu.Unlock()
		for _, m := range in.deleted {
			if hook != nil {
				hook(in.queue, m)
			}
		}
		if err != nil {
			err.writeJSON(w)
			return
		}
		writeJSON(w, http.StatusOK, out)
	})
}

var errNoQueue = refuse("QueueDoesNotExist", "The specified queue does not exist.")

func (s *Server) call(r *http.Request, op string, in *request) (any, *apiError) {
	endpoint := "http://" + r.Host
	switch op {
	case "CreateQueue":
		q, err := s.createQueue(in.QueueName, in.Attributes)
		if err != nil {
			return nil, err
		}
		return map[string]string{"QueueUrl": q.URLAt(endpoint)}, nil
	case "GetQueueUrl":
		if q := s.queues[in.QueueName]; q != nil {
			return map[string]string{"QueueUrl": q.URLAt(endpoint)}, nil
		}
		return nil, errNoQueue
	case "ListQueues":
		urls := []string{}
		for _, name := range slices.Sorted(maps.Keys(s.queues)) {
			if strings.HasPrefix(name, in.QueueNamePrefix) {
				urls = append(urls, s.queues[name].URLAt(endpoint))
			}
		}
		return map[string][]string{"QueueUrls": urls}, nil
	case "StartMessageMoveTask":
		return map[string]string{"TaskHandle": s.newID()}, s.moveBack(in.SourceArn, in.DestinationArn)
	}
	if in.queue = s.queues[path.Base(in.QueueURL)]; in.queue == nil || !signedFor(r, in.queue.region) {
		return nil, errNoQueue
	}
	in.queue.catchUp()
	return in.queue.call(r, op, in)
}

// signedFor reads the region from the scope of the request's signature. Any request will do for the empty region.
func signedFor(r *http.Request, region string) bool {
	return region == "" || strings.Contains(r.Header.Get("Authorization"), "/"+region+"/")
}

func (q *Queue) call(r *http.Request, op string, in *request) (any, *apiError) {
	var nothing struct{}
	remove := func(handle string) *apiError {
		m, err := q.delete(handle)
		if m != nil {
			in.deleted = append(in.deleted, m.public())
		}
		return err
	}
	switch op {
	case "GetQueueAttributes":
		return map[string]map[string]string{"Attributes": only(q.attributes(), in.AttributeNames)}, nil
	case "SetQueueAttributes":
		return nothing, q.configure(in.Attributes)
	case "PurgeQueue":
		for _, m := range q.inOrder() {
			q.move(m, absent, time.Now())
		}
		return nothing, nil
	case "SendMessage":
		return q.send(in.sendInput)
	case "ReceiveMessage":
		return q.receive(r.Context(), in.receiveInput)
	case "DeleteMessage":
		return nothing, remove(in.ReceiptHandle)
	case "ChangeMessageVisibility":
		return nothing, q.changeVisibility(handleInput{in.ReceiptHandle, in.VisibilityTimeout})
	case "SendMessageBatch":
		return q.batch(in.Entries, func(e batchEntry) (sendOutput, *apiError) { return q.send(e.sendInput) })
	case "DeleteMessageBatch":
		return q.batch(in.Entries, func(e batchEntry) (sendOutput, *apiError) { return sendOutput{}, remove(e.ReceiptHandle) })
	case "ChangeMessageVisibilityBatch":
		return q.batch(in.Entries, func(e batchEntry) (sendOutput, *apiError) { return sendOutput{}, q.changeVisibility(e.handleInput) })
	}
	return nil, refuse("UnsupportedOperation", "the sandbox does not simulate %s", op)
}

type batchOutput struct {
	Successful []batchSuccess
	Failed     []batchFailure
}

type batchSuccess struct {
	ID string `json:"Id"`
	sendOutput
}

type batchFailure struct {
	ID            string `json:"Id"`
	Code, Message string
	SenderFault   bool
}

func (q *Queue) batch(entries []batchEntry, apply func(batchEntry) (sendOutput, *apiError)) (batchOutput, *apiError) {
	out := batchOutput{[]batchSuccess{}, []batchFailure{}}
	if err := checkBatch(entries); err != nil {
		return out, err
	}
	for _, e := range entries {
		var result sendOutput
		var err *apiError
		if q.server.chance(q.server.quirks.EntryFailure) {
			err = injected(http.StatusInternalServerError)
		} else {
			result, err = apply(e)
		}
		if err != nil {
			out.Failed = append(out.Failed, batchFailure{e.ID, err.code, err.message, err.senderFault()})
		} else {
			out.Successful = append(out.Successful, batchSuccess{e.ID, result})
		}
	}
	return out, nil
}

var entryID = regexp.MustCompile(`^[\w-]+$`)

func checkBatch(entries []batchEntry) *apiError {
	if len(entries) == 0 {
		return refuse("EmptyBatchRequest", "a batch needs at least one entry")
	}
	if len(entries) > maxBatch {
		return refuse("TooManyEntriesInBatchRequest", "a batch has at most %d entries, not %d", maxBatch, len(entries))
	}
	size := 0
	for i, e := range entries {
		if len(e.ID) > 80 || !entryID.MatchString(e.ID) {
			return refuse("InvalidBatchEntryId", "an entry's id is 1 to 80 letters, digits, - and _")
		}
		if slices.ContainsFunc(entries[:i], func(other batchEntry) bool { return other.ID == e.ID }) {
			return refuse("BatchEntryIdsNotDistinct", "id %s is repeated", e.ID)
		}
		if size += e.size(); size > maxMessageBytes {
			return refuse("BatchRequestTooLong", "a batch holds at most %d bytes", maxMessageBytes)
		}
	}
	return nil
}

// moveBack redrives a dead-letter queue at once. Messages return with a new id and send time.
// Without a destination, those that a client sent there directly have nowhere to go, and stay.
func (s *Server) moveBack(sourceARN, destinationARN string) *apiError {
	from, destination := s.byARN(sourceARN), s.byARN(destinationARN)
	if from == nil || destination == nil && destinationARN != "" {
		return refuse("ResourceNotFoundException", "the source or destination queue does not exist")
	}
	from.catchUp()
	for _, m := range from.inOrder() {
		if to := cmp.Or(destination, m.source); to != nil && m.state == visible {
			now := time.Now()
			from.move(m, absent, now)
			to.catchUp()
			to.add(&message{id: s.newID(), body: m.body, md5: m.md5, attributes: m.attributes, group: m.group, dedup: m.dedup, sentAt: now}, now)
		}
	}
	return nil
}
