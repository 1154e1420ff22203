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
)

// The quotes of a key inside a string are escaped, so these match only fields.
var podTimeOuts = regexp.MustCompile(`([{,]\s*"(?:terminationGracePeriodSeconds|timeoutSeconds|periodSeconds)":\s*)(\d+)`)

func (r *Runner) apply(ctx context.Context, objects []scenario.Raw) error {
	for _, raw := range objects {
		object := &unstructured.Unstructured{}
		err := object.UnmarshalJSON([]byte(timescale.Numbers(string(raw.JSON), podTimeOuts)))
		if err == nil {
			err = r.Site.Put(ctx, object)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", raw.At, err)
		}
	}
	return nil
}

func (r *Runner) fetch(ctx context.Context, name scenario.Object) (*unstructured.Unstructured, error) {
	kind, objectName := name.Split()
	return r.Site.Object(ctx, kind, objectName)
}

func (r *Runner) patch(ctx context.Context, name scenario.Object, patch string) error {
	object, err := r.fetch(ctx, name)
	if err != nil {
		return err
	}
	return r.Site.Kube.Merge(ctx, object, patch)
}

func (r *Runner) delete(ctx context.Context, d *scenario.Delete) error {
	if d.Pods != "" {
		pods, err := r.listPods(ctx, d.Pods)
		if err == nil && len(pods) == 0 {
			return fmt.Errorf("no pod matches %q", d.Pods)
		}
		for _, pod := range pods {
			err = errors.Join(err, r.Site.DeletePod(ctx, &pod, d.Force))
		}
		return err
	}
	object, err := r.fetch(ctx, d.Object)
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
	return r.Site.Kube.Delete(ctx, object, options...)
}
