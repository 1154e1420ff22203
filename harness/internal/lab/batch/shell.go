package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/util/command"
)

// A runner runs a command on a host, and returns as command.Run does.
type runner func(args ...string) (string, error)

func runnerOn(ctx context.Context, host *lab.Container) runner {
	return func(args ...string) (string, error) { return host.Exec(args...).Run(ctx) }
}

// A shell runs one command after another through one connection. A new `docker exec` for each would cost more than the command.
type shell struct {
	// launch starts sh on the host.
	launch command.Command

	process   *exec.Cmd
	input     io.WriteCloser
	output    *bufio.Reader
	complaint bytes.Buffer
}

func (s *shell) open(ctx context.Context) error {
	s.complaint.Reset()
	process := s.launch.Prepare(ctx)
	process.Stderr = &s.complaint
	input, inErr := process.StdinPipe()
	output, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr, process.Start()); err != nil {
		return err
	}
	s.process = process
	s.input = input
	s.output = bufio.NewReader(output)
	return nil
}

func (s *shell) close() {
	if s.process != nil {
		_ = s.input.Close()
		_ = s.process.Wait() // run has reported anything that matters
		s.process = nil
	}
}

// run connects again if the host has rebooted. The connection ends with ctx.
func (s *shell) run(ctx context.Context, args ...string) (string, error) {
	if s.process == nil {
		if err := s.open(ctx); err != nil {
			return "", err
		}
	}
	line := command.Quote(args)
	mark := rand.Text()
	// The answer is the output, the errors and the status, each followed by the mark.
	_, sendErr := fmt.Fprintf(s.input, `{ errors=$(%s 2>&1 >&3 3>&- </dev/null); status=$?; } 3>&1; printf '\n%%s\n' %s "$errors" %[2]s "$status" %[2]s`+"\n", line, mark)
	output, outputErr := s.readTo(mark)
	complaint, complaintErr := s.readTo(mark)
	statusText, statusErr := s.readTo(mark)
	status, numberErr := strconv.Atoi(statusText)
	if err := cmp.Or(sendErr, outputErr, complaintErr, statusErr, numberErr); err != nil {
		s.close()
		return "", &command.Error{Line: line, Output: s.complaint.String(), Err: fmt.Errorf("the connection to the host ended: %w", err)}
	}
	if status != 0 {
		return output, &command.Error{Line: line, Output: fmt.Sprintf("%.2000s", complaint), Err: command.Status(status)}
	}
	return output, nil
}

func (s *shell) readTo(mark string) (string, error) {
	var text strings.Builder
	for {
		line, err := s.output.ReadString('\n')
		if err != nil || line == mark+"\n" {
			return strings.TrimSpace(text.String()), err
		}
		text.WriteString(line)
	}
}
