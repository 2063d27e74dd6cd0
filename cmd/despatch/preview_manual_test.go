package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// headingOrBlock finds a page's headings, and its fenced blocks with their labels.
var headingOrBlock = regexp.MustCompile("(?ms)^#+ [^\n]*$|^```(\\w*)\n(.*?)^```$")

// Each preview reads the JSON or CSV block before it, with the last YAML block under the same heading as its configuration.
func TestTheManualsPreviewsAreWhatTheCommandPrints(t *testing.T) {
	for _, name := range []string{"messages.md", "records.md", "carriers.md", "warehouse.md", "forward.md"} {
		page, err := os.ReadFile("../../docs/" + name)
		if err != nil {
			t.Fatal(err)
		}
		var input, settings string
		for i, block := range headingOrBlock.FindAllStringSubmatch(string(page), -1) {
			switch label, text := block[1], block[2]; {
			case strings.HasPrefix(block[0], "#"):
				settings = ""
			case label == "yaml":
				settings = text
			case label == "json", label == "csv":
				input = text
			case strings.HasPrefix(text, "$ despatch preview "):
				command, want, _ := strings.Cut(text, "\n")
				file := strings.TrimPrefix(command, "$ despatch preview ")
				t.Run(fmt.Sprint(name, "/", i), func(t *testing.T) {
					if got := previewOnTheManualsEvening(t, file, input, settings); got != want {
						t.Errorf("the input\n%sgives\n%sbut the page shows\n%s", input, got, want)
					}
				})
			}
		}
	}
}

func previewOnTheManualsEvening(t *testing.T, file, input, settings string) string {
	offline(t, map[string]string{file: input, "despatch.yaml": settings})
	var out bytes.Buffer
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 12, 3, 17, 30, 0, 0, time.UTC)))
		execute(t.Context(), []string{"preview", file}, &app{stdout: &out, stderr: &out})
	})
	return out.String()
}
