package scenario

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
)

// Kind is an arm's part in the experiment.
type Kind string

// The kinds of arm.
const (
	ControlArm    Kind = "control"
	FaultArm      Kind = "fault"
	RemedyArm     Kind = "remedy"
	PreventionArm Kind = "prevention"
)

// Defaults for what a scenario leaves out.
const (
	DefaultWait          = 60 * time.Second
	DefaultFindingWithin = 30 * time.Second
)

// An Arm is one run of the experiment, with only the steps that it takes.
type Arm struct {
	Name    string
	Kind    Kind
	Summary string
	// Params are the arm's own overrides.
	Params     Params
	Lab        Lab
	Thresholds detect.Thresholds

	Given, When []Step
	Symptom     Symptom
	Healthy     Wait
	// In a remedy arm, Findings are due before the remedy, and Remedy.Findings after it.
	Expectations
	Remedy    *Remedy
	Recovered *Wait
	Harm      *Test

	Let       Lets
	Env       *condition.Env
	Kinds     []evidence.Kind
	Detectors []Detector
	// Unaffected is set in a fault arm whose releases do not have the bug.
	Unaffected bool
	// OnRequest is set if a plain run of the scenario leaves the arm out.
	OnRequest bool
	// Fault names the fault arm that this one is, or builds on.
	Fault string
	// OwnSymptom is set if a variant has replaced the symptom for which the control watches.
	OwnSymptom     bool
	Invariants     []Invariant
	StrictFindings bool
}

// Broken tells whether the arm must show the symptom.
func (a Arm) Broken() bool {
	return a.Kind == FaultArm && !a.Unaffected && !a.Symptom.None() || a.Kind == RemedyArm
}

// Exclusive tells whether the arm changes what other arms share.
func (a Arm) Exclusive() bool {
	asked := a.Lab.Kind != nil && a.Lab.Kind.Exclusive
	return asked || anyStep(a.Steps(), func(s Step) bool { return s.Args.Verb().Exclusive })
}

// Steps lists those of every phase.
func (a Arm) Steps() []Step {
	steps := slices.Concat(a.Given, a.When, a.Then)
	if r := a.Remedy; r != nil {
		steps = slices.Concat(steps, r.Before, r.Steps, r.After, r.Then)
	}
	for _, invariant := range a.Invariants {
		steps = append(steps, invariant.Across...)
	}
	return steps
}

// Batch returns the lab's scheduler, slurm or condor, and its settings; or nothing for a kind lab.
func (l Lab) Batch() (scheduler string, spec *BatchLab) {
	switch {
	case l.Slurm != nil:
		return "slurm", l.Slurm
	case l.Condor != nil:
		return "condor", l.Condor
	}
	return "", nil
}

// Settings is what is laid over the lab's own configuration.
func (l *BatchLab) Settings() string {
	if l.ConfigFile == nil {
		return l.Config
	}
	return l.ConfigFile.Text + "\n" + l.Config
}

func (t Thresholds) over(base detect.Thresholds) detect.Thresholds {
	return detect.Thresholds{
		Overdue: t.Overdue.Or(base.Overdue), Pending: t.Pending.Or(base.Pending), Queued: t.Queued.Or(base.Queued),
		Settle: t.Settle.Or(base.Settle), HostFailures: cmp.Or(int(t.HostFailures), base.HostFailures),
	}
}

func given[T any](own, inherited []T) []T {
	if own != nil {
		return own
	}
	return inherited
}

// arms lists the arms in the order in which reports show them.
func (s *Spec) arms() []Arm {
	fault := Arm{
		Name: "fault", Kind: FaultArm, Summary: s.Summary, Lab: s.Lab, Thresholds: s.Thresholds.over(detect.DefaultThresholds()),
		Given: s.Given, When: s.When, Symptom: s.Symptom, Healthy: s.Healthy, Expectations: s.Expectations,
		Recovered: s.Recovered, Harm: s.Harm, Let: s.Let, Detectors: s.Detectors,
		Fault: "fault", Invariants: s.Invariants, StrictFindings: s.StrictFindings, Env: s.Env, Kinds: s.Kinds,
	}
	control := fault
	control.Name, control.Kind, control.Params = "control", ControlArm, s.Control.Params
	control.Summary = cmp.Or(s.Control.Summary, "The same workload, without the cause.")
	control.Expectations = Expectations{Allow: s.Control.Allow, Then: s.Control.Then}

	arms := []Arm{control, fault}
	remedies := fault.withRemedies(s.Remedies)
	for _, v := range s.Variants {
		variant := fault
		variant.Name = string(v.Name)
		variant.Summary = v.Summary
		variant.Params = v.Params
		variant.Given = given(v.Given, s.Given)
		variant.When = given(v.When, s.When)
		variant.Symptom = *cmp.Or(v.Symptom, &s.Symptom)
		variant.Fault = variant.Name
		variant.OnRequest = v.OnRequest
		variant.OwnSymptom = v.Symptom != nil
		variant.Expectations = Expectations{given(v.Findings, s.Findings), given(v.Allow, s.Allow), given(v.Then, s.Then)}
		arms = append(arms, variant)
		remedies = append(remedies, variant.withRemedies(v.Remedies)...)
	}
	arms = append(arms, remedies...)
	for _, p := range s.Preventions {
		prevention := fault
		prevention.Name = string(p.Name)
		prevention.Kind = PreventionArm
		prevention.Summary = p.Summary
		prevention.Params = p.Params
		prevention.Given = slices.Concat(p.Setup, s.Given)
		prevention.Expectations = p.Expectations
		arms = append(arms, prevention)
	}
	for i := range arms {
		arms[i].prune()
	}
	return arms
}

func (a Arm) withRemedies(remedies []Remedy) (arms []Arm) {
	for _, r := range remedies {
		arm := a
		arm.Name = string(r.Name)
		arm.Kind = RemedyArm
		arm.Summary = r.Summary
		arm.Remedy = &r
		arm.Params = Params{}
		maps.Copy(arm.Params, a.Params)
		maps.Copy(arm.Params, r.Params)
		arm.Allow = slices.Concat(a.Allow, r.Allow)
		arm.Then = nil
		arms = append(arms, arm)
	}
	return arms
}

// prune drops the steps that the arm does not take.
func (a *Arm) prune() {
	lists := []*[]Step{&a.Given, &a.When, &a.Then}
	if r := a.Remedy; r != nil {
		lists = append(lists, &r.Before, &r.Steps, &r.After, &r.Then)
		r.Findings = expected(r.Findings)
	}
	a.Findings = expected(a.Findings)
	for _, steps := range lists {
		*steps = taken(*steps, a.Kind != ControlArm)
	}
}

func expected(findings []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.If != nil && !f.If.Holds })
}
