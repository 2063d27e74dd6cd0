package awssim

import (
	"encoding/xml"
	"net/http"
	"slices"
	"strings"
)

// A Notification is a message published to SNS. Every topic exists.
type Notification struct{ TopicARN, Subject, Message string }

// Published returns what has been published, in order.
func (s *Server) Published() []Notification {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.published)
}

func (s *Server) serveSNS(w http.ResponseWriter, r *http.Request) {
	op := r.PostFormValue("Action")
	fail := func(w http.ResponseWriter, status int) { injected(status).writeSNS(w) }
	s.Serve(w, r, op, fail, func(w http.ResponseWriter, r *http.Request) {
		n := Notification{r.PostFormValue("TopicArn"), r.PostFormValue("Subject"), r.PostFormValue("Message")}
		switch {
		case op == "GetTopicAttributes":
			writeTopicAttributes(w, n.TopicARN)
		case op != "Publish":
			refuse("InvalidAction", "the sandbox does not simulate %q in the query protocol; for SQS, use a client from 2024 or later", op).writeSNS(w)
		case n.TopicARN == "" || n.Message == "" || len(n.Subject) > 100:
			refuse("InvalidParameter", "Publish needs a TopicArn, a Message, and a Subject of at most 100 characters").writeSNS(w)
		default:
			writeXML(w, http.StatusOK, struct {
				XMLName   xml.Name `xml:"PublishResponse"`
				MessageID string   `xml:"PublishResult>MessageId"`
			}{MessageID: s.publish(n)})
		}
	})
}

func (s *Server) publish(n Notification) (id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.published = append(s.published, n)
	return s.newID()
}

// writeTopicAttributes gives a topic one confirmed subscriber, unless its name ends in "-unconfirmed" or "-unsubscribed".
func writeTopicAttributes(w http.ResponseWriter, topicARN string) {
	type attribute struct {
		Key   string `xml:"key"`
		Value int    `xml:"value"`
	}
	confirmed, pending := 1, 0
	if strings.HasSuffix(topicARN, "-unconfirmed") {
		confirmed, pending = 0, 1
	} else if strings.HasSuffix(topicARN, "-unsubscribed") {
		confirmed = 0
	}
	writeXML(w, http.StatusOK, struct {
		XMLName    xml.Name    `xml:"GetTopicAttributesResponse"`
		Attributes []attribute `xml:"GetTopicAttributesResult>Attributes>entry"`
	}{Attributes: []attribute{{"SubscriptionsConfirmed", confirmed}, {"SubscriptionsPending", pending}}})
}
