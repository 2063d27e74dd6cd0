package signin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

func quickUser(name, password string) User {
	hash, _ := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	return User{name, string(hash)}
}

func TestABadLineIsNamedAndLeavesTheOthersUsable(t *testing.T) {
	hash := quickUser("", "secret").hash
	users := ParseUsers(strings.Join([]string{
		"# who: may act", "", " Sam : " + hash + " ", "kim:" + strings.Replace(hash, "$2a$", "$2y$", 1) + ":nights",
		"my-password", "old:$apr1$x$my-password", "cut:" + hash[:59], "sam:" + hash, "slow:" + strings.Replace(hash, "$04$", "$17$", 1),
	}, "\r\n"))
	if len(users.All) != 2 || users.All[0] != (User{"Sam", hash}) || users.All[1].Name != "kim" {
		t.Errorf("users: %v", users.All)
	}
	const noHash = " no whole bcrypt hash (60 characters that begin with $2, which a shell keeps only in single quotes)"
	want := []string{
		"line 5 is not of the form name:hash", `line 6 gives "old"` + noHash, `line 7 gives "cut"` + noHash,
		`line 8 names "sam" again, and only line 3 counts`, `line 9 gives "slow" a hash of cost 17, and over 14 is too slow to check`,
	}
	if !slices.Equal(users.Faults, want) {
		t.Errorf("faults: %q", users.Faults)
	}
}

func TestAnEditKeepsOtherLinesAndTheirEndings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users")
	if err := os.WriteFile(path, []byte("\ufeff# nights\r\nSAM:a\r\n\r\nsam:b\r\nkim:c"), 0o600); err != nil {
		t.Fatal(err)
	}
	existed, err := SaveUser(path, User{"sam", "new"})
	if saved, _ := os.ReadFile(path); !existed || err != nil || string(saved) != "# nights\r\nsam:new\r\n\r\nkim:c\r\n" {
		t.Errorf("%v, %v, %q", existed, err, saved)
	}
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users")
	var editing sync.WaitGroup
	for i := range 8 {
		editing.Go(func() {
			if _, err := SaveUser(path, quickUser(fmt.Sprint("user", i), "secret")); err != nil {
				t.Error(err)
			}
		})
	}
	editing.Wait()
	if saved, _ := os.ReadFile(path); len(ParseUsers(string(saved)).All) != 8 {
		t.Errorf("the file is:\n%s", saved)
	}
}
