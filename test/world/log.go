package world

import (
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
)

// A claim is what a pass said of itself as it ended.
type claim struct {
	kind, outcome string
	at            time.Time
}

// A listener reads a process's log, which is how the outside world learns what a pass claims.
type listener struct {
	world   *World
	process *Process
	started time.Time
}

func (w *World) logger(p *Process) *zap.Logger {
	encoder := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message"})
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(&listener{world: w, process: p})), zap.InfoLevel))
}

func (l *listener) Write(text []byte) (int, error) {
	if l.process.Killed() {
		return len(text), nil
	}
	line := strings.TrimSpace(string(text))
	l.world.Note("%s", line)
	switch kind, rest, _ := strings.Cut(line, " "); {
	case kind == "panic":
		l.world.breach("it panicked: %s", rest)
	case kind != "run" && kind != "reconcile":
	case rest == "started":
		l.started = time.Now()
	case strings.HasPrefix(rest, "ended"):
		_, outcome, _ := strings.Cut(rest, `"outcome": "`)
		outcome, _, _ = strings.Cut(outcome, `"`)
		l.world.checkClaim(claim{kind, outcome, time.Now()}, l.started)
	}
	return len(text), nil
}

// Note adds a line to the log that is printed if the test fails.
func (w *World) Note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.log = append(w.log, time.Now().In(w.Config.Calendar.Zone()).Format("Jan 2 15:04:05 ")+fmt.Sprintf(format, args...))
}

// Describe tells an order's story as the marketplace saw it.
func Describe(o amazonsim.Order) string {
	clock := func(t time.Time) string { return t.In(o.Deadline.Location()).Format(time.TimeOnly) }
	text := fmt.Sprintf("order %s is %s %+v", o.Number, o.Status, o.Quirks)
	for _, c := range o.Confirmations {
		text += fmt.Sprintf("; %s sent %s in feed %q, processed %s, applied=%t repeat=%t %s",
			c.TrackingNumber, clock(c.Submitted), c.FeedID, clock(c.At), c.Applied, c.Repeat, c.Refusal)
	}
	return text
}

func (w *World) dumpLog() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.T.Log("the log's end:\n" + strings.Join(w.log[max(len(w.log)-300, 0):], "\n"))
	for _, a := range w.alerts[max(len(w.alerts)-20, 0):] {
		w.T.Logf("alert at %s: %s", a.At.In(w.Config.Calendar.Zone()).Format("Jan 2 15:04:05"), a.Text)
	}
}
