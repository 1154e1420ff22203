package remedy

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// A Plan is what a remedy would do for one subject.
type Plan struct {
	Remedy  string `json:"remedy"`
	Subject string `json:"subject"`
	Risk    string `json:"risk"`
	// Preconditions held in the evidence from which the plan was made.
	Preconditions []string `json:"preconditions"`
	// Actions are done in order. Uncordons come last, and wait for the check.
	Actions []Action `json:"actions"`
	// Check says in words what Done looks for afterwards.
	Check string                  `json:"check"`
	Done  func(detect.Input) bool `json:"-"`
	// Ticket is text for a person to send.
	Ticket string `json:"ticket,omitempty"`
}

// A Verb is a sort of action.
type Verb int

// The verbs. Each says which fields of an Action it uses, beside Node.
const (
	AskAgent  Verb = iota + 1 // Request
	DeletePod                 // Pod and Force
	Cordon                    // Mark
	Drain
	Uncordon // Moved
	ResetGPU // GPU
	RestartDevicePlugin
	RunHook  // Hook
	Scontrol // Args
)

// An Action is one step of a plan. It is only data: package apply carries it out.
type Action struct {
	Description string `json:"description"`
	// Hook, if set, names the user's own command without which it cannot be done.
	Hook string `json:"hook,omitempty"`
	// Evicts names each pod that a drain evicts, as NAMESPACE/NAME. Package apply fills it in.
	Evicts []string `json:"evicts,omitempty"`

	Verb    Verb                `json:"-"`
	Node    string              `json:"-"`
	Request nodeops.Action      `json:"-"`
	Pod     *corev1.Pod         `json:"-"`
	Force   bool                `json:"-"`
	Mark    evidence.CordonMark `json:"-"`
	Moved   bool                `json:"-"`
	GPU     int                 `json:"-"`
	Args    []string            `json:"-"`
}

// The commands that a user can give. Without ResetHook, a GPU is reset with nvidia-smi.
const (
	RebootHook   = "reboot"
	RecreateHook = "recreate"
	ResetHook    = "reset-gpu"
)

// Hooks lists them.
var Hooks = []string{RebootHook, RecreateHook, ResetHook}

// BeforeCheck counts the actions that come before the check.
func (p Plan) BeforeCheck() int {
	first := slices.IndexFunc(p.Actions, func(a Action) bool { return a.Verb == Uncordon })
	if first < 0 {
		return len(p.Actions)
	}
	return first
}

// Nodes lists the nodes that the plan touches.
func (p Plan) Nodes() []string {
	var nodes []string
	for _, action := range p.Actions {
		if action.Node != "" && !slices.Contains(nodes, action.Node) {
			nodes = append(nodes, action.Node)
		}
	}
	return nodes
}

func (p Plan) String() string {
	var text strings.Builder
	writeActions := func(from, to int) {
		for i := from; i < to; i++ {
			fmt.Fprintf(&text, "  %-6s %s\n", fmt.Sprintf("%d.", i+1), p.Actions[i].Description)
			for _, pod := range p.Actions[i].Evicts {
				fmt.Fprintf(&text, "           evict %s\n", pod)
			}
		}
	}
	fmt.Fprintf(&text, "%s on %s (%s risk)\n", p.Remedy, p.Subject, p.Risk)
	for _, precondition := range p.Preconditions {
		fmt.Fprintf(&text, "  since  %s\n", precondition)
	}
	writeActions(0, p.BeforeCheck())
	fmt.Fprintf(&text, "  check  %s\n", p.Check)
	writeActions(p.BeforeCheck(), len(p.Actions))
	return text.String()
}

func onNode(description, node string, request nodeops.Action) Action {
	return Action{Description: fmt.Sprintf("on %s, %s", node, description), Verb: AskAgent, Node: node, Request: request}
}
