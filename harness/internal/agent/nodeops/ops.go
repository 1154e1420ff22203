// Package nodeops is what Wedge may ask of its agent on a node.
package nodeops

import "time"

// Paths on every node of a lab.
const (
	Home  = "/opt/wedge"
	Agent = Home + "/bin/wedge-agent"
	// Wedge is on Slurm and HTCondor hosts.
	Wedge = Home + "/bin/wedge"
	Lib   = Home + "/lib"
	// Ledger lists the faults that are in place. A reboot empties it, and ends them.
	Ledger = "/run/wedge-faults"
	// Scratch is for hostPath volumes. It is emptied between arms.
	Scratch = "/var/lib/scratch"
	// Buckets is one folder that all nodes share.
	Buckets = "/var/lib/buckets"
)

// A held fault ends when its agent's standard input closes, or when no
// heartbeat has come for the length of the lease.
const (
	Lease     = 30 * time.Second
	Heartbeat = Lease / 6
	// Holding is the line that the agent prints once a fault is in place.
	Holding = "holding"
)

// A Pod names processes on a node. With no UID, they are the node's own.
type Pod struct {
	UID string `json:"uid"`
	// ContainerID narrows the choice to one container.
	ContainerID string `json:"containerID,omitempty"`
}

// A Fault lasts while it is held. Exactly one field is set.
type Fault struct {
	BusyMount *Pod       `json:"busyMount,omitempty"`
	Fuse      *FuseFault `json:"fuse,omitempty"`
	Freeze    *Pod       `json:"freeze,omitempty"`
	Shell     *Shell     `json:"shell,omitempty"`
	Delay     *Delay     `json:"delay,omitempty"`
	Load      *Load      `json:"load,omitempty"`
	FillDisk  *FillDisk  `json:"fillDisk,omitempty"`
	GPU       *GPUFault  `json:"gpu,omitempty"`
}

// A Shell is a fault that shell commands cause and undo.
type Shell struct {
	// Inject must fail unless the fault has taken effect.
	Inject string `json:"inject"`
	// Check, if set, must succeed for as long as the fault is held.
	Check string `json:"check,omitempty"`
	// Undo must succeed even if the fault is only partly in place. Of equal faults, only the last to end is undone.
	Undo string `json:"undo"`
}

// A Signal is sent to some of a pod's processes.
type Signal struct {
	Pod Pod `json:"pod"`
	// Command is a regular expression for their command lines.
	Command string `json:"command,omitempty"`
	// Name is such as KILL.
	Name string `json:"name"`
}

// A FuseFault makes Wedge's own FUSE daemon in a pod hang, delay or fail.
type FuseFault struct {
	Pod Pod `json:"pod"`
	FuseBehavior
}

// FuseBehavior is what the daemon does with a request, once it has read it.
type FuseBehavior struct {
	Hang  bool          `json:"hang,omitempty"`
	Delay time.Duration `json:"delay,omitempty"`
	// Errno is a name such as EIO.
	Errno string `json:"errno,omitempty"`
	// Only is "read" or "write"; empty means every request.
	Only string `json:"only,omitempty"`
}

// An Action is done once. Exactly one field is set.
type Action struct {
	CrashFuse   *Pod        `json:"crashFuse,omitempty"`
	UnmountDead *Pod        `json:"unmountDead,omitempty"`
	LazyUnmount *Connection `json:"lazyUnmount,omitempty"`
	AbortFuse   *Connection `json:"abortFuse,omitempty"`
	InstallGPUs *GPUs       `json:"installGPUs,omitempty"`
	RaiseXID    *XID        `json:"raiseXID,omitempty"`
	ResetGPU    *int        `json:"resetGPU,omitempty"`
	Signal      *Signal     `json:"signal,omitempty"`
	OOMKill     *Pod        `json:"oomKill,omitempty"`
	// UndoAbandoned undoes the faults whose agents have died.
	UndoAbandoned bool   `json:"undoAbandoned,omitempty"`
	Sweep         *Sweep `json:"sweep,omitempty"`
	// RemoveJobCgroups takes the id of a Slurm job.
	RemoveJobCgroups *int      `json:"removeJobCgroups,omitempty"`
	ReleaseJobMount  *JobMount `json:"releaseJobMount,omitempty"`
	// JobSLUID goes with either of those two, if the job's cgroup has that as its name.
	JobSLUID string `json:"jobSLUID,omitempty"`
}

// A JobMount is a mount on which a Slurm job's process is blocked.
type JobMount struct {
	Job  int    `json:"job"`
	Path string `json:"path"`
}

// Sweep removes the mounts and files that an arm left. While the arm still has processes, it kills them and fails.
type Sweep struct {
	// Spare holds the UIDs of the lab's own pods.
	Spare []string `json:"spare"`
	// Bucket is the arm's folder in Buckets.
	Bucket string `json:"bucket"`
}

// A Connection is a FUSE connection on which a pod's process is blocked.
type Connection struct {
	PodUID string `json:"podUID"`
	ID     int    `json:"id"`
}

// GPUs is what a node is fitted with.
type GPUs struct {
	Model string `json:"model"`
	Count int    `json:"count"`
}

// An XID is an error raised on one GPU.
type XID struct {
	GPU  int `json:"gpu"`
	Code int `json:"code"`
}

// A GPUFault converts to a fakegpu.Fault. Collectors import this package, and must not know the fake.
type GPUFault struct {
	GPU          int    `json:"gpu,omitempty"`
	XID          int    `json:"xid,omitempty"`
	SpeedPercent int    `json:"speedPercent,omitempty"`
	Hang         bool   `json:"hang,omitempty"`
	Error        string `json:"error,omitempty"`
}
