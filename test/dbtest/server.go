package dbtest

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// keeper runs a server until its own standard input closes, which happens however the test binary ends.
const keeper = `dir=$1 signal=$2; shift 2
"$@" >"$dir/log" 2>&1 </dev/null &
read -r _
kill -s "$signal" $!; wait; cd /; rm -rf "$dir"`

type server struct {
	debianPackage string
	// programs are the one that makes a data folder, if there is one, and the one that serves it.
	programs  [2]string
	folders   []string
	setUpArgs func(dir string) []string
	serveArgs func(dir, port string) []string
	// files replace those that the set-up wrote.
	files               func(port string) map[string]string
	logReady, logFailed string
	stopSignal          string
	choosePort          func() (string, error)
	driver              string
	adminDSN, url       string

	port      string
	keeper    *exec.Cmd
	lifeline  io.Closer
	admin     *sql.DB
	startErr  error
	databases int
}

func (s *server) newDatabase() (string, error) {
	if s.admin == nil && s.startErr == nil {
		s.startErr = s.start()
	}
	if s.startErr != nil {
		return "", s.startErr
	}
	s.databases++
	name := fmt.Sprintf("test%d", s.databases)
	if _, err := s.admin.Exec("CREATE DATABASE " + name); err != nil {
		return "", fmt.Errorf("create a database in %s: %w", s.debianPackage, err)
	}
	return fmt.Sprintf(s.url, s.port, name), nil
}

var errPortTaken = errors.New("its port was taken")

// start tries again if another process takes the port between its choosing and its use.
func (s *server) start() (err error) {
	for range 5 {
		if err = s.startOnce(); !errors.Is(err, errPortTaken) {
			break
		}
		s.stop()
	}
	return err
}

func (s *server) startOnce() error {
	serve, err := s.find(s.programs[1])
	if err != nil {
		return err
	}
	parent := os.TempDir()
	if os.Geteuid() == 0 {
		parent = "/tmp" // Root's own TMPDIR may be shut to the user that the server runs as.
	}
	dir, err := os.MkdirTemp(parent, "dbtest")
	if err != nil {
		return err
	}
	if err := s.launch(dir, serve); err != nil {
		os.RemoveAll(dir)
		return err
	}
	if err := s.awaitReady(filepath.Join(dir, "log")); err != nil {
		return fmt.Errorf("%s did not start: %w", serve, err)
	}
	if s.adminDSN != "" {
		s.admin, err = sql.Open(s.driver, fmt.Sprintf(s.adminDSN, s.port))
	}
	return err
}

// awaitReady watches the log, since whatever answers on the port may be another test binary's server.
func (s *server) awaitReady(logFile string) error {
	for giveUp := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		text, _ := os.ReadFile(logFile) // It may not be there yet.
		switch log := string(text); {
		case strings.Contains(log, "Address already in use"):
			return errPortTaken
		case strings.Contains(log, s.logReady):
			return nil
		case strings.Contains(log, s.logFailed), time.Now().After(giveUp):
			return fmt.Errorf("its log says:\n%s", log)
		}
	}
}

func (s *server) launch(dir, serve string) error {
	attributes, err := unprivileged(dir)
	if err != nil {
		return err
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.SysProcAttr, cmd.Env = dir, attributes, append(os.Environ(), "LC_ALL=C", "HOME="+dir)
		return cmd
	}
	if s.programs[0] != "" {
		setUp, err := s.find(s.programs[0])
		if err != nil {
			return err
		}
		if out, err := command(setUp, s.setUpArgs(dir)...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", setUp, err, out)
		}
	}
	if s.port, err = s.choosePort(); err != nil {
		return err
	}
	if s.files != nil {
		for name, text := range s.files(s.port) {
			// The folder keeps others out, and the server's user may not be ours.
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				return err
			}
		}
	}
	s.keeper = command("sh", append([]string{"-c", keeper, "sh", dir, s.stopSignal, serve}, s.serveArgs(dir, s.port)...)...)
	if s.lifeline, err = s.keeper.StdinPipe(); err != nil {
		return err
	}
	return s.keeper.Start()
}

func (s *server) stop() {
	if s.admin != nil {
		s.admin.Close()
	}
	if s.lifeline != nil {
		s.lifeline.Close()
		_ = s.keeper.Wait() // It has done its work whatever its status.
		s.lifeline = nil
	}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}
