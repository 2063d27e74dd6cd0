package config

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseYAML returns the one document in a file, or nil if the file is not YAML.
func parseYAML(saved string, p *problems) *yaml.Node {
	// Text pasted from a web page has no-break spaces, which look like indentation and are not.
	text := strings.ReplaceAll(saved, "\u00a0", " ")
	var root yaml.Node
	parser := yaml.NewDecoder(strings.NewReader(text))
	err := parser.Decode(&root)
	for err == nil {
		var next yaml.Node
		if err = parser.Decode(&next); err == nil && next.Content[0].Tag != "!!null" {
			p.addAt(next.Line, "another document begins here; remove the ---")
		}
	}
	if errors.Is(err, io.EOF) {
		return &root
	}
	reason := strings.TrimPrefix(err.Error(), "yaml: ")
	advice := "indent with spaces, and quote any value that holds a colon or begins with a symbol"
	switch {
	case strings.HasPrefix(reason, "unknown anchor"):
		reason = "a value begins with *" // The rest of the value could be a secret.
	case strings.Contains(reason, "escape"), strings.Contains(reason, "expected hex"):
		advice = "put a value with backslashes in single quotes"
	case strings.HasPrefix(text, "```"):
		advice = "remove the lines of ``` that were pasted with it"
	}
	p.addAt(0, "this is not valid YAML (%s); %s", reason, advice)
	return nil
}
