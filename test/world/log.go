package world

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A processLog copies a process's log into the world's. Its wording decides nothing: only a stack trace does, which shows a panic.
type processLog struct {
	zapcore.LevelEnabler
	process *Process
	fields  []zapcore.Field
}

func (p *Process) logger() *zap.Logger {
	return zap.New(processLog{LevelEnabler: zap.InfoLevel, process: p})
}

func (l processLog) With(fields []zapcore.Field) zapcore.Core {
	l.fields = slices.Concat(l.fields, fields)
	return l
}

func (l processLog) Check(e zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !l.Enabled(e.Level) || l.process.Killed() {
		return checked
	}
	return checked.AddCore(e, l)
}

func (l processLog) Write(e zapcore.Entry, fields []zapcore.Field) error {
	values := zapcore.NewMapObjectEncoder()
	for _, f := range slices.Concat(l.fields, fields) {
		f.AddTo(values)
	}
	l.process.world.Note("%s %v", e.Message, values.Fields)
	if _, stack := values.Fields["stack"]; stack && e.Level >= zap.ErrorLevel && l.process.world.forbidPanics {
		l.process.world.breach("it panicked: %v", values.Fields)
	}
	return nil
}

func (processLog) Sync() error { return nil }

// Note adds a line to the log that is printed if the test fails.
func (w *World) Note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.noteLocked(format, args...)
}

func (w *World) clock(t time.Time) string {
	return t.In(w.Config.Calendar.Zone()).Format(time.TimeOnly)
}

func (w *World) noteLocked(format string, args ...any) {
	w.log = append(w.log, time.Now().In(w.Config.Calendar.Zone()).Format("Jan 2 15:04:05 ")+fmt.Sprintf(format, args...))
}

// Describe tells an order's story as the marketplace saw it.
func Describe(o ordersim.Order) string {
	clock := func(t time.Time) string { return t.In(o.Deadline.Location()).Format(time.TimeOnly) }
	text := fmt.Sprintf("order %s, due %s, is %s %+v", o.Number, o.Deadline.Format("Jan 2 15:04:05"), o.Status, o.Quirks)
	for _, c := range o.Confirmations {
		text += fmt.Sprintf("; %s sent %s in feed %q, processed %s, applied=%t repeat=%t %s",
			c.TrackingNumber, clock(c.Submitted), c.FeedID, clock(c.At), c.Applied, c.Repeat, c.Refusal)
	}
	return text
}

func (w *World) dumpLog() {
	w.mu.Lock()
	defer w.mu.Unlock()
	shown := w.log[max(len(w.log)-300, 0):]
	if testing.Verbose() {
		shown = w.log
	}
	w.T.Log("the log's end, or all of it with -v:\n" + strings.Join(shown, "\n"))
	for _, a := range w.alerts[max(len(w.alerts)-20, 0):] {
		w.T.Logf("alert at %s: %s", a.At.In(w.Config.Calendar.Zone()).Format("Jan 2 15:04:05"), a.Text)
	}
}
