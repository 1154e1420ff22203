// Package doctor checks that a host can run a lab, and says how to fix what it lacks.
package doctor

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/util/home"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

const (
	gib = 1 << 30

	workersPerCore = 3
	// A lab of the smallest and of the usual size.
	smallLab, fullLab       = 2, 6
	smallMemory, fullMemory = 4 * gib, 8 * gib
	severalLabs             = 3
	// A machine that is sold with 16 GiB reports a little less.
	severalLabsMemory = 15 * gib
	// kind's own advice for clusters of many nodes.
	fullInstances, fullWatches = 512, 524288
	leastDisk, fullDisk        = 8 * gib, 20 * gib
)

// Status is how a check came out.
type Status string

// With a warning, labs run, but not at their best.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Missing Status = "missing"
)

// A Check is one thing that a lab needs.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Seen   string `json:"seen"`
	Fix    string `json:"mend,omitempty"`
}

// A Host is what the checks read.
type Host struct {
	// Root is the file system, for /proc, /sys and /dev.
	Root      fs.FS
	Engine    docker.Info
	EngineErr error
	LookPath  func(program string) (string, error)
	// Prebuilt is set for a release archive, which compiles nothing. GoErr says why the go on PATH cannot compile the agent.
	Prebuilt bool
	GoErr    error
	// FreeBytes gives the room on the file systems that labs fill, by path.
	FreeBytes map[string]uint64
}

// ThisHost reads the machine that we run on.
func ThisHost(ctx context.Context) Host {
	h := Host{Root: os.DirFS("/"), LookPath: exec.LookPath, FreeBytes: map[string]uint64{}}
	h.Engine, h.EngineErr = docker.Find(ctx)
	store, _ := images.Open(images.Auto, progress.New(io.Discard)) // the check of the disk reports a cache that cannot be made
	h.Prebuilt = store.HasPrebuiltAgent()
	if !h.Prebuilt {
		h.GoErr = images.CheckGo(ctx)
	}
	cache, _ := home.Dir("cache")
	for _, path := range []string{cache, h.Engine.DockerRootDir} {
		if free, known := FreeBytes(path); known {
			h.FreeBytes[path] = free
		}
	}
	return h
}

// FreeBytes is the room on a path's file system. Some state no size, and a remote engine's paths are not ours.
func FreeBytes(path string) (free uint64, known bool) {
	var info syscall.Statfs_t
	err := syscall.Statfs(path, &info)
	return info.Bavail * uint64(info.Bsize), err == nil && info.Blocks > 0
}

func (h Host) number(path string) int {
	text, _ := fs.ReadFile(h.Root, path)
	n, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return n
}

func (h Host) memory() int64 {
	if h.Engine.MemTotal > 0 {
		return h.Engine.MemTotal
	}
	text, _ := fs.ReadFile(h.Root, "proc/meminfo")
	var kib int64
	_, _ = fmt.Sscanf(string(text), "MemTotal: %d", &kib) // 0 is reported as too little
	return kib << 10
}

// RoomForWorkers is how many workers a lab on this host should have at most.
func RoomForWorkers() int {
	if h := (Host{Root: os.DirFS("/")}); h.inotify().Status == OK && h.memory() >= fullMemory {
		// With more, two cores are so busy that healthy pods outstay the detectors' thresholds.
		return min(fullLab, workersPerCore*runtime.NumCPU())
	}
	return smallLab
}

// RoomForLabs is how many labs one run should have at once.
func RoomForLabs() int {
	if h := (Host{Root: os.DirFS("/")}); h.inotify().Status == OK && h.memory() >= severalLabsMemory {
		return severalLabs
	}
	return 1
}

// Checks runs them all.
func (h Host) Checks() []Check {
	return []Check{h.engine(), h.fuse(), h.cgroups(), h.inotify(), h.enoughMemory(), h.disk(), h.hungTasks(), h.appArmor(), h.compilers(),
		h.programs("image builders", Warning, "only --images build needs them: install Debian's mmdebstrap, micromamba, Go and a C compiler", "mmdebstrap", "micromamba", "go", "cc")}
}

func (c Check) unless(ok bool, status Status, fix string) Check {
	if !ok && c.Status != Missing {
		c.Status, c.Fix = status, fix
	}
	return c
}

func (h Host) engine() Check {
	c := Check{Name: "engine", Status: OK, Seen: "Docker " + h.Engine.ServerVersion}
	if h.Engine.Private() {
		c.Seen += ", Wedge's private one"
	}
	if h.EngineErr != nil {
		c.Status, c.Seen = Missing, "none answers"
		c.Fix = "install and start Docker Engine, and join the docker group; or, as root on Debian, run `make engine`"
	}
	return c
}

func (h Host) fuse() Check {
	if info, err := fs.Stat(h.Root, "dev/fuse"); err != nil || info.Mode()&fs.ModeCharDevice == 0 {
		return Check{"/dev/fuse", Missing, "no such device", "sudo modprobe fuse"}
	}
	return Check{Name: "/dev/fuse", Status: OK, Seen: "present"}
}

func (h Host) cgroups() Check {
	unified, err := fs.ReadFile(h.Root, "sys/fs/cgroup/cgroup.controllers")
	c := Check{Name: "cgroups", Status: OK, Seen: "v1"}
	if err == nil {
		c.Seen = "v2"
	}
	for _, controller := range []string{"cpu", "cpuset", "memory", "pids"} {
		_, notMounted := fs.Stat(h.Root, "sys/fs/cgroup/"+controller)
		c = c.unless(err != nil && notMounted == nil || strings.Contains(" "+strings.TrimSpace(string(unified))+" ", " "+controller+" "),
			Missing, "kubelet needs the "+controller+" controller: boot with cgroup_enable="+controller)
	}
	return c
}

func (h Host) inotify() Check {
	instances := h.number("proc/sys/fs/inotify/max_user_instances")
	watches := h.number("proc/sys/fs/inotify/max_user_watches")
	return Check{Name: "inotify", Status: OK, Seen: fmt.Sprintf("%d instances, %d watches", instances, watches)}.
		unless(instances >= fullInstances && watches >= fullWatches/8, Warning, fmt.Sprintf(
			"labs get only %d workers, so arms take turns: sudo sysctl fs.inotify.max_user_instances=%d fs.inotify.max_user_watches=%d", smallLab, fullInstances, fullWatches))
}

func (h Host) enoughMemory() Check {
	return Check{Name: "memory", Status: OK, Seen: fmt.Sprintf("%.1f GiB", float64(h.memory())/gib)}.
		unless(h.memory() >= fullMemory, Warning, fmt.Sprintf("below %d GiB labs get only %d workers, so arms take turns", fullMemory/gib, smallLab)).
		unless(h.memory() >= smallMemory, Missing, fmt.Sprintf("give the engine at least %d GiB", smallMemory/gib))
}

func (h Host) disk() Check {
	c := Check{Name: "disk", Status: Warning, Seen: "could not be read", Fix: "set WEDGE_HOME to a folder that you can write to"}
	least := ^uint64(0)
	for path, free := range h.FreeBytes {
		if free < least {
			least = free
			fix := fmt.Sprintf("free some room in %s: a first run takes about %d GiB", path, fullDisk/gib)
			c = Check{Name: "disk", Status: OK, Seen: fmt.Sprintf("%d GiB free in %s", free/gib, path)}.
				unless(free >= fullDisk, Warning, fix).unless(free >= leastDisk, Missing, fix)
		}
	}
	return c
}

func (h Host) hungTasks() Check {
	panics := h.number("proc/sys/kernel/hung_task_panic")
	return Check{Name: "hung tasks", Status: OK, Seen: fmt.Sprintf("kernel.hung_task_panic is %d", panics)}.
		unless(panics == 0, Warning, "scenarios that hang a mount will refuse to: sudo sysctl kernel.hung_task_panic=0")
}

// appArmor looks for the profile of Ubuntu 25.04 and later, which confines fusermount3 even in privileged containers.
func (h Host) appArmor() Check {
	enabled, _ := fs.ReadFile(h.Root, "sys/module/apparmor/parameters/enabled")
	_, noProfile := fs.Stat(h.Root, "etc/apparmor.d/fusermount3")
	_, notDisabled := fs.Lstat(h.Root, "etc/apparmor.d/disable/fusermount3")
	if !strings.HasPrefix(string(enabled), "Y") || noProfile != nil || notDisabled == nil {
		return Check{Name: "AppArmor", Status: OK, Seen: "no profile confines fusermount3"}
	}
	return Check{"AppArmor", Warning, "/etc/apparmor.d/fusermount3 confines fusermount3",
		"a pod's unmount outside /mnt may be denied, which looks like a busy mount: mount under /mnt, or sudo aa-disable /etc/apparmor.d/fusermount3"}
}

func (h Host) compilers() Check {
	const name = "compilers"
	if h.Prebuilt {
		return Check{Name: name, Status: OK, Seen: "none is needed: this release carries its agents"}
	}
	c := h.programs(name, Missing, "the node agent is compiled on first use: install Go and a C compiler, or use a release archive", "go", "cc")
	if c.Status != OK || h.GoErr == nil {
		return c
	}
	return Check{name, Missing, "this go cannot compile the node agent: " + strings.Join(strings.Fields(h.GoErr.Error()), " "),
		"install a newer Go from https://go.dev/dl, or use a release archive"}
}

func (h Host) programs(name string, status Status, fix string, programs ...string) Check {
	for _, program := range programs {
		if _, err := h.LookPath(program); err != nil {
			return Check{name, status, "no " + program, fix}
		}
	}
	return Check{Name: name, Status: OK, Seen: strings.Join(programs, ", ")}
}
