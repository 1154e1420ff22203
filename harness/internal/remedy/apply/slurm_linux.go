package apply

import (
	"github.com/wedge/wedge/harness/internal/agent/act"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// OnThisSlurmNode does only what Slurm's remedies need, whoever asks.
func OnThisSlurmNode(action nodeops.Action) error {
	return act.Do(nodeops.Action{RemoveJobCgroups: action.RemoveJobCgroups, ReleaseJobMount: action.ReleaseJobMount, JobSLUID: action.JobSLUID})
}
