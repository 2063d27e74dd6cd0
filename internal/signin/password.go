package signin

import (
	"cmp"
	"crypto/rand"
	"errors"
	"hash/crc32"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/crypto/bcrypt"
)

// ErrWrongPassword does not say whether the name or the password was wrong.
var ErrWrongPassword = errors.New("the name or the password is wrong")

// A ThrottledError means that a password was not checked, because too many wrong ones came before it.
type ThrottledError struct{ Wait time.Duration }

func (e *ThrottledError) Error() string { return "there have been too many wrong passwords" }

// An Attempt is a password that someone has offered.
type Attempt struct {
	// Name may be anything if the password is the shared one.
	Name, Password string
	// Address is where it came from.
	Address string
	// Device is what [Service.DeviceToken] once gave this browser, or "".
	Device string
}

type passwordChecker struct {
	// mu is held through a whole check. So guesses sent together cannot outrun the throttle, and bcrypt never takes a second core.
	mu       sync.Mutex
	throttle throttle
	// salt makes the digests in verified useless outside this process.
	salt string
	// verified spares a program the cost of bcrypt on each of its requests.
	verified boundedSet
	// familiar has each address and name that have signed in together.
	familiar boundedSet
}

// CheckPassword returns [ErrWrongPassword], a [*ThrottledError], or the reason why the passwords cannot be read.
func (s *Service) CheckPassword(a Attempt) (Identity, error) {
	if a.Password == "" {
		return Identity{}, ErrWrongPassword
	}
	shared, sharedErr := s.sharedPassword()
	users, usersErr := s.Users()
	id, err := s.passwords.check(a, shared, users)
	if errors.Is(err, ErrWrongPassword) {
		// The name is left out, since people type their password there by mistake.
		s.log.Warn("a wrong password was given to the page", zap.String("address", a.Address))
		err = cmp.Or(sharedErr, usersErr, err)
	}
	return id, err
}

// check tries the shared password and then the user's own, each only if its counters allow a guess.
func (p *passwordChecker) check(a Attempt, shared string, users Users) (Identity, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.throttle == nil {
		p.throttle, p.salt = throttle{}, rand.Text()
	}
	now := time.Now()
	var wait time.Duration
	var tried []counter
	allowed := func(counters []counter) bool {
		until := p.throttle.wait(now, counters)
		if wait = max(wait, until); until == 0 {
			tried = append(tried, counters...)
		}
		return until == 0
	}

	if shared != "" && allowed(p.sharedCounters(a)) && same(a.Password, shared) {
		p.familiar.add(a.Address)
		return Identity{method: bySharedPassword}, nil
	}
	if a.Name != "" && len(users.All) > 0 {
		user, exists := users.find(a.Name)
		if !exists {
			// Another user's hash takes as long to check, so the time does not tell which names exist.
			user = users.All[crc32.ChecksumIEEE([]byte(digest(p.salt, nameKey(a.Name))))%uint32(len(users.All))]
		}
		name := digest("", nameKey(a.Name)) // Its length is bounded.
		if allowed(p.userCounters(a, name, exists && user.gave(a.Device))) && p.matches(user, a.Password, exists) {
			p.familiar.add(a.Address + name)
			return Identity{Name: user.Name, method: byPassword, subject: user.Name}, nil
		}
	}
	if len(tried) > 0 {
		p.throttle.charge(now, tried)
	}
	if wait > 0 {
		return Identity{}, &ThrottledError{wait}
	}
	return Identity{}, ErrWrongPassword
}

// sharedCounters are the same under any name, or a guesser could change the name with each guess.
func (p *passwordChecker) sharedCounters(a Attempt) []counter {
	own := counter{perClientAndName, a.Address, ""}
	if p.familiar[a.Address] {
		return []counter{own}
	}
	return []counter{own, {perName, "", ""}}
}

// userCounters holds a browser or an address that has signed in before only to its own count, so that strangers cannot lock it out.
func (p *passwordChecker) userCounters(a Attempt, name string, knownDevice bool) []counter {
	if knownDevice {
		return []counter{{perClientAndName, a.Device, name}}
	}
	own := counter{perClientAndName, a.Address, name}
	if p.familiar[a.Address+name] {
		return []counter{own}
	}
	return []counter{own, {perClient, a.Address, ""}, {perName, "", name}, {overall, "", ""}}
}

func (p *passwordChecker) matches(u User, password string, exists bool) bool {
	key := digest(p.salt, u.hash, password)
	if exists && p.verified[key] {
		return true
	}
	if bcrypt.CompareHashAndPassword([]byte(u.hash), []byte(password)) != nil || !exists {
		return false
	}
	p.verified.add(key)
	return true
}

// DeviceToken marks a browser in which a user has given the right password. It signs nobody in, and ends when the password changes.
// It is "" for anyone who is not in the users file.
func (s *Service) DeviceToken(id Identity) string {
	users, _ := s.Users()
	user, exists := users.find(id.subject)
	if !exists || id.method != byPassword {
		return ""
	}
	device := rand.Text()
	return device + "." + digest(user.hash, device)
}

func (u User) gave(deviceToken string) bool {
	device, proof, _ := strings.Cut(deviceToken, ".")
	return same(proof, digest(u.hash, device))
}
