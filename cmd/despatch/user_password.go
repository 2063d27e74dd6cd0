package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/despatchfeed/despatch/internal/plain"
)

// longestPasswordInput is far past any password, so that a wrong file is refused at once.
const longestPasswordInput = 4 << 10

// readNewPassword asks twice on a terminal, and otherwise reads standard input.
func (a *app) readNewPassword(ctx context.Context, name string) (string, error) {
	file, isFile := a.stdin.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		text, err := untilStopped(ctx, func() ([]byte, error) { return io.ReadAll(plain.Decode(io.LimitReader(a.stdin, longestPasswordInput))) })
		if text = strings.TrimRight(text, "\r\n"); err == nil && text == "" {
			err = usagef("standard input has no password; pipe one in, or run this on a terminal")
		}
		return text, err
	}
	terminal := int(file.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(terminal, state) }() // Ctrl-C would leave typing hidden.
	ask := func(prompt string) (string, error) {
		fmt.Fprint(a.stderr, prompt)
		defer fmt.Fprintln(a.stderr)
		return untilStopped(ctx, func() ([]byte, error) { return term.ReadPassword(terminal) })
	}
	password, err := ask("Password for " + name + ": ")
	if err != nil {
		return "", err
	}
	again, err := ask("The same again: ")
	if err == nil && again != password {
		err = usagef("the two passwords differ, so nothing was changed")
	}
	return password, err
}
