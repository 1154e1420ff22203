package reproduce

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type volumeShape struct {
	labShape
	Name, Summary, Cause string
	// Present is there from the start, and Missing is what would let the pod start.
	Present, Missing []client.Object
	Job              *batchv1.Job
}

var (
	volumeInMessage = regexp.MustCompile(`for volume "([^"]+)"`)
	plainKey        = regexp.MustCompile(`^[\w-][\w.-]*$`)
)

// A need is an object that a volume is made from.
type need struct {
	kind, name string
	keys       []string
}

func (d *drafter) volume() (*yaml.Node, error) {
	if d.finding.ID != "volume-mount-failed" || !slices.Contains([]string{"missing-configmap", "missing-secret", "missing-key", "missing-claim"}, d.finding.Cause) {
		return nil, nil
	}
	pod := d.pod()
	key := d.finding.Details["key"]
	culprit := d.culprit(pod)
	needs := map[string]*need{}
	spec := d.standIn(pod, func(v corev1.Volume) corev1.VolumeSource {
		n, source := needOf(v)
		if n == nil {
			return d.asEmptyDir(v)
		}
		d.keep(fmt.Sprintf("the volume %s, of the %s %s", v.Name, n.kind, n.name))
		if known := needs[n.kind+"/"+n.name]; known != nil {
			n.keys = append(n.keys, known.keys...)
		}
		needs[n.kind+"/"+n.name] = n
		return source
	})
	shape := volumeShape{labShape: d.lab(pod), Name: appName(pod) + "-missing-volume", Cause: d.finding.Cause, Job: jobOf(appName(pod), spec),
		Summary: fmt.Sprintf("A pod never starts, because the %s %s does not exist.", culprit.kind, culprit.name)}
	for _, id := range slices.Sorted(maps.Keys(needs)) {
		n := *needs[id]
		if n.kind != culprit.kind || n.name != culprit.name {
			shape.Present = append(shape.Present, n.objects()...)
			continue
		}
		shape.Missing = n.objects()
		if d.finding.Cause == "missing-key" {
			shape.Summary = fmt.Sprintf("A pod never starts, because the %s %s has no key %s.", n.kind, n.name, key)
			n.keys = slices.DeleteFunc(slices.Clone(n.keys), func(k string) bool { return k == key })
			shape.Present = append(shape.Present, n.objects()...)
		}
	}
	d.keep("the cause: " + strings.TrimSuffix(strings.TrimPrefix(shape.Summary, "A pod never starts, because "), "."))
	d.change("what the volumes hold is made up")
	return render("volume.yaml", shape)
}

// culprit returns what is missing, and gives the pod a volume of it unless the evidence shows one.
func (d *drafter) culprit(pod *corev1.Pod) need {
	var quoted string
	for _, item := range d.finding.Evidence {
		quoted += item.Text + "\n"
	}
	volume := "missing"
	if match := volumeInMessage.FindStringSubmatch(quoted); match != nil {
		volume = label(match[1], "volume")
	}
	kind, name, _ := strings.Cut(d.finding.Details["object"], "/")
	if !slices.Contains([]string{"configmap", "secret", "persistentvolumeclaim"}, kind) || name == "" {
		kind = map[bool]string{true: "secret", false: "configmap"}[strings.Contains(quoted, "secret key")]
		name = volume
		d.guess(fmt.Sprintf("the %s is named as its volume, %s", kind, name))
	}
	n := need{kind: kind, name: label(name, "object")}
	key := d.finding.Details["key"]
	if key != "" {
		n.keys = []string{key}
	}
	for _, v := range pod.Spec.Volumes {
		mounted := slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
			return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name && !coversTheImage.MatchString(m.MountPath) })
		})
		if has, _ := needOf(v); mounted && has != nil && has.kind == n.kind && has.name == n.name && (key == "" || slices.Contains(has.keys, key)) {
			return n
		}
	}
	d.guess("how the pod mounts it: the evidence does not show that")
	pod.Spec.Volumes = slices.Insert(pod.Spec.Volumes, 0, corev1.Volume{Name: volume, VolumeSource: n.source()})
	if len(pod.Spec.Containers) == 0 {
		pod.Spec.Containers = []corev1.Container{{Name: "main"}}
	}
	if main := &pod.Spec.Containers[0]; !slices.ContainsFunc(main.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume && !coversTheImage.MatchString(m.MountPath) }) {
		main.VolumeMounts = append(main.VolumeMounts, corev1.VolumeMount{Name: volume, MountPath: "/mnt/" + volume})
	}
	return n
}

// needOf keeps `optional`, with which a pod starts all the same.
func needOf(v corev1.Volume) (n *need, source corev1.VolumeSource) {
	var items []corev1.KeyToPath
	var optional *bool
	switch {
	case v.ConfigMap != nil:
		n, items, optional = &need{kind: "configmap", name: v.ConfigMap.Name}, v.ConfigMap.Items, v.ConfigMap.Optional
	case v.Secret != nil:
		n, items, optional = &need{kind: "secret", name: v.Secret.SecretName}, v.Secret.Items, v.Secret.Optional
	case v.PersistentVolumeClaim != nil:
		n = &need{kind: "persistentvolumeclaim", name: v.PersistentVolumeClaim.ClaimName}
	default:
		return nil, source
	}
	n.name = label(n.name, "object")
	for _, item := range items {
		if plainKey.MatchString(item.Key) {
			n.keys = append(n.keys, item.Key)
		}
	}
	source = n.source()
	if source.ConfigMap != nil {
		source.ConfigMap.Optional = optional
	} else if source.Secret != nil {
		source.Secret.Optional = optional
	}
	return n, source
}

func (n need) source() corev1.VolumeSource {
	var items []corev1.KeyToPath
	for _, key := range n.keys {
		items = append(items, corev1.KeyToPath{Key: key, Path: key})
	}
	switch n.kind {
	case "configmap":
		return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: n.name}, Items: items}}
	case "secret":
		return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: n.name, Items: items}}
	}
	return corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: n.name}}
}

func (n need) objects() []client.Object {
	data := map[string]string{"other": "x"}
	for _, key := range n.keys {
		data[key] = "x"
	}
	kind, name := func(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }, metav1.ObjectMeta{Name: n.name}
	switch n.kind {
	case "configmap":
		return []client.Object{&corev1.ConfigMap{TypeMeta: kind("ConfigMap"), ObjectMeta: name, Data: data}}
	case "secret":
		return []client.Object{&corev1.Secret{TypeMeta: kind("Secret"), ObjectMeta: name, StringData: data}}
	}
	volume := "$(arm.id)-" + n.name
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Mi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	return []client.Object{
		&corev1.PersistentVolume{TypeMeta: kind("PersistentVolume"), ObjectMeta: metav1.ObjectMeta{Name: volume}, Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: "$(arm.id)", Name: n.name},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "$(arm.scratch)", Type: new(corev1.HostPathDirectoryOrCreate)}}}},
		&corev1.PersistentVolumeClaim{TypeMeta: kind("PersistentVolumeClaim"), ObjectMeta: name, Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: new(""), VolumeName: volume, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}}},
	}
}
