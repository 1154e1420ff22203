// Package remedy plans and carries out remediations. Like a detector, a remedy
// knows only the evidence. A plan can be printed without being applied.
package remedy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/detect"
)

// An Operator has the powers that remedies use. Each method is idempotent, and returns when its work is done.
type Operator interface {
	DeletePod(ctx context.Context, pod *corev1.Pod, force bool) error
	OnNode(ctx context.Context, node string, action nodeops.Action) error
	Cordon(ctx context.Context, node string, cordoned bool) error
	// Drain evicts the node's pods, but for DaemonSets'.
	Drain(ctx context.Context, node string) error
	RestartDevicePlugin(ctx context.Context, node string) error
	// Reboot and Recreate are the provider's hooks. Recreate moves the node to another host.
	Reboot(ctx context.Context, node string) error
	Recreate(ctx context.Context, node string) error
}

// A Remedy makes plans of one sort.
type Remedy struct {
	ID, Summary string
	// Risk is low, medium or high. A plan may be riskier, and then says so.
	Risk string
	// Treats is the id of the findings that it acts on, or empty if it must be aimed.
	Treats string
	// Cause narrows Treats, if set.
	Cause string
	// Slurm's remedies are the rungs of one ladder, which NextForSlurm plans. Naming one allows those below it.
	Slurm bool
	plan  func(in detect.Input, subject string) (Plan, error)
}

// A Plan is what a remedy would do for one subject.
type Plan struct {
	Remedy  string `json:"remedy"`
	Subject string `json:"subject"`
	Risk    string `json:"risk"`
	// Preconditions held in the evidence from which the plan was made.
	Preconditions []string `json:"preconditions"`
	Actions       []Action `json:"actions"`
	// Check says in words what Done looks for afterwards.
	Check string                  `json:"check"`
	Done  func(detect.Input) bool `json:"-"`
	// Ticket is text for a person to send.
	Ticket string `json:"ticket,omitempty"`
}

// An Action is one step of a plan.
type Action struct {
	Description string                                `json:"description"`
	Do          func(context.Context, Operator) error `json:"-"`
	// Hook, if set, names the site's own command without which it cannot be done outside a lab.
	Hook string `json:"hook,omitempty"`
}

// The commands that a site can give. Without ResetHook, a GPU is reset with nvidia-smi.
const (
	RebootHook   = "reboot"
	RecreateHook = "recreate"
	ResetHook    = "reset-gpu"
)

// Hooks lists them.
var Hooks = []string{RebootHook, RecreateHook, ResetHook}

func (a Action) through(hook string) Action {
	a.Hook = hook
	return a
}

// A Refusal is a precondition that does not hold.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func refuse(reason string) (Plan, error) { return Plan{}, &Refusal{reason} }

// All lists the remedies.
func All() []Remedy {
	return []Remedy{unmountDeadFuse, abortFuse, lazyUnmount, forceDelete, restartPods, recoverGPU, restartDevicePlugin, quarantineHost,
		resumeCleanNode, releaseMount, rebootNode}
}

// IDs lists the remedies' ids.
func IDs() (ids []string) {
	for _, r := range All() {
		ids = append(ids, r.ID)
	}
	return ids
}

// Named returns the remedy with that id.
func Named(id string) (Remedy, bool) {
	i := slices.Index(IDs(), id)
	if i < 0 {
		return Remedy{}, false
	}
	return All()[i], true
}

// Subjects lists what the remedy would act on, given these findings.
func (r Remedy) Subjects(findings []detect.Finding) (subjects []string) {
	for _, f := range findings {
		if f.ID == r.Treats && (r.Cause == "" || f.Cause == r.Cause) && !slices.Contains(subjects, f.Subject) {
			subjects = append(subjects, f.Subject)
		}
	}
	return subjects
}

// Plan returns what the remedy would do, or a *Refusal. Where there is nothing left to do, the plan has no actions.
func (r Remedy) Plan(in detect.Input, subject string) (Plan, error) {
	plan, err := r.plan(in, subject)
	plan.Remedy, plan.Subject = r.ID, subject
	if plan.Risk == "" {
		plan.Risk = r.Risk
	}
	if plan.Done == nil {
		plan.Done = func(detect.Input) bool { return true }
	}
	return plan, err
}

func (p Plan) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s on %s (%s risk)\n", p.Remedy, p.Subject, p.Risk)
	for _, precondition := range p.Preconditions {
		fmt.Fprintf(&text, "  since  %s\n", precondition)
	}
	for i, action := range p.Actions {
		fmt.Fprintf(&text, "  %-6s %s\n", fmt.Sprintf("%d.", i+1), action.Description)
	}
	fmt.Fprintf(&text, "  check  %s\n", p.Check)
	return text.String()
}

func onNode(description, node string, action nodeops.Action) Action {
	return Action{Description: fmt.Sprintf("on %s, %s", node, description), Do: func(ctx context.Context, op Operator) error { return op.OnNode(ctx, node, action) }}
}

func forNode(verb, node string, do func(Operator, context.Context, string) error) Action {
	return Action{Description: verb + " " + node, Do: func(ctx context.Context, op Operator) error { return do(op, ctx, node) }}
}

func cordon(node string, cordoned bool) Action {
	verb := map[bool]string{true: "cordon", false: "uncordon"}[cordoned]
	return Action{Description: verb + " " + node, Do: func(ctx context.Context, op Operator) error { return op.Cordon(ctx, node, cordoned) }}
}

// outOfService wraps work in a cordon and a drain. A node that someone else cordoned stays so.
func outOfService(node *corev1.Node, work ...Action) []Action {
	actions := append([]Action{cordon(node.Name, true), forNode("drain", node.Name, Operator.Drain)}, work...)
	if !node.Spec.Unschedulable {
		actions = append(actions, cordon(node.Name, false))
	}
	return actions
}
