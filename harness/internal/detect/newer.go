package detect

import "slices"

// firstRelease has the ids and causes of the first release. It never changes.
var firstRelease = map[string][]string{
	"pod-stuck-terminating":  {"node-unreachable", "unkillable-process", "dead-fuse-mount", "stale-mount", "finalizer", "teardown-backoff"},
	"pod-logs-unavailable":   {"container-removed"},
	"volume-mount-failed":    {"missing-configmap", "missing-secret", "missing-key", "missing-claim", "missing-driver"},
	"agent-version-skew":     {"outdated-agent", "newer-agent"},
	"queue-backlog":          {"own-jobs", "other-tenants"},
	"quota-leak":             {"orphaned-workload", "failed-index"},
	"preemption-blocked":     {"victim-holds-gpus"},
	"gpu-admission-failed":   {"devices-in-use", "no-healthy-devices", "plugin-error"},
	"gpu-double-allocated":   {"force-deleted-holder"},
	"gpu-unhealthy":          {"xid", "fallen-off-bus"},
	"jobset-interrupted":     {"spot-preemption", "maintenance", "host-failure", "drained", "unschedulable", "collective-timeout", "application-error", "evicted"},
	"repeat-offender-host":   {"host-failure"},
	"slurm-node-drained":     {"kill-task-failed", "gres-mismatch", "low-resources", "prolog-error", "epilog-error", "launch-failed", "not-responding", "unexpected-reboot"},
	"condor-startd-crashed":  {"gpu-bind-failed", "bad-config"},
	"condor-preemption-loop": {"gpu-not-released"},
}

// Newer tells whether a finding is one that the first release's detectors could not give.
// A scenario that was written for that release does not expect it, and must not fail for it.
// The finding of a scenario's own detector is not newer.
func Newer(f Finding) bool {
	causes, released := firstRelease[f.ID]
	switch {
	case !released:
		return slices.Contains(IDs(), f.ID)
	case f.ID == gpuUnhealthy.ID && f.Details["xid"] == "109":
		return true // it passed for the application's fault
	}
	return f.Cause != Unknown && !slices.Contains(causes, f.Cause)
}

// NewerID tells whether a detector was added after the first release, so that a scenario's own detector may already have its id.
func NewerID(id string) bool {
	_, released := firstRelease[id]
	return !released && slices.Contains(IDs(), id)
}
