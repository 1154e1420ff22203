//go:build linux

package inject

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// A fault takes no more memory than this, nor more than a quarter of what the host has available.
const mostMemory = 2 << 30

// affordableBytes is the most memory that one fault may take now.
func affordableBytes() (int, error) {
	availableKiB, err := readCounter("/proc/meminfo", "MemAvailable:")
	return min(mostMemory, availableKiB*1024/4), err
}

// readCounter reads a file with a name and a number on each line.
func readCounter(path, name string) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if len(fields) > 1 && fields[0] == name {
			return strconv.Atoi(fields[1])
		}
	}
	return 0, fmt.Errorf("%s has no %s", path, name)
}

// limitedMemory returns the container's cgroup and its limit, if all of that limit can be used with no harm to the host.
func limitedMemory(container nodeops.Pod) (cgroup, int, error) {
	if err := checkOOMIsSafe(); err != nil {
		return cgroup{}, 0, err
	}
	affordable, err := affordableBytes()
	if err != nil {
		return cgroup{}, 0, err
	}
	group, err := cgroupOf(container, "memory")
	if err != nil {
		return cgroup{}, 0, err
	}
	limit, err := group.memoryLimit(affordable)
	return group, limit, err
}

func (c cgroup) memoryLimit(affordable int) (int, error) {
	file := "memory.limit_in_bytes"
	if c.unified {
		file = "memory.max"
	}
	text, err := os.ReadFile(filepath.Join(c.folder, file))
	if err != nil {
		return 0, err
	}
	// No limit is a huge number in version 1, and a word in version 2.
	limit := math.MaxInt
	if value := strings.TrimSpace(string(text)); value != "max" {
		limit, err = strconv.Atoi(value)
	}
	if err == nil && limit > affordable {
		err = fmt.Errorf("the container may take more memory than this host can spare; set its resources.limits.memory to %dMi or less", affordable>>20)
	}
	return limit, err
}

// checkOOMIsSafe reads from a new /proc, because a built node's own shows a copy of this setting.
func checkOOMIsSafe() error {
	config, err := unix.Fsopen("proc", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return fmt.Errorf("opening a new /proc: %w", err)
	}
	defer unix.Close(config)
	if err := unix.FsconfigCreate(config); err != nil {
		return fmt.Errorf("making a new /proc: %w", err)
	}
	root, err := unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("mounting a new /proc: %w", err)
	}
	defer unix.Close(root)
	value, err := os.ReadFile(fmt.Sprintf("/proc/self/fd/%d/sys/vm/panic_on_oom", root))
	// With 1, only the host's own lack of memory is fatal.
	if strings.TrimSpace(string(value)) == "2" {
		return errors.New("this host has vm.panic_on_oom set to 2, so a container that runs out of memory would crash it: use another host, or set it to 0")
	}
	return err
}
