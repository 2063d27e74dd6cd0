package contract

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
)

const module = "github.com/despatchfeed/despatch"

var publicPackages = []string{"feed", "reconcile", "sqsdrain"}

func TestContractTheGoAPIOnlyGrows(t *testing.T) {
	compiled := compilePublicPackages(t)
	load := func(name string) *types.Package {
		current, err := compiled.Import(module + "/" + name)
		if err != nil {
			t.Fatalf("package %s: %v", name, err)
		}
		return current
	}
	if Writing() {
		for _, name := range publicPackages {
			stub := Baseline{"api/" + name + ".go", stubOf(t, load(name))}
			if report := apidiff.Changes(typeCheck(t, stub, name, compiled), load(name)); len(report.Changes) > 0 {
				t.Fatalf("stubOf does not describe all of %s:\n%s", name, report)
			}
			Write(t, stub.Name, stub.Text)
		}
	}
	for _, stub := range Baselines(t, "api/*.go") {
		name := strings.TrimSuffix(path.Base(stub.Name), ".go")
		for _, change := range apidiff.Changes(typeCheck(t, stub, name, compiled), load(name)).Changes {
			if !change.Compatible {
				t.Errorf("%s: %s", stub.Name, change.Message)
			}
		}
	}
}

// compilePublicPackages returns an importer of the public packages and all that they import.
// It is the standard library's importer, which can always read what its own compiler wrote.
func compilePublicPackages(t *testing.T) types.Importer {
	args := []string{"list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Dir}}\t{{.Export}}"}
	for _, name := range publicPackages {
		args = append(args, "./"+name)
	}
	var log bytes.Buffer
	list := exec.CommandContext(t.Context(), "go", args...)
	list.Dir, list.Stderr = Root, &log
	out, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &log)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		exports[fields[0]] = fields[2]
		// go test does not see what go list reads. Reading the folder here stops it from reusing a result after the source changes.
		if strings.HasPrefix(fields[0], module) {
			if _, err := os.ReadDir(fields[1]); err != nil {
				t.Fatal(err)
			}
		}
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		if exports[path] == "" {
			return nil, fmt.Errorf("the public packages no longer include or import %s", path)
		}
		return os.Open(exports[path])
	})
}

// typeCheck reads a stub against today's dependencies, as the compiler would read a program that was written for that release.
func typeCheck(t *testing.T, stub Baseline, name string, compiled types.Importer) *types.Package {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, stub.Name, stub.Text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{Importer: compiled, IgnoreFuncBodies: true}
	released, err := config.Check(module+"/"+name, files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatalf("the released API no longer compiles: %v", err)
	}
	return released
}
