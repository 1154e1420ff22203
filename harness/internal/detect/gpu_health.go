package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/reports"
)

const (
	gpuUnhealthyID = "gpu-unhealthy"
	mostQuotes     = 4
	// someGPU stands for a device that the evidence does not name.
	someGPU = "GPU"
)

var gpuUnhealthy = Detector{
	ID: gpuUnhealthyID,
	Summary: "NVML, the kernel or the device plugin says that a GPU is broken, or it has raised an XID that is not the application's fault. " +
		"XIDs are graded by NVIDIA's catalogue: one that needs no reset is only likely, and has no remedy.",
	Causes: []Cause{
		{"xid", "The driver reported an error of the GPU."},
		{"fallen-off-bus", "The GPU no longer answers (XID 79)."},
		{"needs-reset", "The driver logged that the GPU needs a reset or a reboot, as with XID 154."},
		{"sxid", "An NVSwitch reported a fatal error."},
		{"hardware-error", "nvidia-smi, CUDA or the driver shows a fault of its memory, firmware or sensors, and the evidence has no XID."},
		{"none-allocatable", "The node has GPUs, and offers none of them."},
		{"withdrawn", "The device plugin withholds a GPU that NVML reports well, and a pod has waited for `pending` for lack of GPUs."},
	},
	detect: func(in Input) (findings []Finding) {
		gpus := groupByGPU(in.AllGPUErrors())
		explained := map[string]bool{}
		for _, gpu := range gpus {
			explained[gpu.node] = explained[gpu.node] || gpu.device != someGPU && (gpu.broken() || gpu.withdrawn && gpu.xid != 0)
		}
		for _, gpu := range gpus {
			// The device plugin, and a Node's count, only repeat what another finding says with its reason.
			repeats := gpu.xid == 0 && !gpu.lost && (gpu.device == someGPU || !gpu.broken())
			if !repeats || !explained[gpu.node] {
				findings = append(findings, gpu.finding())
			}
		}
		for _, f := range in.withLogged(gpuUnhealthyID, nil) {
			if !explained[cmp.Or(nodeOf(f), evidence.SomeNode)] {
				findings = append(findings, f)
			}
		}
		return append(findings, in.needlesslyWithdrawn(findings)...)
	},
}

// needlesslyWithdrawn waits for a pod to suffer, since a node does not say for how long its count has been low.
func (in Input) needlesslyWithdrawn(known []Finding) (findings []Finding) {
	starved := slices.ContainsFunc(in.Pods, func(pod *corev1.Pod) bool {
		message := evidence.PodCondition(pod, corev1.PodScheduled).Message
		return strings.Contains(message, "Insufficient "+string(evidence.GPUResource)) && in.lasted(lastProgress(pod), in.Pending)
	})
	if !starved {
		return nil
	}
	for _, node := range in.Nodes {
		gpus := in.Facts[node.Name].GPUs
		well := len(gpus) > 0 && !slices.ContainsFunc(gpus, func(gpu nodefacts.GPU) bool { return gpu.Broken() || gpu.Error != "" })
		reported := slices.ContainsFunc(known, func(f Finding) bool { return nodeOf(f) == node.Name })
		offered := evidence.GPUsIn(node.Status.Allocatable)
		capacity := evidence.GPUsIn(node.Status.Capacity)
		// A plugin that is restarting offers none, and a cordoned node may be under repair.
		if !well || reported || offered == 0 || offered >= capacity || node.Spec.Unschedulable {
			continue
		}
		findings = append(findings, Finding{
			Cause:      "withdrawn",
			Confidence: reports.Likely,
			Subject:    "node/" + node.Name,
			Summary:    fmt.Sprintf("%s offers %d of its %d GPUs, and NVML reports all of them well", node.Name, offered, capacity),
			Evidence:   []reports.Evidence{quote("node/"+node.Name, fmt.Sprintf("%s: capacity %d, allocatable %d", evidence.GPUResource, capacity, offered))},
			Details:    map[string]string{"node": node.Name},
			Next:       onNode(node.Name, "dmesg -T | grep Xid") + "\nthen, if that error is over, restart the node's device plugin",
		})
	}
	return findings
}

// A troubledGPU is all that the records say of one device.
type troubledGPU struct {
	node, device, uuid string
	// xid is the gravest that it raised, and has this grade.
	grade                        xidGrade
	xid, sxid                    int
	lost, withdrawn, noneOffered bool
	// lossIsSure is set if the kernel or a reading of NVML shows the loss. A message of nvidia-smi can have other causes.
	lossIsSure bool
	// recovery is what NVML says that it needs now, and loggedRecovery is what the driver's log said.
	recovery, loggedRecovery nodefacts.Recovery
	quotes                   []reports.Evidence
}

func groupByGPU(errors []evidence.GPUError) (gpus []*troubledGPU) {
	byName := map[string]*troubledGPU{}
	for _, e := range errors {
		onlyAnXID := !e.Lost && !e.Withdrawn && e.SXID == 0 && e.Recovery == nodefacts.NeedsNothing
		if onlyAnXID && (gradeOf(e.XID) == applicationXID || e.XID == recoveryXID) {
			continue
		}
		node := cmp.Or(e.Node, evidence.SomeNode)
		device := cmp.Or(e.Device, someGPU)
		name := cmp.Or(e.Node, e.File) + "/" + device
		gpu := byName[name]
		if gpu == nil {
			gpu = &troubledGPU{node: node, device: device}
			byName[name] = gpu
			gpus = append(gpus, gpu)
		}
		gpu.add(e)
	}
	return gpus
}

func (g *troubledGPU) add(e evidence.GPUError) {
	g.uuid = cmp.Or(g.uuid, e.UUID)
	g.sxid = cmp.Or(g.sxid, e.SXID)
	g.withdrawn = g.withdrawn || e.Withdrawn
	g.noneOffered = g.noneOffered || e.NoneOffered
	grade := gradeOf(e.XID)
	if e.NonFatal {
		grade = min(grade, informationalXID)
	}
	if grade > g.grade || g.xid == 0 && e.Withdrawn {
		g.grade = grade
		g.xid = e.XID
	}
	if e.Lost || e.XID == fallenOffBusXID {
		g.lost = true
		g.lossIsSure = g.lossIsSure || e.Current || e.Source == "kernel"
	}
	if e.Current {
		g.recovery = cmp.Or(g.recovery, e.Recovery)
	} else {
		g.loggedRecovery = cmp.Or(e.Recovery, g.loggedRecovery)
	}
	if seen := quote(e.Source, e.Text); len(g.quotes) < mostQuotes && !slices.Contains(g.quotes, seen) {
		g.quotes = append(g.quotes, seen)
	}
}

func (g *troubledGPU) broken() bool {
	return g.lost || g.sxid != 0 || cmp.Or(g.recovery, g.loggedRecovery) != nodefacts.NeedsNothing || g.grade == criticalXID
}

func (g *troubledGPU) name() string {
	node := nodeName(g.node)
	switch {
	case g.uuid != "":
		return fmt.Sprintf("GPU %s of %s, %s,", g.device, node, g.uuid)
	case g.device == someGPU:
		return "a GPU on " + node
	}
	return g.device + " on " + node
}

func (g *troubledGPU) finding() Finding {
	f := Finding{
		Cause:      "xid",
		Confidence: reports.Confirmed,
		Subject:    "gpu/" + g.node + "/" + g.device,
		Remedy:     "recover-gpu",
		Evidence:   g.quotes,
		Details:    map[string]string{"node": g.node},
		Next:       onNode(g.node, "dmesg -T | grep NVRM; nvidia-smi -q"),
	}
	if g.uuid != "" {
		f.Details["uuid"] = g.uuid
		f.Next = onNode(g.node, "nvidia-smi -q -i "+g.uuid)
	}
	withXID := ""
	if g.xid != 0 {
		f.Details["xid"] = strconv.Itoa(g.xid)
		withXID = fmt.Sprintf(" (XID %d)", g.xid)
	}
	switch {
	case g.lost:
		f.Cause = "fallen-off-bus"
		f.Summary = g.name() + " has fallen off the bus and needs a reboot" + withXID
		f.Confidence = confirmedIf(g.lossIsSure || g.xid != 0)
	case g.sxid != 0:
		f.Cause = "sxid"
		f.Summary = fmt.Sprintf("the NVSwitch %s has had the fatal SXid %d", g.name(), g.sxid)
		f.Details["sxid"] = strconv.Itoa(g.sxid)
		f.Remedy = ""
		f.Next = onNode(g.node, "dmesg -T | grep SXid; systemctl status nvidia-fabricmanager") + "\nthen drain the node, and reset all its GPUs and switches or reboot it"
	case g.recovery != nodefacts.NeedsNothing:
		f.Summary = fmt.Sprintf("%s needs a %s%s", g.name(), g.recovery, withXID)
		f.Confidence = confirmedIf(g.xid != 0)
	case g.loggedRecovery != nodefacts.NeedsNothing:
		f.Cause = "needs-reset"
		f.Summary = fmt.Sprintf("%s needs a %s%s", g.name(), g.loggedRecovery, withXID)
	case g.grade == criticalXID:
		f.Summary = fmt.Sprintf("%s has raised XID %d", g.name(), g.xid)
	case g.xid != 0 && g.withdrawn:
		f.Summary = fmt.Sprintf("%s is no longer offered by the device plugin, after XID %d, for which NVIDIA asks for no reset", g.name(), g.xid)
		f.Remedy = ""
	case g.xid != 0:
		f.Summary = fmt.Sprintf("%s has raised XID %d, which alone does not show a broken GPU", g.name(), g.xid)
		f.Confidence = reports.Likely
		f.Remedy = ""
	case g.noneOffered:
		f.Cause = "none-allocatable"
		f.Summary = g.node + " offers none of its GPUs: its device plugin is down, or has withdrawn them all"
		f.Confidence = reports.Likely
		f.Remedy = ""
		f.Next = "kubectl get pods --all-namespaces --field-selector spec.nodeName=" + g.node + "\nthen read the log of its device plugin"
	default:
		f.Summary = g.name() + " is no longer offered by the device plugin"
		f.Confidence = reports.Likely
	}
	return f
}
