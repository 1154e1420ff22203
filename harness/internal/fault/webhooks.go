package fault

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func init() { register(&BlockWebhook{}, &SlowWebhook{}) }

// BlockWebhook refuses the API server's connections to a controller's webhooks, while the controller runs on. A plain value is its name.
type BlockWebhook struct{ Controller }

func (*BlockWebhook) Verb() scenario.Verb {
	return scenario.Verb{Name: "blockWebhook", Held: true, Exclusive: true}
}

func (b *BlockWebhook) run(ctx context.Context, step *stepRun) error {
	return b.onWebhooks(ctx, step, func(t target, address netip.AddrPort) error {
		shell := firewall(fmt.Sprintf(`
  chain out { type filter hook output priority filter; %s reject with tcp reset; }`, packetsTo(address)))
		connect := fmt.Sprintf("bash -c '</dev/tcp/%s/%d' 2>/dev/null", address.Addr(), address.Port())
		shell.Inject += fmt.Sprintf("\nif %s; then echo 'the webhook still answers'; exit 1; fi", connect)
		return step.holdShell(ctx, t, shell)
	})
}

// SlowWebhook delays each packet of the API server's calls to a controller's webhooks. A call must be made while it is held.
type SlowWebhook struct {
	// `kueue`, `jobset`, or the name of a Deployment that the scenario has installed.
	Name scenario.Name     `json:"name"`
	By   scenario.Duration `json:"by"`
}

func (*SlowWebhook) Verb() scenario.Verb {
	return scenario.Verb{Name: "slowWebhook", Held: true, Exclusive: true}
}

func (s *SlowWebhook) run(ctx context.Context, step *stepRun) error {
	var filter packetFilter
	err := Controller{s.Name}.onWebhooks(ctx, step, func(t target, address netip.AddrPort) error {
		filter.target = t
		filter.matches = append(filter.matches, packetsTo(address))
		return nil
	})
	if err != nil {
		return err
	}
	return step.treatPackets(ctx, treatment{delay: s.By.Scaled()}, filter)
}

// packetsTo matches a service's connections, whose address has been translated by the time that a filter sees them.
func packetsTo(service netip.AddrPort) string {
	return fmt.Sprintf("meta l4proto tcp ct direction original ct original ip daddr %s ct original proto-dst %d", service.Addr(), service.Port())
}

// onWebhooks calls do for each service through which the API server calls the controller.
func (c Controller) onWebhooks(ctx context.Context, step *stepRun, do func(target, netip.AddrPort) error) error {
	controller, err := c.find(ctx, step)
	if err != nil {
		return err
	}
	references, err := step.webhookServices(ctx)
	if err != nil {
		return err
	}
	step.afterRelease(ctx, string(c.Name), controller.plane.AwaitWebhooks)
	var done []netip.AddrPort
	for _, reference := range references {
		if reference == nil || reference.Namespace != controller.deployment.Namespace {
			continue
		}
		var service corev1.Service
		if err := step.api().Get(ctx, client.ObjectKey{Namespace: reference.Namespace, Name: reference.Name}, &service); err != nil {
			return err
		}
		address, err := netip.ParseAddrPort(fmt.Sprintf("%s:%d", service.Spec.ClusterIP, ptr.Deref(reference.Port, 443)))
		if err != nil {
			return fmt.Errorf("the service %s has no cluster address: %w", service.Name, err)
		}
		leadsThere := labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(controller.pods[0].Labels))
		if !leadsThere || slices.Contains(done, address) {
			continue
		}
		done = append(done, address)
		if err := do(target{name: "service/" + service.Name, node: controller.plane.Node()}, address); err != nil {
			return err
		}
	}
	if len(done) == 0 {
		return fmt.Errorf("%w: no admission webhook leads to %s", errNoTarget, controller.deployment.Name)
	}
	return nil
}

// webhookServices has nil for a webhook that is called by its URL.
func (s *stepRun) webhookServices(ctx context.Context) (services []*admissionv1.ServiceReference, err error) {
	var mutating admissionv1.MutatingWebhookConfigurationList
	var validating admissionv1.ValidatingWebhookConfigurationList
	err = errors.Join(s.api().List(ctx, &mutating), s.api().List(ctx, &validating))
	for _, configuration := range mutating.Items {
		for _, webhook := range configuration.Webhooks {
			services = append(services, webhook.ClientConfig.Service)
		}
	}
	for _, configuration := range validating.Items {
		for _, webhook := range configuration.Webhooks {
			services = append(services, webhook.ClientConfig.Service)
		}
	}
	return services, err
}
