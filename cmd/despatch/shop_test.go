package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/test/cluster/loopback"
)

// enterShop starts the simulators, and takes on their environment and their folder.
func enterShop(t *testing.T, settings string) *loopback.Shop {
	s := loopback.Open(t, settings)
	for name, value := range s.Env {
		t.Setenv(name, value)
	}
	t.Chdir(s.Dir)
	return s
}

// expectJSON requires one object on standard output, with the fields of want. They are spelt out, as a script would have them.
func expectJSON(t *testing.T, exit int, want string, args ...string) (stdout, stderr string) {
	t.Helper()
	stdout, stderr = expectExit(t, exit, append(args, "--json")...)
	var got, wanted any
	if err := json.Unmarshal([]byte(want), &wanted); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || !hasFields(got, wanted) {
		t.Errorf("%v: %v\n got %s\nwant %s", args, err, stdout, want)
	}
	return stdout, stderr
}

// hasFields lets objects have more fields than those wanted.
func hasFields(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		for name := range want {
			ok = ok && hasFields(fields[name], want[name])
		}
		return ok
	case []any:
		items, ok := got.([]any)
		ok = ok && len(items) == len(want)
		for i := range want {
			ok = ok && hasFields(items[i], want[i])
		}
		return ok
	}
	return got == want
}

// answering is expectExit for a command that asks a question. It returns both outputs together.
func answering(t *testing.T, answer string, exit int, args ...string) string {
	t.Helper()
	var out, log bytes.Buffer
	if code := execute(t.Context(), args, &app{stdin: strings.NewReader(answer), stdout: &out, stderr: &log}); code != exit {
		t.Fatalf("%v: exit %d, want %d\n%s%s", args, code, exit, &log, &out)
	}
	return log.String() + out.String()
}

// holdLock is another command at work on the shop's ledger.
func holdLock(t *testing.T, s *loopback.Shop) {
	l, err := ledger.Open("despatch.db")
	s.Must(err)
	_, release, err := l.Lock(t.Context(), "serve (run)", time.Now())
	s.Must(err)
	t.Cleanup(func() {
		release()
		s.Must(l.Close())
	})
}

// expectLedgerUntouched compares the file, into which the last connection to close has moved every commit.
func expectLedgerUntouched(t *testing.T, s *loopback.Shop, by func()) {
	t.Helper()
	path := filepath.Join(s.Dir, "despatch.db")
	l, err := ledger.Open(path)
	s.Must(err)
	s.Must(l.Close())
	before, err := os.ReadFile(path)
	s.Must(err)
	by()
	after, err := os.ReadFile(path)
	s.Must(err)
	if _, err := os.Stat(path + "-wal"); err == nil || !bytes.Equal(before, after) {
		t.Error("the ledger was written")
	}
}
