// Package lab says what a lab is, and keeps a record of those that exist.
// The labs themselves are below it: kind, batch for Slurm and HTCondor, and fake for tests.
package lab

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// A Lab lends each arm a sandbox.
type Lab interface {
	// Reserve waits until there is room for the arm. Call it from one goroutine at a time.
	Reserve(ctx context.Context, arm scenario.Arm) (Sandbox, error)
	// SaveLogs copies the logs of all that the arms share into dir, as far as they can be had.
	SaveLogs(dir string)
	// HowToLook tells a user how to reach what has been kept.
	HowToLook() string
	// Close removes the lab, unless it is kept.
	Close(ctx context.Context) error
}

// ErrUsedUp is Reserve's answer once an arm has left something that could not be undone. Later arms need a new lab.
var ErrUsedUp = errors.New("an earlier arm has changed the lab for good")

// A Sandbox is one arm's share of a lab.
type Sandbox interface {
	// Start makes it ready for steps, and returns what the scenario's placeholders stand for.
	Start(ctx context.Context) (scenario.Bindings, error)
	// Equip gives the nodes the GPUs and labels that the scenario, with its placeholders filled, asks for.
	Equip(ctx context.Context, spec scenario.Lab) error
	// Describe says what the arm runs on.
	Describe() history.Lab
	// Workers are the arm's, in the scenario's order.
	Workers() []Node
	// Node returns a worker, or the host that controls them.
	Node(name string) (Node, error)
	// Cluster is nil unless the lab has Kubernetes.
	Cluster() Cluster
	// Observe starts to collect evidence, and the objects of these further kinds. Logs go under dir.
	Observe(ctx context.Context, dir string, kinds []evidence.Kind, record history.Recorder) (Observer, error)
	// Remediate applies a built-in remedy through the code that `wedge remediate --apply` runs.
	Remediate(ctx context.Context, request Remediation) ([]remedy.Step, error)
	// Release saves the nodes' logs under dir, unless that is empty, and gives the sandbox back.
	Release(ctx context.Context, dir string, ending Ending) error
}

// An Ending is what becomes of an arm's state.
type Ending int

const (
	// Clean removes all trace of the arm.
	Clean Ending = iota
	// Keep leaves it for the user to look at.
	Keep
	// Abandon is for the last arms of a lab. They are cleaned only if the lab is kept.
	Abandon
)

// A Cluster is the Kubernetes side of a sandbox.
type Cluster interface {
	API() *kube.Client
	Kubeconfig() string
	Namespace() string
	// Put applies an object so that it goes when the arm ends. With no namespace, it gets the arm's.
	Put(ctx context.Context, object *unstructured.Unstructured) error
	// Claim is called before an object is changed. It fails if other arms depend on that object.
	Claim(ctx context.Context, object *unstructured.Unstructured) error
	// ConfigureKueue restarts Kueue with other settings, until the sandbox is released.
	ConfigureKueue(ctx context.Context, settings KueueSettings) error
	// KillNode pulls a worker's network and power, and BootNode starts it again.
	KillNode(ctx context.Context, name string) error
	BootNode(ctx context.Context, name string) error
	// Snapshot notes a node's state before a user's own command runs on it, so that Release can restore it.
	Snapshot(ctx context.Context, node Node) error
	// ControlPlane is for an arm that has the whole lab.
	ControlPlane() (ControlPlane, error)
}

// A ControlPlane is what the arms of a cluster otherwise share.
type ControlPlane interface {
	Node() Node
	// PodRange has the address of every pod.
	PodRange() string
	// ExpectOutage says that the API server will be out of reach on purpose, until ended is called.
	ExpectOutage() (ended func())
	// AwaitAPI returns once the API server takes writes.
	AwaitAPI(ctx context.Context) error
	// AwaitWebhooks returns once Kueue's and JobSet's answer.
	AwaitWebhooks(ctx context.Context) error
	// SaveLogs keeps the controllers' logs so far, since a pod's go with it.
	SaveLogs(ctx context.Context) error
}

// ErrOutage is an Observer's answer while the API server is out of reach on purpose.
var ErrOutage = errors.New("the API server is away")

// PoolLabel is on an arm's nodes and its namespace, with the arm's id as its
// value. Neither says what the arm is, so evidence gives nothing away.
const PoolLabel = "node-pool"

// KueueSettings change Kueue's default configuration.
type KueueSettings struct {
	FeatureGates map[string]bool
	// Config is a JSON merge patch.
	Config []byte
}

// An Observer keeps the latest evidence.
type Observer interface {
	// Read fails with collect.ErrSilent while a source does not answer.
	Read() (Reading, error)
	Stop()
}

// A Reading is a sandbox at one moment.
type Reading struct {
	Evidence *evidence.Set
	Objects  evidence.Objects
	// Deletions counts them by kind. It alone shows an object that came and went between two readings.
	Deletions map[string]int
	// Controllers, in a kind lab, begins to follow them when it is first called.
	Controllers func() []condition.Controller
	// NeverServed lists the kinds of Objects that the API has not had so far.
	NeverServed []evidence.Kind
	// AsOf is when the slowest source last answered. Time counts as observed only as this advances.
	AsOf time.Time
	// Diagnosed is set where the detectors run on the lab's own hosts. Findings then has what they reported.
	Diagnosed bool
	Findings  []reports.Finding
}

// A Remediation is one remedy, for one subject.
type Remediation struct {
	Remedy  remedy.Remedy
	Subject string
	// Read returns evidence gathered after the call.
	Read func(ctx context.Context) (detect.Input, error)
	// OnPlan and OnAction hear of each plan, and then of each of its actions.
	OnPlan   func(plan remedy.Plan) error
	OnAction func(description string)
}

// A clean-up goes on after Ctrl-C for this long.
const cleanUpTime = 5 * time.Minute

// CleanUpContext outlasts an interruption.
func CleanUpContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), timescale.Of(cleanUpTime))
}
