package fault

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

func init() { register(&Patch{}, &Delete{}) }

// The quotes of a key inside a string are escaped, so these match only fields.
var podTimeOuts = regexp.MustCompile(`([{,]\s*"(?:terminationGracePeriodSeconds|timeoutSeconds|periodSeconds)":\s*)(\d+)`)

func (s *stepRun) apply(ctx context.Context, objects []scenario.Raw) error {
	for _, raw := range objects {
		text := []byte(timescale.Numbers(string(raw.JSON), podTimeOuts))
		object := &unstructured.Unstructured{}
		err := object.UnmarshalJSON(text)
		if err == nil {
			err = s.cluster().Put(ctx, object)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", raw.At, err)
		}
		s.recordCall(object, history.Call{Method: "apply", Body: text})
	}
	return nil
}

// recordCall fills in which object a call changed.
func (s *stepRun) recordCall(object client.Object, call history.Call) {
	kind, _ := s.api().GroupVersionKindFor(object) // the API has just taken it
	call.APIVersion, call.Kind = kind.ToAPIVersionAndKind()
	call.Namespace = object.GetNamespace()
	call.Name = object.GetName()
	s.noteEffect()
	s.Record(history.Entry{Call: &call})
}

func (s *stepRun) fetch(ctx context.Context, name scenario.Object) (*unstructured.Unstructured, error) {
	kind, objectName := name.Split()
	return s.cluster().Object(ctx, kind, objectName)
}

// merge sends a JSON merge patch.
func (s *stepRun) merge(ctx context.Context, object client.Object, patch string) error {
	if err := s.api().Merge(ctx, object, patch); err != nil {
		return err
	}
	s.recordCall(object, history.Call{Method: "patch", Body: []byte(patch)})
	return nil
}

// Patch changes an object with a JSON merge patch.
type Patch struct {
	// Such as `deployment/server`.
	Object scenario.Object `json:"object"`
	Merge  scenario.Raw    `json:"merge"`
}

func (*Patch) Verb() scenario.Verb { return scenario.Verb{Name: "patch"} }

func (p *Patch) run(ctx context.Context, step *stepRun) error {
	object, err := step.fetch(ctx, p.Object)
	if err != nil {
		return err
	}
	return step.merge(ctx, object, string(p.Merge.JSON))
}

// Delete removes one object, or pods.
type Delete struct {
	// Such as `configmap/settings`.
	Object scenario.Object   `json:"object,omitempty"`
	Pods   scenario.Selector `json:"pods,omitempty"`
	// With no grace period.
	Force bool `json:"force,omitempty"`
}

func (*Delete) Verb() scenario.Verb { return scenario.Verb{Name: "delete"} }

func (*Delete) Validate(source scenario.Source) { source.ExactlyOne("delete", "object", "pods") }

func (d *Delete) run(ctx context.Context, step *stepRun) error {
	if d.Pods != "" {
		return d.deletePods(ctx, step)
	}
	object, err := step.fetch(ctx, d.Object)
	if err != nil {
		return err
	}
	if object.GetKind() == "Node" {
		return errors.New("later arms need the node; use killNode to take it away")
	}
	options := []client.DeleteOption{client.PropagationPolicy(metav1.DeletePropagationBackground)}
	if d.Force {
		options = append(options, client.GracePeriodSeconds(0))
	}
	if err := step.api().Delete(ctx, object, options...); err != nil {
		return err
	}
	step.recordCall(object, history.Call{Method: "delete", Force: d.Force})
	return nil
}

func (d *Delete) deletePods(ctx context.Context, step *stepRun) error {
	pods, err := step.listPods(ctx, d.Pods)
	if err == nil && len(pods) == 0 {
		return fmt.Errorf("%w: no pod matches %q", errNoTarget, d.Pods)
	}
	for _, pod := range pods {
		if err := step.api().DeletePod(ctx, &pod, d.Force); err != nil {
			return err
		}
		step.recordCall(&pod, history.Call{Method: "delete", Force: d.Force})
	}
	return err
}
