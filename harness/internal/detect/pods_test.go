package detect

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

func TestABrokenSubPathAloneHoldsNoPod(t *testing.T) {
	const folder = "/var/lib/kubelet/pods/p/"
	left := func(fsType string, state nodefacts.MountState, paths ...string) evidence.Set {
		var facts nodefacts.Facts
		for _, path := range paths {
			facts.Mounts = append(facts.Mounts, nodefacts.Mount{Path: folder + path, Type: fsType, State: state, PodUID: "p"})
		}
		return evidence.Set{Pods: pods(pod("p", overdue(10))), Facts: onN1(facts)}
	}
	const subPath = "volume-subpaths/gcs/main/0"
	const volume = "volumes/kubernetes.io~empty-dir/gcs"
	cases{
		"a dead subPath":              {left("fuse.x", nodefacts.Dead, subPath), []string{"unknown likely pod/ns/p"}},
		"a stale subPath":             {left("nfs4", nodefacts.Stale, subPath), []string{"unknown likely pod/ns/p"}},
		"the volume's own mount too":  {left("fuse.x", nodefacts.Dead, subPath, volume), []string{"dead-fuse-mount confirmed pod/ns/p"}},
		"a volume with the same name": {left("fuse.x", nodefacts.Dead, "volumes/kubernetes.io~empty-dir/volume-subpaths/x"), []string{"dead-fuse-mount confirmed pod/ns/p"}},
	}.run(t, podStuckTerminating)
}

func TestPodStuckTerminating(t *testing.T) {
	stuck := pods(pod("p", overdue(10)))
	mount := func(fsType string, state nodefacts.MountState, owner string) map[string]nodefacts.Facts {
		return onN1(nodefacts.Facts{Mounts: []nodefacts.Mount{{Path: "/m", Type: fsType, State: state, PodUID: owner}}, LivePods: []string{"p"}})
	}
	finalizer := func(p *corev1.Pod) { p.Finalizers = []string{"example.com/x"} }
	claim := func(p *corev1.Pod) { p.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu"}} }
	ended := func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded }
	stillRunning := func(p *corev1.Pod) {
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	}
	claiming := pods(pod("p", overdue(10), claim))
	cases{
		"a claim, and nothing left":                     {evidence.Set{Pods: claiming, Facts: onN1(nodefacts.Facts{})}, []string{"claim-not-released likely pod/ns/p"}},
		"a claim, and no word from the node":            {evidence.Set{Pods: claiming}, []string{"claim-not-released likely pod/ns/p"}},
		"a claim, and a live process":                   {evidence.Set{Pods: claiming, Facts: onN1(nodefacts.Facts{LivePods: []string{"p"}})}, []string{"unknown likely pod/ns/p"}},
		"a claim, and a container that has not stopped": {evidence.Set{Pods: pods(pod("p", overdue(10), claim, stillRunning))}, []string{"unknown likely pod/ns/p"}},
		"a claim that kubelet has released": {evidence.Set{Pods: pods(pod("p", overdue(10), claim, ended)), Facts: onN1(nodefacts.Facts{})},
			[]string{"teardown-backoff likely pod/ns/p"}},
		"within the threshold": {evidence.Set{Pods: pods(pod("p", overdue(4))), Facts: mount("fuse.x", nodefacts.Dead, "p")}, nil},
		"not deleted":          {evidence.Set{Pods: pods(pod("p")), Facts: mount("fuse.x", nodefacts.Dead, "p")}, nil},
		"dead mount":           {evidence.Set{Pods: stuck, Facts: mount("fuse.gcsfuse", nodefacts.Dead, "p")}, []string{"dead-fuse-mount confirmed pod/ns/p"}},
		"another pod's mount":  {evidence.Set{Pods: stuck, Facts: mount("fuse.x", nodefacts.Dead, "q")}, []string{"unknown likely pod/ns/p"}},
		"live mount":           {evidence.Set{Pods: stuck, Facts: mount("fuse.x", nodefacts.Alive, "p")}, []string{"unknown likely pod/ns/p"}},
		"stale mount":          {evidence.Set{Pods: stuck, Facts: mount("nfs4", nodefacts.Stale, "p")}, []string{"stale-mount confirmed pod/ns/p"}},
		"nothing left":         {evidence.Set{Pods: stuck, Facts: onN1(nodefacts.Facts{})}, []string{"teardown-backoff likely pod/ns/p"}},
		"D state": {evidence.Set{Pods: stuck, Facts: onN1(nodefacts.Facts{Blocked: []nodefacts.Task{{PodUID: "p"}}})},
			[]string{"unkillable-process confirmed pod/ns/p"}},
		"node not ready": {evidence.Set{Pods: stuck, Nodes: []*corev1.Node{{ObjectMeta: named("n1", 60)}}}, []string{"node-unreachable confirmed pod/ns/p"}},
		"finalizer": {evidence.Set{Pods: pods(pod("p", overdue(10), finalizer, func(p *corev1.Pod) { *p.DeletionGracePeriodSeconds = 0 }))},
			[]string{"finalizer confirmed pod/ns/p"}},
		"finalizer, but kubelet is not done": {evidence.Set{Pods: pods(pod("p", overdue(10), finalizer))}, []string{"unknown likely pod/ns/p"}},
		"a captured pod, with no word from its node": {evidence.Set{Pods: pods(captured(t, "stuck-pod.yaml"))},
			[]string{"dead-fuse-mount likely pod/default/busy-0-zxg6z"}},
	}.run(t, podStuckTerminating)
}

func TestLostLogsPointToTheNewestPodOfEachIndex(t *testing.T) {
	attempt := func(job, index string, minutesOld int) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			p.OwnerReferences, p.CreationTimestamp = ownedByJob(job), ago(minutesOld)
			p.Annotations = map[string]string{batchv1.JobCompletionIndexAnnotation: index}
		}
	}
	findings := findingsOf(podLogsUnavailable, evidence.Set{
		Pods: pods(pod("new-0", attempt("j", "0", 5)), pod("new-1", attempt("j", "1", 5)), pod("older-0", attempt("j", "0", 9)),
			pod("stuck-1", attempt("j", "1", 50), overdue(10)), pod("leaving-1", attempt("j", "1", 2), overdue(1)), pod("other-0", attempt("k", "0", 1))),
		Logs: []evidence.Log{{PodUID: "stuck-1", Refusal: "unable"}, {PodUID: "leaving-1", Refusal: "unable"}},
	})
	if len(findings) != 1 || findings[0].Details["newest"] != "new-1" || findings[0].Details["newest.0"] != "new-0" {
		t.Errorf("got %+v", findings)
	}
}

func TestVolumeMountFailed(t *testing.T) {
	pending := func(p *corev1.Pod) { p.Status.Phase = corev1.PodPending }
	failing := func(message string, changes ...func(*corev1.Pod)) evidence.Set {
		return evidence.Set{Pods: pods(pod("p", changes...)), Events: []*corev1.Event{
			{InvolvedObject: corev1.ObjectReference{UID: "p"}, Reason: "FailedMount", Message: `MountVolume.SetUp failed for volume "v" : ` + message}}}
	}
	with := func(c corev1.PodCondition) func(*corev1.Pod) {
		return func(p *corev1.Pod) { p.Status.Conditions = []corev1.PodCondition{c} }
	}
	const noConfigMap = `configmap "c" not found`
	cases{
		"ConfigMap": {failing(noConfigMap, pending), []string{"missing-configmap confirmed pod/ns/p"}},
		"Secret":    {failing(`secret "s" not found`, pending), []string{"missing-secret confirmed pod/ns/p"}},
		"key":       {failing("references non-existent secret key: id", pending), []string{"missing-key confirmed pod/ns/p"}},
		"driver":    {failing("driver name gcs.csi not found in the list of registered CSI drivers", pending), []string{"missing-driver confirmed pod/ns/p"}},
		"claim": {evidence.Set{Pods: pods(pod("p", pending, with(corev1.PodCondition{Type: corev1.PodScheduled, Message: `persistentvolumeclaim "d" not found`})))},
			[]string{"missing-claim confirmed pod/ns/p"}},
		"since started": {failing(noConfigMap), nil},
		"since mounted": {failing(noConfigMap, pending, with(corev1.PodCondition{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionTrue})), nil},
		"too young":     {failing(noConfigMap, pending, func(p *corev1.Pod) { p.CreationTimestamp = ago(1) }), nil},
	}.run(t, volumeMountFailed)
}

func TestAgentVersionSkew(t *testing.T) {
	agents := func(lines ...string) (ev evidence.Set) {
		for i, line := range lines {
			ev.GonePods = append(ev.GonePods, pod(line))
			ev.Logs = append(ev.Logs, evidence.Log{PodUID: line, Lines: []string{line}, LastLine: now.Add(time.Duration(i) * time.Second)})
		}
		return ev
	}
	const behind, idle = `INFO update_neede=true current="1.9.0" new="1.10.0"`, "INFO limbo_left=1"
	cases{
		"older": {agents(idle, behind), []string{"outdated-agent confirmed node/n1"}},
		"newer": {agents("update_neede=true current=2.0.0 new=1.10.0"), []string{"newer-agent confirmed node/n1"}},
		"idle":  {agents(idle), nil},
		"in colour": {agents("\x1b[3mupdate_neede\x1b[0m\x1b[2m=\x1b[0mtrue \x1b[3mcurrent\x1b[0m\x1b[2m=\x1b[0m\"1.9.0\" \x1b[3mnew\x1b[0m\x1b[2m=\x1b[0m\"1.10.0\""),
			[]string{"outdated-agent confirmed node/n1"}},
		"since at work": {agents(behind, `INFO reaction="7b1e" job="c40d" user="ana"`), nil},
		"since done":    {agents(behind, idle), nil},
	}.run(t, agentVersionSkew)
}

func TestGPUAdmissionFailed(t *testing.T) {
	rejected := func(reason, message string) evidence.Set {
		p := captured(t, "admission-pod.yaml")
		p.ObjectMeta, p.Status.Reason = named("p", 1), reason
		if message != "" {
			p.Status.Message = message
		}
		return evidence.Set{Pods: pods(p)}
	}
	const unexpected = "UnexpectedAdmissionError"
	cases{
		"as captured":  {rejected(unexpected, ""), []string{"devices-in-use confirmed pod/ns/p"}},
		"after reboot": {rejected(unexpected, "Allocate failed due to no healthy devices present"), []string{"no-healthy-devices confirmed pod/ns/p"}},
		"plugin":       {rejected(unexpected, "Allocate failed due to rpc error: code = Unknown"), []string{"plugin-error confirmed pod/ns/p"}},
		"short of CPU": {rejected("OutOfcpu", ""), nil},
	}.run(t, gpuAdmissionFailed)
}

func TestGPUUnhealthy(t *testing.T) {
	with := func(gpu nodefacts.GPU) evidence.Set {
		return evidence.Set{Facts: onN1(nodefacts.Facts{GPUs: []nodefacts.GPU{gpu}})}
	}
	cases{
		"the application's XIDs": {with(nodefacts.GPU{XIDs: []int{13, 31, 43, 45, 68}}), nil},
		"XID 48":                 {with(nodefacts.GPU{XIDs: []int{48, 45}, Recovery: nodefacts.NeedsReset}), []string{"xid confirmed gpu/n1/0"}},
		"its XID was missed":     {with(nodefacts.GPU{Recovery: nodefacts.NeedsReset}), []string{"xid likely gpu/n1/0"}},
		"lost":                   {with(nodefacts.GPU{Lost: true}), []string{"fallen-off-bus confirmed gpu/n1/0"}},
	}.run(t, gpuUnhealthy)
}

func TestGPUDoubleAllocated(t *testing.T) {
	gpus := []nodefacts.GPU{{Processes: []nodefacts.GPUProcess{{PID: 1, PodUID: "old"}, {PID: 2, PodUID: "new"}}}}
	unkillable := onN1(nodefacts.Facts{GPUs: gpus, Blocked: []nodefacts.Task{{PodUID: "old"}}})
	cases{
		"a deleted holder":       {evidence.Set{Pods: pods(pod("new")), Facts: unkillable}, []string{"force-deleted-holder confirmed gpu/n1/0"}},
		"a holder that is dying": {evidence.Set{Pods: pods(pod("new")), Facts: onN1(nodefacts.Facts{GPUs: gpus})}, nil},
		"time-slicing":           {evidence.Set{Pods: pods(pod("old"), pod("new")), Facts: unkillable}, nil},
	}.run(t, gpuDoubleAllocated)
}
