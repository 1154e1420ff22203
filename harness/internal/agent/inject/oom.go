//go:build linux

package inject

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// containerd keeps each container's status in a folder here.
const containerRecords = "/var/lib/containerd/io.containerd.grpc.v1.cri/containers"

// An overrun takes memory in a container's cgroup.
type overrun struct {
	// neighbor is a process of the container.
	neighbor int
	group    cgroup
	limit    int
	// loadDiesFirst makes the added processes the kernel's first choice.
	loadDiesFirst bool
	loads         []*loadProcess
}

// oomKill takes memory in the container's cgroup until the kernel has killed the container for it.
// containerd can learn of an exit before it learns of the OOM kill, and then calls it an Error.
// So the kernel first kills only an added process, and the container's own follow once containerd knows.
func oomKill(container nodeops.Pod) error {
	group, limit, err := limitedMemory(container)
	if err != nil {
		return err
	}
	neighbor, err := firstProcess(container)
	if err != nil {
		return err
	}
	first := overrun{neighbor: neighbor, group: group, limit: limit, loadDiesFirst: true}
	if err := errors.Join(first.untilAKill(), first.stop()); err != nil {
		return err
	}
	// On cgroup v2, kubelet has the kernel kill all of a container's processes together.
	if ended, err := awaitOOMOnRecord(container); ended || err != nil {
		return err
	}
	for _, p := range ownProcesses(container) {
		if err := chooseForOOM(p.PID); err != nil {
			return err
		}
	}
	second := overrun{neighbor: neighbor, group: group, limit: limit}
	err = second.untilAKill()
	// The first kill may have been the container's after all, whose cgroup then takes no more load.
	if endsSoon(container) {
		return second.stop()
	}
	return errors.Join(cmp.Or(err, errors.New("the container has outlived the kernel's OOM killer")), second.stop())
}

// untilAKill adds load until the kernel's count of kills has risen. The load comes in
// several processes, since one that held the whole limit would outscore the container's own.
func (o *overrun) untilAKill() error {
	const shares = 4
	// The cgroup has a count of its own, but goes with the container.
	before, err := readCounter("/proc/vmstat", "oom_kill")
	if err != nil {
		return err
	}
	for len(o.loads) <= shares {
		load, err := startLoad(o.neighbor, []cgroup{o.group}, 0, o.limit/shares)
		if err != nil {
			return err
		}
		o.loads = append(o.loads, load)
		if o.loadDiesFirst {
			if err := chooseForOOM(load.cmd.Process.Pid); err != nil {
				return err
			}
		}
		<-load.settled
		kills, err := readCounter("/proc/vmstat", "oom_kill")
		if err != nil || kills > before {
			return err
		}
	}
	return errors.New("the kernel killed nothing; can the container use swap?")
}

func (o *overrun) stop() (err error) {
	for _, load := range o.loads {
		err = errors.Join(err, load.stop())
	}
	return err
}

func chooseForOOM(pid int) error {
	return unlessGone(os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0))
}

// awaitOOMOnRecord returns once containerd has noted an OOM kill in the container, or the container has ended.
func awaitOOMOnRecord(container nodeops.Pod) (ended bool, err error) {
	deadline := time.Now().Add(timescale.Of(30 * time.Second))
	for tick := time.Tick(keepEvery); time.Now().Before(deadline); <-tick {
		if len(ownProcesses(container)) == 0 {
			return true, nil
		}
		status, err := os.ReadFile(filepath.Join(containerRecords, container.ContainerID, "status"))
		if err != nil || bytes.Contains(status, []byte("OOMKilled")) {
			return false, err
		}
	}
	return false, errors.New("containerd has not noticed that the kernel killed a process of the container")
}
