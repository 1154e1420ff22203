// Package command runs other programs. An error carries the program's output
// and a line to paste.
package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	outputInError = 2000
	// How long a cancelled program has to clean up after SIGTERM.
	exitTime = 5 * time.Second
)

// A Command is a program to run.
type Command struct {
	Args []string
	Dir  string
	// Env is added to our own environment.
	Env []string
	// Unset, if set, chooses NAME=VALUE entries of our own to leave out.
	Unset func(entry string) bool
	Stdin io.Reader
	// Stdout, if set, takes the output that Run would return.
	Stdout io.Writer
}

// New returns a command with only its arguments set.
func New(args ...string) Command { return Command{Args: args} }

// Error is a command that did not succeed.
type Error struct {
	Line   string
	Output string
	Err    error
}

func (e *Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("`%s`: %v\n%s", e.Line, e.Err, e.Output))
}

func (e *Error) Unwrap() error { return e.Err }

// Prepare returns the process unstarted, for callers that talk to it as it runs.
func (c Command) Prepare(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return c.Unset != nil && c.Unset(entry) })
	cmd.Dir = c.Dir
	cmd.Env = slices.Concat(inherited, c.Env)
	cmd.Stdin = c.Stdin
	cmd.Stdout = c.Stdout
	// In a group of its own, a Ctrl-C reaches it through ctx alone, and cannot cut a clean-up short.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = exitTime
	return cmd
}

// Run waits for the command, and returns its standard output, trimmed.
func (c Command) Run(ctx context.Context) (string, error) {
	var stdout, stderr bytes.Buffer
	if c.Stdout == nil {
		c.Stdout = &stdout
	}
	cmd := c.Prepare(ctx)
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		output := stdout.String() + stderr.String()
		return stdout.String(), &Error{Line: Quote(c.Args), Output: output[max(0, len(output)-outputInError):], Err: err}
	}
	return strings.TrimSpace(stdout.String()), nil
}

// Do is Run for a command whose output does not matter.
func (c Command) Do(ctx context.Context) error {
	_, err := c.Run(ctx)
	return err
}

// A Status is that of a command that failed, and was no child of ours.
type Status int

func (s Status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// ExitCode returns the status with which a command ended, if it ran to its end.
func ExitCode(err error) (code int, exited bool) {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), exit.Exited()
	}
	if status, ok := errors.AsType[Status](err); ok {
		return int(status), true
	}
	return 0, err == nil
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Quote joins arguments so that a shell reads them back unchanged.
func Quote(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if !plainWord.MatchString(arg) {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
