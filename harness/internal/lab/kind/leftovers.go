package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// Controllers get this long to remove their own finalizers from an arm's objects.
const finalizerTime = 10 * time.Second

// awaitObjectsGone returns once the namespace has gone, and all that belongs to it. It removes the finalizers
// that keep them: the incident itself may be a controller that never lets go.
func (l *Lab) awaitObjectsGone(ctx context.Context, namespace *corev1.Namespace) error {
	start := time.Now()
	return await.Every(ctx, 500*time.Millisecond, changeTime, "the objects of "+namespace.Name+" to go", func(ctx context.Context) error {
		overdue := time.Since(start) > timescale.Of(finalizerTime)
		if err := l.finalizeNamespace(ctx, namespace.Name, overdue); err != nil {
			return err
		}
		owned, err := l.listAll(ctx, false, "")
		if err != nil {
			return err
		}
		owned = slices.DeleteFunc(owned, func(object metav1.PartialObjectMetadata) bool { return !ownedBy(&object, namespace) })
		return l.deleteAll(ctx, owned, overdue)
	})
}

// finalizeNamespace returns nil once the namespace has gone. It does the work of the namespace controller,
// which would first wait for 5 s.
func (l *Lab) finalizeNamespace(ctx context.Context, name string, overdue bool) error {
	namespaces := l.Kube.Core.CoreV1().Namespaces()
	namespace, err := namespaces.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if namespace.DeletionTimestamp == nil {
		return errors.New("the namespace is not terminating")
	}
	contents, err := l.listAll(ctx, true, name)
	if err != nil {
		return err
	}
	if err := l.deleteAll(ctx, contents, overdue); err != nil {
		return err
	}
	if err := l.Kube.DeleteAllOf(ctx, &corev1.Event{}, client.InNamespace(name)); err != nil {
		return err
	}
	namespace.Spec.Finalizers = nil
	if _, err := namespaces.Finalize(ctx, namespace, metav1.UpdateOptions{}); client.IgnoreNotFound(err) != nil {
		return err
	}
	if _, err := namespaces.Get(ctx, name, metav1.GetOptions{}); err != nil {
		return client.IgnoreNotFound(err)
	}
	return errors.New("the namespace is still there")
}

// deleteAll returns an error that names each object, since only a later look can tell that it has gone.
func (l *Lab) deleteAll(ctx context.Context, objects []metav1.PartialObjectMetadata, overdue bool) (err error) {
	for _, object := range objects {
		err = errors.Join(err, fmt.Errorf("%s/%s is still there", object.Kind, object.Name))
		if object.DeletionTimestamp == nil {
			deleted := l.Kube.Delete(ctx, &object, client.PropagationPolicy(metav1.DeletePropagationBackground))
			err = errors.Join(err, client.IgnoreNotFound(deleted))
		} else if overdue && object.Kind != "Namespace" {
			err = errors.Join(err, client.IgnoreNotFound(l.Kube.Merge(ctx, &object, `{"metadata": {"finalizers": null}}`)))
		}
	}
	return err
}

// listAll lists every kind that is namespaced, or every kind that is not. An empty namespace stands for all.
func (l *Lab) listAll(ctx context.Context, namespaced bool, namespace string) (objects []metav1.PartialObjectMetadata, err error) {
	groups, err := l.Kube.Core.Discovery().ServerPreferredResources()
	if err != nil {
		return nil, err
	}
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, groups) {
		for _, served := range group.APIResources {
			if served.Namespaced != namespaced || served.Kind == "Event" {
				continue
			}
			var list metav1.PartialObjectMetadataList
			list.SetGroupVersionKind(schema.FromAPIVersionAndKind(group.GroupVersion, served.Kind+"List"))
			if err := l.Kube.List(ctx, &list, client.InNamespace(namespace)); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			for _, object := range list.Items {
				object.TypeMeta = metav1.TypeMeta{APIVersion: group.GroupVersion, Kind: served.Kind}
				objects = append(objects, object)
			}
		}
	}
	return objects, nil
}

// RemoveLeftovers does in one pass, for all the arms that have been swept, what awaitObjectsGone does for one.
// It removes the finalizers of those objects that were deleted longer ago than patience.
func (l *Lab) RemoveLeftovers(ctx context.Context, patience time.Duration) error {
	inside, insideErr := l.listAll(ctx, true, "")
	outside, outsideErr := l.listAll(ctx, false, "")
	// Arms start meanwhile. Only a list of namespaces that is the last of all has the namespace of every new object.
	var namespaces corev1.NamespaceList
	err := errors.Join(insideErr, outsideErr, l.Kube.List(ctx, &namespaces))
	if err != nil {
		return err
	}
	swept := func(arm string) bool {
		return sandboxName.MatchString(arm) && !slices.ContainsFunc(namespaces.Items, func(namespace corev1.Namespace) bool {
			return namespace.Name == arm && namespace.DeletionTimestamp == nil
		})
	}
	for _, object := range slices.Concat(inside, outside) {
		owned := slices.ContainsFunc(object.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "Namespace" && swept(o.Name) })
		if !owned && !swept(object.Namespace) {
			continue
		}
		deleted := time.Now()
		if object.DeletionTimestamp != nil {
			deleted = object.DeletionTimestamp.Time
		} else {
			err = errors.Join(err, client.IgnoreNotFound(l.Kube.Delete(ctx, &object)))
		}
		if len(object.Finalizers) > 0 && time.Since(deleted) >= patience {
			err = errors.Join(err, client.IgnoreNotFound(l.Kube.Merge(ctx, &object, `{"metadata": {"finalizers": null}}`)))
		}
	}
	return err
}

func ownedBy(object metav1.Object, namespace *corev1.Namespace) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == namespace.UID })
}
