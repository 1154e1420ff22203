//go:build linux

package inject

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/agent/proc"
)

// signal fails if it reaches no process, since a fault that hit nothing proves nothing.
func signal(request nodeops.Signal) error {
	count, err := signalAll(request)
	if count == 0 && err == nil {
		return fmt.Errorf("%w; wait until it runs, and check its name", nodeops.ErrNoProcess)
	}
	return err
}

func signalAll(request nodeops.Signal) (count int, err error) {
	pattern, err := regexp.Compile(request.Command)
	if err != nil {
		return 0, err
	}
	number := unix.SignalNum("SIG" + request.Name)
	if number == 0 {
		return 0, fmt.Errorf("there is no signal %s", request.Name)
	}
	for _, p := range proc.In(request.Pod) {
		commandLine := strings.TrimSpace(strings.ReplaceAll(proc.Read(p.PID, "cmdline"), "\x00", " "))
		// Our own command line has the pattern in it.
		if strings.HasPrefix(commandLine, nodeops.Agent+" ") || !pattern.MatchString(commandLine) {
			continue
		}
		count++
		if failure := unix.Kill(p.PID, number); !errors.Is(failure, unix.ESRCH) {
			err = errors.Join(err, failure)
		}
	}
	return count, err
}
