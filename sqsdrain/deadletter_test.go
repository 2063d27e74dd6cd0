package sqsdrain_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/sqsdrain"
)

func (w *world) rejectAll(reason string) error {
	var rejections []sqsdrain.Rejection
	for _, id := range w.ids() {
		rejections = append(rejections, sqsdrain.Rejection{ID: id, Reason: reason})
	}
	return w.hold.DeadLetter(w.within(time.Minute), rejections)
}

// copyOf sends m, dead-letters it, and returns the copy.
func (w *world) copyOf(m awssim.Message, reason string) awssim.Message {
	w.Helper()
	w.queue.SendMessage(m)
	w.drains(1)
	w.must(w.rejectAll(reason))
	w.queueIs(awssim.Counts{})
	copies := w.dead.Messages()
	if len(copies) != 1 || copies[0].Body != m.Body {
		w.Fatalf("%d copies, want one with the same body", len(copies))
	}
	return copies[0]
}

func TestACopyKeepsTheBodyAndAttributesAndGainsTheReason(t *testing.T) {
	standard(t, func(w *world) {
		copied := w.copyOf(awssim.Message{Body: "{", Attributes: map[string]string{"Courier": "DPD"}}, "not JSON")
		equal(w.T, "attributes", fmt.Sprint(copied.Attributes), "map[Courier:DPD DeadLetterReason:not JSON]")
		w.must(w.rejectAll("again"))
		equal(w.T, "copies after a repeat", w.dead.Counts().Total(), 1)
		w.closesWith(sqsdrain.Totals{Received: 1, DeadLettered: 1})
	})
}

func TestAMessageIsDeletedOnlyAfterItsCopyIsAcknowledged(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{
		"server error": {Status: http.StatusInternalServerError},
		"dropped":      {Drop: true},
		"slow":         {Delay: 5 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			standard(t, func(w *world) {
				w.holding(20)
				w.spoil(sendOp, fault, 1, 5, 20)
				w.aws.OnDelete(func(_ *awssim.Queue, m awssim.Message) {
					equal(w.T, m.Body+" was copied first", slices.Contains(w.dead.Bodies(), m.Body), true)
				})
				w.must(w.rejectAll("refused"))
				w.closesWith(sqsdrain.Totals{Received: 20, DeadLettered: 20})
			})
		})
	}
}

func TestAMessageWhoseCopyIsNotAcknowledgedStays(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{
		"refused":      {Status: http.StatusForbidden},
		"replies lost": {LoseReply: true},
	} {
		t.Run(name, func(t *testing.T) {
			standard(t, func(w *world) {
				w.holding(3)
				w.spoil(sendOp, fault)
				failsWith(w.T, w.rejectAll("refused"), "3 of 3 messages could not be copied")
				w.closesWith(sqsdrain.Totals{Received: 3, Released: 3})
				w.queueIs(awssim.Counts{Visible: 3})
			})
		})
	}
}

func TestOneFailedCopyHoldsBackNoOther(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(3)
		w.spoil(sendOp, sandbox.Fault{Status: http.StatusBadRequest}, 2)
		failsWith(w.T, w.rejectAll("refused"), "1 of 3 messages could not be copied")
		w.closesWith(sqsdrain.Totals{Received: 3, DeadLettered: 2, Released: 1})
		equal(w.T, "the one left has a copy", slices.Contains(w.dead.Bodies(), w.queue.Bodies()[0]), false)
	})
}

func TestWithoutADeadLetterQueueTheMessagesStay(t *testing.T) {
	standard(t, func(w *world) {
		w.queue = w.aws.CreateQueue(awssim.QueueConfig{Name: "bare"})
		w.holding(2)
		equal(w.T, "error is ErrNoDeadLetterQueue", errors.Is(w.rejectAll("refused"), sqsdrain.ErrNoDeadLetterQueue), true)
		w.closesWith(sqsdrain.Totals{Received: 2, Released: 2})
	})
}

func TestANamedDeadLetterQueueBeatsTheRedrivePolicy(t *testing.T) {
	standard(t, func(w *world) {
		w.dead = w.aws.CreateQueue(awssim.QueueConfig{Name: "other"})
		w.opts.DeadLetterURL = w.dead.URL()
		w.copyOf(awssim.Message{Body: "{"}, "not JSON")
	})
}

func TestAFIFOCopyKeepsItsGroupAndIsMadeOnce(t *testing.T) {
	fifo(t, func(w *world) {
		w.spoil(sendOp, sandbox.Fault{LoseReply: true}, 1)
		equal(w.T, "group", w.copyOf(awssim.Message{Body: "{", Group: "leeds"}, "not JSON").Group, "leeds")
	})
}

func TestAnyReasonCanBeSent(t *testing.T) {
	for reason, want := range map[string]string{
		"":                        "no reason given",
		"bad\x00byte\xff":         "bad byte\uFFFD",
		strings.Repeat("é", 5000): strings.Repeat("é", 1000),
	} {
		standard(t, func(w *world) {
			equal(w.T, "reason", w.copyOf(awssim.Message{Body: "{"}, reason).Attributes["DeadLetterReason"], want)
		})
	}
}

func TestACopyOfAMessageWithTenAttributesKeepsItsPointer(t *testing.T) {
	standard(t, func(w *world) {
		attributes := map[string]string{"S3MessageBodyKey": "(payloads)key"}
		for i := range 9 {
			attributes[fmt.Sprint("A", i)] = "value"
		}
		copied := w.copyOf(awssim.Message{Body: "key", Attributes: attributes}, "refused").Attributes
		equal(w.T, "attributes", len(copied), 10)
		equal(w.T, "pointer", copied["S3MessageBodyKey"], "(payloads)key")
		equal(w.T, "reason", copied["DeadLetterReason"], "refused")
	})
}

func TestABodyThatLeavesNoRoomForTheReasonIsStillCopied(t *testing.T) {
	for _, size := range []int{1024, 1 << 20} {
		standard(t, func(w *world) {
			w.limitSize(w.dead, size)
			w.copyOf(awssim.Message{Body: strings.Repeat("x", size)}, "refused")
		})
	}
}

func TestCopyingStopsWhenTheCopiedMessagesCannotBeDeleted(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(500)
		w.spoil(deleteOp, sandbox.Fault{Status: http.StatusForbidden})
		failsWith(w.T, w.rejectAll("refused"), "could not be deleted")
		equal(w.T, "copies", w.dead.Counts().Total(), 10)

		w.aws.Inject(nil)
		w.must(w.rejectAll("refused"))
		equal(w.T, "copies", w.dead.Counts().Total(), 500)
		w.closesWith(sqsdrain.Totals{Received: 500, DeadLettered: 500})
	})
}

func TestEveryKMSErrorButThrottlingIsARefusalThatNamesThePermission(t *testing.T) {
	for _, code := range []string{"KmsAccessDenied", "KmsDisabled", "KmsNotFound", "KmsInvalidState", "KmsInvalidKeyUsage", "KmsOptInRequired", "KmsThrottled"} {
		standard(t, func(w *world) {
			w.holding(1)
			w.send(1)
			w.queue.BreakKey(code)
			w.dead.BreakKey(code)
			_, received := w.hold.Drain(w.within(time.Minute), w.keep)
			for permission, err := range map[string]error{"have kms:Decrypt": received, "have kms:GenerateDataKey": w.rejectAll("refused")} {
				refusal := errors.Is(err, sqsdrain.ErrRefused) && strings.Contains(err.Error(), permission)
				equal(w.T, fmt.Sprint(code, " is a refusal, in ", err), refusal, code != "KmsThrottled")
			}
		})
	}
}
