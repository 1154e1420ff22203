package history

import (
	"encoding/json"
	"fmt"
)

// A Method is what a Call does.
type Method string

// The methods.
const (
	Apply  Method = "apply"
	Patch  Method = "patch"
	Delete Method = "delete"
	Evict  Method = "evict"
)

// A Call is a request with which a step changed the cluster, and which the API server accepted.
type Call struct {
	Method     Method `json:"method"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Body is the object that was applied, or a JSON merge patch.
	Body        json.RawMessage `json:"body,omitempty"`
	Subresource string          `json:"subresource,omitempty"`
	// Force and Propagation belong to a deletion.
	Force       bool   `json:"force,omitempty"`
	Propagation string `json:"propagation,omitempty"`
}

// A Command is a step's shell command, once it has ended. It ran on a node, or in a pod.
type Command struct {
	Node      string `json:"node,omitempty"`
	Pod       string `json:"pod,omitempty"`
	Container string `json:"container,omitempty"`
	Run       string `json:"run"`
	// Output is the end of what it printed.
	Output   string `json:"output,omitempty"`
	ExitCode int    `json:"exitCode,omitempty"`
}

// A Fault is recorded once it has taken effect. A held one is recorded again when it ends.
type Fault struct {
	Verb string `json:"verb"`
	// Target is what the step's selector chose, such as pod/train-0 or node/worker-1.
	Target string `json:"target"`
	// Node is where it was injected.
	Node string `json:"node,omitempty"`
	// Inject and Undo are the shell commands for that node, if the fault has any.
	Inject string `json:"inject,omitempty"`
	Undo   string `json:"undo,omitempty"`
	Ended  bool   `json:"ended,omitempty"`
	// Lapsed says why it ended before it was released.
	Lapsed string `json:"lapsed,omitempty"`
}

// Lapse says in a sentence why the fault did not last until it was undone in good order.
func (f Fault) Lapse() string {
	return fmt.Sprintf("%s on %s did not hold, or could not be undone: %s", f.Verb, f.Target, f.Lapsed)
}
