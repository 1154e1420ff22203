package fault

import (
	"context"
	"fmt"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

func init() { register(&StopAPIServer{}, &SlowAPIServer{}, &RestartEtcd{}, &FillEtcd{}) }

// Kubelet runs a static pod for each file in manifests. A fault keeps the original in the folder above.
const (
	kubeadmFolder = "/etc/kubernetes"
	manifests     = kubeadmFolder + "/manifests"
)

// awaitShell is a line that waits up to two minutes for a command to succeed.
func awaitShell(test string) string {
	return fmt.Sprintf("timeout %.0f sh -c 'until %s; do sleep 0.2; done'\n", timescale.Of(2*time.Minute).Seconds(), test)
}

// onControlPlane is for a fault that keeps the kubelets from reporting, so that their nodes may be taken for dead.
func (s *stepRun) onControlPlane() (lab.ControlPlane, target, error) {
	plane, err := s.cluster().ControlPlane()
	if err != nil {
		return nil, target{}, err
	}
	for _, node := range s.Sandbox.Workers() {
		node.Disturb()
	}
	return plane, nodeTarget(plane.Node()), nil
}

// StopAPIServer kills the API server, and keeps it away for the step's `for`. Nothing is observed meanwhile. Write it as `stopAPIServer: {}`.
type StopAPIServer struct{}

func (*StopAPIServer) Verb() scenario.Verb {
	return scenario.Verb{Name: "stopAPIServer", Text: "stop the API server", Held: true, Timed: true, Exclusive: true}
}

func (*StopAPIServer) run(ctx context.Context, step *stepRun) error {
	plane, t, err := step.onControlPlane()
	if err != nil {
		return err
	}
	outageEnded := plane.ExpectOutage()
	step.afterRelease(ctx, t.name, func(ctx context.Context) error {
		defer outageEnded()
		return plane.AwaitAPI(ctx)
	})
	live := manifests + "/kube-apiserver.yaml"
	kept := kubeadmFolder + "/kube-apiserver.yaml"
	return step.holdShell(ctx, t, nodeops.Shell{
		Inject: fmt.Sprintf("[ -e %[2]s ] || mv %[1]s %[2]s\n", live, kept) + awaitShell("! pkill -KILL -x kube-apiserver"),
		Check:  "! pgrep -x kube-apiserver",
		Undo:   fmt.Sprintf("[ ! -e %[2]s ] || mv %[2]s %[1]s", live, kept),
	})
}

// SlowAPIServer delays each packet that the API server sends to a pod, such as Kueue's. A plain value is the delay.
type SlowAPIServer struct {
	By scenario.Duration `json:"by"`
}

func (SlowAPIServer) ShortKey() string { return "by" }

func (*SlowAPIServer) Verb() scenario.Verb {
	return scenario.Verb{Name: "slowAPIServer", Held: true, Exclusive: true}
}

func (s *SlowAPIServer) run(ctx context.Context, step *stepRun) error {
	plane, err := step.cluster().ControlPlane()
	if err != nil {
		return err
	}
	answersToPods := packetFilter{target: nodeTarget(plane.Node()), matches: []string{"tcp sport 6443 ip daddr " + plane.PodRange()}}
	return step.treatPackets(ctx, treatment{delay: s.By.Scaled()}, answersToPods)
}

// RestartEtcd kills etcd, and waits until kubelet has brought it back and the API server takes writes. Write it as `restartEtcd: {}`.
type RestartEtcd struct{}

func (*RestartEtcd) Verb() scenario.Verb {
	return scenario.Verb{Name: "restartEtcd", Text: "restart etcd", Exclusive: true}
}

func (*RestartEtcd) run(ctx context.Context, step *stepRun) error {
	plane, t, err := step.onControlPlane()
	if err != nil {
		return err
	}
	defer plane.ExpectOutage()()
	if err := step.doShell(ctx, t, "pkill -KILL -x etcd"); err != nil {
		return err
	}
	if err := plane.AwaitAPI(ctx); err != nil {
		return err
	}
	step.recordEnd(t)
	return nil
}

// FillEtcd restarts etcd with a quota below the size of its data. It raises its own NOSPACE alarm, and the API server takes no more writes.
// Write it as `fillEtcd: {}`.
type FillEtcd struct{}

func (*FillEtcd) Verb() scenario.Verb {
	return scenario.Verb{Name: "fillEtcd", Text: "fill etcd", Held: true, Exclusive: true}
}

func (*FillEtcd) run(ctx context.Context, step *stepRun) error {
	plane, t, err := step.onControlPlane()
	if err != nil {
		return err
	}
	// Each restart of etcd is a short outage: one now, and one from the release until writes work again.
	defer plane.ExpectOutage()()
	secondOutageEnded := func() {}
	step.afterRelease(ctx, t.name, func(ctx context.Context) error {
		defer secondOutageEnded()
		return plane.AwaitAPI(ctx)
	})
	const quota = "quota-backend-bytes=4096"
	// The old etcd is killed, since it would spend its whole grace period waiting for the API server to hang up.
	const small = `-f "^[^ ]*etcd .*` + quota + `"`
	live := manifests + "/etcd.yaml"
	kept := kubeadmFolder + "/etcd.yaml"
	err = step.holdShell(ctx, t, nodeops.Shell{
		Inject: fmt.Sprintf("[ -e %[2]s ] || cp %[1]s %[2]s\nsed 's/^\\( *- \\)etcd$/&\\n\\1--%[3]s/' %[2]s >%[2]s.small\nmv %[2]s.small %[1]s\n", live, kept, quota) +
			awaitShell("pgrep "+small+" >/dev/null || { pkill -KILL -x etcd; false; }") +
			awaitShell(nodeops.Agent+" etcd-alarms 2>/dev/null | grep -q NOSPACE"),
		Undo: fmt.Sprintf("[ ! -e %[2]s ] || mv %[2]s %[1]s\n", live, kept) +
			awaitShell("! pkill -KILL "+small+" && "+nodeops.Agent+" etcd-alarms --disarm >/dev/null 2>&1"),
	})
	// The newest is released first, so this comes before the undoing.
	step.afterRelease(ctx, t.name, func(context.Context) error {
		secondOutageEnded = plane.ExpectOutage()
		return nil
	})
	return err
}
