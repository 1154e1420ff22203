// Package nodefacts describes what the kernel and NVML say about one node:
// nothing that root on a production node could not read.
package nodefacts

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Facts is one reading of a node.
type Facts struct {
	Mounts []Mount `json:"mounts,omitempty"`
	// Blocked holds the tasks that are still in uninterruptible sleep after SIGKILL.
	Blocked []Task `json:"blocked,omitempty"`
	GPUs    []GPU  `json:"gpus,omitempty"`
	// LivePods holds the UIDs of the pods that have a process.
	LivePods []string `json:"livePods,omitempty"`
}

// MountState is how a mount answers statfs.
type MountState string

// The states of a mount.
const (
	Alive   MountState = "alive"
	Dead    MountState = "dead"  // its FUSE daemon is gone
	Stale   MountState = "stale" // its server no longer knows it
	Hung    MountState = "hung"  // no answer
	Failing MountState = "failing"
	Unknown MountState = "unknown" // not read yet
)

// A Mount is a FUSE or network mount.
type Mount struct {
	Path  string     `json:"path"`
	Type  string     `json:"type"`
	State MountState `json:"state"`
	// Connection is the mount's folder in /sys/fs/fuse/connections.
	Connection int    `json:"connection,omitempty"`
	PodUID     string `json:"podUID,omitempty"`
}

// IsFUSE tells whether a file system type is served by a FUSE daemon.
func IsFUSE(fsType string) bool {
	return fsType == "fuse" || fsType == "fuseblk" || strings.HasPrefix(fsType, "fuse.")
}

// Family is the kind of a FUSE or network file system, such as nfs for nfs4, or "" for any other.
func (m Mount) Family() string {
	if IsFUSE(m.Type) {
		return "fuse"
	}
	return map[string]string{"nfs": "nfs", "nfs4": "nfs", "cifs": "cifs", "smb3": "cifs", "ceph": "ceph", "lustre": "lustre"}[m.Type]
}

// Remote tells whether the mount has a daemon or a server, and so can be cut loose.
func (m Mount) Remote() bool { return m.Family() != "" }

// IsSubPath tells whether this is kubelet's bind mount of a part of a volume, and not the volume's own mount.
func (m Mount) IsSubPath() bool {
	return strings.Contains(m.Path, "/pods/"+m.PodUID+"/volume-subpaths/")
}

// A Task is one thread.
type Task struct {
	PID     int    `json:"pid"`
	TID     int    `json:"tid"`
	Command string `json:"command"`
	// State is a letter, such as D. Killed is set if SIGKILL is pending.
	State  string   `json:"state"`
	Killed bool     `json:"killed,omitempty"`
	Wchan  string   `json:"wchan"`
	Stack  []string `json:"stack,omitempty"`
	PodUID string   `json:"podUID,omitempty"`
	// Mount is what the task waits on. Its path is empty if that is not known.
	Mount Mount `json:"mount,omitzero"`
}

// Unkillable tells whether the task sleeps on after SIGKILL.
func (t Task) Unkillable() bool { return t.State == "D" && t.Killed }

// Recovery is what the driver says that a GPU needs.
type Recovery string

// The recovery actions.
const (
	NeedsNothing Recovery = ""
	NeedsReset   Recovery = "reset"
	NeedsReboot  Recovery = "reboot"
)

// A GPU is one device as NVML reports it.
type GPU struct {
	Index     int      `json:"index"`
	UUID      string   `json:"uuid"`
	Name      string   `json:"name"`
	MemoryMiB uint64   `json:"memoryMiB"`
	Lost      bool     `json:"lost,omitempty"`
	Recovery  Recovery `json:"recovery,omitempty"`
	ECCErrors uint64   `json:"eccErrors,omitempty"`
	// Error is NVML's answer if it would not describe this GPU. The other fields may then be old or empty.
	Error string `json:"error,omitempty"`
	// XIDs were raised since the GPU was last reset, oldest first.
	XIDs      []int        `json:"xids,omitempty"`
	Processes []GPUProcess `json:"processes,omitempty"`
}

// Broken tells whether the GPU cannot do work.
func (g GPU) Broken() bool { return g.Lost || g.Recovery != NeedsNothing }

// A GPUProcess has a context on a GPU.
type GPUProcess struct {
	PID    int    `json:"pid"`
	PodUID string `json:"podUID,omitempty"`
}

// MountsOf returns the mounts in a pod's folder.
func (f Facts) MountsOf(podUID string) []Mount {
	return slices.DeleteFunc(slices.Clone(f.Mounts), func(m Mount) bool { return m.PodUID != podUID })
}

// BlockedIn returns a pod's unkillable tasks.
func (f Facts) BlockedIn(podUID string) []Task {
	return slices.DeleteFunc(slices.Clone(f.Blocked), func(b Task) bool { return b.PodUID != podUID })
}

// A SlurmHost is what is left of Slurm's jobs on one node.
type SlurmHost struct {
	// Hierarchy is the cgroup under which Slurm tracks its jobs.
	Hierarchy string      `json:"hierarchy,omitempty"`
	Jobs      []JobCgroup `json:"jobs,omitempty"`
	// Strays are unkillable tasks that are in no job's cgroup.
	Strays []Task `json:"strays,omitempty"`
	// Capture is the latest that the UnkillableStepProgram saved.
	Capture *Capture `json:"capture,omitempty"`
}

// A JobCgroup is one job's cgroups, in every controller, and the tasks in them.
type JobCgroup struct {
	// ID is 0 if the cgroup is named by its SLUID, and Slurm has forgotten the job.
	ID    int      `json:"id"`
	SLUID string   `json:"sluid,omitempty"`
	Paths []string `json:"paths"`
	// Tasks has one for each process: a thread in D state if it has one.
	Tasks []Task `json:"tasks,omitempty"`
}

// Name is the job's id, or else its SLUID.
func (j JobCgroup) Name() string {
	if j.ID == 0 {
		return j.SLUID
	}
	return strconv.Itoa(j.ID)
}

// Has tells whether the process is in the job's cgroups.
func (j JobCgroup) Has(pid int) bool {
	return slices.ContainsFunc(j.Tasks, func(task Task) bool { return task.PID == pid })
}

// A Capture is what a node looked like when Slurm gave up on a step.
type Capture struct {
	SchemaVersion int       `json:"schemaVersion"`
	Time          time.Time `json:"time"`
	Job           int       `json:"job"`
	Step          string    `json:"step"`
	Tasks         []Task    `json:"tasks"`
	// Blocked is every task in D state, in the job or not.
	Blocked []Task `json:"blocked"`
	// File is where it was read from.
	File string `json:"file,omitempty"`
}
