package nodeops

// A Load is a process that competes with a container's own, in its cgroup, or with the node's.
type Load struct {
	Pod Pod `json:"pod"`
	// Threads are kept busy.
	Threads int `json:"threads,omitempty"`
	// MemoryPercent is how much of the container's memory limit it takes.
	MemoryPercent int `json:"memoryPercent,omitempty"`
}

// FillDisk takes all that is free on a small tmpfs.
type FillDisk struct {
	Pod Pod `json:"pod"`
	// Path is a folder, as the container or the node sees it.
	Path string `json:"path"`
	// Inodes are taken in place of space.
	Inodes bool `json:"inodes,omitempty"`
}
