package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

func init() { register(&Delete{}) }

// Delete removes one object, or those that selectors choose. It is an error if there is none. Give one of object, pods and kind.
type Delete struct {
	// Such as `configmap/settings`.
	Object scenario.Object `json:"object,omitempty"`
	// With object: delete Kueue's Workload for it instead.
	Workload bool `json:"workload,omitempty"`
	// A label selector for pods.
	Pods scenario.Selector `json:"pods,omitempty"`
	// As kubectl takes it, such as `workloads`. It needs labels or fields.
	Kind   string            `json:"kind,omitempty"`
	Labels scenario.Selector `json:"labels,omitempty"`
	// A field selector, such as `status.phase=Failed`, for pods or kind.
	Fields scenario.FieldSelector `json:"fields,omitempty"`
	// The arm's own unless set. Another gives the arm the whole lab.
	Namespace scenario.Name `json:"namespace,omitempty"`
	// With pods or kind: only so many of them, in the order of their names.
	Count scenario.Count `json:"count,omitempty"`
	// With no grace period.
	Force bool `json:"force,omitempty"`
	// What becomes of its dependents. Background unless set.
	Propagation Propagation `json:"propagation,omitempty"`
}

// A Propagation is one of Kubernetes' policies for a deletion.
type Propagation string

func (Propagation) Choices() (string, []string) {
	return "propagation policy", []string{"Background", "Foreground", "Orphan"}
}

func (d *Delete) Verb() scenario.Verb {
	return scenario.Verb{Name: "delete", Exclusive: d.Namespace != ""}
}

func (d *Delete) Validate(source scenario.Source) {
	given := source.ExactlyOne("delete", "object", "pods", "kind")
	switch {
	case given == "kind" && d.Labels == "" && d.Fields == "":
		source.Fail("kind", errors.New("say which of them to delete, with `labels` or `fields`"))
	case given != "kind" && d.Labels != "":
		source.Fail("labels", errors.New("`labels` goes with `kind`; remove it"))
	case given != "object" && d.Workload:
		source.Fail("workload", errors.New("`workload` goes with `object`; remove it"))
	case given == "object" && d.Fields != "":
		source.Fail("fields", errors.New("`fields` goes with `pods` or `kind`; remove it"))
	}
}

func (d *Delete) run(ctx context.Context, step *stepRun) error {
	objects, err := d.choose(ctx, step)
	if err != nil {
		return err
	}
	options := []client.DeleteOption{client.PropagationPolicy(cmp.Or(metav1.DeletionPropagation(d.Propagation), metav1.DeletePropagationBackground))}
	if d.Force {
		options = append(options, client.GracePeriodSeconds(0))
	}
	for _, object := range objects {
		if object.GetKind() == "Node" && !lab.IsKwokNode(object) {
			return errors.New("later arms need the node; use killNode to take it away")
		}
		// One of several may have gone meanwhile, with its owner or with the others.
		if err := step.api().Delete(ctx, object, options...); client.IgnoreNotFound(err) != nil {
			return err
		}
		step.recordCall(object, history.Call{Method: history.Delete, Force: d.Force, Propagation: string(d.Propagation)})
	}
	return nil
}

func (d *Delete) choose(ctx context.Context, step *stepRun) ([]*unstructured.Unstructured, error) {
	if d.Object != "" {
		object, err := step.fetchItOrWorkload(ctx, d.Namespace, d.Object, d.Workload)
		return []*unstructured.Unstructured{object}, err
	}
	sample, err := step.api().Refer(strings.ToLower(cmp.Or(d.Kind, "pods")), cmp.Or(string(d.Namespace), step.cluster().Namespace()), "")
	if err != nil {
		return nil, err
	}
	byLabels, labelsErr := labels.Parse(string(d.Pods + d.Labels))
	byFields, fieldsErr := fields.ParseSelector(string(d.Fields))
	if err := errors.Join(labelsErr, fieldsErr); err != nil {
		return nil, err
	}
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(sample.GroupVersionKind())
	if err := step.api().List(ctx, &list, &client.ListOptions{Namespace: sample.GetNamespace(), LabelSelector: byLabels, FieldSelector: byFields}); err != nil {
		return nil, err
	}
	if len(list.Items) == 0 {
		return nil, fmt.Errorf("%w: no %s matches %q", errNoTarget, strings.ToLower(sample.GetKind()), strings.TrimSpace(fmt.Sprint(d.Pods+d.Labels, " ", d.Fields)))
	}
	var objects []*unstructured.Unstructured
	for _, object := range firstOf(list.Items, d.Count) {
		if err := step.cluster().Claim(ctx, &object); err != nil {
			return nil, err
		}
		objects = append(objects, &object)
	}
	return objects, nil
}

// firstOf returns all the items if count is not set.
func firstOf[T any](items []T, count scenario.Count) []T {
	return items[:min(len(items), cmp.Or(int(count), len(items)))]
}
