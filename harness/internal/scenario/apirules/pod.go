package apirules

import (
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func checkTemplate(template *corev1.PodTemplateSpec, at *field.Path) field.ErrorList {
	return slices.Concat(
		metavalidation.ValidateLabels(template.Labels, at.Child("metadata", "labels")),
		checkPod(&template.Spec, at.Child("spec")),
	)
}

func checkPod(pod *corev1.PodSpec, at *field.Path) (problems field.ErrorList) {
	volumes := sets.New[string]()
	for i, volume := range pod.Volumes {
		problems = append(problems, checkName(volume.Name, volumes, at.Child("volumes").Index(i).Child("name"))...)
	}
	if len(pod.Containers) == 0 {
		problems = append(problems, field.Required(at.Child("containers"), "a pod needs at least one"))
	}
	containers := sets.New[string]()
	check := func(container *corev1.Container, at *field.Path) {
		problems = slices.Concat(problems, checkName(container.Name, containers, at.Child("name")), checkContainer(container, at), checkMounts(container, volumes, at))
	}
	for i, container := range pod.InitContainers {
		at := at.Child("initContainers").Index(i)
		check(&container, at)
		hasHooksOrProbes := container.Lifecycle != nil || container.StartupProbe != nil || container.ReadinessProbe != nil || container.LivenessProbe != nil
		if hasHooksOrProbes && container.RestartPolicy == nil {
			problems = append(problems, field.Required(at.Child("restartPolicy"), "an init container with hooks or probes must be a sidecar, with Always"))
		}
	}
	for i, container := range pod.Containers {
		check(&container, at.Child("containers").Index(i))
	}
	return problems
}

// checkName adds the name to those that are taken.
func checkName(name string, taken sets.Set[string], at *field.Path) field.ErrorList {
	switch {
	case name == "":
		return field.ErrorList{field.Required(at, "")}
	case taken.Has(name):
		return field.ErrorList{field.Duplicate(at, name)}
	}
	taken.Insert(name)
	return invalid(at, name, validation.IsDNS1123Label(name))
}

func checkContainer(container *corev1.Container, at *field.Path) (problems field.ErrorList) {
	if container.Image == "" {
		problems = append(problems, field.Required(at.Child("image"), ""))
	}
	for _, name := range slices.Sorted(maps.Keys(container.Resources.Requests)) {
		request := container.Resources.Requests[name]
		limit, limited := container.Resources.Limits[name]
		if limited && request.Cmp(limit) > 0 {
			problems = append(problems, field.Invalid(at.Child("resources", "requests"), request.String(), "it is over the limit for "+string(name)))
		}
	}
	return problems
}

func checkMounts(container *corev1.Container, volumes sets.Set[string], at *field.Path) (problems field.ErrorList) {
	security := container.SecurityContext
	privileged := security != nil && security.Privileged != nil && *security.Privileged
	paths := sets.New[string]()
	for i, mount := range container.VolumeMounts {
		at := at.Child("volumeMounts").Index(i)
		if !volumes.Has(mount.Name) {
			problem := field.NotFound(at.Child("name"), mount.Name)
			problem.Detail = "the pod has no volume of this name"
			problems = append(problems, problem)
		}
		if mount.MountPath == "" {
			problems = append(problems, field.Required(at.Child("mountPath"), ""))
		} else if paths.Has(mount.MountPath) {
			problems = append(problems, field.Duplicate(at.Child("mountPath"), mount.MountPath))
		}
		paths.Insert(mount.MountPath)
		if !IsSubPath(mount.SubPath) {
			problems = append(problems, field.Invalid(at.Child("subPath"), mount.SubPath, "it must be relative, with no .."))
		}
		if mount.MountPropagation != nil && *mount.MountPropagation == corev1.MountPropagationBidirectional && !privileged {
			problems = append(problems, field.Forbidden(at.Child("mountPropagation"), "Bidirectional needs securityContext: {privileged: true}"))
		}
	}
	return problems
}

// IsSubPath tells whether a mount's subPath stays inside its volume.
func IsSubPath(subPath string) bool {
	return !path.IsAbs(subPath) && !slices.Contains(strings.Split(subPath, "/"), "..")
}
