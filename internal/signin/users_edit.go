package signin

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gofrs/flock"
	"golang.org/x/crypto/bcrypt"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	shortestPassword = 8
	// longestPassword is in bytes. bcrypt would ignore any more.
	longestPassword = 72
)

var usableName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._@+'-]{0,63}$`)

// CheckName says why a new user cannot have a name.
func CheckName(name string) error {
	if !usableName.MatchString(name) {
		return fmt.Errorf("%s cannot be a user's name; use up to 64 letters, digits and . _ @ + ' -, beginning with a letter or a digit", plain.Quote(name))
	}
	return nil
}

// NewUser hashes a password. Its errors are all about the name or the password that it was given.
func NewUser(name, password string) (User, error) {
	if err := CheckName(name); err != nil {
		return User{}, err
	}
	switch {
	case !utf8.ValidString(password) || strings.ContainsFunc(password, unicode.IsControl):
		return User{}, errors.New("the password must be one line of text that can be typed into a form")
	case utf8.RuneCountInString(password) < shortestPassword:
		return User{}, fmt.Errorf("the password is too short; use at least %d characters", shortestPassword)
	case len(password) > longestPassword:
		return User{}, fmt.Errorf("the password is too long; bcrypt takes at most %d bytes", longestPassword)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	return User{name, string(hash)}, err
}

// SaveUser adds a user to a file, which it creates if need be, or replaces the password of one who is there.
func SaveUser(path string, u User) (existed bool, err error) {
	return replaceUser(path, u.Name, u.Name+":"+u.hash)
}

// RemoveUser deletes a user's line from a file. If there is none, the file is not touched.
func RemoveUser(path, name string) (existed bool, err error) { return replaceUser(path, name, "") }

// replaceUser puts entry in place of a user's lines, and keeps every other line as it is.
func replaceUser(path, name, entry string) (existed bool, err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// Two commands at once would each write the file without the other's change.
	// Anyone may open the empty lock, or one that root made would shut out the file's owner.
	lock := flock.New(path+".lock", flock.SetPermissions(0o644))
	if err := lock.Lock(); err != nil {
		return false, unwritable(err)
	}
	defer lock.Close()
	text, err := config.SignIn{UsersFile: path}.Users()
	if err != nil {
		return false, err
	}
	ending := "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		switch u, _ := parseLine(line); {
		case u.Name == "" || nameKey(u.Name) != nameKey(name):
			kept.WriteString(strings.TrimRight(line, "\r\n") + ending)
		case entry != "" && !existed:
			kept.WriteString(entry + ending)
			fallthrough
		default:
			existed = true
		}
	}
	if !existed {
		if entry == "" {
			return false, nil
		}
		kept.WriteString(entry + ending)
	}
	return existed, unwritable(replaceFile(path, kept.String()))
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the users file was not changed (%w); check that its folder exists and that you may write there", err)
}

// replaceFile lets a running serve see the old file or the new one, and never part of either.
func replaceFile(path, text string) error {
	next, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*") // Its mode is 600.
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.WriteString(text)
	if err = errors.Join(err, keepOwner(next, path), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}
