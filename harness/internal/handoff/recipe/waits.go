package recipe

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// A fact is something that a state shows, with a shell condition that tests it.
type fact struct {
	// subject is the name by which a scenario's condition would speak of it.
	subject string
	clause  string
	test    string
}

func waitStep(facts []fact) Step {
	if len(facts) == 0 {
		return Step{}
	}
	var clauses, loops []string
	for _, f := range facts {
		clauses = append(clauses, f.clause)
		loops = append(loops, "until "+f.test+"; do sleep 1; done")
	}
	return Step{Sentence: "Wait until " + listOf(clauses) + ".", Script: strings.Join(loops, "\n")}
}

// waitFor does not translate a condition. It waits for what the arm saw when the condition held, of the kinds that the condition reads.
func (w *writer) waitFor(step takenStep, condition string, holds time.Duration) Step {
	read := w.mentionsOf(condition)
	var facts []fact
	relevant := func(list func(*State) []fact) {
		changed := newFacts(list(step.before), list(step.after))
		for _, f := range lasting(list, step) {
			if slices.Contains(changed, f) || read.has(`"`+f.subject+`"`, "'"+f.subject+"'") {
				facts = append(facts, f)
			}
		}
	}
	if read["workloads"] {
		relevant(admissions)
		facts = append(facts, goneWorkloads(step.before, step.after)...)
	}
	if read["workloads"] && read[".reclaimable"] {
		relevant(reclaimablePods)
	}
	if read["jobs"] && read.has(".active", ".succeeded", ".failed") {
		relevant(jobCounts)
	}
	if read.has("jobs", "jobsets") && read[".suspended"] {
		relevant(suspensions)
	}
	if read["jobsets"] && read[".restarts"] {
		relevant(restarts)
	}
	if read["nodes"] && read[".ready"] {
		facts = append(facts, newFacts(nodeReadiness(step.before), nodeReadiness(step.after))...)
	}
	if read.has("slurmNodes", "slurmJobs", "condorJobs") {
		relevant(batchFacts)
	}
	if read["pods"] && read.has(".working", ".ready", ".running") {
		facts = append(facts, w.readyPodsFact(step.after.ReadyPods()))
	}
	result := waitStep(facts)
	if len(facts) == 0 {
		seconds := generously(step.after.Time.Sub(step.before.Time))
		return Step{Sentence: fmt.Sprintf("Give that %d seconds to take effect.", seconds), Script: fmt.Sprintf("sleep %d", seconds)}
	}
	if pause := pauseStep(holds); pause.Script != "" {
		result.Sentence += " " + pause.Sentence
		result.Script += "\n" + pause.Script
	}
	return result
}

// consequences are what a step itself waited for, such as an eviction.
func consequences(step takenStep) (facts []fact) {
	if step.effects[0].Call == nil {
		return nil
	}
	for _, list := range []func(*State) []fact{admissions, suspensions} {
		facts = append(facts, newFacts(list(step.before), lasting(list, step))...)
	}
	return facts
}

// lasting gives the facts at a step's end that did not pass at once.
func lasting(list func(*State) []fact, step takenStep) []fact {
	settled := list(step.settled)
	return slices.DeleteFunc(list(step.after), func(f fact) bool { return !slices.Contains(settled, f) })
}

func newFacts(before, after []fact) []fact {
	return slices.DeleteFunc(after, func(f fact) bool { return slices.Contains(before, f) })
}

func (w *writer) readyPodsFact(count int) fact {
	comparison := "-ge"
	if count < w.readyPods || count == 0 {
		comparison = "-le"
	}
	w.readyPods = count
	clause := fmt.Sprintf("%d pods are running and ready", count)
	switch count {
	case 0:
		clause = "no pod is running and ready"
	case 1:
		clause = "one pod is running and ready"
	}
	return fact{clause: clause, test: fmt.Sprintf(`[ "$(%s get pods | grep -cE ' ([0-9]+)/\1 +Running ')" %s %d ]`, kubectl, comparison, count)}
}

// workloadName returns how a sentence names it, and a pattern for its name, whose end is generated.
func workloadName(w *kueue.Workload) (subject, phrase, pattern string) {
	owner := evidence.Owner(w)
	prefix := strings.ToLower(owner.Kind) + "-" + owner.Name + "-"
	if !strings.HasPrefix(w.Name, prefix) {
		return w.Name, "the Workload " + w.Name, w.Name
	}
	return owner.Name, "the Workload of the " + owner.Kind + " " + owner.Name, prefix + "[0-9a-f]*"
}

func admissions(s *State) (facts []fact) {
	const list = kubectl + ` get workloads -o 'custom-columns=:.metadata.name,:.status.admission.clusterQueue' | grep -qE `
	for _, w := range s.Workloads {
		subject, phrase, pattern := workloadName(w)
		switch {
		case meta.IsStatusConditionTrue(w.Status.Conditions, kueue.WorkloadFinished):
		case w.Status.Admission != nil:
			facts = append(facts, fact{subject, phrase + " has its quota", list + quote("^"+pattern+" +[a-z0-9]")})
		default:
			facts = append(facts, fact{subject, phrase + " has no quota", list + quote("^"+pattern+" +<none>")})
		}
	}
	return facts
}

func reclaimablePods(s *State) (facts []fact) {
	const list = kubectl + ` get workloads -o 'custom-columns=:.metadata.name,:.status.reclaimablePods[0].count' | grep -qE `
	for _, w := range s.Workloads {
		if len(w.Status.ReclaimablePods) == 0 {
			continue
		}
		subject, phrase, pattern := workloadName(w)
		count := fmt.Sprint(w.Status.ReclaimablePods[0].Count)
		facts = append(facts, fact{subject, phrase + " counts " + count + " of its pods as reclaimable", list + quote("^"+pattern+" +"+count+"$")})
	}
	return facts
}

func goneWorkloads(before, after *State) (facts []fact) {
	for _, w := range before.Workloads {
		subject, phrase, pattern := workloadName(w)
		if after.Object("Workload", w.Name) == nil {
			facts = append(facts, fact{subject, phrase + " is gone", "! " + kubectl + " get workloads -o name | grep -q " + quote("/"+pattern+"$")})
		}
	}
	return facts
}

// prints tests what a JSONPath template gives for one object.
func prints(object, template, want string) string {
	return fmt.Sprintf(`[ "$(%s get %s -o jsonpath=%s)" = %s ]`, kubectl, quote(object), quote(template), quote(want))
}

func suspensions(s *State) (facts []fact) {
	add := func(kind, name string, suspend *bool) {
		f := fact{subject: name, clause: fmt.Sprintf("the %s %s is suspended", kind, name)}
		f.test = prints(strings.ToLower(kind)+"/"+name, "{.spec.suspend}", fmt.Sprint(ptr.Deref(suspend, false)))
		if !ptr.Deref(suspend, false) {
			f.clause = fmt.Sprintf("the %s %s is no longer suspended", kind, name)
		}
		facts = append(facts, f)
	}
	for _, job := range s.Jobs {
		if len(job.OwnerReferences) == 0 {
			add("Job", job.Name, job.Spec.Suspend)
		}
	}
	for _, set := range s.JobSets {
		add("JobSet", set.Name, set.Spec.Suspend)
	}
	return facts
}

func jobCounts(s *State) (facts []fact) {
	omitZero := func(count int32) string { return strings.TrimPrefix(fmt.Sprint(count), "0") }
	for _, job := range s.Jobs {
		status := job.Status
		facts = append(facts, fact{
			subject: job.Name,
			clause:  fmt.Sprintf("the Job %s has %d active, %d succeeded and %d failed pods", job.Name, status.Active, status.Succeeded, status.Failed),
			test: prints("job/"+job.Name, "{.status.active}/{.status.succeeded}/{.status.failed}",
				omitZero(status.Active)+"/"+omitZero(status.Succeeded)+"/"+omitZero(status.Failed)),
		})
	}
	return facts
}

func restarts(s *State) (facts []fact) {
	for _, set := range s.JobSets {
		if count := fmt.Sprint(set.Status.Restarts); count != "0" {
			facts = append(facts, fact{set.Name, "the JobSet " + set.Name + " is at restart " + count, prints("jobset/"+set.Name, "{.status.restarts}", count)})
		}
	}
	return facts
}

func nodeReadiness(s *State) (facts []fact) {
	for _, node := range s.Nodes {
		state := "NotReady"
		if evidence.NodeReady(node) {
			state = "Ready"
		}
		facts = append(facts, fact{node.Name, node.Name + " is " + state, fmt.Sprintf("kubectl get node %s | grep -qw %s", quote(node.Name), state)})
	}
	return facts
}

// condorStatus gives the number that condor_q prints for a state.
func condorStatus(state string) int {
	return 1 + slices.Index([]string{"IDLE", "RUNNING", "REMOVED", "COMPLETED", "HELD", "TRANSFERRING", "SUSPENDED"}, state)
}

func batchFacts(s *State) (facts []fact) {
	for _, job := range s.CondorJobs {
		test := "condor_q -allusers -af JobBatchName JobStatus | grep -qxF " + quote(fmt.Sprintf("%s %d", job.Name, condorStatus(job.State)))
		facts = append(facts, fact{job.Name, fmt.Sprintf("the job %s is %s", job.Name, strings.ToLower(job.State)), test})
	}
	if s.Slurm == nil {
		return facts
	}
	for _, job := range s.Slurm.Jobs {
		test := "squeue -h -t all -o '%j %T' | grep -qxF " + quote(job.Name+" "+job.State)
		facts = append(facts, fact{job.Name, fmt.Sprintf("the job %s is %s", job.Name, strings.ToLower(job.State)), test})
	}
	for _, node := range s.Slurm.Nodes {
		f := fact{node.Name, node.Name + " is out of service", "sinfo -h -R -N -o %N | grep -qxF " + quote(node.Name)}
		if !node.OutOfService() {
			f = fact{node.Name, node.Name + " is in service", "! " + f.test}
		}
		facts = append(facts, f)
	}
	return facts
}
