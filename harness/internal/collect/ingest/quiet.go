package ingest

import (
	"bytes"
	"slices"
	"time"
	"unique"

	"github.com/go-json-experiment/json/jsontext"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// After so many pods, one that shows no trouble is kept only in outline.
const podsKeptWhole = 200

const restartAttemptLabel = "jobset.sigs.k8s.io/restart-attempt"

// An objectHeader is the little of an object that says whether the rest is worth decoding.
type objectHeader struct {
	Kind       string `json:"kind"`
	APIVersion string `json:"apiVersion"`
	Metadata   struct {
		Name      string    `json:"name"`
		Namespace string    `json:"namespace"`
		UID       types.UID `json:"uid"`
		Created   time.Time `json:"creationTimestamp"`
		Deleted   string    `json:"deletionTimestamp"`
		Labels    struct {
			JobSet  string `json:"jobset.sigs.k8s.io/jobset-name"`
			Attempt string `json:"jobset.sigs.k8s.io/restart-attempt"`
			Index   string `json:"batch.kubernetes.io/job-completion-index"`
		} `json:"labels"`
		Owners []owner `json:"ownerReferences"`
	} `json:"metadata"`
	Spec struct {
		NodeName   string                     `json:"nodeName"`
		Gates      []corev1.PodSchedulingGate `json:"schedulingGates"`
		Containers []struct {
			Resources struct {
				Limits struct {
					GPUs jsontext.Value `json:"nvidia.com/gpu"`
				} `json:"limits"`
			} `json:"resources"`
		} `json:"containers"`
	} `json:"spec"`
	Status struct {
		Phase      corev1.PodPhase   `json:"phase"`
		Reason     string            `json:"reason"`
		Nominated  string            `json:"nominatedNodeName"`
		Containers []containerHeader `json:"containerStatuses"`
	} `json:"status"`
}

type containerHeader struct {
	Ready     bool `json:"ready"`
	Restarts  int  `json:"restartCount"`
	LastState struct {
		Terminated struct {
			Reason string `json:"reason"`
		} `json:"terminated"`
	} `json:"lastState"`
}

func (c containerHeader) troubled() bool {
	return !c.Ready || c.Restarts >= detect.ManyRestarts || c.LastState.Terminated.Reason == "OOMKilled"
}

type owner struct {
	Kind string    `json:"kind"`
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
}

// kindByShape is for an object whose first lines were not pasted.
func (h *objectHeader) kindByShape(text []byte) string {
	if h.Kind != "" {
		return ""
	}
	has := func(key string) bool { return bytes.Contains(text, []byte(`"`+key+`":`)) }
	hasCondition := func(name string) bool { return has("conditions") && bytes.Contains(text, []byte(`"`+name+`"`)) }
	switch {
	case has("logName") || has("insertId") || has("schemaVersion") || has("resultType") || has("jsonPayload"):
		return ""
	case has("involvedObject"):
		return "Event"
	case has("podSets") || has("podSetAssignments") || hasCondition("QuotaReserved") || hasCondition("Evicted"):
		return "Workload"
	case has("replicatedJobs") || has("replicatedJobsStatus"):
		return "JobSet"
	case has("nodeInfo") || has("allocatable") || has("lastHeartbeatTime"):
		return "Node"
	case has("completions") || has("failedIndexes"):
		return "Job"
	case len(h.Spec.Containers) > 0 || has("containerStatuses") || has("initContainers") || has("deletionGracePeriodSeconds") || has("qosClass") || hasCondition("PodScheduled"),
		h.Status.Reason != "" && h.Status.Phase == corev1.PodFailed:
		return "Pod"
	}
	return ""
}

func (h *objectHeader) quiet() bool {
	switch phase := h.Status.Phase; {
	case h.Metadata.Deleted != "" || h.Status.Reason != "" || h.Status.Nominated != "":
		return false
	case phase == corev1.PodPending:
		return len(h.Spec.Gates) > 0 && h.Metadata.Labels.JobSet == ""
	case phase == corev1.PodRunning:
		return !slices.ContainsFunc(h.Status.Containers, containerHeader.troubled)
	default:
		return phase == corev1.PodSucceeded
	}
}

// A quietPod is the outline of a pod. It becomes evidence only if something in trouble is related to it.
type quietPod struct {
	name    string
	uid     types.UID
	created int64
	line    int
	node    unique.Handle[string]
	index   unique.Handle[string]
	family  unique.Handle[family]
}

// A family is what the pods of one Job have in common.
type family struct {
	file, namespace, jobSet, attempt string
	owner                            owner
	phase                            corev1.PodPhase
	gpus                             int
}

func (h *objectHeader) quietPod(file string, line int) *quietPod {
	meta := &h.Metadata
	common := family{file: file, namespace: meta.Namespace, jobSet: meta.Labels.JobSet, attempt: meta.Labels.Attempt, phase: h.Status.Phase}
	if len(meta.Owners) > 0 {
		common.owner = meta.Owners[0]
	}
	for _, c := range h.Spec.Containers {
		common.gpus += number(string(bytes.Trim(c.Resources.Limits.GPUs, `"`)))
	}
	return &quietPod{meta.Name, meta.UID, meta.Created.Unix(), line, unique.Make(h.Spec.NodeName), unique.Make(meta.Labels.Index), unique.Make(common)}
}

func (q *quietPod) sighting() *sighting[*corev1.Pod] {
	common := q.family.Value()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: q.name, Namespace: common.namespace, UID: q.uid, CreationTimestamp: metav1.Unix(q.created, 0)},
		Spec: corev1.PodSpec{NodeName: q.node.Value(), Containers: make([]corev1.Container, 1)}, Status: corev1.PodStatus{Phase: common.phase}}
	if common.phase == corev1.PodPending {
		pod.Spec.SchedulingGates = make([]corev1.PodSchedulingGate, 1) // no other pending pod is quiet
	}
	if common.gpus > 0 {
		pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{evidence.GPUResource: *resource.NewQuantity(int64(common.gpus), resource.DecimalSI)}
	}
	if o := common.owner; o.Name != "" {
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: o.Kind, Name: o.Name, UID: o.UID, Controller: new(true)}}
	}
	if common.jobSet != "" {
		pod.Labels = map[string]string{jobset.JobSetNameKey: common.jobSet, restartAttemptLabel: common.attempt}
	}
	if index := q.index.Value(); index != "" {
		pod.Annotations = map[string]string{batchv1.JobCompletionIndexAnnotation: index}
	}
	return sight(pod, whole, &origin{place: place{file: common.file, line: q.line}})
}

// wakeRelatives brings in the quiet pods that a detector could ask about.
func (g *gatherer) wakeRelatives() {
	wanted, jobs, waiting := map[string]bool{}, map[types.UID]bool{}, map[types.UID]bool{}
	for _, s := range g.pods {
		if s.detail < whole {
			wanted[s.object.Name] = true
		} else if s.object.DeletionTimestamp != nil {
			wanted[string(evidence.Owner(s.object).UID)] = true
		}
	}
	for key, n := range g.notes {
		if n.troubling() {
			wanted[key.about.name], wanted[string(key.about.uid)] = true, true
		}
	}
	for key := range g.logs {
		wanted[key.writer.name] = true
	}
	for _, reporter := range g.gpuReporters {
		wanted[reporter.name] = true
	}
	for _, s := range g.jobSets {
		wanted[s.object.Name] = wanted[s.object.Name] || s.object.Status.Restarts > 0 || s.object.Status.TerminalState == string(jobset.JobSetFailed)
	}
	for _, s := range g.jobs {
		jobs[s.object.UID] = true
	}
	for _, s := range g.workloads {
		uid := jobOf(s.object)
		waiting[uid] = true
		wanted[string(uid)] = wanted[string(uid)] || !jobs[uid] && (g.set.Excerpt.JobsListed[s.object.Namespace] || len(s.object.OwnerReferences) == 0)
	}
	delete(wanted, "")
	for _, q := range g.quiet {
		common := q.family.Value()
		if wanted[q.name] || wanted[string(q.uid)] || wanted[string(common.owner.UID)] || wanted[common.jobSet] || q.node.Value() == "" && waiting[common.owner.UID] {
			g.pods = append(g.pods, q.sighting())
		} else {
			g.quietPods++
		}
	}
	g.quiet = nil
}

// jobOf is the UID of a Workload's job, which it keeps in a label even when it has lost its owner.
func jobOf(workload metav1.Object) types.UID {
	if uid := evidence.Owner(workload).UID; uid != "" {
		return uid
	}
	return types.UID(workload.GetLabels()["kueue.x-k8s.io/job-uid"])
}
