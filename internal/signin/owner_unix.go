//go:build unix

package signin

import (
	"os"
	"syscall"
)

// keepOwner gives next the owner of the file that it will replace. Otherwise a change made with sudo would leave serve unable to read it.
func keepOwner(next *os.File, replaced string) error {
	if old, err := os.Stat(replaced); err == nil {
		if owner, ok := old.Sys().(*syscall.Stat_t); ok && int(owner.Uid) != os.Geteuid() {
			return next.Chown(int(owner.Uid), int(owner.Gid))
		}
	}
	return nil
}
