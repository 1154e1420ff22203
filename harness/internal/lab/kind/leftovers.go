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
	return await.Every(ctx, time.Second, changeTime, "the objects of "+namespace.Name+" to go", func(ctx context.Context) error {
		err := l.Kube.Get(ctx, client.ObjectKeyFromObject(namespace), &corev1.Namespace{})
		overdue := time.Since(start) > timescale.Of(finalizerTime)
		switch {
		case client.IgnoreNotFound(err) != nil:
			return err
		case err == nil && !overdue:
			return errors.New("the namespace is still there")
		}
		left, err := l.objectsOf(ctx, namespace, err == nil)
		for _, object := range left {
			err = errors.Join(err, fmt.Errorf("%s/%s is still there", object.Kind, object.Name))
			if object.DeletionTimestamp == nil {
				err = errors.Join(err, client.IgnoreNotFound(l.Kube.Delete(ctx, &object)))
			} else if overdue && object.Kind != "Namespace" {
				err = errors.Join(err, client.IgnoreNotFound(l.Kube.Merge(ctx, &object, `{"metadata": {"finalizers": null}}`)))
			}
		}
		return err
	})
}

// objectsOf lists the namespace's contents while it exists, and after that the cluster-wide objects that it owned.
func (l *Lab) objectsOf(ctx context.Context, namespace *corev1.Namespace, exists bool) ([]metav1.PartialObjectMetadata, error) {
	objects, err := l.listAll(ctx, exists, namespace.Name)
	if !exists {
		return slices.DeleteFunc(objects, func(object metav1.PartialObjectMetadata) bool { return !ownedBy(&object, namespace) }), err
	}
	itself := metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: namespace.ObjectMeta}
	return append(objects, itself), err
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
	err := errors.Join(insideErr, outsideErr)
	if err != nil {
		return err
	}
	swept := func(arm string) bool {
		return sandboxName.MatchString(arm) && !slices.ContainsFunc(outside, func(o metav1.PartialObjectMetadata) bool {
			return o.Kind == "Namespace" && o.Name == arm && o.DeletionTimestamp == nil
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
