package signin

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"github.com/despatchfeed/despatch/internal/plain"
)

// highestCost takes about a second to check. Each step above it doubles that, for every wrong guess too.
const highestCost = 14

var bcryptHash = regexp.MustCompile(`^\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}$`)

// A User is one usable line of the users file.
type User struct {
	Name string
	hash string
}

// Users is what a users file holds.
type Users struct {
	All []User
	// Faults says why each line that cannot be used was passed over. It never holds a hash or a password.
	Faults []string
}

// ParseUsers reads name:bcrypt-hash lines. It passes over empty lines, and comments that begin with #.
func ParseUsers(text string) (users Users) {
	lineOf := map[string]int{}
	for i, line := range strings.Split(text, "\n") {
		u, isEntry := parseLine(line)
		if !isEntry {
			continue
		}
		fault := u.fault()
		if first := lineOf[nameKey(u.Name)]; fault == "" && first > 0 {
			fault = fmt.Sprintf("names %s again, and only line %d counts", plain.Quote(u.Name), first)
		}
		if fault != "" {
			users.Faults = append(users.Faults, fmt.Sprintf("line %d %s", i+1, fault))
			continue
		}
		lineOf[nameKey(u.Name)], users.All = i+1, append(users.All, u)
	}
	return users
}

// parseLine leaves the name empty if there is no colon, since such a line may be a password.
func parseLine(line string) (u User, isEntry bool) {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return User{}, false
	}
	if name, rest, found := strings.Cut(line, ":"); found {
		hash, _, _ := strings.Cut(rest, ":") // Apache and nginx allow a remark after a second colon.
		u = User{strings.TrimSpace(name), strings.TrimSpace(hash)}
	}
	return u, true
}

func (u User) fault() string {
	switch cost, err := bcrypt.Cost([]byte(u.hash)); {
	case u.Name == "":
		return "is not of the form name:hash"
	case err != nil || !bcryptHash.MatchString(u.hash):
		return "gives " + plain.Quote(u.Name) + " no whole bcrypt hash (60 characters that begin with $2, which a shell keeps only in single quotes)"
	case cost > highestCost:
		return fmt.Sprintf("gives %s a hash of cost %d, and over %d is too slow to check", plain.Quote(u.Name), cost, highestCost)
	}
	return ""
}

func (u Users) find(name string) (User, bool) {
	key := nameKey(name)
	for _, user := range u.All {
		if nameKey(user.Name) == key {
			return user, true
		}
	}
	return User{}, false
}

// nameKey ignores letter case and outer spaces, both of which a phone's keyboard adds unasked.
func nameKey(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
