package warehouse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"time"
)

const (
	// walHeaderSize covers the salts, which change whenever SQLite starts its write-ahead log afresh.
	walHeaderSize = 32
	// copyRetryWait gives the transaction that spoilt a copy time to end.
	copyRetryWait = 100 * time.Millisecond
)

// copySQLite copies a database that may be in use, and takes no lock on it. It tries until a copy is consistent or ctx ends.
// SQLite recovers the copy as it would after a power cut, so it shows every committed row and no other.
func copySQLite(ctx context.Context, from, to string) error {
	for retried := false; ; retried = true {
		consistent, err := tryCopy(ctx, from, to)
		switch {
		case consistent && err == nil:
			return nil
		case retried && ctx.Err() != nil:
			return fmt.Errorf("the database changed during every attempt to copy it (%w); put it in WAL mode, or read an export of it", ctx.Err())
		case err != nil:
			return fmt.Errorf("copy the database to a temporary folder: %w", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(copyRetryWait):
		}
	}
}

func tryCopy(ctx context.Context, from, to string) (consistent bool, err error) {
	// An earlier attempt's side files do not belong with this copy.
	if err := errors.Join(os.RemoveAll(to+"-wal"), os.RemoveAll(to+"-journal")); err != nil {
		return false, err
	}
	header, err := walHeader(ctx, from)
	switch {
	case err != nil:
		return false, err
	case len(header) == walHeaderSize:
		return copyWithWAL(ctx, from, to, header)
	}
	return copyWithoutWAL(ctx, from, to)
}

// copyWithWAL lets the warehouse commit meanwhile. Any page that changes in the main file comes from the log,
// which is copied second, and it stays there until the log gets a new header.
func copyWithWAL(ctx context.Context, from, to string, header []byte) (consistent bool, err error) {
	for _, suffix := range []string{"", "-wal"} {
		if _, err := copyFile(ctx, from+suffix, to+suffix); err != nil {
			return false, err
		}
	}
	after, err := walHeader(ctx, from)
	return bytes.Equal(header, after), err
}

// copyWithoutWAL reads the files twice. If both readings agree, the copy is what was on disk between them.
// Modification times are too coarse to show that.
func copyWithoutWAL(ctx context.Context, from, to string) (consistent bool, err error) {
	suffixes, copied := []string{"", "-journal"}, map[string]uint32{}
	for _, suffix := range suffixes {
		if copied[suffix], err = copyFile(ctx, from+suffix, to+suffix); err != nil {
			return false, err
		}
	}
	if header, err := walHeader(ctx, from); err != nil || len(header) == walHeaderSize {
		return false, err // A writer has started, and may be part of the way through a checkpoint.
	}
	for _, suffix := range suffixes {
		again := crc32.NewIEEE()
		if err := readIfPresent(ctx, again, from+suffix, math.MaxInt64); err != nil || again.Sum32() != copied[suffix] {
			return false, err
		}
	}
	return true, nil
}

func walHeader(ctx context.Context, path string) ([]byte, error) {
	var header bytes.Buffer
	err := readIfPresent(ctx, &header, path+"-wal", walHeaderSize)
	return header.Bytes(), err
}

func copyFile(ctx context.Context, from, to string) (checksum uint32, err error) {
	file, err := os.Create(to)
	if err != nil {
		return 0, err
	}
	sum := crc32.NewIEEE()
	err = readIfPresent(ctx, io.MultiWriter(file, sum), from, math.MaxInt64)
	return sum.Sum32(), errors.Join(err, file.Close())
}

// readIfPresent takes an absent file for an empty one, as SQLite does with its side files.
func readIfPresent(ctx context.Context, w io.Writer, path string, limit int64) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, io.NewSectionReader(interruptible{ctx, file}, 0, limit))
	return err
}
