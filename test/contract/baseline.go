// Package contract holds the code to what each release promised: a later release may add, but never remove, rename or retype.
// Each folder testdata/release-N is the baseline of one release, and is never edited afterwards.
// The checks that run commands are in cmd/despatch/contract_*_test.go.
package contract

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var newRelease = flag.String("write-baseline", "", "also write the baseline of a new release, such as release-2")

// A Baseline is one file of one release.
type Baseline struct {
	// Name starts with the release, as in release-1/commands.txt.
	Name string
	Text []byte
}

func baselineDir() string { return filepath.Join(Root, "test", "contract", "testdata") }

// Baselines returns the files of every release that match a pattern, such as api/*.go.
func Baselines(t testing.TB, pattern string) []Baseline {
	t.Helper()
	names, err := fs.Glob(os.DirFS(baselineDir()), "release-*/"+pattern)
	if err != nil {
		t.Fatal(err)
	}
	// A check with nothing to compare would pass whatever was broken.
	if len(names) == 0 {
		t.Fatalf("no release has a baseline %s", pattern)
	}
	baselines := make([]Baseline, len(names))
	for i, name := range names {
		text, err := os.ReadFile(filepath.Join(baselineDir(), name))
		if err != nil {
			t.Fatal(err)
		}
		baselines[i] = Baseline{name, text}
	}
	return baselines
}

// Writing reports whether -write-baseline was given.
func Writing() bool { return *newRelease != "" }

// Write adds a file to the baseline that -write-baseline names, and does nothing without that flag.
// It never replaces a file, so a break cannot be hidden by writing an old baseline again.
func Write(t testing.TB, name string, text []byte) {
	t.Helper()
	if !Writing() {
		return
	}
	if !strings.HasPrefix(*newRelease, "release-") {
		t.Fatalf("-write-baseline is %q, but must be a name such as release-2", *newRelease)
	}
	path := filepath.Join(baselineDir(), *newRelease, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		t.Fatalf("a baseline is written only once: %v", err)
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
}
