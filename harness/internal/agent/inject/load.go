//go:build linux

package inject

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// LoadCommand is the agent's command that calls RunLoad.
const LoadCommand = "load"

// RunLoad keeps threads busy and holds memory, from the first line of input until its end. So it cannot outlive the agent that started it.
func RunLoad(threads, bytes int, input io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(input)
	if !lines.Scan() {
		return lines.Err()
	}
	ended := make(chan error, 2)
	go func() {
		lines.Scan()
		ended <- lines.Err()
	}()
	go func() {
		if err := takeMemory(bytes); err != nil {
			ended <- err
			return
		}
		keepBusy(threads)
		fmt.Fprintln(out, nodeops.Holding)
	}()
	return <-ended
}

func takeMemory(bytes int) error {
	if bytes == 0 {
		return nil
	}
	memory, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	// A page counts only once it has been written.
	for page := 0; page < len(memory); page += os.Getpagesize() {
		memory[page] = 1
	}
	return err
}

// keepBusy returns once every thread has begun.
func keepBusy(threads int) {
	// Go would otherwise keep to the cgroup's CPU limit.
	runtime.GOMAXPROCS(threads + 1)
	var begun sync.WaitGroup
	begun.Add(threads)
	for range threads {
		go func() {
			begun.Done()
			var sum [sha256.Size]byte
			for {
				sum = sha256.Sum256(sum[:])
			}
		}()
	}
	begun.Wait()
}

// A loadProcess runs RunLoad.
type loadProcess struct {
	cmd *exec.Cmd
	// settled is closed once it has taken all that it was asked to, or has ended.
	settled chan struct{}
	ended   chan struct{}
}

// startLoad lets the load begin only once it is in the cgroups. It shares the PID namespace of neighbor, and so ends with that container.
func startLoad(neighbor int, cgroups []cgroup, threads, bytes int) (*loadProcess, error) {
	agent, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(agent, LoadCommand, "--threads", strconv.Itoa(threads), "--bytes", strconv.Itoa(bytes))
	cmd.Stderr = os.Stderr
	input, inErr := cmd.StdinPipe()
	replies, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := startBeside(neighbor, cmd); err != nil {
		return nil, err
	}
	load := &loadProcess{cmd: cmd, settled: make(chan struct{}), ended: make(chan struct{})}
	go func() {
		defer close(load.ended)
		bufio.NewScanner(replies).Scan()
		close(load.settled)
		_ = cmd.Wait() // cmd.ProcessState says how it ended
	}()
	for _, group := range cgroups {
		if err := os.WriteFile(filepath.Join(group.folder, "cgroup.procs"), []byte(strconv.Itoa(cmd.Process.Pid)), 0); err != nil {
			return nil, errors.Join(err, load.stop())
		}
	}
	if _, err := fmt.Fprintln(input); err != nil {
		return nil, errors.Join(err, load.stop())
	}
	return load, nil
}

func startBeside(neighbor int, cmd *exec.Cmd) error {
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/pid", neighbor))
	if err != nil {
		return err
	}
	defer namespace.Close()
	started := make(chan error)
	go func() {
		// The thread is never unlocked, so that it ends here and no other child is born in that namespace.
		runtime.LockOSThread()
		if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWPID); err != nil {
			started <- fmt.Errorf("entering the container's PID namespace: %w", err)
			return
		}
		started <- cmd.Start()
	}()
	return <-started
}

func (l *loadProcess) stop() error {
	if err := unlessGone(l.cmd.Process.Kill()); err != nil {
		return err
	}
	<-l.ended
	return nil
}

func holdLoad(request nodeops.Load) (activeFault, error) {
	neighbor, err := firstProcess(request.Pod)
	if err != nil {
		return activeFault{}, err
	}
	var cgroups []cgroup
	var bytes int
	if request.MemoryPercent > 0 {
		group, limit, err := limitedMemory(request.Pod)
		if err != nil {
			return activeFault{}, err
		}
		cgroups = append(cgroups, group)
		bytes = limit / 100 * request.MemoryPercent
	} else if request.Pod.UID != "" {
		// The first limits its time, and the second counts it for kubelet.
		for _, controller := range []string{"cpu", "cpuacct"} {
			group, err := cgroupOf(request.Pod, controller)
			if err != nil {
				return activeFault{}, err
			}
			cgroups = append(cgroups, group)
		}
	}
	load, err := startLoad(neighbor, cgroups, request.Threads, bytes)
	if err != nil {
		return activeFault{}, err
	}
	<-load.settled
	// A load ends with its container, and may well be what ended it.
	checkEnd := sync.OnceValue(func() error {
		if request.Pod.UID != "" && endsSoon(request.Pod) {
			return nil
		}
		return fmt.Errorf("the process that made the load has ended (%s); if the kernel killed it for its memory, take less", load.cmd.ProcessState)
	})
	keep := func() error {
		select {
		case <-load.ended:
			return checkEnd()
		default:
			return nil
		}
	}
	return activeFault{keep: keep, release: func() error { return errors.Join(keep(), load.stop()) }}, nil
}
