package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/scenario/render"
	"github.com/wedge/wedge/harness/internal/util/await"
)

const crdKind = "CustomResourceDefinition"

// install is the one installer, of the lab's components and of a scenario's. An object that names no namespace gets the one given.
func (l *Lab) install(ctx context.Context, objects []*unstructured.Unstructured, namespace string) error {
	crds := map[schema.GroupKind]*unstructured.Unstructured{}
	for _, object := range inInstallOrder(objects) {
		if crd := crds[object.GroupVersionKind().GroupKind()]; crd != nil {
			err := await.Until(ctx, changeTime, "the CRD "+crd.GetName(), func(ctx context.Context) error { return l.checkCondition(ctx, crd, "Established") })
			if err != nil {
				return err
			}
		}
		if err := l.apply(ctx, object, namespace); err != nil {
			return err
		}
		if object.GetKind() == crdKind {
			crds[kindDefinedBy(object)] = object
		}
		if object.GetKind() == "Job" && object.GetAnnotations()[render.HookAnnotation] != "" {
			if err := l.awaitHook(ctx, object); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitHook lets a chart's hook finish before what follows it, as Helm does.
func (l *Lab) awaitHook(ctx context.Context, job *unstructured.Unstructured) error {
	err := await.Until(ctx, startTime, "the hook "+job.GetName(), func(ctx context.Context) error {
		return client.IgnoreNotFound(l.checkCondition(ctx, job, "Complete")) // its time to live may be 0
	})
	return l.withLog(ctx, err, client.ObjectKeyFromObject(job))
}

// inInstallOrder moves namespaces and CRDs to the front, and keeps the order of the rest.
func inInstallOrder(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	var first, rest []*unstructured.Unstructured
	for _, object := range objects {
		if object.GetKind() == "Namespace" || object.GetKind() == crdKind {
			first = append(first, object)
		} else {
			rest = append(rest, object)
		}
	}
	return slices.Concat(first, rest)
}

func kindDefinedBy(crd *unstructured.Unstructured) schema.GroupKind {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group") // the API has taken it, so it has both
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: kind}
}

// apply tries until the API takes the object or calls it invalid. A webhook answers only once its pod is up,
// and the API server gives up on a request after 34 s, which a slow host can need for Kueue's largest CRD.
func (l *Lab) apply(ctx context.Context, object *unstructured.Unstructured, namespace string) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	return await.Until(ctx, changeTime, "the API to take "+object.GetName(), func(ctx context.Context) error {
		if err := l.defaultNamespace(object, namespace); err != nil {
			return err
		}
		err := l.Kube.Put(ctx, object)
		if apierrors.IsInvalid(err) {
			giveUp(err)
		}
		return err
	})
}

func (l *Lab) defaultNamespace(object *unstructured.Unstructured, namespace string) error {
	namespaced, err := l.Kube.IsObjectNamespaced(object)
	if namespaced && object.GetNamespace() == "" {
		object.SetNamespace(namespace)
	}
	return err
}

// checkCondition reads the object afresh, and wants that condition of its status to be True.
func (l *Lab) checkCondition(ctx context.Context, object *unstructured.Unstructured, wanted string) error {
	current := &unstructured.Unstructured{}
	current.SetGroupVersionKind(object.GroupVersionKind())
	if err := l.Kube.Get(ctx, client.ObjectKeyFromObject(object), current); err != nil {
		return err
	}
	conditions, err := conditionsOf(current)
	if err != nil {
		return err
	}
	for _, condition := range conditions {
		if condition.Type != wanted {
			continue
		}
		if condition.Status == "True" {
			return nil
		}
		return fmt.Errorf("%s is %s: %s", wanted, condition.Status, condition.Message)
	}
	return fmt.Errorf("it has no condition %s", wanted)
}

// A statusCondition is what the conditions of every kind have in common.
type statusCondition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Message string `json:"message"`
}

func conditionsOf(object *unstructured.Unstructured) ([]statusCondition, error) {
	var typed struct {
		Status struct {
			Conditions []statusCondition `json:"conditions"`
		} `json:"status"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)
	return typed.Status.Conditions, err
}

// checkAccepted creates the objects in a dry run. A Deployment can be available before its webhook answers.
func (l *Lab) checkAccepted(ctx context.Context, manifests, namespace string) error {
	objects, err := kube.Parse([]byte(manifests))
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := l.defaultNamespace(object, namespace); err != nil {
			return err
		}
		if err := l.Kube.Create(ctx, object, client.DryRunAll); err != nil {
			return err
		}
	}
	return nil
}

// A rollout is the state of a Deployment's, StatefulSet's or DaemonSet's pods.
type rollout struct {
	observed                         bool
	wanted, pods, updated, available int32
}

// checkRolledOut wants every pod of a workload to be up to date and available. Any other kind of object passes.
func (l *Lab) checkRolledOut(ctx context.Context, kind string, key client.ObjectKey) error {
	r, err := l.rolloutOf(ctx, kind, key)
	switch {
	case err != nil:
		return err
	case !r.observed:
		return errors.New("the controller has not seen " + key.Name)
	case r.pods != r.wanted || r.updated != r.wanted || r.available != r.wanted:
		return fmt.Errorf("%s wants %d pods and has %d, of which %d are up to date and %d available", key.Name, r.wanted, r.pods, r.updated, r.available)
	}
	return nil
}

func (l *Lab) rolloutOf(ctx context.Context, kind string, key client.ObjectKey) (rollout, error) {
	switch kind {
	case "Deployment":
		var d appsv1.Deployment
		err := l.Kube.Get(ctx, key, &d)
		return rollout{observed: d.Status.ObservedGeneration >= d.Generation, wanted: ptr.Deref(d.Spec.Replicas, 1),
			pods: d.Status.Replicas, updated: d.Status.UpdatedReplicas, available: d.Status.AvailableReplicas}, err
	case "StatefulSet":
		var s appsv1.StatefulSet
		err := l.Kube.Get(ctx, key, &s)
		return rollout{observed: s.Status.ObservedGeneration >= s.Generation, wanted: ptr.Deref(s.Spec.Replicas, 1),
			pods: s.Status.Replicas, updated: s.Status.UpdatedReplicas, available: s.Status.ReadyReplicas}, err
	case "DaemonSet":
		var d appsv1.DaemonSet
		err := l.Kube.Get(ctx, key, &d)
		return rollout{observed: d.Status.ObservedGeneration >= d.Generation, wanted: d.Status.DesiredNumberScheduled,
			pods: d.Status.CurrentNumberScheduled, updated: d.Status.UpdatedNumberScheduled, available: d.Status.NumberReady}, err
	}
	return rollout{observed: true}, nil
}
