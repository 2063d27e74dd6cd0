package signin

import (
	"crypto/rand"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
)

// ErrNoSession means that a token is not, or is no longer, that of a session.
var ErrNoSession = errors.New("not signed in")

// StartSession returns the token that the browser keeps. The ledger holds only its hash.
func (s *Service) StartSession(id Identity) (token string, err error) {
	credential, err := s.credential(id)
	if err != nil {
		return "", err
	}
	token, now := rand.Text(), time.Now()
	err = s.ledger.SaveSignIn(now, &ledger.SignIn{
		TokenHash: tokenHash(token), Method: id.method, Subject: id.subject, Name: id.Name,
		// With the token as its key, this is of no help in guessing the password from the ledger.
		Credential: digest(token, credential), ExpiresAt: now.Add(s.settings.SessionLength()),
	})
	if err != nil {
		return "", err
	}
	s.log.Info("signed in to the page", zap.String("name", id.Name), zap.String("by", id.method))
	s.recognise(token, true)
	return token, nil
}

// Session returns whose token this is. Its error is [ErrNoSession], or else the reason why that cannot be told just now.
func (s *Service) Session(token string) (Identity, error) {
	stored, err := s.ledger.SignIn(tokenHash(token))
	if err != nil {
		return Identity{}, err
	}
	id := Identity{stored.Name, stored.Method, stored.Subject}
	good := time.Now().Before(stored.ExpiresAt)
	if good {
		credential, err := s.credential(id)
		if err != nil && !errors.Is(err, ErrNoSession) {
			return Identity{}, err
		}
		good = err == nil && same(stored.Credential, digest(token, credential))
	}
	if s.recognise(token, good); good {
		return id, nil
	}
	if stored.TokenHash != "" {
		// Putting a person back on a list should not revive this. If the deletion fails, the checks above refuse it again.
		_ = s.ledger.EndSignIn(stored.TokenHash)
	}
	return Identity{}, ErrNoSession
}

// EndSession ends a session for every process that shares the ledger.
func (s *Service) EndSession(token string) error {
	if err := s.ledger.EndSignIn(tokenHash(token)); err != nil {
		return err
	}
	s.recognise(token, false)
	return nil
}

// Recognises reports whether a token was good when this process last checked it.
// That is enough to be told why the ledger cannot be read, and for nothing else.
func (s *Service) Recognises(token string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.recognised[tokenHash(token)]
}

func (s *Service) recognise(token string, good bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if good {
		s.recognised.add(tokenHash(token))
	} else {
		delete(s.recognised, tokenHash(token))
	}
}

// credential is what a person's right to sign in now rests on. It returns [ErrNoSession] if they no longer have that right.
func (s *Service) credential(id Identity) (string, error) {
	switch id.method {
	case byPassword:
		users, err := s.Users()
		if user, exists := users.find(id.subject); exists || err != nil {
			return user.hash, err
		}
	case bySharedPassword:
		if password, err := s.sharedPassword(); password != "" || err != nil {
			return password, err
		}
	case byProvider:
		if provider := s.settings.OIDC; allows(provider, id.subject) {
			return provider.Issuer + " " + provider.ClientID, nil
		}
	}
	return "", ErrNoSession
}

func tokenHash(token string) string { return digest("", token) }
