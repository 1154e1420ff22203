package reproduce

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/scenario"
)

var (
	volumeInMessage = regexp.MustCompile(`for volume "([^"]+)"`)
	plainKey        = regexp.MustCompile(`^[\w-][\w.-]*$`)
)

// A need is an object that a volume is made from.
type need struct {
	kind, name string
	keys       []string
}

func (d *drafter) volume() (*scenario.Editable, error) {
	if d.finding.ID != "volume-mount-failed" || !slices.Contains([]string{"missing-configmap", "missing-secret", "missing-key", "missing-claim"}, d.finding.Cause) {
		return nil, nil
	}
	pod := d.pod()
	key := d.missingKey()
	culprit := d.culprit(pod, key)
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
	cause := fmt.Sprintf("the %s %s does not exist", culprit.kind, culprit.name)
	var present, missing []client.Object
	for _, id := range slices.Sorted(maps.Keys(needs)) {
		n := *needs[id]
		if n.kind != culprit.kind || n.name != culprit.name {
			present = append(present, n.objects()...)
			continue
		}
		missing = n.objects()
		if d.finding.Cause == "missing-key" {
			cause = fmt.Sprintf("the %s %s has no key %s", n.kind, n.name, key)
			n.keys = slices.DeleteFunc(slices.Clone(n.keys), func(k string) bool { return k == key })
			present = append(present, n.objects()...)
		}
	}
	d.keep("the cause: " + cause)
	d.change("what the volumes hold is made up")
	s, err := d.missingVolume(jobOf(appName(pod), spec), present, missing)
	s.Spec.Summary = "A pod never starts, because " + cause + "."
	s.Spec.Lab.Kind = d.lab(pod)
	return s, err
}

const volumeIsMissing = `pods.exists(p, p.phase == "Pending" && (
  events.exists(e, e.reason == "FailedMount" && e.message.matches("not found|non-existent")) ||
  has(p.object().status.conditions) && p.object().status.conditions.exists(c, has(c.message) && c.message.matches("persistentvolumeclaim .+ not found"))))`

// missingVolume takes what is there from the start, and what would let the pod start.
func (d *drafter) missingVolume(job *batchv1.Job, present, missing []client.Object) (*scenario.Editable, error) {
	prepare, presentErr := applying(present...)
	supply, missingErr := applying(missing...)
	start, jobErr := applying(job)
	var given []scenario.Step
	if len(present) > 0 {
		given = append(given, prepare)
	}
	given = append(given, scenario.Step{If: &scenario.ParamTest{Source: "!params.missing"}, Args: supply.Args})
	working := test("pods.exists(p, p.working)")
	return newScenario(job.Name+"-missing-volume", scenario.Spec{
		StandIns:     []string{"the containers' programs, and what the volumes hold"},
		Params:       scenario.Params{"missing": scenario.FlagParam(true)},
		Thresholds:   scenario.Thresholds{Pending: seconds(6)},
		Given:        given,
		When:         []scenario.Step{start},
		Symptom:      scenario.Symptom{When: test(volumeIsMissing), For: seconds(8)},
		Healthy:      scenario.Wait{Until: working},
		Expectations: scenario.Expectations{Findings: []scenario.Finding{{ID: "volume-mount-failed", Cause: d.finding.Cause}}},
		Control:      scenario.Control{Summary: "Everything that the pod mounts exists.", Params: scenario.Params{"missing": scenario.FlagParam(false)}},
		Recovered:    &scenario.Wait{Until: working, Within: seconds(90)},
		Remedies:     []scenario.Remedy{{Name: "supply-it", Risk: "low", Steps: []scenario.Step{supply}, Outcome: scenario.Cleared}},
	}), errors.Join(presentErr, missingErr, jobErr)
}

func (d *drafter) missingKey() string {
	key := d.finding.Details["key"]
	if d.finding.Cause != "missing-key" || len(validation.IsConfigMapKey(key)) == 0 && plainKey.MatchString(key) {
		return key
	}
	d.guess(fmt.Sprintf("the key is named missing: the API does not take %.40q", key))
	return "missing"
}

// culprit returns what is missing, and gives the pod a volume of it unless the evidence shows one.
func (d *drafter) culprit(pod *corev1.Pod, key string) need {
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
		kind = "configmap"
		if strings.Contains(quoted, "secret key") {
			kind = "secret"
		}
		name = volume
		d.guess(fmt.Sprintf("the %s is named as its volume, %s", kind, name))
	}
	n := need{kind: kind, name: label(name, "object")}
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
	main := &pod.Spec.Containers[0]
	if !slices.ContainsFunc(main.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume && !coversTheImage.MatchString(m.MountPath) }) {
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
		n = &need{kind: "configmap", name: v.ConfigMap.Name}
		items = v.ConfigMap.Items
		optional = v.ConfigMap.Optional
	case v.Secret != nil:
		n = &need{kind: "secret", name: v.Secret.SecretName}
		items = v.Secret.Items
		optional = v.Secret.Optional
	case v.PersistentVolumeClaim != nil:
		n = &need{kind: "persistentvolumeclaim", name: v.PersistentVolumeClaim.ClaimName}
	default:
		return nil, source
	}
	n.name = label(foldedLines.ReplaceAllString(n.name, ""), "object")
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
	kind := func(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }
	name := metav1.ObjectMeta{Name: n.name}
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
