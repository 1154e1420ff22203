package kind

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

var sandboxName = regexp.MustCompile(`^team-[a-z2-7]{6}$`)

// A Sandbox is one arm's share of the cluster: a namespace, and nodes that run only its pods.
type Sandbox struct {
	cluster *Lab
	// id names the namespace and the node pool.
	id       string
	workers  []*lab.Container
	borrowed loan
	// exclusive is set if the arm has the lab to itself, and together if it shares the control plane's faults with the arms beside it.
	exclusive, together bool
	// images are those that the arm's pods use, beside the tools.
	images []versions.ImageRelease

	started   time.Time
	gpus      nodeops.GPUs
	namespace *corev1.Namespace
	logDir    string
	// outages counts the faults that keep the API server away.
	outages atomic.Int32
}

// Reserve waits until enough workers are free.
func (l *Lab) Reserve(ctx context.Context, arm scenario.Arm) (lab.Sandbox, error) {
	return l.Lend(ctx, int(arm.Lab.Kind.Workers), arm.Exclusive(), arm.Images()...)
}

// Lend is Reserve for a caller with no scenario. An exclusive sandbox keeps all others out.
func (l *Lab) Lend(ctx context.Context, workers int, exclusive bool, images ...versions.ImageRelease) (lab.Sandbox, error) {
	return l.lend(ctx, workers, &Sandbox{exclusive: exclusive, images: images})
}

// ReserveTogether is Reserve for arms that agree on what becomes of the control plane. Their caller restores it, with ResetControllers,
// and calls RemoveLeftovers, since they do not wait for their objects to go.
func (l *Lab) ReserveTogether(ctx context.Context, arm scenario.Arm) (lab.Sandbox, error) {
	return l.lend(ctx, int(arm.Lab.Kind.Workers), &Sandbox{together: true, images: arm.Images()})
}

func (l *Lab) lend(ctx context.Context, workers int, s *Sandbox) (lab.Sandbox, error) {
	borrowed, err := l.pool.take(ctx, workers, s.exclusive, s.images...)
	if err != nil {
		return nil, err
	}
	s.cluster = l
	s.id = lab.RandomName("team-")
	s.borrowed = borrowed
	s.workers = borrowed.nodes
	return s, nil
}

// UsedUp tells whether an arm has left something that could not be undone.
func (l *Lab) UsedUp() bool { return l.pool.usedUp() != nil }

func (s *Sandbox) Cluster() lab.Cluster { return s }
func (s *Sandbox) API() *kube.Client    { return s.cluster.Kube }
func (s *Sandbox) Kubeconfig() string   { return s.cluster.Kubeconfig() }
func (s *Sandbox) Namespace() string    { return s.id }
func (s *Sandbox) Workers() []lab.Node  { return lab.Nodes(s.workers) }

func (s *Sandbox) hasWholeLab() bool { return s.exclusive || s.together }

func (s *Sandbox) nodeNames() (names []string) {
	for _, node := range s.workers {
		names = append(names, node.Name())
	}
	return names
}

// Node returns the sandbox's node of that name. No other arm's can be reached.
func (s *Sandbox) Node(name string) (lab.Node, error) { return s.worker(name) }

func (s *Sandbox) worker(name string) (*lab.Container, error) {
	if i := slices.Index(s.nodeNames(), name); i >= 0 {
		return s.workers[i], nil
	}
	return nil, fmt.Errorf("%q is not one of this arm's nodes", name)
}

func (s *Sandbox) Describe() history.Lab {
	described := history.Lab{Timers: Timers(), Images: s.cluster.Images.Names(), Versions: map[string]string{}}
	maps.Copy(described.Images, s.workloadImageNames())
	for _, image := range s.images {
		described.Versions[image.Name] = image.Release
	}
	return described
}

// Start loads the arm's images, and makes the namespace.
func (s *Sandbox) Start(ctx context.Context) (scenario.Bindings, error) {
	if err := s.loadWorkloadImages(ctx); err != nil {
		return scenario.Bindings{}, err
	}
	s.started = time.Now()
	s.namespace = sandboxNamespace(s.id)
	bindings := scenario.Bindings{ID: s.id, Nodes: s.nodeNames(), ToolsImage: s.cluster.Images.Tools.Name, Version: s.cluster.Versions[versions.Kubernetes]}
	bindings.DevicePluginImage = s.cluster.Images.Components["devicePlugin"].Name
	bindings.Images = s.workloadImageNames()
	return bindings, s.API().Create(ctx, s.namespace)
}

// sandboxNamespace keeps its pods on the nodes that have its name as their PoolLabel.
func sandboxNamespace(id string) *corev1.Namespace {
	return &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: id, Labels: map[string]string{lab.PoolLabel: id},
			Annotations: map[string]string{"scheduler.alpha.kubernetes.io/node-selector": lab.PoolLabel + "=" + id}}}
}

func (s *Sandbox) Equip(ctx context.Context, spec scenario.Lab) error {
	s.gpus = nodeops.GPUs{Model: string(spec.Kind.GPUs.Model), Count: int(spec.Kind.GPUs.PerNode)}
	group, groupCtx := errgroup.WithContext(ctx)
	for i, node := range s.workers {
		node.Reset()
		group.Go(func() error {
			all := map[string]string{}
			maps.Copy(all, spec.Kind.Labels[scenario.WorkerName(i)])
			all[lab.PoolLabel] = s.id
			if err := s.cluster.label(groupCtx, node.Name(), all); err != nil {
				return err
			}
			return s.cluster.refitGPUs(groupCtx, node, s.gpus)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := s.addKwokNodes(ctx, spec.Kind); err != nil {
		return err
	}
	// Every pod mounts these two, and would report a missing volume if it came first.
	return await.Until(ctx, changeTime, "the namespace's service account", func(ctx context.Context) error {
		return errors.Join(s.API().Get(ctx, client.ObjectKey{Namespace: s.id, Name: "default"}, &corev1.ServiceAccount{}),
			s.API().Get(ctx, client.ObjectKey{Namespace: s.id, Name: "kube-root-ca.crt"}, &corev1.ConfigMap{}))
	})
}

func (l *Lab) label(ctx context.Context, node string, labels map[string]string) error {
	text, err := json.Marshal(labels)
	if err != nil {
		return err
	}
	return l.Kube.Merge(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, fmt.Sprintf(`{"metadata": {"labels": %s}}`, text))
}

func (s *Sandbox) ConfigureKueue(ctx context.Context, settings lab.KueueSettings) error {
	if !s.hasWholeLab() {
		return errors.New("only an arm that has the whole lab may configure Kueue")
	}
	return s.cluster.configureKueue(ctx, settings)
}

func (s *Sandbox) KillNode(ctx context.Context, name string) error {
	node, err := s.worker(name)
	if err != nil {
		return err
	}
	return s.cluster.kill(ctx, node)
}

func (s *Sandbox) BootNode(ctx context.Context, name string) error {
	node, err := s.worker(name)
	if err != nil {
		return err
	}
	if !node.Down() {
		return fmt.Errorf("%s is running; only a node that was killed can be started", name)
	}
	return s.cluster.boot(ctx, node, s.gpus)
}

// Release gives the nodes back as soon as they are clean, and then waits for the arm's objects to go.
func (s *Sandbox) Release(ctx context.Context, dir string, ending lab.Ending) error {
	defer func() { s.cluster.pool.giveBack(s.borrowed) }()
	ctx, cancel := lab.CleanUpContext(ctx)
	defer cancel()
	var unsaved error
	if dir != "" {
		unsaved = s.saveLogs(ctx, dir)
	}
	if s.namespace == nil || ending == lab.Keep || ending == lab.Abandon && !s.cluster.Kept {
		return unsaved
	}
	err := s.sweep(ctx)
	if err == nil && !s.together {
		// The seat stays taken: an arm with the whole lab could stop the controllers that this one's objects need in order to go.
		s.cluster.pool.giveNodesBack(&s.borrowed)
		err = s.cluster.awaitObjectsGone(ctx, s.namespace)
	}
	if err != nil {
		err = fmt.Errorf("cleaning up: %w", err)
		s.cluster.pool.retire(err)
	}
	return errors.Join(unsaved, err)
}

func (s *Sandbox) sweep(ctx context.Context) error {
	if s.exclusive {
		if err := s.cluster.RescueControllers(ctx); err != nil {
			return err
		}
		if err := s.cluster.ResetControllers(ctx); err != nil {
			return err
		}
	}
	return s.cluster.sweep(ctx, s.id, s.workers)
}
