//go:build !unix

package dbtest

import (
	"fmt"
	"os/exec"
	"syscall"
)

func unprivileged(string) (*syscall.SysProcAttr, error) {
	return nil, fmt.Errorf("test servers need a Unix shell: %w", exec.ErrNotFound)
}
