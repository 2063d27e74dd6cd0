package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

const (
	leftOutID = "left-out"
	// manyLeftOut records of our own orders, with none kept, point to a wrong keep and not to a quiet day.
	manyLeftOut = 10
	// leftOutBatch bounds how many kept bodies are in memory at once.
	leftOutBatch = 100
)

// A keepCount is what message.keep has done to the records of one pass.
type keepCount struct {
	kept, leftOut int
	// example is the order of the first record that was left out.
	example string
}

func (k *keepCount) add(c contents) {
	k.kept, k.leftOut = k.kept+c.kept, k.leftOut+c.leftOut
	if k.example == "" && c.leftOut > 0 {
		k.example = c.records[0].OrderNumber
	}
}

// keepLooksWrong reports whether the messages that keep left out must stay on the queue, and keeps a problem open while they do.
// Dismissing the problem lets them go.
func (in *inbox) keepLooksWrong() (bool, error) {
	problem, err := in.job.Ledger.Problem(leftOutID)
	switch k := in.keep; {
	case err != nil:
		return true, err
	case k.kept > 0, k.leftOut < manyLeftOut:
		if problem.ID != "" && (k.kept > 0 || in.drained()) {
			err = in.job.Ledger.Resolve(time.Now(), leftOutID)
		}
		return false, err
	case problem.Dismissed:
		return false, nil
	}
	return true, in.pass.raise(ledger.Problem{ID: leftOutID, Kind: ledger.LeftOut, Deadline: in.pass.cutOff,
		Detail: fmt.Sprintf("message.keep left out every record on the queue, and %d of them are of your accounts' orders, such as %s. "+
			"Nothing was sent, and their messages stay on the queue; compare keep with one of them using despatch preview", in.keep.leftOut, in.keep.example)})
}

func leftOutMessage(m sqsdrain.Message, settings string) *ledger.LeftOutMessage {
	// Two messages may differ only in their attributes, by which keep may tell them apart.
	return &ledger.LeftOutMessage{ID: ledger.ProblemID("left", m.ID+m.Body), Settings: settings, SentAt: m.SentAt, Attributes: m.Attributes, Body: []byte(m.Body)}
}

// rereadLeftOut records the parcels that an earlier keep left out and today's lets through. Their messages may be long deleted.
func (in *inbox) rereadLeftOut(ctx context.Context) error {
	settings := in.settings
	ids, err := in.job.Ledger.LeftOutUnderOtherSettings(time.Now(), settings)
	for batch := range slices.Chunk(ids, leftOutBatch) {
		if err == nil && ctx.Err() == nil {
			err = in.rereadBatch(ctx, batch, settings)
		}
	}
	if err != nil {
		return err
	}
	return in.job.Ledger.PruneLeftOut(time.Now())
}

func (in *inbox) rereadBatch(ctx context.Context, ids []string, settings string) error {
	messages, err := in.job.Ledger.LeftOut(ids)
	if err != nil {
		return err
	}
	var (
		records []order.Record
		keep    []*ledger.LeftOutMessage
		forget  []string
		// The messages may be gone from the queue, so only a problem can bring these to a person.
		unreadable []ledger.Unreadable
		mended     []string
		books      = newBooks(in.job.Ledger)
	)
	for _, m := range messages {
		c := in.job.read(ctx, in.job.Unwrapper, sqsdrain.Message{Body: string(m.Body), Attributes: m.Attributes, SentAt: m.SentAt}, books)
		switch m.Settings = settings; {
		case c.postponed != nil:
			continue
		case c.leftOut > 0 || c.unreadable != "":
			keep = append(keep, m)
		default:
			forget = append(forget, m.ID)
		}
		if id := ledger.UnreadableID(string(m.Body)); c.unreadable != "" {
			in.warn([]string{"a message that keep once left out cannot be sent: " + c.unreadable})
			unreadable = append(unreadable, ledger.Unreadable{ID: id, MessageID: m.ID, Body: m.Body,
				Attributes: m.Attributes, SentAt: m.SentAt, Reason: c.unreadable, Deadline: in.pass.cutOff})
		} else {
			mended = append(mended, id)
		}
		records = append(records, slices.DeleteFunc(c.records, func(r order.Record) bool { return r.OtherChannel })...)
	}
	if len(records) > 0 {
		in.job.Log.Info("keep now lets through "+plain.Count(len(records), "record")+" that it left out before", zap.String("first", records[0].OrderNumber))
	}
	if err := in.pass.lanes.Record(records, nil); err != nil {
		return err
	}
	if err := cmp.Or(in.keepUnreadable(unreadable, nil), in.job.Ledger.Resolve(time.Now(), mended...)); err != nil {
		return err
	}
	return in.job.Ledger.SaveLeftOut(keep, forget)
}
