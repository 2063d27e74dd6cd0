package ledger

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// connectTimeout is how long each host gets, unless the URL sets connect_timeout.
	connectTimeout = 5 * time.Second
	// reuseTimeout is how long an idle connection gets to show that it still works. Every idle
	// connection and one host can be silent, and a call still reaches the next host within serverTimeout.
	reuseTimeout = 3 * time.Second
	// connectionLifetime lets connections follow an address that has moved. The lock's connection is exempt while it is held.
	connectionLifetime = 5 * time.Minute
)

// PostgreSQL's SQLSTATE codes.
const (
	readOnlyTransaction = "25006"
	unknownStatement    = "26000"
	duplicateStatement  = "42P05"
)

var (
	// ErrPooled means that one connection does not keep to one session of the server.
	ErrPooled = errors.New("it is behind a pooler in transaction mode, where the lock cannot keep two commands apart; " +
		"connect to PostgreSQL directly, or set PgBouncer's pool_mode to session")
	// ErrReadOnly means that the server takes no writes.
	ErrReadOnly = errors.New("the server is read-only, as a standby is; the ledger's address must lead to the primary")
)

// IsPostgres reports whether a location names a PostgreSQL database.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// parseURL also reads the certificates that the URL names. Its errors leave out the URL, which may hold the password.
func parseURL(location string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(location)
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("%w: a file that its URL names cannot be read: %w", ErrLocation, unread)
	} else if err != nil {
		return nil, fmt.Errorf("%w: its URL is not of the form postgres://user@host:5432/database?sslmode=verify-full, "+
			"or names a certificate that is not in PEM form", ErrLocation)
	}
	return config, nil
}

func serverName(location string) string {
	config, err := parseURL(location)
	if err != nil {
		return "on PostgreSQL"
	}
	var addresses []string
	for _, host := range splitByHost(config) {
		addresses = append(addresses, fmt.Sprintf("%s:%d", host.Host, host.Port))
	}
	return "postgres://" + strings.Join(addresses, ",") + "/" + config.Database
}

// splitByHost returns a configuration for each host of a list. One host may have two ways in: with TLS, and without.
func splitByHost(config *pgx.ConnConfig) (hosts []*pgx.ConnConfig) {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	for _, way := range slices.Insert(slices.Clone(config.Fallbacks), 0, first) {
		if last := len(hosts) - 1; last >= 0 && hosts[last].Host == way.Host && hosts[last].Port == way.Port {
			hosts[last].Fallbacks = append(hosts[last].Fallbacks, way)
			continue
		}
		host := config.Copy()
		host.Host, host.Port, host.TLSConfig, host.Fallbacks = way.Host, way.Port, way.TLSConfig, nil
		hosts = append(hosts, host)
	}
	return hosts
}

// A serverConnector reads the password and the certificates for each connection, so that they can be rotated.
type serverConnector struct {
	location string
	options  Options
	// lastGood is the host that is tried first, so that a silent one delays only one connection.
	lastGood atomic.Int64
}

func (*serverConnector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

func (s *serverConnector) Connect(ctx context.Context) (c driver.Conn, err error) {
	location := s.location
	if s.options.Locate != nil {
		if location, err = s.options.Locate(); err != nil {
			return nil, err
		}
	}
	config, err := parseURL(location)
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	// A connection to a server that has turned read-only is closed, so that the next one looks for the primary.
	survives := config.OnPgError
	config.OnPgError = func(c *pgconn.PgConn, err *pgconn.PgError) bool {
		return err.Code != readOnlyTransaction && survives(c, err)
	}

	asWritten := config.ValidateConnect
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	if c, err = s.connectToAny(ctx, config); errors.Is(err, pgconn.ErrReadOnlyConnection) && !s.options.ForWork {
		config.ValidateConnect = asWritten // A standby can still be read.
		return s.connectToAny(ctx, config)
	}
	return c, err
}

func (s *serverConnector) connectToAny(ctx context.Context, config *pgx.ConnConfig) (driver.Conn, error) {
	hosts, first := splitByHost(config), int(s.lastGood.Load())
	var failures []error
	for i := range hosts {
		at := (first + i) % len(hosts)
		c, err := stdlib.GetConnector(*hosts[at], stdlib.OptionShouldPing(isStale), stdlib.OptionAfterConnect(planEachQuery)).Connect(ctx)
		if err == nil {
			s.lastGood.Store(int64(at))
			return c, nil
		}
		if failures = append(failures, err); ctx.Err() != nil {
			// The next call starts further on, or several silent hosts would hide the rest for ever.
			s.lastGood.Store(int64(at + 1))
			break
		}
	}
	return nil, errors.Join(failures...)
}

// planEachQuery keeps the server from reusing a plan that it made while a table was small.
// A busy run can fill a table before it is next analysed, and such a plan would then read all of it for each batch of keys.
func planEachQuery(ctx context.Context, c *pgx.Conn) error {
	_, err := c.Exec(ctx, `SET plan_cache_mode = force_custom_plan`)
	return err
}

// isStale pings a connection that has been idle. The driver's own ping would wait for as long as the whole call may.
// A ping that fails closes the connection, so the driver's then fails at once, and another connection is used.
func isStale(ctx context.Context, idle stdlib.ShouldPingParams) bool {
	if idle.IdleDuration <= time.Second {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, reuseTimeout)
	defer cancel()
	return idle.Conn.Ping(ctx) != nil
}

func explainServerError(err error) error {
	var code string
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		code = refusal.Code
	}
	switch {
	case code == readOnlyTransaction, errors.Is(err, pgconn.ErrReadOnlyConnection):
		return fmt.Errorf("%w: %w", err, ErrReadOnly)
	case code == unknownStatement, code == duplicateStatement: // The driver prepares each statement once for a session.
		return ErrPooled
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the server did not answer in time: %w", err)
	}
	return err
}
