package recipe

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

const (
	// A process in the daemon's own container holds the mount through the path that its hook unmounts.
	holdMounts = `for mount in $(grep " fuse[. ]" /proc/mounts | cut -d" " -f2); do (cd "$mount" && exec setsid sleep infinity) >/dev/null 2>&1 </dev/null & done`
	// These two run on the pod's node, with its UID as $0. A cgroup's name may have underscores for its hyphens.
	podProcesses = `$(grep -l "$(echo "$0" | tr - .)" /proc/[0-9]*/cgroup | cut -d/ -f3)`
	killDaemons  = `for pid in ` + podProcesses + `; do if ls -l /proc/$pid/fd | grep -q /dev/fuse; then kill -KILL $pid; fi; done`
)

func (w *writer) fault(recorded *history.Fault, step takenStep) Step {
	kind, name, _ := strings.Cut(recorded.Target, "/")
	podIndex := slices.IndexFunc(step.before.Pods, func(p *corev1.Pod) bool { return p.Name == name })
	var result Step
	switch {
	case kind == "pod" && podIndex >= 0:
		result = podFault(recorded, step.before.Pods[podIndex], step)
	case kind == "pod" && recorded.Node == controlPlane:
		result = w.controllerFault(recorded, name)
	case kind == "service" || strings.HasPrefix(recorded.Target, "traffic "):
		result = w.firewallFault(recorded, step.before)
	case kind == "node":
		result = w.nodeFault(recorded, step)
	case step.declared.Verb == recorded.Verb && len(step.effects) > 1 || recorded.Ended:
		return Step{} // a step with an undo of its own, whose commands are recorded apart
	default:
		result = Step{Sentence: describeFault(recorded, recorded.Target)}
	}
	if result.Script == "" || usesWedge(result.Script) {
		result.Script = ""
		result.Missing = true
	}
	if result.Missing && !recorded.Ended {
		result.Sentence += " " + arguments(step)
	}
	return result
}

// onNodeOf runs a script on the pod's node, with the pod's UID as $0.
func onNodeOf(pod reference, script string) string {
	lookup := pod.assign("node", "{.spec.nodeName}")
	pod.lookup = ""
	return lookup + pod.assign("uid", "{.metadata.uid}") + execOnNode(`"$node"`, script) + ` "$uid"`
}

func podFault(recorded *history.Fault, pod *corev1.Pod, step takenStep) Step {
	target := referTo("Pod", pod.Name, step.before)
	result := Step{Sentence: describeFault(recorded, target.phrase)}
	switch {
	case recorded.Verb == "holdMountBusy" && !recorded.Ended:
		result.Script = target.lookup + execInPod(target, daemonContainer(pod), holdMounts)
	case recorded.Verb == "crashFuse":
		result.Script = onNodeOf(target, killDaemons)
	case recorded.Verb == "freeze" && recorded.Ended:
		result.Script = onNodeOf(target, "kill -CONT "+podProcesses)
	case recorded.Verb == "freeze" && !strings.Contains(step.declared.Values, "container:"):
		result.Script = onNodeOf(target, "kill -STOP "+podProcesses)
	case shellOf(recorded) != "" && !strings.Contains(shellOf(recorded), string(pod.UID)):
		result.Script = onNodeOf(target, shellOf(recorded))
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

func shellOf(recorded *history.Fault) string {
	if recorded.Ended {
		return recorded.Undo
	}
	return recorded.Inject
}

func (w *writer) nodeFault(recorded *history.Fault, step takenStep) Step {
	signal, isSignal := step.declared.Args.(*fault.Signal)
	if w.arm.Lab.Kind == nil {
		result := Step{Sentence: strings.Replace(describeFault(recorded, recorded.Node), " in "+recorded.Node, " on "+recorded.Node, 1), Script: shellOf(recorded)}
		if isSignal {
			result.Script = pkill(signal)
		}
		if recorded.Verb == "hangFuse" && w.hasLowerMount {
			result.Script = hangMount(recorded.Ended)
		}
		return result
	}
	node := nodeReference(recorded.Node, step)
	result := Step{Sentence: describeFault(recorded, node.phrase)}
	switch {
	case shellOf(recorded) != "":
		result.Script = node.lookup + execOnNode(node.word, shellOf(recorded))
		if recorded.Ended && recorded.Node == controlPlane {
			result.Script += "\n" + awaitAPI
		}
	case isSignal:
		// The namespace of process 1 has no pod's processes.
		result.Script = node.lookup + "docker exec " + node.word + " " + pkill(signal) + " --ns 1 --nslist pid"
	case recorded.Verb == "restartEtcd":
		result.Sentence = "Wait until the API server is back."
		result.Script = awaitAPI
	case recorded.Verb == "killNode":
		// The network goes first, or the kernel would close the node's connections politely.
		result.Script = node.lookup + fmt.Sprintf("docker network disconnect kind %[1]s\ndocker kill %[1]s", node.word)
	case recorded.Verb == "startNode":
		result.Script = node.lookup + fmt.Sprintf("docker network connect kind %[1]s\ndocker start %[1]s", node.word)
	}
	return result
}

func pkill(signal *fault.Signal) string {
	return fmt.Sprintf("pkill -%s -f %s", signal.Signal, quote(string(signal.Process)))
}

// nodeReference follows the pod if the step chose the node for hosting it, since the reader's scheduler may choose otherwise.
func nodeReference(name string, step takenStep) reference {
	for _, pod := range step.before.Pods {
		if strings.Contains(step.declared.Values, "hosting:") && pod.Spec.NodeName == name && isLive(pod) {
			hosted := referTo("Pod", pod.Name, step.before)
			return reference{phrase: "the node of " + hosted.phrase, lookup: hosted.assign("node", "{.spec.nodeName}"), word: `"$node"`}
		}
	}
	return reference{phrase: "the node " + name, word: quote(name)}
}

// withoutEffects is for a step that recorded nothing: a pause, one that found nothing to act on, or any of an earlier release.
func (w *writer) withoutEffects(step takenStep, last bool) Step {
	verb := step.declared.Verb
	result := Step{Began: step.before.Time, Missing: true}
	settings, configuresKueue := step.declared.Args.(*fault.ConfigureKueue)
	switch {
	case (verb == "pause" || verb == "rest") && last:
		return Step{}
	case verb == "pause" || verb == "rest":
		return pauseStep(step.after.Time.Sub(step.before.Time))
	case configuresKueue:
		result = w.configureKueue(settings)
		result.Began = step.before.Time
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
