package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/sqsdrain"
)

const maxSavedMessages = 64 << 20

// previewMessages reads a file of saved messages, and reports whether it is JSON at all.
func previewMessages(ctx context.Context, cfg *config.Config, path string) (p preview, isJSON bool) {
	p = newPreview(asMessages)
	text, err := readSaved(path)
	if err != nil {
		p.Problems = append(p.Problems, line{0, err.Error()})
		return p, false
	}
	for number, rest := 1, text; ; {
		trimmed := bytes.TrimLeft(rest, " \t\r\n")
		if len(trimmed) == 0 {
			break
		}
		number += bytes.Count(rest[:len(rest)-len(trimmed)], []byte("\n"))
		isJSON = isJSON || len(rest) == len(text) && (trimmed[0] == '{' || trimmed[0] == '[')
		var body json.RawMessage
		if json.NewDecoder(bytes.NewReader(trimmed)).Decode(&body) != nil { // a broken line spoils no other
			body, _, _ = bytes.Cut(trimmed, []byte("\n"))
		}
		for _, m := range savedMessages(body) {
			p.addMessage(ctx, cfg, number, m)
		}
		number, rest = number+bytes.Count(body, []byte("\n")), trimmed[len(body):]
	}
	return p, isJSON
}

func readSaved(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// PowerShell saves a command's output as UTF-16.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSavedMessages+1))
	if len(text) > maxSavedMessages {
		return nil, errors.New("saved messages are previewed up to 64 MiB; try part of the file")
	}
	return text, err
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

func (p *preview) addMessage(ctx context.Context, cfg *config.Config, number int, m sqsdrain.Message) {
	m, err := sqsdrain.Unwrapper{}.Unwrap(ctx, m)
	if err != nil {
		p.Problems = append(p.Problems, line{number, err.Error()})
		return
	}
	reading := cfg.Reader.Read(m.Body, m.Attributes, time.Now())
	p.Parcels = append(p.Parcels, parcelsOf(reading.Parcels, cfg.Calendar.Zone())...)
	for _, err := range reading.Errors {
		p.Problems = append(p.Problems, line{number, err.Error()})
	}
	for _, other := range reading.OtherChannel {
		p.Skipped = append(p.Skipped, line{number, "message.keep leaves out " + other.OrderNumber})
	}
	for _, warning := range reading.Warnings {
		p.Warnings = append(p.Warnings, fmt.Sprintf("line %d: %s", number, warning))
	}
}
