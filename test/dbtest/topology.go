package dbtest

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

// Host returns the host and port of a URL that this package gave.
func Host(location string) string {
	u, _ := url.Parse(location)
	return u.Host
}

// At returns a URL with its host and port replaced by one or more others.
func At(location string, hosts ...string) string {
	return strings.Replace(location, Host(location), strings.Join(hosts, ","), 1)
}

// PgBouncer starts a pooler in front of a [Postgres] database, for the length of a test, and returns the URL that leads
// through it. settings are lines of its configuration, such as "pool_mode = session".
func PgBouncer(t testing.TB, location string, settings ...string) string {
	t.Helper()
	_, serverPort, _ := strings.Cut(Host(location), ":")
	pooler := &server{
		debianPackage: "pgbouncer",
		programs:      [2]string{"", "pgbouncer"},
		folders:       []string{"/usr/sbin"},
		serveArgs:     func(dir, _ string) []string { return []string{dir + "/pgbouncer.ini"} },
		files: func(port string) map[string]string {
			return map[string]string{"pgbouncer.ini": fmt.Sprintf("[databases]\n* = host=127.0.0.1 port=%s user=postgres\n"+
				"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\n%s\n", serverPort, port, strings.Join(settings, "\n"))}
		},
		logReady:   "process up",
		logFailed:  "FATAL",
		choosePort: freePort,
		stopSignal: "KILL",
	}
	t.Cleanup(pooler.stop)
	require(t, pooler.start())
	return At(location, "127.0.0.1:"+pooler.port)
}

// A Pair is one database on a PostgreSQL primary and on its streaming standby.
type Pair struct {
	// Primary and Standby are URLs.
	Primary, Standby string

	t                testing.TB
	primary, standby *server
}

// StartPair starts two servers for the length of a test. The standby has each commit before the primary acknowledges it.
func StartPair(t testing.TB) *Pair {
	t.Helper()
	p := &Pair{t: t, primary: newPostgres(), standby: newPostgres()}
	t.Cleanup(p.primary.stop)
	t.Cleanup(p.standby.stop)
	require(t, p.primary.start())
	p.standby.programs[0], p.standby.logReady = "pg_basebackup", "started streaming"
	p.standby.setUpArgs = func(dir string) []string {
		return []string{"-D", dir + "/data", "-h", "127.0.0.1", "-p", p.primary.port, "-U", "postgres", "--write-recovery-conf", "--checkpoint=fast", "--no-sync"}
	}
	require(t, p.standby.start())
	for _, statement := range []string{`ALTER SYSTEM SET synchronous_standby_names = '*'`, `ALTER SYSTEM SET synchronous_commit = remote_apply`, `SELECT pg_reload_conf()`} {
		_, err := p.primary.admin.Exec(statement)
		require(t, err)
	}
	p.Primary, p.Standby = fmt.Sprintf(p.primary.url, p.primary.port, "postgres"), fmt.Sprintf(p.standby.url, p.standby.port, "postgres")
	return p
}

// FailOver stops the primary abruptly, and promotes the standby.
func (p *Pair) FailOver() {
	p.t.Helper()
	p.primary.stop()
	_, err := p.standby.admin.Exec(`SELECT pg_promote()`)
	require(p.t, err)
}
