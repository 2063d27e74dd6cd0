// Package signin decides who a visitor to the page is: by a password, by an OpenID Connect provider, or by a session that either began.
// It knows nothing of cookies, forms or routes.
package signin

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
)

// The ways in which a person proves who they are. Sessions in the ledger hold these words.
const (
	byPassword       = "password"
	bySharedPassword = "shared"
	byProvider       = "oidc"
)

// An Identity is someone who has proved who they are.
type Identity struct {
	// Name is "" for the shared password, which is nobody's.
	Name string

	// subject is their entry in the users file or in the allowed list.
	method, subject string
}

// A Service is safe for concurrent use.
type Service struct {
	settings       config.SignIn
	ledger         *ledger.Ledger
	sharedPassword func() (string, error)
	log            *zap.Logger

	passwords passwordChecker

	mu sync.Mutex
	// usersTrouble is what was last logged about the users file, so that it is logged once.
	usersTrouble []string
	// recognised has the hashes of the session tokens that this process last found good.
	recognised boundedSet
}

// New reads nothing and calls nobody. The users and the shared password are read at each use, so a change needs no restart.
func New(settings config.SignIn, l *ledger.Ledger, sharedPassword func() (string, error), log *zap.Logger) *Service {
	return &Service{settings: settings, ledger: l, sharedPassword: sharedPassword, log: log}
}

// Users reads the users as they are now, and logs what is newly wrong with them.
func (s *Service) Users() (Users, error) {
	text, err := s.settings.Users()
	users := ParseUsers(text)
	trouble := users.Faults
	if err != nil {
		trouble = []string{err.Error()}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(trouble, s.usersTrouble) {
		s.usersTrouble = trouble
		for _, fault := range trouble {
			s.log.Warn("someone cannot sign in; see despatch doctor", zap.String("from", s.settings.UsersSource()), zap.String("fault", fault))
		}
	}
	return users, err
}

// digest is an HMAC of the parts, as text.
func digest(key string, parts ...string) string {
	mac := hmac.New(sha256.New, []byte(key))
	for _, part := range parts {
		sum := sha256.Sum256([]byte(part)) // A fixed length keeps the parts apart.
		mac.Write(sum[:])
	}
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// same takes a time that gives away neither text, nor its length.
func same(a, b string) bool { return hmac.Equal([]byte(digest("", a)), []byte(digest("", b))) }

// A boundedSet forgets one member at random for each that is added past its limit.
type boundedSet map[string]bool

const setLimit = 4096

func (set *boundedSet) add(key string) {
	if *set == nil {
		*set = boundedSet{}
	}
	if len(*set) >= setLimit && !(*set)[key] {
		for other := range *set {
			delete(*set, other)
			break
		}
	}
	(*set)[key] = true
}
