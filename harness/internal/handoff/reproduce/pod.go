package reproduce

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario"
)

const (
	toolsImage = "$(images.tools)"
	// As PID 1, bash ignores SIGTERM, as many entry scripts do.
	workLoop       = "while echo working; do sleep 1; done"
	longestGrace   = 30
	serviceAccount = "/var/run/secrets/"
)

// What a laptop can spare for each container.
var laptop = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")}

// pod returns the one that the finding is about, as far as the evidence gave it.
func (d *drafter) pod() *corev1.Pod {
	for _, pod := range d.Input.Pods {
		if strings.HasSuffix(d.finding.Subject, "/"+pod.Name) && (pod.Namespace == "" || strings.Contains(d.finding.Subject, "/"+pod.Namespace+"/")) {
			repaired := pod.DeepCopy()
			d.repair(repaired)
			return repaired
		}
	}
	return &corev1.Pod{}
}

var (
	notInALabel = regexp.MustCompile(`[^a-z0-9]+`)
	plainMount  = regexp.MustCompile(`^(/[\w-][\w.-]*)+$`)
)

// label makes a name that Kubernetes takes, of one that may have been redacted.
func label(name, fallback string) string {
	name = strings.Trim(fmt.Sprintf("%.40s", notInALabel.ReplaceAllString(strings.ToLower(name), "-")), "-")
	if name == "" || name[0] <= '9' || slices.Contains([]string{"true", "false", "null"}, name) {
		return strings.TrimSuffix(fallback+"-"+name, "-")
	}
	return name
}

func appName(pod *corev1.Pod) string {
	name := cmp.Or(pod.Labels[batchv1.JobNameLabel], pod.Labels["job-name"], evidence.Owner(pod).Name, pod.Name)
	return label(foldedLines.ReplaceAllString(name, ""), "job")
}

func isSidecar(c corev1.Container) bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// standIn keeps the pod's shape, and none of its images, programs, variables or placement.
// volume gives each volume's source in the lab.
func (d *drafter) standIn(pod *corev1.Pod, volume func(corev1.Volume) corev1.VolumeSource) corev1.PodSpec {
	spec := corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(d.grace(pod))}
	for i, c := range pod.Spec.InitContainers {
		made := d.container(c, fmt.Sprintf("init-%d", i), "true")
		if isSidecar(c) {
			made.RestartPolicy = c.RestartPolicy
			made.Command = bash(workLoop)
			d.keep("the native sidecar " + c.Name)
		}
		spec.InitContainers = append(spec.InitContainers, made)
	}
	if len(pod.Spec.Containers) == 0 {
		pod.Spec.Containers = []corev1.Container{{Name: "main"}}
		d.guess("one main container")
	}
	for i, c := range pod.Spec.Containers {
		spec.Containers = append(spec.Containers, d.container(c, fmt.Sprintf("main-%d", i), workLoop))
	}
	d.nameApart(&spec)
	for _, c := range containersOf(&spec) {
		for _, mount := range c.VolumeMounts {
			if slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
				continue
			}
			source := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
			if i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return label(v.Name, "volume") == mount.Name }); i >= 0 {
				source = volume(pod.Spec.Volumes[i])
			} else {
				d.guess("the volume " + mount.Name + " is an emptyDir")
			}
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: mount.Name, VolumeSource: source})
		}
	}
	d.change("every container runs a shell loop in Debian, in place of its image and command, with none of its variables")
	if len(pod.Spec.NodeSelector) > 0 || pod.Spec.Affinity != nil {
		d.change("node selectors and affinities are left out")
	}
	return spec
}

// nameApart is for containers whose names were redacted alike.
func (d *drafter) nameApart(spec *corev1.PodSpec) {
	taken := map[string]bool{}
	for i, c := range containersOf(spec) {
		for taken[c.Name] {
			c.Name = fmt.Sprintf("%s-%d", c.Name, i+1)
			d.guess("the name " + c.Name + ": two containers have the same")
		}
		taken[c.Name] = true
	}
}

func bash(script string) []string { return []string{"bash", "-c", script} }

func (d *drafter) asEmptyDir(v corev1.Volume) corev1.VolumeSource {
	if v.EmptyDir != nil {
		d.keep("the emptyDir " + v.Name)
		return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: v.EmptyDir.Medium}}
	}
	d.change("the volume " + v.Name + " is an emptyDir")
	return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
}

func (d *drafter) grace(pod *corev1.Pod) int64 {
	stated := cmp.Or(pod.Spec.TerminationGracePeriodSeconds, pod.DeletionGracePeriodSeconds)
	switch {
	case stated == nil || *stated < 0:
		d.guess("a grace period of 6s; Kubernetes' default is 30s")
		return 6
	case *stated > longestGrace:
		d.change(fmt.Sprintf("the grace period, from %ds to %ds", *stated, longestGrace))
		return longestGrace
	default:
		d.keep(fmt.Sprintf("the grace period, %ds", *stated))
		return *stated
	}
}

func (d *drafter) container(c corev1.Container, fallback, script string) corev1.Container {
	made := corev1.Container{Name: label(c.Name, fallback), Image: toolsImage, Command: bash(script)}
	for _, m := range c.VolumeMounts {
		if strings.HasPrefix(m.MountPath, serviceAccount) {
			continue
		}
		if coversTheImage.MatchString(m.MountPath) {
			d.change(fmt.Sprintf("%s does not mount %s, which the stand-in image needs as it is", c.Name, m.MountPath))
			continue
		}
		mount := corev1.VolumeMount{Name: label(m.Name, "volume"), MountPath: scenario.Escape(m.MountPath), SubPath: scenario.Escape(m.SubPath),
			ReadOnly: m.ReadOnly, MountPropagation: m.MountPropagation}
		what := fmt.Sprintf("%s mounts %s at %s", c.Name, m.Name, m.MountPath)
		if m.SubPath != "" {
			what += ", through the subPath " + m.SubPath
		}
		if m.MountPropagation != nil {
			what += ", with " + string(*m.MountPropagation) + " propagation"
		}
		if bidirectional(m) {
			made.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
		}
		d.keep(what)
		made.VolumeMounts = append(made.VolumeMounts, mount)
	}
	if gpus := evidence.GPUsIn(c.Resources.Limits); gpus > 0 {
		made.Resources.Limits = corev1.ResourceList{evidence.GPUResource: *resource.NewQuantity(int64(min(gpus, fakegpu.MaxCount)), resource.DecimalSI)}
		d.keep(fmt.Sprintf("%d GPUs for %s", gpus, c.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(laptop)) {
		asked := cmp.Or(c.Resources.Requests[name], c.Resources.Limits[name])
		if !asked.IsZero() {
			made.Resources.Requests = laptop
			d.change(fmt.Sprintf("the %s of %s, from %s to %s, with no limit", name, c.Name, &asked, new(laptop[name])))
		}
	}
	return made
}

var coversTheImage = regexp.MustCompile(`^/(?:(?:usr|bin|lib|lib64|usr/bin|usr/lib|usr/local|usr/local/bin|etc|dev)/?)?$|^/(?:proc|sys|dev/fuse)\b`)

func bidirectional(m corev1.VolumeMount) bool {
	return m.MountPropagation != nil && *m.MountPropagation == corev1.MountPropagationBidirectional
}

func jobOf(app string, spec corev1.PodSpec) *batchv1.Job {
	return &batchv1.Job{TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}, ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}}, Spec: spec}}}
}
