package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/despatchfeed/despatch/internal/plain"
)

const eraseLine = "\r\x1b[K"

// A console is standard error. On a terminal it keeps one line of progress below the log.
type console struct {
	out   io.Writer
	width int // zero unless it is a terminal

	mu    sync.Mutex
	shown string
}

func newConsole(out io.Writer) *console {
	c := &console{out: out}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		c.width, _, _ = term.GetSize(int(file.Fd()))
	}
	return c
}

// logger has no sampling: every line may be the one that explains an order.
func (c *console) logger() *zap.Logger {
	encoding := zap.NewDevelopmentEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339TimeEncoder
	if c.width > 0 {
		encoding.EncodeTime = zapcore.TimeEncoderOfLayout(time.TimeOnly)
	}
	return zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), zapcore.AddSync(c), zap.InfoLevel))
}

func (c *console) Write(line []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shown == "" {
		return c.out.Write(line)
	}
	_, err := fmt.Fprint(c.out, eraseLine, string(line), c.shown)
	return len(line), err
}

// progress replaces the progress line. An empty text removes it.
func (c *console) progress(text string) {
	if c == nil || c.width < 2 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if text = plain.Clip(text, c.width-1); text != c.shown {
		c.shown = text
		fmt.Fprint(c.out, eraseLine, text)
	}
}

// untilStopped gives up on a read, which nothing can interrupt, when the command is told to stop.
func untilStopped(ctx context.Context, read func() ([]byte, error)) (string, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return string(text), err
	case <-ctx.Done():
		return "", errors.New("stopped; nothing was changed")
	}
}
