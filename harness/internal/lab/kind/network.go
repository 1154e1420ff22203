package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// createNetwork lets the engine choose a free subnet, then asks for it by
// name: only so can a node that comes back be given its old address.
func (l *Lab) createNetwork(ctx context.Context) error {
	var err error
	for range 3 { // another run can take the subnet in between
		if err := docker.Command("network", "create", "--label", lab.Label+"="+l.Name, l.Name).Do(ctx); err != nil {
			return err
		}
		var subnet string
		subnet, err = l.subnet(ctx)
		if err := errors.Join(err, docker.Command("network", "rm", l.Name).Do(ctx)); err != nil {
			return err
		}
		err = l.createNetworkAt(ctx, subnet)
		if err == nil {
			return nil
		}
	}
	return err
}

func (l *Lab) createNetworkAt(ctx context.Context, subnet string) error {
	return docker.Command("network", "create", "--label", lab.Label+"="+l.Name, "--subnet", subnet, l.Name).Do(ctx)
}

func (l *Lab) subnet(ctx context.Context) (string, error) {
	return docker.Command("network", "inspect", "--format", "{{(index .IPAM.Config 0).Subnet}}", l.Name).Run(ctx)
}

func addressOf(node *corev1.Node) string {
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}

// cniConfig takes a node's pod range. The official node image has these two plugins as well. Pods get no route out of the cluster.
const cniConfig = `{"cniVersion": "0.3.1", "name": "pods", "plugins": [{"type": "ptp", "ipMasq": false,
 "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "subnet": "%s", "routes": [{"dst": "0.0.0.0/0"}]}}]}`

// awaitAPIService waits for kube-proxy on the control plane. A controller that dialled the API's service sooner would hang for 30 s.
func (l *Lab) awaitAPIService(ctx context.Context) error {
	return await.Until(ctx, startTime, "kube-proxy on the control plane", func(ctx context.Context) error {
		var api corev1.Service
		if err := l.Kube.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, &api); err != nil {
			return err
		}
		patience := fmt.Sprint(timescale.Of(300 * time.Millisecond).Seconds())
		return docker.Exec(l.ControlPlane(), "timeout", patience, "bash", "-c", `: </dev/tcp/$0/443`, api.Spec.ClusterIP).Do(ctx)
	})
}

// givePodRange waits for the node to join.
func (l *Lab) givePodRange(ctx context.Context, name string) error {
	var node *corev1.Node
	if err := await.Until(ctx, startTime, name+" to get a pod range", func(ctx context.Context) (err error) {
		node, err = l.node(ctx, name)
		if err == nil && node.Spec.PodCIDR == "" {
			err = errors.New("it has joined")
		}
		return err
	}); err != nil {
		return err
	}
	// Written in place: containerd notices a write, but not a file that is moved in.
	script := fmt.Sprintf("mkdir -p /etc/cni/net.d\necho '"+cniConfig+"' >/etc/cni/net.d/10-pods.conflist", node.Spec.PodCIDR)
	return docker.Exec(name, "sh", "-ec", script).Do(ctx)
}

// addRoutes gives a node a route to every other node's pods. A reboot loses them.
func (l *Lab) addRoutes(ctx context.Context, name string) error {
	var script strings.Builder
	err := await.Until(ctx, startTime, "every node's pod range", func(ctx context.Context) error {
		var nodes corev1.NodeList
		if err := l.Kube.List(ctx, &nodes); err != nil {
			return err
		}
		nodes.Items = slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool { return lab.IsKwokNode(&node) })
		if len(nodes.Items) != l.Workers+1 {
			return fmt.Errorf("%d of %d nodes have joined", len(nodes.Items), l.Workers+1)
		}
		script.Reset()
		for _, node := range nodes.Items {
			if node.Spec.PodCIDR == "" || addressOf(&node) == "" {
				return fmt.Errorf("%s has no pod range or no address", node.Name)
			}
			if node.Name != name {
				fmt.Fprintf(&script, "ip route replace %s via %s\n", node.Spec.PodCIDR, addressOf(&node))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return docker.Exec(name, "sh", "-ec", script.String()).Do(ctx)
}

// It answers for the cluster alone, and caches nothing, so a new pod's name resolves at once.
const corefile = `cluster.local in-addr.arpa ip6.arpa {
    errors
    health
    ready
    kubernetes {
        pods insecure
    }
}
`

// Controllers run on the control plane, where no scenario's fault reaches them.
const onControlPlane = `"nodeSelector": {"node-role.kubernetes.io/control-plane": ""},
 "tolerations": [{"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}]`

// configureDNS runs before pods have a network, so CoreDNS has not started yet.
func (l *Lab) configureDNS(ctx context.Context) error {
	coreDNS := metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "coredns"}
	config, deployment := dnsPatches()
	return errors.Join(l.Kube.Merge(ctx, &corev1.ConfigMap{ObjectMeta: coreDNS}, config), l.Kube.Merge(ctx, &appsv1.Deployment{ObjectMeta: coreDNS}, deployment))
}

// dnsPatches are JSON merge patches for CoreDNS.
func dnsPatches() (config, deployment string) {
	return fmt.Sprintf(`{"data": {"Corefile": %q}}`, corefile),
		`{"spec": {"replicas": 1, "strategy": {"type": "Recreate", "rollingUpdate": null}, "template": {"spec": {` + onControlPlane + `}}}}`
}
