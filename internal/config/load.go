package config

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/despatchfeed/despatch/internal/plain"
)

// maxFileBytes bounds the configuration and each secret, so that a wrong path is refused at once.
const maxFileBytes = 1 << 20

func defaults() *Config {
	return &Config{
		Timezone:  "Europe/London",
		Ledger:    "despatch.db",
		Queue:     Queue{Wait: 20 * time.Second, EmptyPolls: 2, Visibility: 5 * time.Minute, MaxDrain: 5 * time.Minute},
		Amazon:    Account{MarketplaceID: "A1F83G8C2ARO7P"},
		Feed:      Feed{Wait: 45 * time.Minute, Poll: 15 * time.Second, Settle: 10 * time.Minute},
		Reconcile: Reconcile{LookbackDays: 3, CutOff: "24:00"},
		Schedule: Schedule{
			Runs:      []string{"30 17 * * *", "30 21 * * *"},
			Reconcile: []string{"0 23 * * *", "40 23 * * *"},
		},
		History: History{KeepDays: 400},
		Listen:  "127.0.0.1:8480",
	}
}

// Default is what an empty file in the working directory gives.
func Default() *Config {
	c, err := Parse(nil, "")
	if err != nil {
		panic(err) // The defaults are constants, and the time zones are built in.
	}
	return c
}

// Load reads and checks a file. It leaves the presence of the queue and Amazon settings to
// [Config.RequireServices], and reads no secret. Every error is an [*Error].
func Load(path string) (*Config, error) {
	text, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errorf("there is no configuration at %s; write one with `despatch init`, name yours with --config, or put its text in %s", path, Variable)
	}
	if err != nil {
		return nil, errorf("the configuration at %s cannot be read (%v); check the file, or name another with --config", path, err)
	}
	dir := filepath.Dir(path)
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return parse(text, dir, path)
}

// Variable may hold the whole configuration, for platforms that give a process no files.
const Variable = "DESPATCH_CONFIG_YAML"

// LoadVariable is [Load] for the text in [Variable]. Relative paths start at the working directory.
func LoadVariable() (*Config, error) {
	text := os.Getenv(Variable)
	if err := checkVariable(text); err != nil {
		return nil, err
	}
	dir, _ := os.Getwd() // Without it, relative paths stay relative, which means the same.
	return parse([]byte(text), dir, Variable)
}

// checkVariable names the ways in which text is spoilt on its way into a variable, which YAML's own errors would not.
func checkVariable(text string) error {
	var root yaml.Node
	err := yaml.Unmarshal([]byte(text), &root)
	line := strings.TrimSpace(text)
	oneLineOfYAML := !strings.ContainsAny(line, "\r\n") && !strings.HasPrefix(line, "{")
	switch {
	case len(root.Content) > 0 && root.Content[0].Kind == yaml.ScalarNode && err == nil:
		return errorf("%s must hold the configuration's own text, not encoded or in quotes; to name a file, use DESPATCH_CONFIG", Variable)
	case oneLineOfYAML && (len(root.Content) == 0 || strings.Contains(line, `\n `)):
		return errorf(`%s is all on one line, and is not JSON; keep the file's line breaks, as "$(cat despatch.yaml)" does, and do not write them as \n`, Variable)
	}
	return nil
}

// Parse is [Load] for text that is already in hand. Relative paths start at dir.
func Parse(text []byte, dir string) (*Config, error) { return parse(text, dir, "") }

func parse(text []byte, dir, file string) (*Config, error) {
	c := defaults()
	c.file, c.lines, c.written = file, map[string]int{}, map[string]bool{}
	p := &problems{lines: c.lines}
	if decode(toText(text), c, p) {
		c.listAccounts(p, dir)
		c.check(p)
		c.anchorPaths(p, dir)
		c.checkSignIn(p, dir)
	}
	if err := p.err(file); err != nil {
		return nil, err
	}
	return c, nil
}

func toText(saved []byte) string {
	text, _ := io.ReadAll(plain.Decode(bytes.NewReader(saved))) // Memory cannot fail to be read, and every byte has a meaning.
	return string(text)
}

// readFile's error leaves out the path, which may be a secret that was put in the wrong place.
func readFile(path string) (text []byte, err error) {
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		text, err = io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	if len(text) > maxFileBytes {
		return nil, errors.New("it is over 1 MiB")
	}
	return text, err
}

// anchorPath makes a relative path start at dir. Its errors leave out the path, as readFile's do.
func anchorPath(p *problems, key string, path *string, dir string) {
	switch {
	case strings.HasPrefix(*path, "~/"):
		p.add(key, "begins with ~, which is another folder for each user; write the whole path")
	case strings.ContainsFunc(*path, unicode.IsControl):
		p.add(key, "holds a control character; put a path with backslashes in single quotes")
	case *path != "" && !filepath.IsAbs(*path) && !strings.Contains(*path, "://"):
		*path = filepath.Join(dir, *path)
	}
}

func (c *Config) anchorPaths(p *problems, dir string) {
	anchor := func(key string, path *string) { anchorPath(p, key, path, dir) }
	anchor("ledger", &c.Ledger)
	anchor("ledger_password_file", &c.LedgerPasswordFile)
	anchor("listen_password_file", &c.ListenPasswordFile)
	c.Alerts.anchorPaths(anchor)
	for i := range c.Warehouse {
		s, key := &c.Warehouse[i], entryKey("warehouse", i)
		anchor(key+".file", &s.File)
		anchor(key+".password_file", &s.PasswordFile)
		anchor(key+".ca_file", &s.CAFile)
		if path, ok := sqlitePath(s.SQL); ok {
			anchor(key+".sql", &path)
			s.SQL = "sqlite:" + path
		}
	}
}

// sqlitePath also takes sqlite://PATH, which other tools have made a habit.
func sqlitePath(location string) (string, bool) {
	path, ok := strings.CutPrefix(location, "sqlite:")
	return strings.TrimPrefix(path, "//"), ok
}
