// Package scenario reads scenario files and resolves them into arms. The
// comments on its types become the JSON Schema and the reference manual.
package scenario

import (
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// APIVersion is the version of the format that this package reads.
const APIVersion = "wedge/v1alpha1"

// A Scenario is one experiment: a lab, a workload, a cause, and what must follow.
type Scenario struct {
	// The format's version: wedge/v1alpha1.
	APIVersion string `json:"apiVersion"`
	// Always Scenario.
	Kind     string   `json:"kind"`
	Metadata Metadata `json:"metadata"`
	Spec     Spec     `json:"spec"`
}

// Metadata names a scenario.
type Metadata struct {
	// Lower-case words joined by hyphens.
	Name Name `json:"name"`
}

// Spec is the experiment.
type Spec struct {
	// The incident, in one sentence.
	Summary string `json:"summary"`
	// The report and the mechanism, for `wedge explain`.
	Story string `json:"story,omitempty"`
	// Where the incident, its fix or its mechanism is described in public.
	Sources []Link `json:"sources,omitempty"`
	// Words such as quota or storage, for `wedge list --tag`.
	Tags []Name `json:"tags,omitempty"`
	// What an operator would see in an event, a status or a log, with `...` in place of names and numbers. `wedge list --search` looks for each in its text.
	Messages []string `json:"messages,omitempty"`
	// What is not real here, beyond what the lab names itself. Every report lists them.
	StandIns []string `json:"standIns,omitempty"`
	Lab      Lab      `json:"lab"`
	// The releases that have the bug, as ranges such as `>= v0.17.0, < v0.19.1`, of which each must hold; all, unless set. On any other, no arm may show the symptom.
	Affects Affects `json:"affects,omitempty"`
	// Detectors of your own. Like Wedge's, they run in every arm.
	Detectors []Detector `json:"detectors,omitempty"`
	// Findings of any of Wedge's detectors can be false alarms. Unless set, those that the first release could not give are only shown.
	StrictFindings bool `json:"strictFindings,omitempty"`
	// Default values. `--set` overrides them, and an arm's own params override both.
	Params Params `json:"params,omitempty"`
	// Names for CEL expressions. Each may use those above it.
	Let Lets `json:"let,omitempty"`
	// The detectors' thresholds in this lab.
	Thresholds Thresholds `json:"thresholds,omitempty"`
	// Set-up, the same in every arm but a variant that has its own.
	Given []Step `json:"given,omitempty"`
	// What happens then. The control arm leaves out the steps marked `cause`.
	When []Step `json:"when"`
	// The incident. With none, the scenario is one of survival: the cause must take effect, and `healthy` must come back.
	Symptom Symptom `json:"symptom,omitempty"`
	// What must hold in every arm.
	Invariants []Invariant `json:"invariants,omitempty"`
	// The workload makes progress. Control and prevention arms end by checking this.
	Healthy Wait `json:"healthy"`
	// What the fault arm must show.
	Expectations
	// The incident is over. Needed if there are remedies, whose outcome it decides.
	Recovered *Wait `json:"recovered,omitempty"`
	// CEL: a remedy has made things worse.
	Harm *Test `json:"harm,omitempty"`
	// The arm without the cause. It runs whether or not it is described here.
	Control Control `json:"control,omitempty"`
	// More fault arms.
	Variants []Variant `json:"variants,omitempty"`
	// One arm each: the fault, then the remedy.
	Remedies []Remedy `json:"remedies,omitempty"`
	// One arm each: the fault, with a fix in place.
	Preventions []Prevention `json:"preventions,omitempty"`

	// Env has the names that its expressions may use, and Kinds is what they ask for with objects().
	Env   *condition.Env  `json:"-"`
	Kinds []evidence.Kind `json:"-"`
}

// A Lab is where the scenario runs. Give exactly one kind.
type Lab struct {
	// A Kubernetes cluster with Kueue, JobSet and NVIDIA's device plugin.
	Kind *KindLab `json:"kind,omitempty"`
	// Slurm, with munge. Each arm gets a cluster of its own.
	Slurm *BatchLab `json:"slurm,omitempty"`
	// HTCondor. Each arm gets a pool of its own.
	Condor *BatchLab `json:"condor,omitempty"`
}

// A BatchLab is a host named controller, and compute nodes named worker-1, worker-2 and so on.
type BatchLab struct {
	Workers Count `json:"workers"`
	// Slurm only: each node's GPUs, as GRES on the device files /dev/gpu/nvidiaN.
	GPUs int `json:"gpus,omitempty"`
	// An image of your own, in place of Debian 13's packages.
	Image string `json:"image,omitempty"`
	// A file with your slurm.conf or HTCondor settings, which are laid over the lab's.
	ConfigFile *TextFile `json:"configFile,omitempty"`
	// More settings, laid over those.
	Config string `json:"config,omitempty"`
}

// KindLab is an arm's share of a kind cluster.
type KindLab struct {
	// How many nodes each arm has to itself. A scenario calls them worker-1, worker-2 and so on. Only a lab with kwok may have none.
	Workers Count `json:"workers,omitempty"`
	// Nodes with no kubelet, for what concerns only schedulers and controllers.
	Kwok *Kwok `json:"kwok,omitempty"`
	GPUs GPUs  `json:"gpus,omitempty"`
	// Each arm has the whole lab to itself, and may change what arms otherwise share. Faults on the control plane imply it.
	Exclusive bool `json:"exclusive,omitempty"`
	// Labels for each worker, by its name in the scenario.
	Labels map[string]map[string]string `json:"labels,omitempty"`
	// Components that the lab installs beside those that every lab has.
	Components []OptionalComponent `json:"components,omitempty"`
	// Releases such as v0.19.1, and images of your own to run with those releases' manifests. `--set kueue=...` and the like override them.
	Versions versions.Set `json:"versions,omitempty"`
	// Checkouts are the folders of source that --set gave, by component. A file names only their images, in Versions.
	Checkouts map[string]versions.Checkout `json:"-"`
	// Images to copy from the engine to every node.
	Images []string `json:"images,omitempty"`
	// A kind cluster configuration, whose patches, feature gates and runtime configuration are laid over the lab's.
	Config *KindConfig `json:"config,omitempty"`
	// Components of your own, installed in this order, once for all arms. Their Deployments run on the control plane.
	Install []Install `json:"install,omitempty"`
}

// Kwok simulates nodes. Pods on them are ready at once, run nothing, and have no logs.
type Kwok struct {
	// How many each arm begins with, named $(arm.id)-kwok-1 and so on. `addNode` adds more.
	Nodes Count `json:"nodes,omitempty"`
}

// GPUs is what each worker is fitted with.
type GPUs struct {
	// H200 unless set.
	Model GPUModel `json:"model,omitempty"`
	// 8 unless set.
	PerNode Count `json:"perNode,omitempty"`
}

// Thresholds are how long, or how often, something must go wrong before a detector reports it.
type Thresholds struct {
	// How long a deleted pod may outstay its grace period.
	Overdue Duration `json:"overdue,omitempty"`
	// How long a pod may wait to start.
	Pending Duration `json:"pending,omitempty"`
	// How long a workload may wait for quota.
	Queued Duration `json:"queued,omitempty"`
	// How long evidence may take to arrive after a JobSet is interrupted.
	Settle Duration `json:"settle,omitempty"`
	// How many failures make a host a repeat offender.
	HostFailures Count `json:"hostFailures,omitempty"`
}

// Expectations are what one arm must show.
type Expectations struct {
	// Findings that must arrive.
	Findings []Finding `json:"findings,omitempty"`
	// Other findings that are true here. Any that is in neither list is a false alarm, and fails the arm.
	Allow []Allowed `json:"allow,omitempty"`
	// Further checks, at the arm's end. One that does not hold fails the arm.
	Then []Step `json:"then,omitempty"`
}

// A Finding is one that a detector must report.
type Finding struct {
	// CEL over params and `labVersion`: it is expected only if this holds.
	If *ParamTest `json:"if,omitempty"`
	ID FindingID  `json:"id"`
	// Any, unless set.
	Cause string `json:"cause,omitempty"`
	// A pattern such as `pod/*/train-*`. Any, unless set.
	Subject string `json:"subject,omitempty"`
	// With likely, a confirmed finding is a false alarm.
	Confidence Confidence `json:"confidence,omitempty"`
	// How many subjects must be reported at once. 1 unless set.
	Count Count `json:"count,omitempty"`
	// CEL that each must satisfy; it sees `finding`.
	Where *FindingTest `json:"where,omitempty"`
	// How long it may take, from the later of the symptom's onset and the last step. 30s unless set.
	Within Duration `json:"within,omitempty"`
}

// Allowed is a finding that may come.
type Allowed struct {
	ID FindingID `json:"id"`
	// Any, unless set.
	Cause string `json:"cause,omitempty"`
	// A pattern such as `pod/*/train-*`. Any, unless set.
	Subject string `json:"subject,omitempty"`
	// Why it is true in this arm.
	Reason string `json:"reason"`
}

// Control is the arm without the cause.
type Control struct {
	// What is different, in a few words.
	Summary string `json:"summary,omitempty"`
	// Harmless values, where the cause is a value and not a step.
	Params Params `json:"params,omitempty"`
	// Findings that are true here. Any other is a false alarm.
	Allow []Allowed `json:"allow,omitempty"`
	// Further checks, at the arm's end.
	Then []Step `json:"then,omitempty"`
}

// A Variant is another fault arm. Each of given, when, symptom, findings, allow and then that it gives replaces the scenario's.
type Variant struct {
	Name    Name     `json:"name"`
	Summary string   `json:"summary,omitempty"`
	Params  Params   `json:"params,omitempty"`
	Given   []Step   `json:"given,omitempty"`
	When    []Step   `json:"when,omitempty"`
	Symptom *Symptom `json:"symptom,omitempty"`
	// It runs only if `--arm` names it, or with `--all`, and so do its remedies. This is for an arm that is slow, or needs an image that takes long to build.
	OnRequest bool `json:"onRequest,omitempty"`
	Expectations
	// Remedies to try on this variant.
	Remedies []Remedy `json:"remedies,omitempty"`
}

// A Remedy is tried once the fault's symptom and findings are there. Its findings and allow add to the fault's.
type Remedy struct {
	// The arm's name; that in `use` unless set.
	Name    Name   `json:"name,omitempty"`
	Summary string `json:"summary,omitempty"`
	// A built-in remedy. Give this or steps.
	Use RemedyID `json:"use,omitempty"`
	// What to aim it at. Unless set, the subject of each finding that it is for.
	Target *Target `json:"target,omitempty"`
	// A remedy of your own.
	Steps []Step `json:"steps,omitempty"`
	// The risk of your own steps; needed with them.
	Risk   Risk   `json:"risk,omitempty"`
	Params Params `json:"params,omitempty"`
	// Steps just before the remedy.
	Before []Step `json:"before,omitempty"`
	// Steps just after it, such as the next job, that put it to the test.
	After []Step `json:"after,omitempty"`
	// What must come of it: harmful if `harm` holds; else cleared if `recovered` does and the symptom stays away; else ineffective.
	Outcome Outcome `json:"outcome"`
	// CEL: what is still wrong. Needed for ineffective.
	Because *Test `json:"because,omitempty"`
	// How long to watch for recovery; the `within` of `recovered` unless set.
	Within Duration `json:"within,omitempty"`
	Expectations
}

// A Target is what a remedy is aimed at. Give exactly one.
type Target struct {
	// The running pods with these labels.
	Pods Selector `json:"pods,omitempty"`
	// A worker, such as worker-1.
	Node Worker `json:"node,omitempty"`
}

// A Prevention is a fix under which the cause does no harm.
type Prevention struct {
	Name    Name   `json:"name"`
	Summary string `json:"summary,omitempty"`
	// The fix, as values.
	Params Params `json:"params,omitempty"`
	// The fix, as steps before `given`.
	Setup []Step `json:"setup,omitempty"`
	// What this arm must show. The fault's expectations do not apply.
	Expectations
}

// Place is where in a file something stands.
type Place = yamlfile.Place
