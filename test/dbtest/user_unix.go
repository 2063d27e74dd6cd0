//go:build unix

package dbtest

import (
	"os"
	"syscall"
)

const nobody = 65534

// unprivileged hands dir to a user that a server agrees to run as, and says how to start a process as
// that user. The process gets a group of its own, so that Ctrl-C leaves the keeper to tidy up.
func unprivileged(dir string) (*syscall.SysProcAttr, error) {
	if os.Geteuid() != 0 {
		return &syscall.SysProcAttr{Setpgid: true}, nil
	}
	return &syscall.SysProcAttr{Setpgid: true, Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}, os.Chown(dir, nobody, nobody)
}
