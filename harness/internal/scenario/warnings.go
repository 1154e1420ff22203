package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// A shorter look says nothing of a scheduler, whose own loops take seconds.
const (
	shortestStay     = Duration(time.Second)
	shortestRecovery = Duration(5 * time.Second)
)

// Warnings lists the checks that cannot fail, and so prove nothing. The scenario runs all the same.
func (doc *Document) Warnings() []error {
	var w warnings
	for _, arm := range doc.Arms {
		w.checkSymptom(arm, doc.Arms[1])
		w.checkHealthy(arm)
		w.checkSteps(arm.Then)
		w.checkRemedy(arm)
		for _, invariant := range arm.Invariants {
			w.checkNotConstant("the invariant "+string(invariant.Name), cmp.Or(invariant.Always, invariant.AtRest))
		}
		if arm.Kind == PreventionArm && len(arm.Given) == len(doc.Arms[1].Given) && !doc.changes(arm.Params) {
			w.add(arm.Healthy.Until.At, fmt.Sprintf("the prevention %q is the same as the fault arm; give its params other values", arm.Name))
		}
	}
	return w
}

// changes tells whether an arm's parameters differ from the scenario's.
func (doc *Document) changes(own Params) bool {
	values := doc.Params()
	return slices.ContainsFunc(own.names(), func(name string) bool { return own[name].Text != values[name] })
}

type warnings []error

// add keeps one of each, since arms share most of their checks.
func (w *warnings) add(at Place, problem string) {
	warning := &yamlfile.Error{Place: at, Err: errors.New(problem)}
	if !slices.ContainsFunc(*w, func(known error) bool { return known.Error() == warning.Error() }) {
		*w = append(*w, warning)
	}
}

// checkNotConstant tells whether the test, if there is one, depends on the lab.
func (w *warnings) checkNotConstant(what string, test *Test) bool {
	if test == nil || test.Expr == nil {
		return false
	}
	if test.Constant() {
		w.add(test.At, what+" has the same value whatever happens in the lab; make it read the lab's state")
	}
	return !test.Constant()
}

func (w *warnings) checkCanFail(what string, test *Test) bool {
	if !w.checkNotConstant(what, test) {
		return false
	}
	if test.OnlyAll() {
		w.add(test.At, what+" holds if there is nothing at all, since `all` of an empty list is true; add `size(...) > 0 &&`")
	}
	return !test.OnlyAll()
}

func (w *warnings) checkSymptom(arm, fault Arm) {
	symptom := arm.Symptom
	if !w.checkNotConstant("the symptom", &symptom.When) {
		return
	}
	if symptom.AbsentFor > 0 && symptom.AbsentFor < symptom.For {
		w.add(symptom.When.At, "`absentFor` is shorter than the symptom needs to count, and so promises nothing; remove it")
	}
	if arm.Kind != ControlArm && arm.Kind != PreventionArm {
		return
	}
	redefines := func(name string) bool { return symptom.When.Reads("params." + name) }
	if symptom.When.Source != fault.Symptom.When.Source || slices.ContainsFunc(arm.Params.names(), redefines) {
		w.add(symptom.When.At, fmt.Sprintf("the params of the arm %q change the symptom itself, so its absence there proves nothing; use them only in steps", arm.Name))
	}
}

func (w *warnings) checkHealthy(arm Arm) {
	healthy := &arm.Healthy.Until
	if !w.checkCanFail("`healthy`", healthy) {
		return
	}
	if holds, _ := healthy.Holds(condition.Input{State: idleState(arm.Lab)}); holds {
		w.add(healthy.At, "`healthy` holds in a lab in which nothing has run, and so shows no progress; make it ask for a pod or a job")
	}
}

// idleState is a lab just after its start.
func idleState(lab Lab) *condition.State {
	state := &condition.State{}
	if lab.Kind != nil {
		for i := range int(lab.Kind.Workers) {
			state.Nodes = append(state.Nodes, condition.Node{Name: WorkerName(i), Ready: true, AllocatableGPUs: int(lab.Kind.GPUs.PerNode)})
		}
	}
	if lab.Slurm != nil {
		for i := range int(lab.Slurm.Workers) {
			state.Nodes = append(state.Nodes, condition.Node{Name: WorkerName(i), Ready: true})
			state.SlurmNodes = append(state.SlurmNodes, condition.SlurmNode{Name: WorkerName(i), State: []string{"IDLE"}})
		}
	}
	return state
}

func (w *warnings) checkSteps(then []Step) {
	for step := range AllSteps(then) {
		switch args := step.Args.(type) {
		case *Wait:
			w.checkCanFail("this check", &args.Until)
		case *Stays:
			w.checkCanFail("this check", &args.That)
			if args.For < shortestStay {
				w.add(step.At, "`stays` for less than a second is one look; give it longer, or use `wait`")
			}
		}
	}
}

func (w *warnings) checkRemedy(arm Arm) {
	r := arm.Remedy
	if r == nil {
		return
	}
	w.checkCanFail("`recovered`", &arm.Recovered.Until)
	w.checkNotConstant("`harm`", arm.Harm)
	w.checkCanFail("`because`", r.Because)
	w.checkSteps(r.Then)
	if within := cmp.Or(r.Within, arm.Recovered.Within); r.Outcome == Ineffective && within > 0 && within < shortestRecovery {
		w.add(r.Because.At, fmt.Sprintf("any remedy looks ineffective after %s; give %q a `within` of %s or more", time.Duration(within), r.Name, time.Duration(shortestRecovery)))
	}
}
