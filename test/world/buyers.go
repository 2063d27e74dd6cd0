package world

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
)

// buyersShown looks for each word of the buyers' names in the log, the alerts and the ledger's files.
// Amazon's simulator has no buyer, and counts it as a violation to ask for one.
func (w *World) buyersShown() (broken []string) {
	if len(w.accounts) == 1 {
		return nil
	}
	search := func(where string, text []byte) {
		for word := range strings.FieldsSeq(ebaysim.Buyer + " " + miraklsim.Buyer) {
			if bytes.Contains(text, []byte(word)) {
				broken = append(broken, BuyerShown+": "+word+" is in "+where)
			}
		}
	}
	search("the log", []byte(strings.Join(w.log, "\n")))
	for _, a := range w.alerts {
		search("an alert", []byte(a.Text))
	}
	for _, name := range []string{"despatch.db", "despatch.db-wal"} {
		content, _ := os.ReadFile(filepath.Join(w.Dir, name)) // a file that is absent holds nothing
		search(name, content)
	}
	return broken
}
