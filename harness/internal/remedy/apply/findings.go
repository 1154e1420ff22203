package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/remedy"
)

// A Selection narrows what Remediate does. With none, each finding gets the remedy that it suggests.
type Selection struct {
	// Nodes, if set, are the only ones to act on.
	Nodes []string
	// Remedy, if set, is the only one to use: on Subjects, or else on the findings that it is for.
	Remedy   *remedy.Remedy
	Subjects []string
}

// A SelectionError is the user's mistake, not the cluster's.
type SelectionError struct{ error }

// A job is a remedy for a subject.
type job struct {
	remedy  remedy.Remedy
	subject string
	// findings are those that called for it. There are none if the user or an unfinished run did.
	findings []detect.Finding
}

// Remediate plans for each finding, and for each cordon that an earlier run has left.
// Unless one remedy is selected, the findings that have none get a step too.
func (k *Kubernetes) Remediate(ctx context.Context, selection Selection) ([]remedy.Step, error) {
	e := k.executor()
	if err := e.refresh(ctx); err != nil {
		return nil, err
	}
	if err := selection.check(e.latest); err != nil {
		return nil, SelectionError{err}
	}
	findings := slices.DeleteFunc(detect.Run(e.latest), func(f detect.Finding) bool { return !selection.coversFinding(e.latest, f) })
	jobs := selection.jobs(e.latest, findings)
	steps, err := k.runJobs(ctx, e, jobs)
	if err != nil || selection.Remedy != nil {
		return steps, err
	}
	for _, f := range stillThere(e.latest, findings) {
		hasJob := slices.ContainsFunc(jobs, func(j job) bool { return j.subject == f.Subject || includes(j.findings, f) })
		if !hasJob {
			steps = append(steps, noRemedy(f))
		}
	}
	return steps, nil
}

func (k *Kubernetes) runJobs(ctx context.Context, e *executor, jobs []job) ([]remedy.Step, error) {
	var steps []remedy.Step
	for i, j := range jobs {
		step, err := e.run(ctx, j.subject, k.planner(j.remedy, j.subject))
		if step.Status == remedy.Unneeded && len(j.findings) > 0 {
			remaining := stillThere(e.latest, j.findings)
			if len(remaining) == 0 {
				continue
			}
			step.Status = remedy.Refused
			step.Reason += ", and yet " + remaining[0].Summary
		}
		steps = append(steps, step)
		// What went wrong on one node may on the next.
		if err != nil || step.Status == remedy.Failed {
			for _, j := range jobs[i+1:] {
				steps = append(steps, remedy.Step{Subject: j.subject, Status: remedy.Withheld, Reason: j.remedy.ID + " was not tried, since the run had stopped"})
			}
			return steps, err
		}
	}
	return steps, nil
}

func includes(findings []detect.Finding, wanted detect.Finding) bool {
	return slices.ContainsFunc(findings, func(f detect.Finding) bool { return f.ID == wanted.ID && f.Subject == wanted.Subject })
}

func stillThere(in detect.Input, findings []detect.Finding) []detect.Finding {
	now := detect.Run(in)
	return slices.DeleteFunc(slices.Clone(findings), func(f detect.Finding) bool { return !includes(now, f) })
}

func (s Selection) jobs(in detect.Input, findings []detect.Finding) []job {
	var jobs []job
	add := func(chosen remedy.Remedy, subject string, findings ...detect.Finding) {
		i := slices.IndexFunc(jobs, func(j job) bool { return j.remedy.ID == chosen.ID && wholeOf(j.subject) == wholeOf(subject) })
		if i < 0 {
			jobs = append(jobs, job{chosen, subject, findings})
		} else {
			jobs[i].findings = append(jobs[i].findings, findings...)
		}
	}
	for _, subject := range s.Subjects {
		add(*s.Remedy, subject)
	}
	if len(s.Subjects) > 0 {
		return jobs
	}
	for _, f := range findings {
		if chosen, found := s.remedyFor(f); found {
			add(chosen, f.Subject, f)
		}
	}
	// The finding behind one of our cordons may have gone.
	for _, node := range in.Nodes {
		mark, _ := evidence.CordonMarkOf(node)
		chosen, known := remedy.Named(mark.Remedy)
		selected := s.Remedy == nil || s.Remedy.ID == chosen.ID
		if known && selected && s.covers(append(nodesOf(in, mark.Subject), node.Name)) {
			add(chosen, mark.Subject)
		}
	}
	return jobs
}

func (s Selection) remedyFor(f detect.Finding) (remedy.Remedy, bool) {
	if s.Remedy == nil {
		suggested, known := remedy.Named(f.Remedy)
		return suggested, known && !suggested.MustBeAimed()
	}
	return *s.Remedy, s.Remedy.IsFor(f)
}

// wholeOf gives a GPU's node, since one plan is for all of a node's GPUs. Any other subject stands for itself.
func wholeOf(subject string) string {
	rest, isGPU := strings.CutPrefix(subject, "gpu/")
	if !isGPU {
		return subject
	}
	node, _, _ := strings.Cut(rest, "/")
	return "node/" + node
}

// nodesOf lists the nodes that a subject is on. It has none for a subject that the evidence lacks.
func nodesOf(in detect.Input, subject string) []string {
	kind, name, _ := strings.Cut(wholeOf(subject), "/")
	switch {
	case kind == "host" && name != "":
		return detect.NodesOnHost(in.Set, name)
	case kind == "node" && in.Node(name) != nil:
		return []string{name}
	}
	for _, pod := range in.Pods {
		if detect.Subject("pod", pod) == subject {
			return []string{pod.Spec.NodeName}
		}
	}
	return nil
}

func (s Selection) covers(nodes []string) bool {
	if len(s.Nodes) == 0 {
		return true
	}
	return len(nodes) > 0 && !slices.ContainsFunc(nodes, func(node string) bool { return !slices.Contains(s.Nodes, node) })
}

func (s Selection) coversFinding(in detect.Input, f detect.Finding) bool {
	nodes := nodesOf(in, f.Subject)
	if len(nodes) == 0 {
		nodes = []string{f.Details["node"]}
	}
	return s.covers(nodes)
}

// check keeps a misspelt name from passing for a healthy cluster.
func (s Selection) check(in detect.Input) error {
	for _, name := range s.Nodes {
		if len(in.Nodes) > 0 && in.Node(name) == nil {
			return fmt.Errorf("--nodes: the cluster has no node %q; `kubectl get nodes` lists them", name)
		}
	}
	for _, subject := range s.Subjects {
		nodes := nodesOf(in, subject)
		for _, node := range in.Nodes {
			if mark, marked := evidence.CordonMarkOf(node); marked && mark.Subject == subject {
				nodes = append(nodes, node.Name)
			}
		}
		if len(nodes) == 0 {
			return fmt.Errorf("--subject: the cluster has no %q; write pod/NAMESPACE/NAME, node/NAME or host/NAME", subject)
		}
		if !s.covers(nodes) {
			return fmt.Errorf("--subject: %s is outside --nodes", subject)
		}
	}
	return nil
}
