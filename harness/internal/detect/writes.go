package detect

import "slices"

const (
	bucketWriteRefusedID = "bucket-write-refused"
	controlPlaneFullID   = "control-plane-full"
)

var bucketWriteRefused = Detector{
	ID:      bucketWriteRefusedID,
	Summary: "gcsfuse has refused a write, with an error number that misleads. Only its own log shows this, given as a file.",
	Causes: []Cause{
		{"concurrent-writer", "Another writer changed the object while the file was open. The program gets ESTALE."},
		{"rename-limit", "A folder has more objects than gcsfuse may rename. The program gets EMFILE."},
	},
	detect: onlyLogged(bucketWriteRefusedID),
}

// withoutOverwritten drops the stale mounts that only a line suggests, where gcsfuse has given another reason for ESTALE.
func (in Input) withoutOverwritten(logged []Finding) []Finding {
	return slices.DeleteFunc(logged, func(f Finding) bool {
		return f.Cause == "stale-mount" && slices.ContainsFunc(in.found, func(other Finding) bool {
			return other.Cause == "concurrent-writer" && other.Subject == f.Subject
		})
	})
}

var controlPlaneFull = Detector{
	ID:      controlPlaneFullID,
	Summary: "The scheduler's own storage takes no more writes, and no later line shows that it does again. Only files show this.",
	Causes: []Cause{
		{"etcd-quota", "etcd has raised the alarm NOSPACE."},
		{"slurm-state-disk", "Slurmctld cannot save a job, usually because the disk of StateSaveLocation is full."},
	},
	detect: onlyLogged(controlPlaneFullID),
}
