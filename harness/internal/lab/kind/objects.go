package kind

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Put applies an object in the sandbox's namespace. A cluster-wide one is made
// to belong to that namespace, so that it goes when the arm ends.
func (s *Sandbox) Put(ctx context.Context, object *unstructured.Unstructured) error {
	namespaced, err := s.API().IsObjectNamespaced(object)
	if err != nil {
		return fmt.Errorf("the cluster has no kind %s in %s: %w", object.GetKind(), object.GetAPIVersion(), err)
	}
	if namespaced {
		object.SetNamespace(s.id)
		return s.API().Put(ctx, object)
	}
	if err := s.checkOwn(ctx, object.DeepCopy()); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: s.id, UID: s.namespace.UID}})
	return s.API().Put(ctx, object)
}

func (s *Sandbox) checkOwn(ctx context.Context, object *unstructured.Unstructured) error {
	if err := s.API().Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	if ownedBy(object, s.namespace) || object.GetNamespace() == s.id || object.GetKind() == "Node" && slices.Contains(s.nodeNames(), object.GetName()) {
		return nil
	}
	return fmt.Errorf("%s/%s is shared with other arms; put $(arm.id) in the name of a cluster-wide object", object.GetKind(), object.GetName())
}

// Object fetches one of the sandbox's own objects.
func (s *Sandbox) Object(ctx context.Context, kind, name string) (*unstructured.Unstructured, error) {
	object, err := s.API().Refer(kind, s.id, name)
	if err != nil {
		return nil, err
	}
	return object, s.checkOwn(ctx, object)
}
