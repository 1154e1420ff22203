//go:build linux

package act

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/agent/proc"
)

func run(args ...string) error {
	if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(args, " "), err, output)
	}
	return nil
}

func stopKubelet() (grip, error) {
	return grip{release: func() error { return run("systemctl", "start", "kubelet") }}, run("systemctl", "stop", "kubelet")
}

// partition drops all that crosses the node's link, its pods' traffic too.
// The table is in the node's own network namespace.
func partition() (grip, error) {
	const table = "table inet wedge-partition"
	rules := table + ` {
		chain in { type filter hook prerouting priority raw; iifname "eth0" drop; }
		chain out { type filter hook postrouting priority raw; oifname "eth0" drop; }
	}`
	return grip{release: func() error { return run("nft", "delete "+table) }}, run("nft", rules)
}

func freeze(pod nodeops.Pod) (grip, error) {
	var frozen []*os.Process // each holds a pidfd, so a reused pid is safe
	for _, p := range proc.In(pod) {
		if process, err := os.FindProcess(p.PID); err == nil {
			frozen = append(frozen, process)
		}
	}
	if len(frozen) == 0 {
		return grip{}, fmt.Errorf("pod %s has no process to freeze: wait until it is ready", pod.UID)
	}
	signal := func(s syscall.Signal) (err error) {
		for _, process := range frozen {
			err = errors.Join(err, unlessGone(process.Signal(s)))
		}
		return err
	}
	return grip{release: func() error { return signal(syscall.SIGCONT) }}, signal(syscall.SIGSTOP)
}
