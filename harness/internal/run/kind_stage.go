package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/harness/internal/watch/plugin"
)

type kindStage struct{ *lab.Site }

func (s kindStage) runner() *fault.Runner {
	return &fault.Runner{Hosts: s, Site: s.Site, Place: plugin.Place{Nodes: s.NodeNames(), Node: s.Node, Kubeconfig: s.Kubeconfig(), Namespace: s.ID}}
}

func (s kindStage) observe(ctx context.Context, dir string, record history.Recorder) (watch.Config, func(), error) {
	scope := collect.Scope{
		Namespace: s.ID, NodeLabels: labels.Set{lab.PoolLabel: s.ID}, Nodes: map[string]collect.FactSource{},
		LogDir: filepath.Join(dir, "logs"),
		OnObject: func(object client.Object, deleted bool) {
			content, _ := json.Marshal(object) // every API type has a JSON form
			record(history.Entry{Object: &history.Object{Kind: reflect.TypeOf(object).Elem().Name(), Name: object.GetName(), Deleted: deleted, Content: content}})
		},
		OnFacts: func(node string, facts nodefacts.Facts) {
			record(history.Entry{Facts: &history.Facts{Node: node, Facts: facts}})
		},
	}
	for _, node := range s.Nodes {
		scope.Nodes[node.Name] = node
	}
	collector, err := collect.Start(ctx, s.Kube, scope)
	return watch.Config{Snapshot: func() (*evidence.Set, error) {
		ev, err := collector.Snapshot()
		if err == nil {
			err = s.checkNodes(ev)
		}
		return ev, err
	}}, collector.Stop, err
}

// checkNodes ends an arm whose node fails of its own accord, since that is not the experiment that was asked for.
func (s kindStage) checkNodes(ev *evidence.Set) error {
	for _, node := range s.Nodes {
		if !node.Disturbed() && !evidence.NodeReady(ev.Node(node.Name)) {
			return fmt.Errorf("%s stopped reporting, and no step had touched it; if the host is busy, use fewer --workers", node.Name)
		}
	}
	return nil
}

// treat plans from evidence gathered just now.
func (s kindStage) treat(ctx context.Context, x *experiment, r remedy.Remedy, subject string, tried *attempt) error {
	now, err := x.Watch.Next(ctx)
	if err != nil {
		return err
	}
	plan, err := r.Plan(now.Evidence, subject)
	if refusal, ok := errors.AsType[*remedy.Refusal](err); ok {
		x.noteRefusal(tried, subject, refusal.Reason)
		return nil
	}
	if err != nil || len(plan.Actions) == 0 {
		return err
	}
	if err := x.notePlan(tried, plan); err != nil {
		return err
	}
	for _, action := range plan.Actions {
		x.Record(history.Entry{Action: action.Description})
		if err := action.Do(ctx, s.Site); err != nil {
			return fmt.Errorf("%s could not %s: %w", r.ID, action.Description, err)
		}
	}
	_, done, err := x.Watch.Until(ctx, timescale.Of(scenario.DefaultWait), 0, func(o *watch.Observation) (bool, error) { return plan.Done(o.Evidence), nil })
	if err != nil || done {
		return err
	}
	return x.check(false, r.ID+" verifies its effect on "+subject, plan.Check, fmt.Sprintf("not so after %s", timescale.Of(scenario.DefaultWait)))
}
