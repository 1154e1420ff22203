package reproduce

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

const mostReplicas = 2

var fuseProgram = regexp.MustCompile(`(?i)fuse|s3fs|rclone|bindfs|goofys|mount-s3|mountpoint|sshfs|juicefs|geesefs|hf-mount|bucketfs`)

//go:embed templates/queue.yaml
var queueFile []byte

// fuse also takes a stuck pod whose cause is not known, if it has a FUSE daemon: the run then tells whether that explains it.
func (d *drafter) fuse() (*scenario.Editable, error) {
	if d.finding.ID != "pod-stuck-terminating" || d.finding.Cause != "dead-fuse-mount" && d.finding.Cause != detect.Unknown {
		return nil, nil
	}
	pod := d.pod()
	index, mount := daemonOf(pod)
	if index < 0 {
		return nil, nil
	}
	original := containersOf(&pod.Spec)[index]
	if index < len(pod.Spec.InitContainers) && !isSidecar(*original) {
		original.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		d.guess(original.Name + " is a native sidecar: as a plain init container, its daemon would end before the others start")
	}
	podSpec := d.standIn(pod, func(v corev1.Volume) corev1.VolumeSource {
		if v.Name == mount.Name && v.HostPath != nil {
			d.keep("the hostPath " + v.Name + ", in a scratch folder")
			return corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "$(arm.scratch)", Type: new(corev1.HostPathDirectoryOrCreate)}}
		}
		return d.asEmptyDir(v)
	})
	if !bidirectional(mount) {
		d.keep(original.Name + " has no Bidirectional propagation, so its mount stays in its own container")
	}
	job := jobOf(appName(pod), podSpec)
	spec := stuckPodSpec(*podSpec.TerminationGracePeriodSeconds)
	spec.Lab.Kind = d.lab(pod)

	point := mountPoint(*original, path.Clean(mount.MountPath))
	d.change(fmt.Sprintf("%s runs Wedge's FUSE daemon, on %s", original.Name, point))
	hook := d.hook(*original, point)
	if hook == "" {
		hook = "$(params.hook)"
		spec.Params = scenario.Params{"hook": scenario.TextParam("true")}
		spec.Control = scenario.Control{Summary: "The sidecar unmounts lazily before it stops.", Params: scenario.Params{"hook": scenario.TextParam("fusermount -uz " + point)}}
		d.guess("the cause: the daemon is killed while it is mounted")
	} else {
		spec.When = []scenario.Step{{Cause: true, Args: &fault.HoldMountBusy{Pods: scenario.Pods{Pods: podsOf(job)}}}}
		spec.Control.Summary = "Nothing holds the mount open."
		d.guess("the cause: something held the mount open when the hook ran")
	}
	makeDaemon(containersOf(&job.Spec.Template.Spec)[index], point, hook)
	d.scale(pod, job, spec.Lab.Kind)
	if err := d.startAndStop(&spec, pod, job); err != nil {
		return nil, err
	}
	return newScenario(job.Name+"-stuck-terminating", spec), nil
}

// stuckPodSpec is what every stuck pod's scenario has.
func stuckPodSpec(grace int64) scenario.Spec {
	return scenario.Spec{
		StandIns:   []string{"the bucket and its daemon: a folder, served through the kernel's real FUSE", "the containers' programs: shell loops"},
		Thresholds: scenario.Thresholds{Overdue: seconds(12)},
		Let: scenario.Lets{
			"working": {Expr: scenario.CEL("pods.filter(p, p.working)")},
			"stuck":   {Expr: scenario.CEL(`pods.filter(p, p.overdueFor > duration("10s") && p.phase == "Failed")`)},
		},
		Symptom: scenario.Symptom{
			When:      test(`size(stuck) > 0 && nodes.exists(n, n.mounts.exists(m, m.state == "dead"))`),
			For:       seconds(5),
			Within:    seconds(grace + 35),
			AbsentFor: seconds(grace + 20),
		},
		Healthy: scenario.Wait{Until: test("pods.all(p, p.working)")},
		Expectations: scenario.Expectations{
			Findings: []scenario.Finding{{ID: "pod-stuck-terminating", Cause: "dead-fuse-mount"}},
			Allow:    []scenario.Allowed{{ID: "pod-logs-unavailable", Reason: "kubelet removes a deleted pod's logs"}},
		},
		Recovered: &scenario.Wait{Until: test("!pods.exists(p, p.deleting)"), Within: seconds(150)},
		Remedies: []scenario.Remedy{{
			Use:     "unmount-dead-fuse",
			Before:  []scenario.Step{waitUntil(`pods.filter(p, p.deleting).all(p, p.overdueFor > duration("13s"))`)},
			Outcome: scenario.Cleared,
			Expectations: scenario.Expectations{
				Allow: []scenario.Allowed{{ID: "pod-stuck-terminating", Cause: "teardown-backoff", Reason: "the pods go only at kubelet's next retry"}},
			},
		}},
	}
}

func podsOf(job *batchv1.Job) scenario.Selector { return scenario.Selector("app=" + job.Name) }

// startAndStop adds the steps that run the Job, and then take its pods away as the incident did.
func (d *drafter) startAndStop(spec *scenario.Spec, pod *corev1.Pod, job *batchv1.Job) error {
	allWorking := waitUntil(fmt.Sprintf("size(working) == %d", *job.Spec.Parallelism))
	if d.usesKueue(pod) {
		documents, err := yamlfile.Parse(queueFile, "queue.yaml")
		if err != nil {
			return err
		}
		queue := &scenario.Apply{}
		for _, document := range documents {
			queue.Objects = append(queue.Objects, scenario.Raw{Tree: document})
		}
		job.Labels = map[string]string{"kueue.x-k8s.io/queue-name": "queue"}
		spec.Summary = "A pod with a FUSE sidecar is suspended by Kueue, and never goes away."
		spec.Given = []scenario.Step{{Args: queue}}
		managed := fault.Managed{Object: scenario.Object("job/" + job.Name)}
		spec.When = append(spec.When, scenario.Step{Args: &fault.Suspend{Managed: managed}}, scenario.Step{Args: &fault.Resume{Managed: managed}}, allWorking)
	} else {
		spec.Summary = "A pod with a FUSE sidecar is deleted, and never goes away."
		spec.When = append(spec.When, scenario.Step{Args: &fault.Delete{Pods: podsOf(job)}})
	}
	start, err := applying(job)
	spec.Given = append(spec.Given, start, allWorking)
	return err
}

// daemonOf finds the container that runs a FUSE daemon, counting init containers first, and the volume that it mounts on.
// Bidirectional propagation is the surest sign, then a FUSE program's name; either is surer if the command names the path.
func daemonOf(pod *corev1.Pod) (index int, mount corev1.VolumeMount) {
	index = -1
	best := 0
	for i, c := range containersOf(&pod.Spec) {
		words := strings.Join(slices.Concat([]string{c.Name, c.Image}, c.Command, c.Args), " ")
		for _, m := range c.VolumeMounts {
			usable := plainMount.MatchString(strings.TrimSuffix(m.MountPath, "/")) && !m.ReadOnly &&
				!strings.HasPrefix(m.MountPath, serviceAccount) && !coversTheImage.MatchString(m.MountPath)
			score := 0
			if bidirectional(m) {
				score = 3
			} else if fuseProgram.MatchString(words) {
				score = 1
			}
			if score > 0 && strings.Contains(words, m.MountPath) {
				score++
			}
			if usable && score > best {
				best = score
				index = i
				mount = m
			}
		}
	}
	return index, mount
}

// mountPoint is the volume's root, unless the daemon's command names a folder under it.
func mountPoint(c corev1.Container, root string) string {
	for part := range strings.FieldsFuncSeq(strings.Join(slices.Concat(c.Command, c.Args), " "), func(r rune) bool { return strings.ContainsRune(";&|\n", r) }) {
		if words := strings.Fields(part); fuseProgram.MatchString(part) && !strings.Contains(part, "mkdir") {
			for _, word := range slices.Backward(words) {
				word = path.Clean(strings.Trim(word, `"'`))
				if strings.HasPrefix(word, root+"/") && plainMount.MatchString(word) {
					return word
				}
			}
		}
	}
	return root
}

func makeDaemon(c *corev1.Container, point, hook string) {
	c.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	c.Command = bash(fmt.Sprintf("mkdir -p /var/bucket/up %s; wedge-agent bucketfs /var/bucket %[1]s & sleep infinity & wait", point))
	c.StartupProbe = &corev1.Probe{PeriodSeconds: 1, TimeoutSeconds: 5, FailureThreshold: 60,
		ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"test", "-d", point + "/up"}}}}
	c.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"sh", "-c", hook}}}}
}

func (d *drafter) scale(pod *corev1.Pod, job *batchv1.Job, lab *scenario.KindLab) {
	indexed := evidence.CompletionIndex(pod) >= 0
	replicas := d.replicas(pod, indexed)
	job.Spec.Parallelism = new(replicas)
	job.Spec.Completions = new(replicas)
	if indexed {
		job.Spec.CompletionMode = new(batchv1.IndexedCompletion)
		d.keep("the Job is Indexed")
	}
	if int(replicas)*evidence.GPUsOf(&job.Spec.Template.Spec) > int(lab.GPUs.PerNode) {
		lab.Workers = scenario.Count(replicas)
	}
}

func (d *drafter) replicas(pod *corev1.Pod, indexed bool) int32 {
	for _, job := range d.Input.Jobs {
		if job.Namespace != pod.Namespace || job.Name != evidence.Owner(pod).Name || job.Spec.Parallelism == nil {
			continue
		}
		stated := max(1, *job.Spec.Parallelism)
		if stated > mostReplicas {
			d.change(fmt.Sprintf("the Job's pods, from %d to %d", stated, mostReplicas))
			return mostReplicas
		}
		d.keep(fmt.Sprintf("a Job of parallelism %d", stated))
		return stated
	}
	guessed := int32(1)
	if indexed {
		guessed = mostReplicas
	}
	d.guess(fmt.Sprintf("a Job of parallelism %d: the evidence has no Job", guessed))
	return guessed
}

func (d *drafter) usesKueue(pod *corev1.Pod) bool {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(pod.Labels)), maps.Keys(pod.Annotations))
	if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "kueue.x-k8s.io/") }) {
		d.guess("the pod was deleted outright: nothing in it points to Kueue")
		return false
	}
	d.keep("Kueue admits the Job")
	d.guess("the pod was deleted because Kueue suspended its Job")
	if slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, "topology") || key == "kueue.x-k8s.io/tas" }) {
		d.change("topology-aware scheduling is left out")
	}
	return true
}
