package main

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

func TestUsersAreAddedListedAndRemovedBeforeAnySecretExists(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("despatch.yaml", "")
	answering(t, "long enough\n", 2, "user", "add", "sam")
	write("despatch.yaml", "sign_in: {users_file: users}")
	expectJSON(t, 0, `{"users": [], "faults": []}`, "user", "list")

	const others = "# The night shift\nkim:{SHA}old\n"
	write("users", others)
	for _, password := range []string{"", "short\n", "two lines\nof text\n", strings.Repeat("x", 73)} {
		answering(t, password, 2, "user", "add", "sam")
	}
	answering(t, "long enough\n", 2, "user", "add", "sam:x")
	answering(t, "", 2, "user", "add", "sam", "long enough")
	answering(t, "the first one\n", 0, "user", "add", "Sam")
	answering(t, "\ufeffcafé au lait \r\n", 0, "user", "add", "sam")

	saved, _ := os.ReadFile("users")
	hash, kept := strings.CutPrefix(string(saved), others+"sam:")
	if !kept || strings.Count(hash, "\n") != 1 || bcrypt.CompareHashAndPassword([]byte(strings.TrimSpace(hash)), []byte("café au lait ")) != nil {
		t.Errorf("the file is:\n%s", saved)
	}
	if info, _ := os.Stat("users"); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("its mode is %v", info.Mode())
	}
	expectJSON(t, 0, `{"users": ["sam"], "faults": ["line 2 gives \"kim\" no whole bcrypt hash (60 characters that begin with $2, which a shell keeps only in single quotes)"]}`, "user", "list")
	expectJSON(t, 0, `{"name": "sam", "ended": 0}`, "user", "sign-out", "sam")
	expectJSON(t, 0, `{"result": "removed"}`, "user", "remove", "SAM")
	expectJSON(t, 2, `{}`, "user", "remove", "sam")
	if saved, _ = os.ReadFile("users"); string(saved) != others {
		t.Errorf("the file is:\n%s", saved)
	}
}
