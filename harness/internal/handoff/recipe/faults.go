package recipe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// faultSentences take the fault's target. A verb that is not here is shown with its arguments.
var faultSentences = map[string]string{
	"holdMountBusy":     "Keep the FUSE mount in %s busy, as a process with an open file does.",
	"crashFuse":         "Kill the FUSE daemon in %s with SIGKILL.",
	"hangFuse":          "Have the FUSE daemon in %s read requests and never answer them, as with a hung network file system.",
	"delayFuse":         "Have the FUSE daemon in %s answer late.",
	"failFuse":          "Have the FUSE daemon in %s answer with an error.",
	"freeze":            "Stop the processes of %s with SIGSTOP.",
	"signal":            "Send a signal to processes in %s.",
	"raiseXID":          "Have NVIDIA's driver report an XID error for a GPU of %s.",
	"eccError":          "Cause an uncorrectable ECC error (XID 48) in a GPU of %s.",
	"dropGPU":           "Have a GPU of %s fall off the bus (XID 79).",
	"resetGPU":          "Reset a GPU of %s.",
	"requireGPUReset":   "Cause an uncontained memory error (XID 95) in a GPU of %s.",
	"transientXID":      "Have NVIDIA's driver report an XID error, which later clears, for a GPU of %s.",
	"slowGPU":           "Lower the clock of a GPU of %s.",
	"hangNVML":          "Keep the calls to NVML on %s from returning.",
	"failNVML":          "Have NVML on %s answer with an error.",
	"cpuPressure":       "Keep threads busy in %s.",
	"memoryPressure":    "Use up part of the memory limit of %s.",
	"oomKill":           "Have %s go over its memory limit, so that the kernel kills it.",
	"fillDisk":          "Fill a volume of %s.",
	"freezeContainerd":  "Stop containerd on %s with SIGSTOP.",
	"restartContainerd": "Restart containerd on %s.",
	"partition":         "Drop %s.",
	"packetLoss":        "Drop part of %s.",
	"delayPackets":      "Delay %s.",
	"limitRate":         "Limit the speed of %s.",
	"resetConnections":  "Answer %s with TCP resets.",
	"failDNS":           "Block the DNS queries in %s.",
	"stopKubelet":       "Stop kubelet on %s.",
	"restartKubelet":    "Restart kubelet on %s.",
	"partitionNode":     "Drop all the network traffic of %s.",
	"killNode":          "Switch off %s, with no warning.",
	"startNode":         "Switch on %s again.",
}

const (
	// A process in the daemon's own container holds the mount through the path that its hook unmounts.
	holdMounts = `for mount in $(grep " fuse[. ]" /proc/mounts | cut -d" " -f2); do (cd "$mount" && exec setsid sleep infinity) >/dev/null 2>&1 </dev/null & done`
	// These two run on the pod's node, with its UID as $0. A cgroup's name may have underscores for its hyphens.
	podProcesses = `$(grep -l "$(echo "$0" | tr - .)" /proc/[0-9]*/cgroup | cut -d/ -f3)`
	killDaemons  = `for pid in ` + podProcesses + `; do if ls -l /proc/$pid/fd | grep -q /dev/fuse; then kill -KILL $pid; fi; done`
)

func (w *writer) fault(fault *history.Fault, step takenStep) Step {
	kind, name, _ := strings.Cut(fault.Target, "/")
	var result Step
	switch i := slices.IndexFunc(step.before.Pods, func(p *corev1.Pod) bool { return p.Name == name }); {
	case kind == "pod" && i >= 0:
		result = podFault(fault, step.before.Pods[i], step)
	case kind == "node":
		result = w.nodeFault(fault, step)
	case strings.HasPrefix(fault.Target, "traffic "):
		result = Step{Sentence: describeFault(fault, "the "+fault.Target+", on the node "+fault.Node)}
	case step.declared.Verb == fault.Verb && len(step.effects) > 1 || fault.Ended:
		return Step{} // a step with an undo of its own, whose commands are recorded apart
	default:
		result = Step{Sentence: describeFault(fault, fault.Target)}
	}
	if result.Script == "" {
		result.Missing = true
		result.Sentence += " " + arguments(step)
	}
	return result
}

// arguments shows what a sentence cannot: the step's own values.
func arguments(step takenStep) string {
	_, values, found := strings.Cut(step.Text, step.declared.Verb+" ")
	if !found || step.declared.Note != "" {
		return ""
	}
	return "(" + strings.Trim(values, "{}") + ")"
}

func describeFault(fault *history.Fault, target string) string {
	sentence := fmt.Sprintf(cmp.Or(faultSentences[fault.Verb], "Apply the fault "+fault.Verb+" to %s."), target)
	if fault.Ended {
		return "Undo this earlier step: " + sentence
	}
	return sentence
}

func podFault(fault *history.Fault, pod *corev1.Pod, step takenStep) Step {
	target := referTo("Pod", pod.Name, step.before)
	result := Step{Sentence: describeFault(fault, target.phrase)}
	onItsNode := func(script string) string {
		return target.lookup + fmt.Sprintf("node=$(%[1]s get %[2]s -o jsonpath={.spec.nodeName})\nuid=$(%[1]s get %[2]s -o jsonpath={.metadata.uid})\n", kubectl, target.word) +
			execOnNode(`"$node"`, script) + ` "$uid"`
	}
	switch {
	case fault.Verb == "holdMountBusy" && !fault.Ended:
		result.Script = target.lookup + execInPod(target, daemonContainer(pod), holdMounts)
	case fault.Verb == "crashFuse":
		result.Script = onItsNode(killDaemons)
	case fault.Verb == "freeze" && fault.Ended:
		result.Script = onItsNode("kill -CONT " + podProcesses)
	case fault.Verb == "freeze" && !strings.Contains(step.Text, "container:"):
		result.Script = onItsNode("kill -STOP " + podProcesses)
	case shellOf(fault) != "" && !strings.Contains(shellOf(fault), string(pod.UID)):
		result.Script = onItsNode(shellOf(fault))
	}
	return result
}

// daemonContainer is the one that may mount file systems.
func daemonContainer(pod *corev1.Pod) string {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if container.SecurityContext != nil && ptr.Deref(container.SecurityContext.Privileged, false) {
			return container.Name
		}
	}
	return pod.Spec.Containers[0].Name
}

func shellOf(fault *history.Fault) string {
	if fault.Ended {
		return fault.Undo
	}
	return fault.Inject
}

func (w *writer) nodeFault(fault *history.Fault, step takenStep) Step {
	if w.arm.Lab.Kind == nil {
		return Step{Sentence: strings.Replace(describeFault(fault, fault.Node), " in "+fault.Node, " on "+fault.Node, 1), Script: shellOf(fault)}
	}
	node := nodeReference(fault.Node, step)
	result := Step{Sentence: describeFault(fault, node.phrase)}
	switch {
	case shellOf(fault) != "":
		result.Script = node.lookup + execOnNode(node.word, shellOf(fault))
	case fault.Verb == "killNode":
		// The network goes first, or the kernel would close the node's connections politely.
		result.Script = node.lookup + fmt.Sprintf("docker network disconnect kind %[1]s\ndocker kill %[1]s", node.word)
	case fault.Verb == "startNode":
		result.Script = node.lookup + fmt.Sprintf("docker network connect kind %[1]s\ndocker start %[1]s", node.word)
	}
	return result
}

// nodeReference follows the pod if the step chose the node for hosting it, since the reader's scheduler may choose otherwise.
func nodeReference(name string, step takenStep) reference {
	for _, pod := range step.before.Pods {
		if strings.Contains(step.Text, "hosting:") && pod.Spec.NodeName == name && isLive(pod) {
			hosted := referTo("Pod", pod.Name, step.before)
			lookup := fmt.Sprintf("node=$(%s get %s -o jsonpath={.spec.nodeName})\n", kubectl, hosted.word)
			return reference{phrase: "the node of " + hosted.phrase, lookup: hosted.lookup + lookup, word: `"$node"`}
		}
	}
	return reference{phrase: "the node " + name, word: quote(name)}
}

// withoutEffects is for a step that recorded nothing: a pause, one that found nothing to act on, or any of an earlier release.
func (w *writer) withoutEffects(step takenStep, last bool) Step {
	verb := step.declared.Verb
	result := Step{Began: step.before.Time, Missing: true}
	switch {
	case verb == "pause" && last:
		return Step{}
	case verb == "pause":
		return pauseStep(step.after.Time.Sub(step.before.Time))
	case verb == "configureKueue":
		result.Sentence = "Restart Kueue with the configuration and arguments that are given under Environment. " + arguments(step)
	case verb == "program":
		result.Sentence = "Run a program of the reporter's, which is in the attached archive. " + arguments(step)
	case faultSentences[verb] != "" && w.Unrecorded:
		result.Sentence = fmt.Sprintf(faultSentences[verb], "the target") + " " + arguments(step)
	case w.Unrecorded || verb == "":
		result.Sentence = step.Text
	default:
		return Step{}
	}
	return result
}
