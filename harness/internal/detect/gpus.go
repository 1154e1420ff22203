package detect

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/reports"
)

var gpuAdmissionFailed = Detector{
	ID:      "gpu-admission-failed",
	Summary: "Kubelet has rejected a pod because it could not give it GPUs.",
	Causes: []Cause{
		{"devices-in-use", "Other pods hold them."},
		{"no-healthy-devices", "The device plugin advertises none, as just after a reboot."},
		{"plugin-error", "The device plugin returned an error."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, pod := range in.Pods {
			reason, message := pod.Status.Reason, pod.Status.Message
			if reason != "UnexpectedAdmissionError" && reason != "OutOf"+string(evidence.GPUResource) || !in.wantedGPUs(pod) {
				continue
			}
			node := cmp.Or(pod.Spec.NodeName, evidence.SomeNode)
			f := Finding{Cause: Unknown, Confidence: reports.Confirmed, Subject: Subject("pod", pod),
				Evidence: []reports.Evidence{quote(Subject("pod", pod), reason+": "+message)},
				Details:  map[string]string{"node": pod.Spec.NodeName}, Next: "kubectl describe node " + node}
			why := "it could not get GPUs"
			switch {
			case strings.Contains(message, "no healthy devices"), strings.Contains(message, "cannot allocate unregistered device"), strings.Contains(message, "capacity: 0"):
				f.Cause, why = "no-healthy-devices", "the node has no healthy GPU"
			case strings.Contains(message, "devices unavailable"), strings.Contains(message, "didn't have enough resource"):
				f.Cause, why = "devices-in-use", "the node's GPUs are in use"
			case strings.Contains(message, "rpc error"), strings.Contains(message, "device plugin"), strings.Contains(message, "Device Plugin"):
				f.Cause, why = "plugin-error", "the device plugin failed"
			default:
				f.Confidence = reports.Likely
			}
			if in.OnlyMentioned(pod) {
				f.Confidence = reports.Likely
			}
			f.Summary = fmt.Sprintf("kubelet on %s rejected %s: %s", node, pod.Name, why)
			findings = append(findings, f)
		}
		return findings
	},
}

var (
	aboutGPUs  = regexp.MustCompile(`(?i)gpu|nvidia|nvml`)
	aboutOther = regexp.MustCompile(`(?:for|devices?) [\w.-]+/\w|(?i)\bcpus?\b|memory|NUMA`)
)

func (in Input) wantedGPUs(pod *corev1.Pod) bool {
	if evidence.GPUsOf(&pod.Spec) > 0 || aboutGPUs.MatchString(pod.Status.Reason+pod.Status.Message) {
		return true
	}
	return in.OnlyMentioned(pod) && !aboutOther.MatchString(pod.Status.Message)
}

var gpuDoubleAllocated = Detector{
	ID:      "gpu-double-allocated",
	Summary: "NVML lists processes of two pods on one GPU.",
	Causes:  []Cause{{"force-deleted-holder", "One of the pods is gone from the API, but its process cannot be killed."}},
	detect: func(in Input) (findings []Finding) {
		for node, facts := range in.Facts {
			for _, gpu := range facts.GPUs {
				if f, ok := in.doubleAllocation(node, gpu); ok {
					findings = append(findings, f)
				}
			}
		}
		return append(findings, in.sharedAfterForce()...)
	},
}

func (in Input) doubleAllocation(node string, gpu nodefacts.GPU) (Finding, bool) {
	for _, holder := range gpu.Processes {
		// Any force-deleted pod lives on for a moment; only an unkillable one goes on holding its GPU.
		if holder.PodUID == "" || in.Pod(holder.PodUID) != nil || len(in.Facts[node].BlockedIn(holder.PodUID)) == 0 {
			continue
		}
		for _, newcomer := range gpu.Processes {
			pod := in.Pod(newcomer.PodUID)
			if pod == nil {
				continue
			}
			seen := fmt.Sprintf("%s: process %d of pod %s, which the API does not have, and process %d of %s", gpu.UUID, holder.PID, holder.PodUID, newcomer.PID, pod.Name)
			return Finding{
				Cause:      "force-deleted-holder",
				Confidence: reports.Confirmed,
				Subject:    fmt.Sprintf("gpu/%s/%d", node, gpu.Index),
				Summary:    fmt.Sprintf("%s was given GPU %d of %s, which process %d of a deleted pod still holds", pod.Name, gpu.Index, node, holder.PID),
				Details:    map[string]string{"pid": strconv.Itoa(holder.PID), "pod": pod.Name, "node": node, "uuid": gpu.UUID},
				Evidence:   []reports.Evidence{quote("NVML on "+node, seen)},
				Next:       onNode(node, "nvidia-smi --query-compute-apps=gpu_uuid,pid --format=csv"),
			}, true
		}
	}
	return Finding{}, false
}

// sharedAfterForce has only nvidia-smi's list, which does not say whose a process is.
func (in Input) sharedAfterForce() (findings []Finding) {
	if in.Excerpt == nil || len(in.Excerpt.ForceDeletions) == 0 {
		return nil
	}
	forced, first, reported := in.Excerpt.ForceDeletions[0], map[string]evidence.GPUUser{}, map[string]bool{}
	for _, user := range in.Excerpt.GPUUsers {
		node := cmp.Or(user.Node, evidence.SomeNode)
		subject := "gpu/" + node + "/" + user.Device
		other, shared := first[subject]
		if !shared {
			first[subject] = user
		} else if other.PID != user.PID && !reported[subject] {
			reported[subject] = true
			findings = append(findings, Finding{Cause: "force-deleted-holder", Confidence: reports.Likely, Subject: subject,
				Summary:  fmt.Sprintf("processes %s and %s share GPU %s of %s, after a pod was deleted by force", other.PID, user.PID, user.Device, node),
				Evidence: []reports.Evidence{quote(forced.Source, forced.Text), quote(other.Source, other.Text), quote(user.Source, user.Text)},
				Next:     onNode(node, fmt.Sprintf("grep -H kubepods /proc/%s/cgroup /proc/%s/cgroup", other.PID, user.PID))})
		}
	}
	return findings
}
