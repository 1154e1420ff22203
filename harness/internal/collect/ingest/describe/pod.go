package describe

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var lasts = regexp.MustCompile(`\(lasts (\S+)\)|\(expires (.+)\)`)

// Pod returns a pod. For one that is being deleted, overdue is how long ago its grace period ended, if that is shown.
func (fields Fields) Pod() (pod *corev1.Pod, overdue *time.Duration) {
	pod = &corev1.Pod{ObjectMeta: fields.meta()}
	pod.CreationTimestamp = timeOf(fields.Get("Start Time").Value)
	if node, _, _ := strings.Cut(fields.Get("Node").Value, "/"); node != "<none>" {
		pod.Spec.NodeName = node
	}
	pod.Spec.NodeSelector = fields.Get("Node-Selectors").pairs("=")
	pod.Spec.InitContainers, pod.Status.InitContainerStatuses = containers(fields.Get("Init Containers"))
	pod.Spec.Containers, pod.Status.ContainerStatuses = containers(fields.Get("Containers"))
	for _, gate := range fields.Get("SchedulingGates").list() {
		pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: gate})
	}
	markSidecars(pod)
	for _, f := range fields.Get("Volumes").children() {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: f.Key, VolumeSource: volumeSource(f.children())})
	}
	for _, row := range fields.Get("Conditions").list() {
		if words := strings.Fields(row); len(words) == 2 && words[0] != "Type" {
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodConditionType(words[0]), Status: corev1.ConditionStatus(words[1])})
		}
	}
	pod.Status.Reason = fields.Get("Reason").Value
	pod.Status.Message = fields.Get("Message").text()
	pod.Status.NominatedNodeName = fields.Get("NominatedNodeName").Value
	if grace, err := time.ParseDuration(fields.Get("Termination Grace Period").Value); err == nil {
		pod.DeletionGracePeriodSeconds = new(int64(grace.Seconds()))
		pod.Spec.TerminationGracePeriodSeconds = pod.DeletionGracePeriodSeconds
	}
	status := fields.Get("Status").Value
	if !strings.HasPrefix(status, "Terminating") {
		pod.Status.Phase = corev1.PodPhase(status)
		return pod, nil
	}
	pod.DeletionTimestamp, pod.Status.Phase = &metav1.Time{}, hiddenPhase(pod)
	if match := lasts.FindStringSubmatch(status); match != nil && match[2] != "" {
		pod.DeletionTimestamp = new(timeOf(match[2]))
	} else if match != nil {
		age, _ := Age(match[1]) // <invalid> within the grace period
		overdue = &age
	}
	return pod, overdue
}

// hiddenPhase is what the word Terminating stands in place of.
func hiddenPhase(pod *corev1.Pod) corev1.PodPhase {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	switch {
	case len(statuses) == 0:
		return corev1.PodUnknown
	case slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return s.State.Terminated == nil }):
		return corev1.PodRunning
	case slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Terminated.ExitCode != 0 }):
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}

// markSidecars knows one by its not having completed before the main container began.
func markSidecars(pod *corev1.Pod) {
	begun := slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil || s.State.Terminated != nil })
	for i, status := range pod.Status.InitContainerStatuses {
		if end := status.State.Terminated; begun && (status.State.Running != nil || end != nil && end.ExitCode != 0) {
			pod.Spec.InitContainers[i].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
	}
}

var mountLine = regexp.MustCompile(`^(\S+) from (\S+) \((r[ow])(?:,path="([^"]*)")?`)

func containers(section Field) (specs []corev1.Container, statuses []corev1.ContainerStatus) {
	for _, f := range section.children() {
		fields := f.children()
		c := corev1.Container{Name: f.Key, Image: fields.Get("Image").Value, Command: fields.Get("Command").list(), Args: fields.Get("Args").list(),
			Resources: corev1.ResourceRequirements{Limits: resources(fields.Get("Limits")), Requests: resources(fields.Get("Requests"))}}
		// The lines of a script look like further arguments.
		if i := slices.Index(c.Command, "-c"); i >= 0 && i+2 < len(c.Command) {
			c.Command = append(c.Command[:i+1], strings.Join(c.Command[i+1:], "\n"))
		} else if i >= 0 && i+1 == len(c.Command) && len(c.Args) > 1 {
			c.Args = []string{strings.Join(c.Args, "\n")}
		}
		for _, line := range fields.Get("Mounts").list() {
			if m := mountLine.FindStringSubmatch(line); m != nil {
				c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{MountPath: m[1], Name: m[2], ReadOnly: m[3] == "ro", SubPath: m[4]})
			}
		}
		specs = append(specs, c)
		statuses = append(statuses, corev1.ContainerStatus{Name: c.Name, ContainerID: fields.Get("Container ID").Value, State: state(fields.Get("State")),
			LastTerminationState: state(fields.Get("Last State")), RestartCount: fields.Get("Restart Count").number()})
	}
	return specs, statuses
}

func state(f Field) (s corev1.ContainerState) {
	switch details := f.children(); f.Value {
	case "Running":
		s.Running = &corev1.ContainerStateRunning{StartedAt: timeOf(details.Get("Started").Value)}
	case "Waiting":
		s.Waiting = &corev1.ContainerStateWaiting{Reason: details.Get("Reason").Value}
	case "Terminated":
		s.Terminated = &corev1.ContainerStateTerminated{Reason: details.Get("Reason").Value, Message: details.Get("Message").text(), ExitCode: details.Get("Exit Code").number(),
			StartedAt: timeOf(details.Get("Started").Value), FinishedAt: timeOf(details.Get("Finished").Value)}
	}
	return s
}

// With a long exponent, a quantity can take hours to parse.
var plainAmount = regexp.MustCompile(`^[\d.]{1,20}[A-Za-z]{0,2}$`)

func resources(f Field) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, amount := range f.pairs(":") {
		if quantity, err := resource.ParseQuantity(plainAmount.FindString(amount)); err == nil {
			list[corev1.ResourceName(name)] = quantity
		}
	}
	return list
}

func volumeSource(fields Fields) (v corev1.VolumeSource) {
	switch kind, _, _ := strings.Cut(fields.Get("Type").Value, " "); kind {
	case "EmptyDir":
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case "ConfigMap":
		v.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: fields.Get("Name").Value}}
	case "Secret":
		v.Secret = &corev1.SecretVolumeSource{SecretName: fields.Get("SecretName").Value}
	case "PersistentVolumeClaim":
		v.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: fields.Get("ClaimName").Value}
	case "HostPath":
		v.HostPath = &corev1.HostPathVolumeSource{Path: fields.Get("Path").Value}
	case "CSI":
		v.CSI = &corev1.CSIVolumeSource{Driver: fields.Get("Driver").Value}
	case "NFS":
		v.NFS = &corev1.NFSVolumeSource{Server: fields.Get("Server").Value, Path: fields.Get("Path").Value}
	case "Projected":
		v.Projected = &corev1.ProjectedVolumeSource{}
	}
	return v
}
