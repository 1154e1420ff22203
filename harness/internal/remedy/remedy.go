// Package remedy plans remediations. Like a detector, a remedy knows only the
// evidence. A plan is data, which can be printed; package apply carries it out.
package remedy

import (
	"slices"

	"github.com/wedge/wedge/harness/internal/detect"
)

// A Remedy makes plans of one sort.
type Remedy struct {
	ID, Summary string
	// Risk is low, medium or high. A plan may be riskier, and then says so.
	Risk string
	// Finding is the id of the findings that it acts on, or empty if it must be aimed.
	Finding string
	// Cause narrows Finding, if set.
	Cause string
	// Slurm's remedies are the steps of one escalation, which NextForSlurm plans. Naming one allows the less risky ones.
	Slurm bool
	plan  planner
}

type planner func(in detect.Input, subject string) (Plan, error)

// A Refusal is a precondition that does not hold.
type Refusal struct {
	Reason string
	// NodeUnread is set if the remedy needs a reading of the node, and has none.
	NodeUnread bool
}

func (r *Refusal) Error() string { return r.Reason }

func refuse(reason string) (Plan, error) { return Plan{}, &Refusal{Reason: reason} }

func refuseUnread(reason string) (Plan, error) {
	return Plan{}, &Refusal{Reason: reason, NodeUnread: true}
}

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

// MustBeAimed tells whether only a person can choose the remedy's subject.
func (r Remedy) MustBeAimed() bool { return r.Finding == "" }

// IsFor tells whether the remedy acts on such a finding.
func (r Remedy) IsFor(f detect.Finding) bool {
	return f.ID == r.Finding && (r.Cause == "" || f.Cause == r.Cause)
}

// Subjects lists what the remedy would act on, given these findings.
func (r Remedy) Subjects(findings []detect.Finding) (subjects []string) {
	for _, f := range findings {
		if r.IsFor(f) && !slices.Contains(subjects, f.Subject) {
			subjects = append(subjects, f.Subject)
		}
	}
	return subjects
}

// Plan returns what the remedy would do, or a *Refusal. Where there is nothing left to do, the plan has no actions.
func (r Remedy) Plan(in detect.Input, subject string) (Plan, error) {
	plan, err := r.plan(in, subject)
	plan.Remedy = r.ID
	plan.Subject = subject
	if plan.Risk == "" {
		plan.Risk = r.Risk
	}
	if plan.Done == nil {
		plan.Done = func(detect.Input) bool { return true }
	}
	return plan, err
}
