package detect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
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
	detect: perGPU(Input.sharedAfterForce, func(in Input, node string, gpu nodefacts.GPU) (Finding, bool) {
		for _, holder := range gpu.Processes {
			// Any force-deleted pod lives on for a moment; only an unkillable one goes on holding its GPU.
			if holder.PodUID == "" || in.Pod(holder.PodUID) != nil || len(in.Facts[node].BlockedIn(holder.PodUID)) == 0 {
				continue
			}
			for _, newcomer := range gpu.Processes {
				if pod := in.Pod(newcomer.PodUID); pod != nil {
					return Finding{Cause: "force-deleted-holder", Confidence: reports.Confirmed,
						Summary: fmt.Sprintf("%s was given GPU %d of %s, which process %d of a deleted pod still holds", pod.Name, gpu.Index, node, holder.PID),
						Details: map[string]string{"pid": strconv.Itoa(holder.PID), "pod": pod.Name},
						Evidence: []reports.Evidence{quote("NVML on "+node, fmt.Sprintf("%s: process %d of pod %s, which the API does not have, and process %d of %s",
							gpu.UUID, holder.PID, holder.PodUID, newcomer.PID, pod.Name))},
						Next: onNode(node, "nvidia-smi --query-compute-apps=gpu_uuid,pid --format=csv")}, true
				}
			}
		}
		return Finding{}, false
	}),
}

// XIDs that blame the application, and which NVIDIA's device plugin also passes over.
var applicationXIDs = []int{13, 31, 43, 45, 68, 109}

var gpuUnhealthy = Detector{
	ID:      "gpu-unhealthy",
	Summary: "NVML says that a GPU needs a reset or a reboot, or has raised an XID that is not the application's fault.",
	Causes: []Cause{
		{"xid", "The driver reported an error of the GPU."},
		{"fallen-off-bus", "The GPU no longer answers (XID 79)."},
	},
	detect: perGPU(Input.reportedGPUs, func(_ Input, node string, gpu nodefacts.GPU) (Finding, bool) {
		critical := slices.DeleteFunc(slices.Clone(gpu.XIDs), func(xid int) bool { return slices.Contains(applicationXIDs, xid) })
		if !gpu.Broken() && len(critical) == 0 {
			return Finding{}, false
		}
		f := Finding{Cause: "xid", Confidence: reports.Confirmed, Remedy: "recover-gpu", Details: map[string]string{},
			Summary: "needs a reset", Next: onNode(node, "nvidia-smi -q -i "+gpu.UUID),
			Evidence: []reports.Evidence{quote("NVML on "+node, fmt.Sprintf("%s: XIDs %v, %d uncorrected ECC errors, lost %t, recovery action %q",
				gpu.UUID, gpu.XIDs, gpu.ECCErrors, gpu.Lost, gpu.Recovery))}}
		if gpu.Lost {
			f.Cause, f.Summary = "fallen-off-bus", "has fallen off the bus and needs a reboot"
		} else if gpu.Recovery == nodefacts.NeedsReboot {
			f.Summary = "needs a reboot"
		}
		if len(critical) > 0 {
			f.Details["xid"] = strconv.Itoa(critical[len(critical)-1])
			f.Summary += " (XID " + f.Details["xid"] + ")"
		} else if !gpu.Lost {
			f.Confidence = reports.Likely // raised before anyone listened
		}
		f.Summary = fmt.Sprintf("GPU %d of %s, %s, %s", gpu.Index, node, gpu.UUID, f.Summary)
		return f, true
	}),
}

// perGPU examines each GPU that NVML lists, and leaves the nodes that were not read to unread.
func perGPU(unread func(Input) []Finding, examine func(in Input, node string, gpu nodefacts.GPU) (Finding, bool)) func(Input) []Finding {
	return func(in Input) (findings []Finding) {
		for node, facts := range in.Facts {
			for _, gpu := range facts.GPUs {
				if f, ok := examine(in, node, gpu); ok {
					f.Subject = fmt.Sprintf("gpu/%s/%d", node, gpu.Index)
					f.Details["node"] = node
					f.Details["uuid"] = gpu.UUID
					findings = append(findings, f)
				}
			}
		}
		return append(findings, unread(in)...)
	}
}
