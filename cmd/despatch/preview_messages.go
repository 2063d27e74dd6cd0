package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/sqsdrain"
)

const maxSavedMessages = 64 << 20

// mayBeMessages reports whether a file is named or begins as JSON does, and is small enough to be saved messages.
func mayBeMessages(path string) bool {
	start, err := readSaved(path, 4096)
	start = bytes.TrimSpace(start)
	info, statErr := os.Stat(path)
	named := slices.Contains([]string{".json", ".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(path)))
	return err == nil && statErr == nil && info.Size() <= maxSavedMessages && len(start) > 0 && (named || beginsJSON(start))
}

func beginsJSON(text []byte) bool { return len(text) > 0 && (text[0] == '{' || text[0] == '[') }

// brokenBody is the start of text that is not JSON. It takes in the indented lines and the closing bracket of a message that
// spans several, whose inner objects would otherwise be shown as messages that can be sent.
func brokenBody(text []byte) []byte {
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	length := len(first)
	if beginsJSON(first) {
		for next := range bytes.Lines(rest) {
			if !bytes.ContainsAny(next[:1], " \t\r\n}]") {
				break
			}
			length += len(next)
		}
	}
	return text[:min(length+1, len(text))]
}

func previewMessages(ctx context.Context, cfg *config.Config, books *job.Books, path string, asJSON bool) *preview {
	p := newPreview(asMessages, cfg, asJSON)
	text, err := readSaved(path, maxSavedMessages+1)
	if len(text) > maxSavedMessages {
		err = errors.New("saved messages are previewed up to 64 MiB; try part of the file")
	}
	if err != nil {
		p.problems.add(line{0, err.Error()})
		return p
	}
	for number, rest := 1, text; ; {
		trimmed := bytes.TrimLeft(rest, " \t\r\n")
		if len(trimmed) == 0 {
			break
		}
		number += bytes.Count(rest[:len(rest)-len(trimmed)], []byte("\n"))
		var body json.RawMessage
		if json.NewDecoder(bytes.NewReader(trimmed)).Decode(&body) != nil {
			body = brokenBody(trimmed)
		}
		for _, m := range savedMessages(body) {
			p.addMessage(ctx, cfg, books, number, m)
		}
		number, rest = number+bytes.Count(body, []byte("\n")), trimmed[len(body):]
	}
	return p
}

func readSaved(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(plain.Decode(file), limit))
}

// savedMessages opens the output of the AWS command line. Anything else is one message's body.
func savedMessages(value []byte) []sqsdrain.Message {
	var output struct {
		Messages []struct {
			Body              string
			MessageAttributes map[string]struct{ StringValue string }
		}
	}
	if json.Unmarshal(value, &output) != nil || len(output.Messages) == 0 || output.Messages[0].Body == "" {
		return []sqsdrain.Message{{Body: string(value)}}
	}
	messages := make([]sqsdrain.Message, len(output.Messages))
	for i, m := range output.Messages {
		messages[i] = sqsdrain.Message{Body: m.Body, Attributes: map[string]string{}}
		for name, attribute := range m.MessageAttributes {
			messages[i].Attributes[name] = attribute.StringValue
		}
	}
	return messages
}

func (p *preview) addMessage(ctx context.Context, cfg *config.Config, books *job.Books, number int, m sqsdrain.Message) {
	m, err := sqsdrain.Unwrapper{}.Unwrap(ctx, m)
	if err != nil {
		p.problems.add(line{number, err.Error()})
		return
	}
	reading := cfg.Reader.Read(record.Message{Body: m.Body, Attributes: m.Attributes, SentAt: time.Now(), Explain: true, Books: books})
	if reading.Postponed != nil {
		p.problems.add(line{number, reading.Postponed.Error()})
		return
	}
	for _, e := range reading.Entries {
		p.messages.add(explanation{number, e.Shape, append([]string{}, e.Unused...)})
	}
	for _, r := range reading.Records {
		switch {
		case r.Void:
			p.PassedOver(number, "marked void: "+r.TrackingNumber+" is never sent for "+r.OrderNumber)
		case r.OtherChannel:
			p.PassedOver(number, "message.keep leaves out "+r.OrderNumber+", so a run would delete it unsent")
		case r.Return:
			p.PassedOver(number, "marked as a return")
		default:
			p.addParcel(r)
		}
	}
	for _, account := range reading.Forward {
		p.forwarded.add(forwarding{number, account})
	}
	for _, err := range reading.Errors {
		p.problems.add(line{number, err.Error()})
	}
	for _, warning := range reading.Warnings {
		p.Warning(fmt.Sprintf("line %d: %s", number, warning))
	}
}
