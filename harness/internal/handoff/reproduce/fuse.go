package reproduce

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

const mostReplicas = 2

var fuseProgram = regexp.MustCompile(`(?i)fuse|s3fs|rclone|bindfs|goofys|mount-s3|mountpoint|sshfs|juicefs|geesefs|hf-mount|bucketfs`)

type fuseShape struct {
	labShape
	Name, App, LazyHook string
	Workers, Replicas   int
	Kueue, Hookless     bool
	Queue               json.RawMessage
	Job                 *batchv1.Job
	Within, AbsentFor   time.Duration
}

// fuse also takes a stuck pod whose cause is not known, if it has a FUSE daemon: the run then tells whether that explains it.
func (d *drafter) fuse() (*yaml.Node, error) {
	if d.finding.ID != "pod-stuck-terminating" || d.finding.Cause != "dead-fuse-mount" && d.finding.Cause != detect.Unknown {
		return nil, nil
	}
	pod := d.pod()
	index, mount := daemonOf(pod)
	if index < 0 {
		return nil, nil
	}
	original := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)[index]
	spec := d.standIn(pod, func(v corev1.Volume) corev1.VolumeSource {
		if v.Name == mount.Name && v.HostPath != nil {
			d.keep("the hostPath " + v.Name + ", in a scratch folder")
			return corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "$(arm.scratch)", Type: new(corev1.HostPathDirectoryOrCreate)}}
		}
		return d.asEmptyDir(v)
	})
	if !bidirectional(mount) {
		d.keep(original.Name + " has no Bidirectional propagation, so its mount stays in its own container")
	}
	shape := fuseShape{labShape: d.lab(pod), App: appName(pod), Workers: 1}
	shape.Name = shape.App + "-stuck-terminating"
	if index < len(spec.InitContainers) {
		d.makeDaemon(&spec.InitContainers[index], original, mount, &shape)
	} else {
		d.makeDaemon(&spec.Containers[index-len(spec.InitContainers)], original, mount, &shape)
	}
	grace := time.Duration(*spec.TerminationGracePeriodSeconds) * time.Second
	shape.Job = jobOf(shape.App, spec)
	shape.Within = grace + 35*time.Second
	shape.AbsentFor = grace + 20*time.Second
	d.scale(pod, &shape)
	d.queue(pod, &shape)
	return render("fuse.yaml", shape)
}

// daemonOf finds the container that runs a FUSE daemon, counting init containers first, and the volume that it mounts on.
func daemonOf(pod *corev1.Pod) (index int, mount corev1.VolumeMount) {
	all := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, sure := range []bool{true, false} {
		for i, c := range all {
			words := strings.Join(slices.Concat([]string{c.Name, c.Image}, c.Command, c.Args), " ")
			for _, named := range []bool{true, false} {
				for _, m := range c.VolumeMounts {
					usable := plainMount.MatchString(strings.TrimSuffix(m.MountPath, "/")) && !strings.HasPrefix(m.MountPath, serviceAccount) && !coversTheImage.MatchString(m.MountPath) && !m.ReadOnly
					if usable && (sure && bidirectional(m) || !sure && fuseProgram.MatchString(words)) && (!named || strings.Contains(words, m.MountPath)) {
						return i, m
					}
				}
			}
		}
	}
	return -1, mount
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

func (d *drafter) makeDaemon(c *corev1.Container, original corev1.Container, mount corev1.VolumeMount, shape *fuseShape) {
	point := mountPoint(original, path.Clean(mount.MountPath))
	c.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	c.Command = []string{"bash", "-c", fmt.Sprintf("mkdir -p /var/bucket/up %s; wedge-agent bucketfs /var/bucket %[1]s & sleep infinity & wait", point)}
	c.StartupProbe = &corev1.Probe{PeriodSeconds: 1, TimeoutSeconds: 5, FailureThreshold: 60,
		ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"test", "-d", point + "/up"}}}}
	d.change(fmt.Sprintf("%s runs Wedge's FUSE daemon, on %s", original.Name, point))

	hook := d.hook(original, point)
	shape.Hookless, shape.LazyHook = hook == "", "fusermount -uz "+point
	if shape.Hookless {
		hook = "$(params.hook)"
		d.guess("the cause: the daemon is killed while it is mounted")
	} else {
		d.guess("the cause: something held the mount open when the hook ran")
	}
	c.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"sh", "-c", hook}}}}
}

func (d *drafter) scale(pod *corev1.Pod, shape *fuseShape) {
	indexed := evidence.CompletionIndex(pod) >= 0
	shape.Replicas = map[bool]int{true: mostReplicas, false: 1}[indexed]
	i := slices.IndexFunc(d.Input.Jobs, func(j *batchv1.Job) bool {
		return j.Namespace == pod.Namespace && j.Name == evidence.Owner(pod).Name && j.Spec.Parallelism != nil
	})
	if i < 0 {
		d.guess(fmt.Sprintf("a Job of parallelism %d: the evidence has no Job", shape.Replicas))
	} else if stated := int(*d.Input.Jobs[i].Spec.Parallelism); stated > mostReplicas {
		shape.Replicas = mostReplicas
		d.change(fmt.Sprintf("the Job's pods, from %d to %d", stated, mostReplicas))
	} else {
		shape.Replicas = max(1, stated)
		d.keep(fmt.Sprintf("a Job of parallelism %d", shape.Replicas))
	}
	job := &shape.Job.Spec
	job.Parallelism = new(int32(shape.Replicas))
	job.Completions = new(int32(shape.Replicas))
	if indexed {
		job.CompletionMode = new(batchv1.IndexedCompletion)
		d.keep("the Job is Indexed")
	}
	if shape.Replicas*evidence.GPUsOf(&job.Template.Spec) > int(shape.GPUs.PerNode) {
		shape.Workers = shape.Replicas
	}
}

const queueObjects = `[
 {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ResourceFlavor", "metadata": {"name": "$(arm.id)"}},
 {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ClusterQueue", "metadata": {"name": "$(arm.id)"}, "spec": {"namespaceSelector": {},
  "resourceGroups": [{"coveredResources": ["nvidia.com/gpu", "cpu", "memory"], "flavors": [{"name": "$(arm.id)", "resources": [
   {"name": "nvidia.com/gpu", "nominalQuota": 64}, {"name": "cpu", "nominalQuota": 8}, {"name": "memory", "nominalQuota": "8Gi"}]}]}]}},
 {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "LocalQueue", "metadata": {"name": "queue"}, "spec": {"clusterQueue": "$(arm.id)"}}]`

func (d *drafter) queue(pod *corev1.Pod, shape *fuseShape) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(pod.Labels)), maps.Keys(pod.Annotations))
	shape.Kueue = slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "kueue.x-k8s.io/") })
	if !shape.Kueue {
		d.guess("the pod was deleted outright: nothing in it points to Kueue")
		return
	}
	shape.Queue = json.RawMessage(queueObjects)
	shape.Job.Labels = map[string]string{"kueue.x-k8s.io/queue-name": "queue"}
	d.keep("Kueue admits the Job")
	d.guess("the pod was deleted because Kueue suspended its Job")
	if slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, "topology") || key == "kueue.x-k8s.io/tas" }) {
		d.change("topology-aware scheduling is left out")
	}
}
