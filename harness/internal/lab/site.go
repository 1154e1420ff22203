package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/util/await"
)

// PoolLabel is on an arm's nodes and its namespace, with the arm's id as its
// value. Neither says what the arm is, so evidence gives nothing away.
const PoolLabel = "node-pool"

var siteName = regexp.MustCompile(`^team-[a-z2-7]{6}$`)

// A Site is one arm's share of a lab: a namespace, and nodes that run only its pods.
type Site struct {
	// ID names the namespace and the node pool.
	ID    string
	Nodes []*Node
	Kube  *kube.Client

	lab       *Lab
	gpus      nodeops.GPUs
	borrowed  []*Node
	namespace *corev1.Namespace
}

// Reserve waits until enough workers are free. An exclusive site keeps all others out.
func (l *Lab) Reserve(ctx context.Context, workers int, exclusive bool) (*Site, error) {
	count := workers
	if exclusive {
		count = max(workers, l.Workers)
	}
	borrowed, err := l.pool.take(ctx, count)
	if err != nil {
		return nil, err
	}
	return &Site{ID: randomName("team-"), Nodes: borrowed[:workers], Kube: l.Kube, lab: l, borrowed: borrowed}, nil
}

// Kubeconfig reaches the whole lab.
func (s *Site) Kubeconfig() string { return s.lab.Kubeconfig() }

// NodeNames lists the site's nodes in order.
func (s *Site) NodeNames() (names []string) {
	for _, node := range s.Nodes {
		names = append(names, node.Name)
	}
	return names
}

// Node returns the site's node of that name. No other can be reached through a site.
func (s *Site) Node(name string) (*Node, error) {
	if i := slices.Index(s.NodeNames(), name); i >= 0 {
		return s.Nodes[i], nil
	}
	return nil, fmt.Errorf("%q is not one of this arm's nodes", name)
}

// Prepare makes the namespace, and gives each node its GPUs and its labels.
func (s *Site) Prepare(ctx context.Context, gpus nodeops.GPUs, labels []map[string]string) error {
	s.gpus = gpus
	s.namespace = SiteNamespace(s.ID)
	if err := s.Kube.Create(ctx, s.namespace); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for i, node := range s.Nodes {
		node.disturbed.Store(false)
		group.Go(func() error {
			all := map[string]string{}
			maps.Copy(all, labels[i])
			all[PoolLabel] = s.ID
			if err := s.lab.label(groupCtx, node.Name, all); err != nil {
				return err
			}
			return s.lab.refitGPUs(groupCtx, node, gpus)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// Every pod mounts these two, and would report a missing volume if it came first.
	return await.Until(ctx, changeTime, "the namespace's service account", func(ctx context.Context) error {
		return errors.Join(s.Kube.Get(ctx, client.ObjectKey{Namespace: s.ID, Name: "default"}, &corev1.ServiceAccount{}),
			s.Kube.Get(ctx, client.ObjectKey{Namespace: s.ID, Name: "kube-root-ca.crt"}, &corev1.ConfigMap{}))
	})
}

// SiteNamespace keeps its pods on the nodes that have its name as their PoolLabel.
func SiteNamespace(id string) *corev1.Namespace {
	return &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: id, Labels: map[string]string{PoolLabel: id},
			Annotations: map[string]string{"scheduler.alpha.kubernetes.io/node-selector": PoolLabel + "=" + id}}}
}

func (l *Lab) label(ctx context.Context, node string, labels map[string]string) error {
	text, err := json.Marshal(labels)
	if err != nil {
		return err
	}
	return l.Kube.Merge(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, fmt.Sprintf(`{"metadata": {"labels": %s}}`, text))
}

// Put applies an object in the site's namespace. A cluster-wide one is made
// to belong to that namespace, so that it goes when the arm ends.
func (s *Site) Put(ctx context.Context, object *unstructured.Unstructured) error {
	namespaced, err := s.Kube.IsObjectNamespaced(object)
	if err != nil {
		return fmt.Errorf("the cluster has no kind %s in %s: %w", object.GetKind(), object.GetAPIVersion(), err)
	}
	if namespaced {
		object.SetNamespace(s.ID)
		return s.Kube.Put(ctx, object)
	}
	if err := s.checkOwn(ctx, object.DeepCopy()); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: s.ID, UID: s.namespace.UID}})
	return s.Kube.Put(ctx, object)
}

func (s *Site) checkOwn(ctx context.Context, object *unstructured.Unstructured) error {
	if err := s.Kube.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	owned := slices.ContainsFunc(object.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.UID == s.namespace.UID })
	if owned || object.GetNamespace() == s.ID || object.GetKind() == "Node" && slices.Contains(s.NodeNames(), object.GetName()) {
		return nil
	}
	return fmt.Errorf("%s/%s is shared with other arms; put $(arm.id) in the name of a cluster-wide object", object.GetKind(), object.GetName())
}

// Object fetches one of the site's own objects.
func (s *Site) Object(ctx context.Context, kind, name string) (*unstructured.Unstructured, error) {
	object, err := s.Kube.Refer(kind, s.ID, name)
	if err != nil {
		return nil, err
	}
	return object, s.checkOwn(ctx, object)
}

// ConfigureKueue restarts Kueue with other settings, until the site is released.
func (s *Site) ConfigureKueue(ctx context.Context, settings KueueSettings) error {
	if len(s.borrowed) != s.lab.Workers {
		return errors.New("only an arm that has the whole lab may configure Kueue")
	}
	return s.lab.configureKueue(ctx, settings)
}

// Kill pulls a node's network and power.
func (s *Site) Kill(ctx context.Context, n *Node) error { return s.lab.kill(ctx, n) }

// Boot starts a node that was killed.
func (s *Site) Boot(ctx context.Context, n *Node) error {
	if !n.Down() {
		return fmt.Errorf("%s is running; only a node that was killed can be started", n.Name)
	}
	return s.lab.boot(ctx, n, s.gpus)
}

// Release returns the site's nodes. Unless told to leave things as they are, it first removes all trace of the arm.
func (s *Site) Release(ctx context.Context, leave bool) (err error) {
	defer func() { s.lab.pool.giveBack(s.borrowed, err) }()
	if leave || s.namespace == nil {
		return nil
	}
	ctx, cancel := CleanUpContext(ctx)
	defer cancel()
	if len(s.borrowed) == s.lab.Workers {
		if err := s.lab.configureKueue(ctx, KueueSettings{}); err != nil {
			return err
		}
	}
	return s.lab.sweep(ctx, s.ID, s.Nodes)
}
