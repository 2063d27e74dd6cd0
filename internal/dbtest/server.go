package dbtest

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// keeper runs a server until its own standard input closes, which happens however the test binary ends.
const keeper = `dir=$1 signal=$2; shift 2
"$@" >"$dir/log" 2>&1 </dev/null &
read -r _
kill -s "$signal" $!; wait; cd /; rm -rf "$dir"`

type server struct {
	debianPackage string
	// programs are the one that makes a data folder and the one that serves it.
	programs      [2]string
	folders       []string
	setUpArgs     func(dir string) []string
	serveArgs     func(dir, port string) []string
	stopSignal    string
	driver        string
	adminDSN, url string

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

func (s *server) start() error {
	setUp, err := s.find(s.programs[0])
	if err != nil {
		return err
	}
	serve, err := s.find(s.programs[1])
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "dbtest")
	if err != nil {
		return err
	}
	if err := s.launch(dir, setUp, serve); err != nil {
		os.RemoveAll(dir)
		return err
	}
	if s.admin, err = sql.Open(s.driver, fmt.Sprintf(s.adminDSN, s.port)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for s.admin.PingContext(ctx) != nil {
		if ctx.Err() != nil {
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			return fmt.Errorf("%s did not start:\n%s", serve, log)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

func (s *server) launch(dir, setUp, serve string) error {
	attributes, err := unprivileged(dir)
	if err != nil {
		return err
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.SysProcAttr = dir, attributes
		return cmd
	}
	if out, err := command(setUp, s.setUpArgs(dir)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", setUp, err, out)
	}
	if s.port, err = freePort(); err != nil {
		return err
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
		_ = s.keeper.Wait() // The tests are over, so there is nobody to tell.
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
