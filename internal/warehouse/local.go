package warehouse

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const (
	// stillFor is how long a file with no final line end must go unchanged before it is believed.
	stillFor = 5 * time.Second
	// maxWait keeps one busy file from holding up the night's sending.
	maxWait = time.Minute
)

var (
	errAbsent = errors.New("there is no such file")
	// workInProgress names the files that editors and uploads keep beside the real one.
	workInProgress = regexp.MustCompile(`(?i)^(\.|~\$)|\.(tmp|part|partial|filepart|crdownload)$`)
)

// A file is an export's contents as they were when it was opened.
type file struct {
	*io.SectionReader
	changed time.Time
	growing bool
	close   func()
}

// interruptible lets a context stop the passes over a file that visit no row.
type interruptible struct {
	ctx context.Context
	io.ReaderAt
}

func (i interruptible) ReadAt(p []byte, offset int64) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.ReaderAt.ReadAt(p, offset)
}

// listLocal returns the files that a pattern names. Of a glob's, it leaves out those last changed before since.
func listLocal(_ context.Context, pattern string, since time.Time) ([]string, error) {
	// A name may hold a bracket without being a pattern, and opening it says best what is wrong.
	if _, err := os.Stat(pattern); !errors.Is(err, fs.ErrNotExist) && !isPattern(filepath.Base(pattern)) || err == nil {
		return []string{pattern}, nil
	}
	if dir := filepath.Dir(pattern); !isPattern(dir) {
		// Glob would take a folder that cannot be read for an empty one.
		if _, err := os.ReadDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	names, err := filepath.Glob(pattern)
	return slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && (info.IsDir() || info.ModTime().Before(since)) || workInProgress.MatchString(filepath.Base(name))
	}), err
}

func openLocal(path string) (*file, error) {
	// Looked at first, because opening a pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("this is not a file; name the export itself, or a pattern such as exports/*.csv")
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errAbsent
	}
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, err
	}
	return &file{SectionReader: io.NewSectionReader(f, 0, info.Size()), changed: info.ModTime(), close: func() { f.Close() }}, nil
}

// openOnceUnchanged opens a file, and first waits for it to stop changing if it may be half written.
func openOnceUnchanged(ctx context.Context, path string) (*file, error) {
	giveUp := time.Now().Add(maxWait)
	var size int64
	var changed, since time.Time
	for {
		f, err := openLocal(path)
		if err != nil {
			return nil, err
		}
		// The file's own time may come from another machine's clock, so watching it counts too.
		if since.IsZero() || f.Size() != size || !f.changed.Equal(changed) {
			size, changed = f.Size(), f.changed
			if since.IsZero() && (endsLine(f) || time.Since(changed) >= stillFor) {
				return f, nil
			}
			since = time.Now()
		}
		if time.Since(since) >= stillFor {
			return f, nil
		}
		if f.growing = time.Now().After(giveUp); f.growing {
			return f, nil
		}
		f.close()
		select {
		case <-time.After(stillFor / 10):
		case <-ctx.Done():
			return nil, errors.Join(errors.New("stopped while waiting for it to stand still"), ctx.Err())
		}
	}
}

func endsLine(f *file) bool {
	end := make([]byte, 2) // A line end in UTF-16 has a zero on one side.
	n, _ := f.ReadAt(end, max(0, f.Size()-2))
	end = bytes.TrimRight(end[:n], "\x00")
	return bytes.HasSuffix(end, []byte("\n")) || bytes.HasSuffix(end, []byte("\r"))
}
