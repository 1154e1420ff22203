package fault

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
)

// Traffic chooses packets. Give from, to or both.
type Traffic struct {
	// Who sends them. Anyone, unless set.
	From *Peer `json:"from,omitempty"`
	// Who receives them. Anyone, unless set.
	To *Peer `json:"to,omitempty"`
	// The packets in the other direction too.
	BothWays bool `json:"bothWays,omitempty"`
	// Only TCP and UDP packets to or from this port. For a service, it is the target port.
	Port int `json:"port,omitempty"`
}

func (t *Traffic) Validate(source scenario.Source) {
	if t.From == nil && t.To == nil {
		source.Fail("from", errors.New("say whose traffic is meant with `from`, `to` or both, such as `to: {pods: app=train}`"))
	}
	if t.Port > math.MaxUint16 {
		source.Fail("port", fmt.Errorf("there is no port %d; give one from 1 to %d", t.Port, math.MaxUint16))
	}
}

// A Peer is one end of some traffic. Give one of pods, node and service.
type Peer struct {
	// The pods that match this label selector and are running as the step begins.
	Pods scenario.Selector `json:"pods,omitempty"`
	// A worker, with all its pods.
	Node scenario.Worker `json:"node,omitempty"`
	// The endpoints of a service, by whichever address they are reached. Write NAME, or NAMESPACE/NAME for one that is not the arm's.
	Service string `json:"service,omitempty"`
}

func (p *Peer) Validate(source scenario.Source) {
	if source.ExactlyOne("an end of the traffic", "pods", "node", "service") != "service" {
		return
	}
	for _, part := range strings.SplitN(p.Service, "/", 2) {
		if len(validation.IsDNS1123Label(part)) > 0 {
			source.Fail("service", fmt.Errorf("%q does not name a service; write NAME or NAMESPACE/NAME, such as default/kubernetes", p.Service))
			return
		}
	}
}

// An endpoint is one of the things that a Peer chose.
type endpoint struct {
	name string
	// addresses may be ranges.
	addresses []string
	// node is nil unless it is one of the arm's.
	node lab.Node
}

// endpoints are anyone if there is none.
type endpoints []endpoint

func (e endpoints) String() string {
	if len(e) == 0 {
		return "anywhere"
	}
	var names []string
	for _, one := range e {
		names = append(names, one.name)
	}
	return strings.Join(names, ", ")
}

// set is their addresses as nftables takes them.
func (e endpoints) set() string {
	var addresses []string
	for _, one := range e {
		addresses = append(addresses, one.addresses...)
	}
	slices.Sort(addresses)
	return "{ " + strings.Join(slices.Compact(addresses), ", ") + " }"
}

func (e endpoints) onOwnNodes() bool {
	return len(e) > 0 && !slices.ContainsFunc(e, func(one endpoint) bool { return one.node == nil })
}

func (t Traffic) treat(ctx context.Context, step *stepRun, how treatment) error {
	from, err := step.resolvePeer(ctx, t.From)
	if err != nil {
		return err
	}
	to, err := step.resolvePeer(ctx, t.To)
	if err != nil {
		return err
	}
	filters, err := t.filters(from, to)
	if err != nil {
		return err
	}
	return step.treatPackets(ctx, how, filters...)
}

// filters are all on the arm's own nodes, and no packet meets more than one of them.
func (t Traffic) filters(from, to endpoints) ([]packetFilter, error) {
	if !from.onOwnNodes() && !to.onOwnNodes() {
		return nil, errors.New("neither end of this traffic is on the arm's own nodes; name pods or a worker in `from` or `to`")
	}
	name := fmt.Sprintf("traffic from %s to %s", from, to)
	placed := t.place(from, to)
	if t.BothWays {
		name = fmt.Sprintf("traffic between %s and %s", from, to)
		placed = append(placed, t.place(to, from)...)
	}
	var filters []packetFilter
	for _, one := range placed {
		index := slices.IndexFunc(filters, func(f packetFilter) bool { return f.target.node.Name() == one.node.Name() })
		if index < 0 {
			index = len(filters)
			filters = append(filters, packetFilter{target: target{name: name, node: one.node}})
		}
		filters[index].matches = append(filters[index].matches, t.withPort(one.match)...)
	}
	return filters, nil
}

type placedMatch struct {
	node  lab.Node
	match string
}

// place prefers the receiver's node, where a sender cannot tell that its packet was dropped. What an endpoint sends to itself is spared.
func (t Traffic) place(senders, receivers endpoints) (placed []placedMatch) {
	if receivers.onOwnNodes() {
		for _, receiver := range receivers {
			match := fmt.Sprintf("ip daddr %[1]s ip saddr != %[1]s", endpoints{receiver}.set())
			if len(senders) > 0 {
				match += " ip saddr " + senders.set()
			}
			placed = append(placed, placedMatch{receiver.node, match})
		}
		return placed
	}
	for _, sender := range senders {
		spared := endpoints{sender}
		if t.BothWays {
			spared = senders // the other direction has these packets
		}
		match := fmt.Sprintf("ip saddr %s ip daddr != %s", endpoints{sender}.set(), spared.set())
		if len(receivers) > 0 {
			match += " ip daddr " + receivers.set()
		}
		placed = append(placed, placedMatch{sender.node, match})
	}
	return placed
}

func (t Traffic) withPort(match string) []string {
	if t.Port == 0 {
		return []string{match}
	}
	return []string{
		fmt.Sprintf("%s meta l4proto { tcp, udp } th dport %d", match, t.Port),
		fmt.Sprintf("%s meta l4proto { tcp, udp } th sport %d", match, t.Port),
	}
}

func (r *Runner) resolvePeer(ctx context.Context, peer *Peer) (endpoints, error) {
	switch {
	case peer == nil:
		return nil, nil
	case peer.Node != "":
		return r.nodeEndpoint(ctx, string(peer.Node))
	case peer.Service != "":
		return r.serviceEndpoints(ctx, peer.Service)
	}
	var found endpoints
	err := r.inPods(ctx, scenario.Pods{Pods: peer.Pods}, func(t target) error {
		if t.pod.Status.PodIP == "" {
			return fmt.Errorf("%w: %s has no address yet; wait until it is ready", errNoTarget, t.name)
		}
		if t.pod.Spec.HostNetwork {
			t.node.Disturb()
		}
		found = append(found, endpoint{name: t.name, addresses: []string{t.pod.Status.PodIP}, node: t.node})
		return nil
	})
	return found, err
}

func (r *Runner) nodeEndpoint(ctx context.Context, name string) (endpoints, error) {
	node, err := r.Sandbox.Node(name)
	if err != nil {
		return nil, err
	}
	var object corev1.Node
	if err := r.api().Get(ctx, client.ObjectKey{Name: name}, &object); err != nil {
		return nil, err
	}
	addresses := []string{object.Spec.PodCIDR}
	for _, address := range object.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			addresses = append(addresses, address.Address)
		}
	}
	node.Disturb()
	return endpoints{{name: "node/" + name, addresses: addresses, node: node}}, nil
}

func (r *Runner) serviceEndpoints(ctx context.Context, service string) (endpoints, error) {
	namespace, name, hasNamespace := strings.Cut(service, "/")
	if !hasNamespace {
		namespace = r.cluster().Namespace()
		name = service
	}
	var list discoveryv1.EndpointSliceList
	if err := r.api().List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{discoveryv1.LabelServiceName: name}); err != nil {
		return nil, err
	}
	var found endpoints
	for _, slice := range list.Items {
		if slice.AddressType != discoveryv1.AddressTypeIPv4 {
			continue
		}
		for _, one := range slice.Endpoints {
			resolved := endpoint{name: fmt.Sprintf("service/%s at %s", name, one.Addresses[0]), addresses: one.Addresses}
			for _, worker := range r.Sandbox.Workers() {
				if worker.Name() == ptr.Deref(one.NodeName, "") {
					resolved.node = worker
				}
			}
			found = append(found, resolved)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w: no service %q has an endpoint; check its name, and wait until its pods are ready", errNoTarget, service)
	}
	return found, nil
}
