package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

func nodeState(n *corev1.Node, deleted bool) State {
	switch signs := evidence.SignsOf(n); {
	case deleted:
		return State{}
	case !signs.Ready:
		return State{"not ready", Broken}
	case signs.Notice:
		return State{"termination notice", Waiting}
	case signs.Maintenance:
		return State{"maintenance", Waiting}
	case n.Spec.Unschedulable:
		return State{"cordoned", Waiting}
	}
	return State{"ready", Idle}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (t *Timeline) addFacts(facts *history.Facts) {
	mounts := map[nodefacts.MountState]int{}
	for _, mount := range facts.Mounts {
		mounts[mount.State]++
	}
	var troubles []string
	for _, state := range []nodefacts.MountState{nodefacts.Dead, nodefacts.Stale, nodefacts.Hung, nodefacts.Failing} {
		if mounts[state] > 0 {
			troubles = append(troubles, counted(mounts[state], string(state)+" mount"))
		}
	}
	if len(facts.Blocked) > 0 {
		troubles = append(troubles, counted(len(facts.Blocked), "unkillable task"))
	}
	// What the kernel shows has a lane of its own, since the scheduler often knows nothing of it.
	kernel := State{}
	if len(troubles) > 0 {
		kernel = State{strings.Join(troubles, ", "), Broken}
	}
	t.set(Nodes, facts.Node+" kernel", "", kernel)
	if len(facts.GPUs) > 0 {
		t.set(GPUs, facts.Node, "", gpuState(facts.GPUs))
	}
}

func gpuState(gpus []nodefacts.GPU) State {
	used, tone := 0, Idle
	var words []string
	for _, gpu := range gpus {
		if len(gpu.Processes) > 0 {
			used++
		}
		trouble := ""
		switch {
		case gpu.Lost:
			trouble = "lost"
		case gpu.Broken():
			trouble = "needs a " + string(gpu.Recovery)
		case slices.ContainsFunc(gpu.Processes, func(p nodefacts.GPUProcess) bool { return p.PodUID != gpu.Processes[0].PodUID }):
			trouble = "shared"
		}
		if trouble != "" {
			tone = Broken
		}
		if len(gpu.XIDs) > 0 {
			trouble = strings.TrimSpace(fmt.Sprintf("%s (XID %d)", trouble, gpu.XIDs[len(gpu.XIDs)-1]))
		}
		if trouble != "" {
			words = append(words, fmt.Sprintf("GPU %d %s", gpu.Index, trouble))
		}
	}
	if used > 0 && tone == Idle {
		tone = Working
	}
	return State{strings.Join(append(words, fmt.Sprintf("%d/%d used", used, len(gpus))), ", "), tone}
}

var batchTones = map[string]Tone{
	"RUNNING": Working, "COMPLETED": Idle, "CANCELLED": Idle, "REMOVED": Idle,
	"FAILED": Broken, "NODE_FAIL": Broken, "TIMEOUT": Broken, "OUT_OF_MEMORY": Broken, "HELD": Broken,
}

// addQueue takes a whole reading of Slurm or HTCondor, so a job that it lacks has gone.
func (t *Timeline) addQueue(queue *evidence.Set) {
	listed := map[*Lane]bool{}
	job := func(name string, id int, state, more string) {
		listed[t.set(Jobs, name, fmt.Sprint(id), State{strings.ToLower(state) + more, cmp.Or(batchTones[state], Waiting)})] = true
	}
	namesakes := map[string]int{}
	for _, j := range queue.CondorJobs {
		more := ""
		if j.Starts > 1 {
			more = fmt.Sprintf(", start %d", j.Starts)
		}
		namesakes[j.Name]++
		job(j.Name, namesakes[j.Name], j.State, more)
	}
	if queue.Slurm != nil {
		for _, j := range queue.Slurm.Jobs {
			job(fmt.Sprintf("%s (%d)", j.Name, j.ID), j.ID, j.State, "")
		}
		for _, n := range queue.Slurm.Nodes {
			t.set(Nodes, n.Name, "", slurmNodeState(n))
		}
	}
	for _, lane := range t.lanes {
		if lane.Group == Jobs && !listed[lane] {
			t.set(Jobs, lane.Name, lane.id, State{})
		}
	}
}

func slurmNodeState(n evidence.SlurmNode) State {
	text := strings.TrimPrefix(n.Reason+": "+strings.ToLower(strings.Join(n.State, "+")), ": ")
	switch {
	case n.OutOfService():
		return State{text, Broken}
	case len(n.State) != 1:
		return State{text, Waiting}
	case n.Is("IDLE"):
		return State{text, Idle}
	}
	return State{text, Working}
}
