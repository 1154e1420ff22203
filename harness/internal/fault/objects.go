package fault

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

func init() { register(&Patch{}) }

// The quotes of a key inside a string are escaped, so these match only fields.
var podTimeOuts = regexp.MustCompile(`([{,]\s*"(?:terminationGracePeriodSeconds|timeoutSeconds|periodSeconds)":\s*)(\d+)`)

func (s *stepRun) apply(ctx context.Context, namespace string, objects []scenario.Raw) error {
	for _, raw := range objects {
		text := []byte(timescale.Numbers(string(raw.JSON), podTimeOuts))
		object := &unstructured.Unstructured{}
		err := object.UnmarshalJSON(text)
		if err == nil {
			object.SetNamespace(namespace)
			err = s.cluster().Put(ctx, object)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", raw.At, err)
		}
		s.recordCall(object, history.Call{Method: history.Apply, Body: text})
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

// fetch returns an object that the step may change. An empty namespace is the arm's.
func (s *stepRun) fetch(ctx context.Context, namespace scenario.Name, name scenario.Object) (*unstructured.Unstructured, error) {
	kind, objectName := name.Split()
	object, err := s.api().Refer(kind, cmp.Or(string(namespace), s.cluster().Namespace()), objectName)
	if err != nil {
		return nil, err
	}
	if err := s.api().Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return nil, err
	}
	return object, s.cluster().Claim(ctx, object)
}

func (s *stepRun) fetchItOrWorkload(ctx context.Context, namespace scenario.Name, name scenario.Object, itsWorkload bool) (*unstructured.Unstructured, error) {
	if !itsWorkload {
		return s.fetch(ctx, namespace, name)
	}
	now, err := s.Watch.Next(ctx)
	if err != nil {
		return nil, err
	}
	workload := workloadOf(now, name)
	if workload == nil {
		return nil, fmt.Errorf("%w: %s has no Workload", errNoTarget, name)
	}
	return s.fetch(ctx, "", scenario.Object("workload/"+workload.Name))
}

// merge sends a JSON merge patch.
func (s *stepRun) merge(ctx context.Context, object client.Object, patch string) error {
	if err := s.api().Merge(ctx, object, patch); err != nil {
		return err
	}
	s.recordCall(object, history.Call{Method: history.Patch, Body: []byte(patch)})
	return nil
}

// Patch changes an object with a JSON merge patch.
type Patch struct {
	// Such as `deployment/server`.
	Object scenario.Object `json:"object"`
	// Change Kueue's Workload for that object instead.
	Workload bool         `json:"workload,omitempty"`
	Merge    scenario.Raw `json:"merge"`
	// The arm's own unless set. Another gives the arm the whole lab.
	Namespace scenario.Name `json:"namespace,omitempty"`
	// Such as `scale` or `status`.
	Subresource scenario.Name `json:"subresource,omitempty"`
}

func (p *Patch) Verb() scenario.Verb {
	return scenario.Verb{Name: "patch", Exclusive: p.Namespace != ""}
}

func (p *Patch) run(ctx context.Context, step *stepRun) error {
	object, err := step.fetchItOrWorkload(ctx, p.Namespace, p.Object, p.Workload)
	if err != nil {
		return err
	}
	if p.Subresource == "" {
		return step.merge(ctx, object, string(p.Merge.JSON))
	}
	// The answer may be of another kind, such as Scale, and so goes into a copy.
	patch := client.RawPatch(types.MergePatchType, p.Merge.JSON)
	if err := step.api().SubResource(string(p.Subresource)).Patch(ctx, object.DeepCopy(), patch); err != nil {
		return fmt.Errorf("the subresource %s of %s: %w", p.Subresource, p.Object, err)
	}
	step.recordCall(object, history.Call{Method: history.Patch, Body: p.Merge.JSON, Subresource: string(p.Subresource)})
	return nil
}
