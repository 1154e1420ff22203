// Package apply carries out remedies' plans. Labs, Kubernetes clusters and Slurm clusters all go
// through one loop: plan from fresh evidence, check every precondition, record, act, and verify.
//
// A lab uses it like this:
//
//	k := apply.Kubernetes{
//		API:   api,
//		Read:  nextObservation, // func(ctx) (detect.Input, error), never older than the call
//		Nodes: labNodes,        // its methods use docker exec
//		Hooks: map[string]apply.Hook{remedy.RebootHook: reboot, remedy.RecreateHook: recreate}, // args[0] is the node
//		Drain: apply.DrainOptions{Namespace: armID, Force: true, DeleteEmptyDirData: true},
//
//		NodeStatusEvery: nodeStatusEvery,
//		Policy: apply.Policy{Apply: true, MaxRisk: "high", Timeout: time.Minute, Journal: func(e apply.Entry) error {
//			// One of e.Plan, e.Action and e.Step is set.
//		}},
//	}
//	step, err := k.Run(ctx, chosen, "gpu/worker-1/3")
//
// The step is Done, Unneeded, Refused, Withheld or Failed. A failed one is Unverified if its actions
// worked and its check did not come to hold. An error means that Read or Journal failed.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/util/await"
)

// DefaultTimeout is a Policy's, on Kubernetes.
const DefaultTimeout = 5 * time.Minute

const (
	verifyEvery = time.Second
	// How long we try to find out what state a plan has left.
	stateTime = 10 * time.Second
)

// Policy is how far a remediation may go.
type Policy struct {
	// Apply is set to act. Without it, plans are only made and checked.
	Apply   bool
	MaxRisk string
	// MaxNodes, if set, caps the nodes that one run touches.
	MaxNodes int
	// Timeout, if set, bounds each wait: for a drain, a device plugin or a plan's check. The time scale stretches it.
	Timeout time.Duration
	// Journal, if set, hears of what is applied. What cannot be recorded is not done.
	Journal func(Entry) error
}

// An Entry has one of: a plan that is about to begin, an action that is about to begin, and what became of a plan.
type Entry struct {
	Subject string
	Plan    *remedy.Plan
	Action  *remedy.Action
	Step    *remedy.Step
}

// A scheduler is what differs between Kubernetes and Slurm.
type scheduler interface {
	read(ctx context.Context) (detect.Input, error)
	// prepare checks what the evidence cannot show, and completes the plan. It changes nothing.
	prepare(ctx context.Context, in detect.Input, plan *remedy.Plan) error
	do(ctx context.Context, action remedy.Action) error
	// state describes what the plan has left behind.
	state(ctx context.Context, plan remedy.Plan, failed bool) []string
}

// A missingFlag is an error of prepare that withholds the plan, where any other refuses it.
type missingFlag string

func (flag missingFlag) Error() string { return "it needs " + string(flag) }

type planner func(detect.Input) (remedy.Plan, error)

// An executor is one run of the loop, over any number of subjects.
type executor struct {
	Policy
	scheduler scheduler
	// latest is the last evidence that was read. It is empty at first.
	latest  detect.Input
	touched []string
}

func (e *executor) refresh(ctx context.Context) error {
	in, err := e.scheduler.read(ctx)
	if err == nil {
		e.latest = in
	}
	return err
}

// run plans for one subject. If the policy allows, it carries out a plan that is made from evidence gathered just before.
func (e *executor) run(ctx context.Context, subject string, plan planner) (remedy.Step, error) {
	var step remedy.Step
	if e.latest.Set != nil {
		step = e.consider(ctx, subject, plan)
	}
	if e.latest.Set == nil || e.Apply && step.Status == remedy.Planned {
		if err := e.refresh(ctx); err != nil {
			return remedy.Step{Subject: subject, Status: remedy.Refused, Reason: "the cluster could not be read"}, err
		}
		step = e.consider(ctx, subject, plan)
	}
	if step.Status != remedy.Planned {
		return step, nil
	}
	e.touched = e.touchedWith(*step.Plan)
	if !e.Apply {
		return step, nil
	}
	if err := e.record(Entry{Subject: subject, Plan: step.Plan}); err != nil {
		return remedy.Step{Subject: subject, Status: remedy.Refused, Reason: "the plan could not be recorded"}, err
	}
	e.carryOut(ctx, &step)
	return step, e.record(Entry{Subject: subject, Step: &step})
}

// consider plans from the latest evidence, and decides whether the plan may go ahead.
func (e *executor) consider(ctx context.Context, subject string, makePlan planner) remedy.Step {
	plan, err := makePlan(e.latest)
	if err != nil {
		return remedy.Step{Subject: subject, Status: remedy.Refused, Reason: err.Error()}
	}
	if len(plan.Actions) == 0 {
		return remedy.Step{Subject: subject, Status: remedy.Unneeded, Reason: plan.Remedy + " finds nothing to do"}
	}
	unprepared := e.scheduler.prepare(ctx, e.latest, &plan)
	_, lacksFlag := errors.AsType[missingFlag](unprepared)
	step := remedy.Step{Subject: subject, Status: remedy.Withheld, Plan: &plan}
	switch {
	case plan.Exceeds(e.MaxRisk):
		step.Reason = errors.Join(missingFlag("--max-risk "+plan.Risk), unprepared).Error()
	case lacksFlag:
		step.Reason = unprepared.Error()
	case unprepared != nil:
		step.Status = remedy.Refused
		step.Reason = unprepared.Error()
	case e.MaxNodes > 0 && len(e.touchedWith(plan)) > e.MaxNodes:
		step.Reason = fmt.Sprintf("it would touch more than --max-nodes %d", e.MaxNodes)
	default:
		step.Status = remedy.Planned
	}
	return step
}

func (e *executor) touchedWith(plan remedy.Plan) []string {
	nodes := slices.Concat(e.touched, plan.Nodes())
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// A task is one of a plan's actions, or its check.
type task struct {
	description string
	do          func(context.Context) error
}

func (e *executor) tasksOf(plan remedy.Plan) []task {
	var tasks []task
	for _, action := range plan.Actions {
		tasks = append(tasks, task{action.Description, func(ctx context.Context) error {
			if err := e.record(Entry{Subject: plan.Subject, Action: &action}); err != nil {
				return err
			}
			return e.scheduler.do(ctx, action)
		}})
	}
	check := task{"verify that " + plan.Check, func(ctx context.Context) error { return e.verify(ctx, plan) }}
	return slices.Insert(tasks, plan.BeforeCheck(), check)
}

// carryOut stops at the first task that fails. It undoes nothing, since a node that is not known to be well must stay cordoned.
func (e *executor) carryOut(ctx context.Context, step *remedy.Step) {
	step.Status = remedy.Done
	tasks := e.tasksOf(*step.Plan)
	for i, task := range tasks {
		err := context.Cause(ctx)
		if err == nil {
			err = task.do(ctx)
		}
		if err == nil {
			continue
		}
		step.Status = remedy.Failed
		step.Reason = fmt.Sprintf("could not %s, and stopped there: %v", task.description, err)
		if ctx.Err() != nil {
			step.Reason = "it was interrupted before it could " + task.description
		}
		step.Unverified = errors.Is(err, errCheckFails)
		step.State = progress(tasks, i)
		break
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stateTime)
	defer cancel()
	step.State = append(step.State, e.scheduler.state(ctx, *step.Plan, step.Status == remedy.Failed)...)
}

func progress(tasks []task, stoppedAt int) []string {
	var lines []string
	for i, task := range tasks {
		switch {
		case i < stoppedAt:
			lines = append(lines, "done: "+task.description)
		case i == stoppedAt:
			lines = append(lines, "not finished: "+task.description)
		default:
			lines = append(lines, "not begun: "+task.description)
		}
	}
	return lines
}

var errCheckFails = errors.New("not so")

func (e *executor) verify(ctx context.Context, plan remedy.Plan) error {
	return await.Every(ctx, verifyEvery, cmp.Or(e.Timeout, DefaultTimeout), "the check", func(ctx context.Context) error {
		if err := e.refresh(ctx); err != nil {
			return err
		}
		if !plan.Done(e.latest) {
			return errCheckFails
		}
		return nil
	})
}

func (e *executor) record(entry Entry) error {
	if e.Journal == nil {
		return nil
	}
	if err := e.Journal(entry); err != nil {
		return fmt.Errorf("writing the record: %w", err)
	}
	return nil
}

// noRemedy is the step for a finding that is left to a person.
func noRemedy(f detect.Finding) remedy.Step {
	reason := fmt.Sprintf("Wedge has no remedy for %s (%s): %s", f.ID, f.Cause, f.Summary)
	if suggested, known := remedy.Named(f.Remedy); known && suggested.MustBeAimed() {
		reason = fmt.Sprintf("%s; Wedge cannot tell which pods to act on, so give --remedy %s --subject pod/NAMESPACE/NAME", f.Summary, suggested.ID)
	}
	if f.Next != "" {
		reason += "; next: " + f.Next
	}
	return remedy.Step{Subject: f.Subject, Status: remedy.NoRemedy, Finding: f.ID, Reason: reason}
}

// Well tells whether the steps have left nothing to do.
func Well(steps []remedy.Step) bool {
	for i, step := range steps {
		// Slurm's escalation answers a failure with a riskier plan.
		escalated := step.Status == remedy.Failed && i+1 < len(steps) && steps[i+1].Subject == step.Subject
		if step.Status != remedy.Done && step.Status != remedy.Unneeded && !escalated {
			return false
		}
	}
	return true
}
