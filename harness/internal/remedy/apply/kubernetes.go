package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/remedy"
)

// Nodes reaches into nodes: through privileged pods on a cluster, and through the container engine in a lab.
type Nodes interface {
	// Do has the node's agent carry out an action.
	Do(ctx context.Context, node string, action nodeops.Action) error
	// CanResetGPU says why ResetGPU would not work there. It changes nothing.
	CanResetGPU(ctx context.Context, node string) error
	ResetGPU(ctx context.Context, node string, index int) error
}

// A Hook does what only the provider can. It gets the node's name, and for a reset the GPU's index.
// It may return before the work has ended, since the plan's check waits for the effect.
type Hook func(ctx context.Context, args ...string) error

// Kubernetes applies remedies to one cluster, or to one arm's share of a lab.
type Kubernetes struct {
	API *kube.Client
	// Read returns evidence that is no older than the call.
	Read  func(ctx context.Context) (detect.Input, error)
	Nodes Nodes
	// Hooks has the names of remedy.Hooks as its keys.
	Hooks map[string]Hook
	// CheckHook, if set, says why a hook would not start.
	CheckHook func(ctx context.Context, name string) error
	Drain     DrainOptions
	// NodeStatusEvery is kubelet's nodeStatusUpdateFrequency, if that is not its default.
	NodeStatusEvery time.Duration
	// UnreadHint is added to a refusal that comes from a node that was not read.
	UnreadHint string
	Policy
}

// Run applies one remedy to one subject, such as pod/NAMESPACE/NAME, node/NAME or host/NAME.
func (k *Kubernetes) Run(ctx context.Context, chosen remedy.Remedy, subject string) (remedy.Step, error) {
	return k.executor().run(ctx, subject, k.planner(chosen, subject))
}

func (k *Kubernetes) executor() *executor { return &executor{Policy: k.Policy, scheduler: k} }

func (k *Kubernetes) timeout() time.Duration { return cmp.Or(k.Timeout, DefaultTimeout) }

func (k *Kubernetes) planner(chosen remedy.Remedy, subject string) planner {
	return func(in detect.Input) (remedy.Plan, error) {
		if chosen.Slurm {
			return remedy.Plan{}, fmt.Errorf("%s is a remedy for Slurm", chosen.ID)
		}
		plan, err := chosen.Plan(in, subject)
		refusal, refused := errors.AsType[*remedy.Refusal](err)
		if refused && refusal.NodeUnread && k.UnreadHint != "" {
			err = fmt.Errorf("%w; %s", err, k.UnreadHint)
		}
		return plan, err
	}
}

func (k *Kubernetes) read(ctx context.Context) (detect.Input, error) {
	in, err := k.Read(ctx)
	if err != nil {
		return in, err
	}
	return k.withoutStaleMarks(ctx, in)
}

// prepare reports every obstacle at once, so that the user need not find them one run at a time.
func (k *Kubernetes) prepare(ctx context.Context, in detect.Input, plan *remedy.Plan) error {
	problems := []error{k.prepareDrains(ctx, in, plan)}
	for _, action := range plan.Actions {
		problem := k.check(ctx, action)
		repeated := problem != nil && slices.ContainsFunc(problems, func(p error) bool { return p != nil && p.Error() == problem.Error() })
		if !repeated {
			problems = append(problems, problem)
		}
	}
	return errors.Join(problems...)
}

// check says why an action would not work.
func (k *Kubernetes) check(ctx context.Context, action remedy.Action) error {
	switch action.Verb {
	case remedy.RunHook:
		return k.checkHook(ctx, action.Hook)
	case remedy.ResetGPU:
		if k.Hooks[remedy.ResetHook] != nil {
			return k.checkHook(ctx, remedy.ResetHook)
		}
		return k.Nodes.CanResetGPU(ctx, action.Node)
	case remedy.RestartDevicePlugin:
		plugin, err := k.devicePlugin(ctx, action.Node)
		if err != nil {
			return err
		}
		return k.checkDeletion(ctx, plugin)
	case remedy.DeletePod:
		return k.checkDeletion(ctx, action.Pod)
	case remedy.Cordon, remedy.Uncordon:
		return k.checkCordon(ctx, action.Node)
	default:
		return nil // an agent has just read the node, and drains are checked together
	}
}

func (k *Kubernetes) checkHook(ctx context.Context, name string) error {
	switch {
	case k.Hooks[name] == nil:
		return missingFlag("--hook " + name + "=COMMAND")
	case k.CheckHook != nil:
		return k.CheckHook(ctx, name)
	}
	return nil
}

// checkDeletion has the API server try it, with its authorization and admission. Someone who only plans needs no such right.
func (k *Kubernetes) checkDeletion(ctx context.Context, pod *corev1.Pod) error {
	if !k.Apply {
		return nil
	}
	if err := k.API.Delete(ctx, pod.DeepCopy(), client.DryRunAll); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("the API server would not delete %s: %w", nameOf(pod), err)
	}
	return nil
}

func (k *Kubernetes) do(ctx context.Context, action remedy.Action) error {
	switch action.Verb {
	case remedy.AskAgent:
		return k.Nodes.Do(ctx, action.Node, action.Request)
	case remedy.DeletePod:
		return k.API.DeletePod(ctx, action.Pod, action.Force)
	case remedy.Cordon:
		return k.cordon(ctx, action.Node, action.Mark)
	case remedy.Drain:
		return k.drain(ctx, action)
	case remedy.Uncordon:
		return k.uncordon(ctx, action.Node, action.Moved)
	case remedy.ResetGPU:
		if hook := k.Hooks[remedy.ResetHook]; hook != nil {
			return hook(ctx, action.Node, strconv.Itoa(action.GPU))
		}
		return k.Nodes.ResetGPU(ctx, action.Node, action.GPU)
	case remedy.RestartDevicePlugin:
		return k.restartDevicePlugin(ctx, action.Node)
	case remedy.RunHook:
		return k.Hooks[action.Hook](ctx, action.Node)
	default:
		return errors.New("it is no action for Kubernetes")
	}
}

func (k *Kubernetes) state(ctx context.Context, plan remedy.Plan, failed bool) []string {
	var lines, described []string
	for _, action := range plan.Actions {
		if failed && action.Verb == remedy.Drain {
			lines = append(lines, k.evictionState(ctx, action)...)
		}
		outOfService := action.Verb == remedy.Drain || action.Verb == remedy.Uncordon
		if outOfService && !slices.Contains(described, action.Node) {
			described = append(described, action.Node)
			lines = append(lines, k.cordonState(ctx, action.Node, failed)...)
		}
	}
	return lines
}

func nameOf(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

func (k *Kubernetes) podsOn(ctx context.Context, node string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := k.API.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node})
	return pods.Items, err
}
