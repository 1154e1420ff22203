package reproduce

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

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
		switch {
		case status.Name == mount.Name && !path.IsAbs(mount.MountPath) && plainMount.MatchString(status.MountPath) && !pathIsTaken:
			mount.MountPath = status.MountPath
			d.guess(fmt.Sprintf("%s mounts %s at %s, as its status says", container.Name, mount.Name, mount.MountPath))
		case status.MountPath == mount.MountPath && volumeNamed(spec, mount.Name) == nil && volumeNamed(spec, status.Name) != nil:
			d.guess(fmt.Sprintf("%s mounts the volume %s at %s, as its status says: the pod has no volume %.40q", container.Name, status.Name, mount.MountPath, mount.Name))
			mount.Name = status.Name
		}
	}
}

// reconnect finds the volume of each mount that names none, as when a name was redacted in one place only.
func (d *drafter) reconnect(spec *corev1.PodSpec) {
	for _, container := range containersOf(spec) {
		for i := range container.VolumeMounts {
			mount := &container.VolumeMounts[i]
			if volumeNamed(spec, mount.Name) != nil || strings.HasPrefix(mount.MountPath, serviceAccount) {
				continue
			}
			if unused := unusedVolumes(spec); len(unused) == 1 && mount.Name != "" {
				d.guess(fmt.Sprintf("the volume %.40q, which nothing mounts, is %s", unused[0].Name, mount.Name))
				unused[0].Name = mount.Name
			} else if shared := sharedVolume(spec, container, *mount); shared != "" {
				d.guess(fmt.Sprintf("%s mounts the volume %s at %s, since a FUSE daemon shares its mount: the pod has no volume %.40q", container.Name, shared, mount.MountPath, mount.Name))
				mount.Name = shared
			}
		}
	}
}

func volumeNamed(spec *corev1.PodSpec, name string) *corev1.Volume {
	for i := range spec.Volumes {
		if spec.Volumes[i].Name == name && name != "" {
			return &spec.Volumes[i]
		}
	}
	return nil
}

// mountsOf lists the mounts of a volume, in all containers.
func mountsOf(spec *corev1.PodSpec, volume string) (mounts []corev1.VolumeMount) {
	for _, container := range containersOf(spec) {
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume {
				mounts = append(mounts, mount)
			}
		}
	}
	return mounts
}

// unusedVolumes leaves out the service account's, whose mounts people trim.
func unusedVolumes(spec *corev1.PodSpec) (unused []*corev1.Volume) {
	for i, volume := range spec.Volumes {
		if len(mountsOf(spec, volume.Name)) == 0 && volume.Projected == nil && !strings.HasPrefix(volume.Name, "kube-api-access") {
			unused = append(unused, &spec.Volumes[i])
		}
	}
	return unused
}

// sharedVolume goes by the purpose of Bidirectional propagation, which is to show a mount to another container.
// It returns the declared volume that would complete such a pair with this mount, or "".
func sharedVolume(spec *corev1.PodSpec, owner *corev1.Container, mount corev1.VolumeMount) string {
	if len(mountsOf(spec, mount.Name)) > 1 && bidirectional(mount) {
		return "" // it is shared already
	}
	for _, container := range containersOf(spec) {
		for _, other := range container.VolumeMounts {
			volume := volumeNamed(spec, other.Name)
			if container == owner || volume == nil || volume.EmptyDir == nil && volume.HostPath == nil {
				continue
			}
			mounts := mountsOf(spec, other.Name)
			if bidirectional(mount) && !slices.ContainsFunc(mounts, bidirectional) || bidirectional(other) && len(mounts) == 1 {
				return other.Name
			}
		}
	}
	return ""
}
