//go:build !unix

package signin

import "os"

// keepOwner has nothing to do where a new file takes its folder's permissions.
func keepOwner(*os.File, string) error { return nil }
