package remedy

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

func forPod(plan func(detect.Input, *corev1.Pod) (Plan, error)) planner {
	return func(in detect.Input, subject string) (Plan, error) {
		if !strings.HasPrefix(subject, "pod/") {
			return refuse("it acts on pods, and " + subject + " is none")
		}
		for _, pod := range in.Pods {
			if detect.Subject("pod", pod) == subject {
				return plan(in, pod)
			}
		}
		return Plan{Check: "the pod has gone already"}, nil
	}
}

// withFacts is forPod for plans that need the kernel's word.
func withFacts(plan func(*corev1.Pod, nodefacts.Facts) (Plan, error)) planner {
	return forPod(func(in detect.Input, pod *corev1.Pod) (Plan, error) {
		facts, read := in.Facts[pod.Spec.NodeName]
		if !read {
			return refuseUnread("the pod's node cannot be read, so the state of its mounts is not known")
		}
		return plan(pod, facts)
	})
}

func nodeShows(pod *corev1.Pod, check func(nodefacts.Facts) bool) func(detect.Input) bool {
	return func(in detect.Input) bool {
		facts, read := in.Facts[pod.Spec.NodeName]
		return read && check(facts)
	}
}

func fuseMountsOf(pod *corev1.Pod, facts nodefacts.Facts) []nodefacts.Mount {
	return slices.DeleteFunc(facts.MountsOf(string(pod.UID)), func(m nodefacts.Mount) bool { return !nodefacts.IsFUSE(m.Type) })
}

var unmountDeadFuse = Remedy{
	ID: "unmount-dead-fuse", Risk: "low", Finding: "pod-stuck-terminating", Cause: "dead-fuse-mount",
	Summary: "Detaches a deleted pod's dead FUSE mounts, and leaves the rest to kubelet's next retry. Refuses if any of the pod's daemons is alive.",
	plan: withFacts(func(pod *corev1.Pod, facts nodefacts.Facts) (Plan, error) {
		plan := Plan{Check: "the node has no FUSE mount of the pod",
			Done: nodeShows(pod, func(f nodefacts.Facts) bool { return len(fuseMountsOf(pod, f)) == 0 })}
		var paths []string
		for _, m := range fuseMountsOf(pod, facts) {
			if m.State != nodefacts.Dead {
				return refuse(fmt.Sprintf("the mount %s is %s: its daemon is not known to be dead", m.Path, m.State))
			}
			paths = append(paths, m.Path)
			plan.Preconditions = append(plan.Preconditions, m.Path+" is dead")
		}
		if pod.DeletionTimestamp == nil {
			return refuse("the pod is not being deleted")
		}
		if len(paths) > 0 {
			plan.Actions = []Action{onNode("ask the kernel again, then umount -l "+strings.Join(paths, " "), pod.Spec.NodeName,
				nodeops.Action{UnmountDead: &nodeops.Pod{UID: string(pod.UID)}})}
		}
		return plan, nil
	}),
}

// onConnection plans for the FUSE connection on which a pod's killed process waits.
func onConnection(plan func(*corev1.Pod, nodeops.Connection) Plan) planner {
	return withFacts(func(pod *corev1.Pod, facts nodefacts.Facts) (Plan, error) {
		blocked := facts.BlockedIn(string(pod.UID))
		switch {
		case len(blocked) == 0 && pod.DeletionTimestamp != nil && !slices.Contains(facts.LivePods, string(pod.UID)):
			return Plan{Check: "the pod's processes have gone already"}, nil
		case len(blocked) == 0:
			return refuse("no process of the pod is in D state after SIGKILL")
		case blocked[0].Mount.Connection == 0:
			return refuse(fmt.Sprintf("process %d cannot be traced to a FUSE connection", blocked[0].PID))
		}
		task := blocked[0]
		p := plan(pod, nodeops.Connection{PodUID: string(pod.UID), ID: task.Mount.Connection})
		p.Preconditions = []string{fmt.Sprintf("process %d waits, after SIGKILL, on FUSE connection %d (%s)", task.PID, task.Mount.Connection, task.Mount.Path)}
		return p, nil
	})
}

var abortFuse = Remedy{
	ID: "abort-fuse", Risk: "medium", Finding: "pod-stuck-terminating", Cause: "unkillable-process",
	Summary: "Aborts the one FUSE connection on which the pod's process waits. Every user of that mount gets errors until it is mounted again.",
	plan: onConnection(func(pod *corev1.Pod, c nodeops.Connection) Plan {
		return Plan{
			Actions: []Action{onNode(fmt.Sprintf("trace the process again, then write 1 to /sys/fs/fuse/connections/%d/abort", c.ID),
				pod.Spec.NodeName, nodeops.Action{AbortFuse: &c})},
			Check: "the pod has no unkillable process",
			Done:  nodeShows(pod, func(f nodefacts.Facts) bool { return len(f.BlockedIn(c.PodUID)) == 0 }),
		}
	}),
}

var lazyUnmount = Remedy{
	ID: "lazy-unmount", Risk: "medium", Finding: "pod-stuck-terminating", Cause: "unkillable-process",
	Summary: "Runs `umount -l` on the mount on which the pod's process waits. It is often tried, and does not free the process.",
	plan: onConnection(func(pod *corev1.Pod, c nodeops.Connection) Plan {
		return Plan{
			Actions: []Action{onNode("trace the process again, then umount -l the connection's mounts", pod.Spec.NodeName, nodeops.Action{LazyUnmount: &c})},
			Check:   "the node no longer lists the mount",
			Done: nodeShows(pod, func(f nodefacts.Facts) bool {
				return !slices.ContainsFunc(f.Mounts, func(m nodefacts.Mount) bool { return m.Connection == c.ID })
			}),
		}
	}),
}

func deletion(pod *corev1.Pod, force bool) []Action {
	description := fmt.Sprintf("kubectl -n %s delete pod %s", pod.Namespace, pod.Name)
	if force {
		description += " --force --grace-period=0"
	}
	return []Action{{Description: description, Verb: DeletePod, Node: pod.Spec.NodeName, Pod: pod, Force: force}}
}

var forceDelete = Remedy{
	ID: "force-delete", Risk: "high", Finding: "pod-stuck-terminating",
	Summary: "Removes the pod's object without waiting for kubelet. Its mounts and processes stay on the node, and its GPUs are given out again.",
	plan: forPod(func(_ detect.Input, pod *corev1.Pod) (Plan, error) {
		if pod.DeletionTimestamp == nil {
			return refuse("the pod is not being deleted")
		}
		return Plan{Preconditions: []string{"the pod is being deleted"}, Actions: deletion(pod, true),
			Check: "the API no longer has the pod", Done: func(in detect.Input) bool { return in.Pod(string(pod.UID)) == nil }}, nil
	}),
}

var restartPods = Remedy{
	ID: "restart-pods", Risk: "low",
	Summary: "Deletes the pods that it is aimed at, such as an operator's, and waits for their successors. Refuses a pod that nothing would replace.",
	plan: forPod(func(in detect.Input, pod *corev1.Pod) (Plan, error) {
		owner := evidence.Owner(pod)
		if !slices.Contains([]string{"ReplicaSet", "DaemonSet", "StatefulSet"}, owner.Kind) {
			return refuse("the pod belongs to no Deployment, DaemonSet or StatefulSet, so nothing would replace it")
		}
		known := in.Set
		return Plan{Preconditions: []string{fmt.Sprintf("%s %s will replace the pod", owner.Kind, owner.Name)}, Actions: deletion(pod, false),
			Check: "a new pod of the same owner is ready",
			Done: func(in detect.Input) bool {
				return slices.ContainsFunc(in.Pods, func(p *corev1.Pod) bool {
					return evidence.Owner(p).UID == owner.UID && known.Pod(string(p.UID)) == nil && evidence.PodReady(p)
				})
			}}, nil
	}),
}
