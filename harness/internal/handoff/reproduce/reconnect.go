package reproduce

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// reconnect finds the volume of each mount that names none, as when a name was redacted in one place only.
func (d *drafter) reconnect(spec *corev1.PodSpec) {
	for _, container := range containersOf(spec) {
		for i := range container.VolumeMounts {
			mount := &container.VolumeMounts[i]
			if volumeNamed(spec, mount.Name) != nil || strings.HasPrefix(mount.MountPath, serviceAccount) {
				continue
			}
			shared := sharedVolume(spec, container, *mount)
			unused := unusedVolumes(spec)
			hasOwn := len(unused) == 1 && mount.Name != ""
			if shared != "" && (!hasOwn || looksShared(*mount)) {
				d.guess(fmt.Sprintf("%s mounts the volume %s at %s, since a FUSE daemon shares its mount: the pod has no volume %.40q", container.Name, shared, mount.MountPath, mount.Name))
				mount.Name = shared
			} else if hasOwn {
				d.guess(fmt.Sprintf("the volume %.40q, which nothing mounts, is %s", unused[0].Name, mount.Name))
				unused[0].Name = mount.Name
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

// looksShared is true of the ways in which containers use a daemon's mount.
func looksShared(mount corev1.VolumeMount) bool {
	return mount.SubPath != "" || mount.MountPropagation != nil
}

// sharedVolume goes by the purpose of Bidirectional propagation, which is to show a mount to another container.
// It returns the declared volume that would complete such a pair with this mount, or "".
func sharedVolume(spec *corev1.PodSpec, owner *corev1.Container, mount corev1.VolumeMount) (name string) {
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
			lacksItsDaemon := bidirectional(mount) && !slices.ContainsFunc(mounts, bidirectional)
			lacksItsUser := bidirectional(other) && (len(mounts) == 1 || looksShared(mount))
			if (lacksItsDaemon || lacksItsUser) && (name == "" || looksShared(other)) {
				name = other.Name
			}
		}
	}
	return name
}
