package contract

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Root is the folder that holds go.mod. It is found at start-up, because tests change the working directory.
var Root = findRoot()

func findRoot() string {
	dir, err := os.Getwd()
	if err != nil {
		panic(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("the contract tests must run inside the repository")
}

// ReadInternalFile reads the one file under internal/ whose path ends with suffix. The package that holds it is free to move.
func ReadInternalFile(t testing.TB, suffix string) []byte {
	t.Helper()
	internal := os.DirFS(filepath.Join(Root, "internal"))
	var found []string
	err := fs.WalkDir(internal, ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "/"+suffix) {
			found = append(found, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(found) != 1 {
		t.Fatalf("want one file under internal/ that ends with %s, and found %q", suffix, found)
	}
	text, err := fs.ReadFile(internal, found[0])
	if err != nil {
		t.Fatal(err)
	}
	return text
}
