package kind

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/util/await"
)

// Put makes a cluster-wide object belong to the arm's namespace, so that it goes when the arm ends.
func (s *Sandbox) Put(ctx context.Context, object *unstructured.Unstructured) error {
	namespaced, err := s.API().IsObjectNamespaced(object)
	if err != nil {
		return fmt.Errorf("the cluster has no kind %s in %s: %w", object.GetKind(), object.GetAPIVersion(), err)
	}
	if namespaced {
		object.SetNamespace(cmp.Or(object.GetNamespace(), s.id))
		if err := s.Claim(ctx, object); err != nil {
			return err
		}
		return s.API().Put(ctx, object)
	}
	object.SetNamespace("")
	existing := object.DeepCopy()
	err = s.API().Get(ctx, client.ObjectKeyFromObject(object), existing)
	if apierrors.IsNotFound(err) || err == nil && ownedBy(existing, s.namespace) {
		object.SetOwnerReferences(s.asOwner())
		err = nil
	} else if err == nil {
		err = s.Claim(ctx, existing)
	}
	if err != nil {
		return err
	}
	if err := s.API().Put(ctx, object); err != nil {
		return err
	}
	if object.GetKind() == "CustomResourceDefinition" {
		return s.awaitServed(ctx, object)
	}
	return nil
}

func (s *Sandbox) asOwner() []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: s.id, UID: s.namespace.UID}}
}

// awaitServed waits for discovery to list the CRD's kind, which it does only after the CRD is established.
func (s *Sandbox) awaitServed(ctx context.Context, crd *unstructured.Unstructured) error {
	return await.Until(ctx, changeTime, crd.GetName()+" to be established", func(context.Context) error {
		_, err := s.API().Refer(crd.GetName(), s.id, "")
		return err
	})
}

// Claim lets an arm that has the whole lab change anything. Wedge cannot undo such a change, so later arms get a new lab.
func (s *Sandbox) Claim(ctx context.Context, object *unstructured.Unstructured) error {
	own, err := s.owns(ctx, object)
	if err != nil || own {
		return err
	}
	name := object.GetKind() + "/" + object.GetName()
	if !s.exclusive {
		return fmt.Errorf("%s is shared with other arms; put $(arm.id) in the name of a cluster-wide object, or set `exclusive: true` under lab.kind", name)
	}
	s.cluster.pool.retire(fmt.Errorf("a step changed %s, which all arms share", name))
	// If this run is killed, the next must not take the lab for a clean one.
	return s.cluster.discard()
}

func (s *Sandbox) owns(ctx context.Context, object *unstructured.Unstructured) (bool, error) {
	switch object.GetNamespace() {
	case s.id:
		return true, nil
	case "":
		isWorker := object.GetKind() == "Node" && slices.Contains(s.nodeNames(), object.GetName())
		return isWorker || ownedBy(object, s.namespace), nil
	}
	var namespace corev1.Namespace
	err := s.API().Get(ctx, client.ObjectKey{Name: object.GetNamespace()}, &namespace)
	return ownedBy(&namespace, s.namespace), err
}
