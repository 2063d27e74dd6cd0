// Package dbtest gives tests empty databases on real servers. Each server is started once per
// test binary, on loopback and in a temporary folder. A package that uses it needs
//
//	func TestMain(m *testing.M) { dbtest.Main(m) }
package dbtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "github.com/go-sql-driver/mysql" // Registers "mysql".
	_ "github.com/jackc/pgx/v5/stdlib" // Registers "pgx".
)

var postgres = newPostgres()

func newPostgres() *server {
	return &server{
		debianPackage: "postgresql",
		programs:      [2]string{"initdb", "postgres"},
		folders:       []string{"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin"},
		setUpArgs: func(dir string) []string {
			return []string{"-D", dir + "/data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"}
		},
		serveArgs: func(dir, port string) []string {
			return []string{"-D", dir + "/data", "-h", "127.0.0.1", "-p", port, "-k", dir, "-F"}
		},
		// Any user but the first must give a password, as on MariaDB.
		files: func(string) map[string]string {
			return map[string]string{"data/pg_hba.conf": "host all,replication postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n"}
		},
		logReady:   "ready to accept connections",
		logFailed:  "FATAL",
		choosePort: freePort,
		stopSignal: "QUIT",
		driver:     "pgx",
		adminDSN:   "postgres://postgres@127.0.0.1:%s/postgres?sslmode=disable",
		url:        "postgres://postgres@127.0.0.1:%s/%s?sslmode=disable",
	}
}

var mariaDB = &server{
	debianPackage: "mariadb-server",
	programs:      [2]string{"mariadb-install-db", "mariadbd"},
	folders:       []string{"/usr/sbin", "/usr/libexec"},
	setUpArgs: func(dir string) []string {
		return append(mariaDBArgs(dir), "--auth-root-authentication-method=normal", "--skip-test-db")
	},
	serveArgs: func(dir, port string) []string {
		return append(mariaDBArgs(dir), "--bind-address=127.0.0.1", "--port="+port, "--socket="+dir+"/socket",
			"--pid-file="+dir+"/pid", "--character-set-server=utf8mb4")
	},
	logReady:   "ready for connections",
	logFailed:  "Aborting",
	choosePort: freePort,
	stopSignal: "KILL",
	driver:     "mysql",
	adminDSN:   "root@tcp(127.0.0.1:%s)/",
	url:        "mariadb://root@127.0.0.1:%s/%s",
}

func mariaDBArgs(dir string) []string {
	return []string{"--no-defaults", "--datadir=" + dir + "/data", "--tmpdir=" + dir, "--skip-name-resolve", "--innodb-log-file-size=4M"}
}

// Postgres returns the postgres:// URL of a new, empty database. Its user may do anything, and has no password.
func Postgres(t testing.TB) string {
	t.Helper()
	return database(t, postgres)
}

// StartPostgres is [Postgres] for a program that is not a test. It makes n databases. Call stop even after an error.
func StartPostgres(n int) (urls []string, stop func(), err error) {
	urls = make([]string, n)
	for i := 0; i < n && err == nil; i++ {
		urls[i], err = postgres.newDatabase()
	}
	return urls, postgres.stop, err
}

// MariaDB returns the mariadb:// URL of a new, empty database. Its user may do anything, and has no password.
func MariaDB(t testing.TB) string {
	t.Helper()
	return database(t, mariaDB)
}

// Work on the servers is handed to a goroutine of Main's, so that it waits in real time
// even when the test that asks is inside a synctest bubble.
var (
	work chan func()
	done = make(chan struct{})
)

// Main runs the tests, and then stops the servers that they used.
func Main(m *testing.M) {
	work = make(chan func())
	go func() {
		for job := range work {
			job()
			done <- struct{}{}
		}
	}()
	m.Run() // The test binary exits with its result when TestMain returns.
	postgres.stop()
	mariaDB.stop()
}

func database(t testing.TB, s *server) string {
	t.Helper()
	if work == nil {
		t.Fatal("dbtest: call dbtest.Main from this package's TestMain")
	}
	var url string
	var err error
	work <- func() { url, err = s.newDatabase() }
	<-done
	require(t, err)
	return url
}

// require ends a test whose server did not start. Outside CI, one that is not installed only skips it.
func require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
		t.Skipf("skipped: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// find looks on the PATH, and then where distributions keep servers.
func (s *server) find(program string) (string, error) {
	if path, err := exec.LookPath(program); err == nil {
		return path, nil
	}
	for _, folder := range s.folders {
		if paths, _ := filepath.Glob(filepath.Join(folder, program)); len(paths) > 0 {
			return paths[len(paths)-1], nil
		}
	}
	return "", fmt.Errorf("%s is not installed: %s: %w", s.debianPackage, program, exec.ErrNotFound)
}
