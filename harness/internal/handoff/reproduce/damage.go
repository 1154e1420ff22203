package reproduce

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/scenario/apirules"
)

// When someone deletes the line of a key, YAML reads the lines under it as more of the value above.
var foldedLines = regexp.MustCompile(`(?s)\s+(?:- |[\w./-]+:(?:\s|$)).*`)

// repair undoes what trimming and redacting did to the values that a scenario carries over, or drops them.
func (d *drafter) repair(pod *corev1.Pod) {
	for i := range pod.Spec.Volumes {
		volume := &pod.Spec.Volumes[i]
		volume.Name = d.unfold("a volume's name", volume.Name)
		if volume.EmptyDir != nil && volume.EmptyDir.Medium != "" {
			volume.EmptyDir.Medium = d.medium(volume.Name, string(volume.EmptyDir.Medium))
		}
	}
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for _, container := range containersOf(&pod.Spec) {
		container.Name = d.unfold("a container's name", container.Name)
		container.RestartPolicy = repairEnum(d, "the restartPolicy of "+container.Name, container.RestartPolicy)
		var reported []corev1.VolumeMountStatus
		for _, status := range statuses {
			if status.Name == container.Name {
				reported = status.VolumeMounts
			}
		}
		d.repairMounts(&pod.Spec, container, reported)
	}
	d.reconnect(&pod.Spec)
}

// containersOf lists init containers first.
func containersOf(spec *corev1.PodSpec) (all []*corev1.Container) {
	for i := range spec.InitContainers {
		all = append(all, &spec.InitContainers[i])
	}
	for i := range spec.Containers {
		all = append(all, &spec.Containers[i])
	}
	return all
}

func (d *drafter) unfold(what, value string) string {
	own := foldedLines.ReplaceAllString(value, "")
	if own != value {
		d.guess(fmt.Sprintf("%s is %s: a deleted line had folded the next ones into it", what, own))
	}
	return own
}

// repairEnum returns nil for a value that the API does not have.
func repairEnum[T ~string](d *drafter, what string, value *T) *T {
	if value == nil {
		return nil
	}
	own := d.unfold(what, string(*value))
	if !slices.Contains(apirules.Values(reflect.TypeFor[T]()), own) {
		d.guess(fmt.Sprintf("%s is left out: the API does not take %.40q", what, own))
		return nil
	}
	return new(T(own))
}

func (d *drafter) medium(volume, stated string) corev1.StorageMedium {
	if d.unfold("the medium of "+volume, stated) == string(corev1.StorageMediumMemory) {
		return corev1.StorageMediumMemory
	}
	d.guess(fmt.Sprintf("the emptyDir %s is on disk: a lab has no medium %.40q", volume, stated))
	return corev1.StorageMediumDefault
}

// repairMounts also goes by the container's status, where kubelet repeats each mount's name and path.
func (d *drafter) repairMounts(spec *corev1.PodSpec, container *corev1.Container, reported []corev1.VolumeMountStatus) {
	var kept []corev1.VolumeMount
	for _, mount := range container.VolumeMounts {
		where := "a mount of " + container.Name
		mount.Name = d.unfold("the volume of "+where, mount.Name)
		mount.MountPath = d.unfold("the path of "+where, mount.MountPath)
		mount.SubPath = d.unfold("the subPath of "+where, mount.SubPath)
		mount.MountPropagation = repairEnum(d, "the propagation of "+where, mount.MountPropagation)
		d.completeFromStatus(spec, &mount, container, reported)
		if !apirules.IsSubPath(mount.SubPath) {
			d.guess(fmt.Sprintf("%s has no subPath: the API does not take %.40q", where, mount.SubPath))
			mount.SubPath = ""
		}
		repeated := slices.ContainsFunc(kept, func(earlier corev1.VolumeMount) bool { return earlier.MountPath == mount.MountPath })
		if !path.IsAbs(mount.MountPath) || repeated {
			d.guess(fmt.Sprintf("%s is left out: its path, %.40q, is cut or redacted", where, mount.MountPath))
			continue
		}
		kept = append(kept, mount)
	}
	container.VolumeMounts = kept
}

func (d *drafter) completeFromStatus(spec *corev1.PodSpec, mount *corev1.VolumeMount, container *corev1.Container, reported []corev1.VolumeMountStatus) {
	for _, status := range reported {
		pathIsTaken := slices.ContainsFunc(container.VolumeMounts, func(other corev1.VolumeMount) bool { return other.MountPath == status.MountPath })
		isKnown := volumeNamed(spec, status.Name) != nil || len(mountsOf(spec, status.Name)) > 0
		switch {
		case status.Name == mount.Name && !path.IsAbs(mount.MountPath) && plainMount.MatchString(status.MountPath) && !pathIsTaken:
			mount.MountPath = status.MountPath
			d.guess(fmt.Sprintf("%s mounts %s at %s, as its status says", container.Name, mount.Name, mount.MountPath))
		case status.MountPath == mount.MountPath && status.Name != mount.Name && volumeNamed(spec, mount.Name) == nil && isKnown:
			d.guess(fmt.Sprintf("%s mounts the volume %s at %s, as its status says: the pod has no volume %.40q", container.Name, status.Name, mount.MountPath, mount.Name))
			mount.Name = status.Name
		}
	}
}
