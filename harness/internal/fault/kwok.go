package fault

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/watch"
)

func init() { register(&AddNode{}, &ExitPods{}) }

// AddNode adds one of kwok's nodes, and waits until it is ready. `patch` and `delete` reach it as node/NAME.
type AddNode struct {
	// Nodes are cluster-wide, so put $(arm.id) in it.
	Name   scenario.Name     `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	// 8 unless set.
	GPUs scenario.Count `json:"gpus,omitempty"`
}

func (*AddNode) Verb() scenario.Verb { return scenario.Verb{Name: "addNode", Kwok: true} }

func (a *AddNode) run(ctx context.Context, step *stepRun) error {
	whole := lab.KwokNode(string(a.Name), step.cluster().Namespace(), cmp.Or(int(a.GPUs), 8), a.Labels)
	text, err := json.Marshal(whole)
	if err != nil {
		return err
	}
	var node unstructured.Unstructured
	if err := node.UnmarshalJSON(text); err != nil {
		return err
	}
	// A recipe shows this manifest, and needs none of the empty fields.
	unstructured.RemoveNestedField(node.Object, "status", "nodeInfo")
	unstructured.RemoveNestedField(node.Object, "status", "daemonEndpoints")
	text, err = node.MarshalJSON()
	if err != nil {
		return err
	}
	if err := step.apply(ctx, "", []scenario.Raw{{JSON: text, At: step.At}}); err != nil {
		return err
	}
	return step.await(ctx, fmt.Sprintf("kwok to make %s ready", a.Name), func(o *watch.Observation) bool {
		added := o.Evidence.Node(string(a.Name))
		return added != nil && evidence.NodeReady(added) && len(added.Spec.Taints) == 0
	})
}

// ExitPods ends the programs of running pods on kwok's nodes. The pods must have the restartPolicy Never.
type ExitPods struct {
	// A label selector.
	Pods scenario.Selector `json:"pods"`
	// Only so many of them, oldest first.
	Count scenario.Count `json:"count,omitempty"`
	// 0 unless set.
	ExitCode int `json:"exitCode,omitempty"`
}

func (*ExitPods) Verb() scenario.Verb { return scenario.Verb{Name: "exitPods", Kwok: true} }

func (e *ExitPods) Validate(source scenario.Source) {
	if e.ExitCode > 255 {
		source.Fail("exitCode", errors.New("an exit code is at most 255"))
	}
}

func (e *ExitPods) run(ctx context.Context, step *stepRun) error {
	now, err := step.Watch.Next(ctx)
	if err != nil {
		return err
	}
	pods := slices.DeleteFunc(slices.Clone(now.Evidence.Pods), func(pod *corev1.Pod) bool {
		node := now.Evidence.Node(pod.Spec.NodeName)
		canExit := evidence.PodReady(pod) && pod.Spec.RestartPolicy == corev1.RestartPolicyNever && pod.Annotations[lab.ExitAnnotation] == ""
		return node == nil || !lab.IsKwokNode(node) || !canExit || !e.Pods.Matches(pod.Labels)
	})
	if len(pods) == 0 {
		return fmt.Errorf("%w: no pod with %s and the restartPolicy Never runs on kwok's nodes", errNoTarget, e.Pods)
	}
	for _, pod := range firstOf(pods, e.Count) {
		if err := step.merge(ctx, pod.DeepCopy(), fmt.Sprintf(`{"metadata": {"annotations": {%q: "%d"}}}`, lab.ExitAnnotation, e.ExitCode)); err != nil {
			return err
		}
	}
	return nil
}
