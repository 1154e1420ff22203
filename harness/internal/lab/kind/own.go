package kind

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/await"
)

// installOwn installs the scenario's components. It waits for their pods only at the end, since one may need what a later entry brings.
func (l *Lab) installOwn(ctx context.Context) error {
	if err := l.LoadImages(ctx, []string{l.Images.Tools.Name}); err != nil {
		return err
	}
	var installed []*unstructured.Unstructured
	for _, own := range l.additions.Install {
		objects, err := objectsOf(own, l.Images.Tools.Name)
		if err != nil {
			return err
		}
		if err := l.install(ctx, objects, own.TargetNamespace()); err != nil {
			return err
		}
		installed = append(installed, objects...)
		if len(own.Ready) == 0 {
			continue
		}
		// The pods go first, since their logs tell more than a check that depends on them.
		if err := l.awaitRollouts(ctx, objects); err != nil {
			return err
		}
		if err := l.awaitReadiness(ctx, own); err != nil {
			return err
		}
	}
	return l.awaitRollouts(ctx, installed)
}

// objectsOf returns an entry's objects, with only what a lab needs changed.
func objectsOf(own scenario.Install, toolsImage string) ([]*unstructured.Unstructured, error) {
	text := strings.ReplaceAll(own.Text, scenario.ToolsPlaceholder, toolsImage)
	if own.Namespace != "" {
		// The entry's own manifest of this namespace, if it has one, is applied over this.
		text = fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %q}\n---\n%s", own.Namespace, text)
	}
	objects, err := kube.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if err := fitToLab(object); err != nil {
			return nil, fmt.Errorf("%s/%s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return objects, nil
}

// fitToLab has a Deployment run on the control plane, like Kueue's, where no arm's faults of a node reach it.
func fitToLab(object *unstructured.Unstructured) error {
	switch object.GetAPIVersion() + "/" + object.GetKind() {
	case "apps/v1/Deployment":
		return edit(object, func(d *appsv1.Deployment) error {
			useLoadedImages(&d.Spec.Template.Spec)
			return json.Unmarshal([]byte("{"+onControlPlane+"}"), &d.Spec.Template.Spec)
		})
	case "apps/v1/StatefulSet":
		return edit(object, func(s *appsv1.StatefulSet) error {
			useLoadedImages(&s.Spec.Template.Spec)
			return nil
		})
	case "apps/v1/DaemonSet":
		return edit(object, func(d *appsv1.DaemonSet) error {
			useLoadedImages(&d.Spec.Template.Spec)
			return nil
		})
	case "batch/v1/Job":
		return edit(object, func(j *batchv1.Job) error {
			useLoadedImages(&j.Spec.Template.Spec)
			return nil
		})
	}
	return nil
}

// useLoadedImages overrides Always, which is the default for the tag latest: a lab reaches no registry.
func useLoadedImages(pod *corev1.PodSpec) {
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].ImagePullPolicy = corev1.PullIfNotPresent
		}
	}
}

func (l *Lab) awaitRollouts(ctx context.Context, objects []*unstructured.Unstructured) error {
	workloads := slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool { return o.GetAPIVersion() != "apps/v1" })
	for _, workload := range workloads {
		key := client.ObjectKeyFromObject(workload)
		err := await.Until(ctx, startTime, "the pods of "+key.Name, func(ctx context.Context) error { return l.checkRolledOut(ctx, workload.GetKind(), key) })
		if err != nil {
			return l.withLog(ctx, err, key)
		}
	}
	return nil
}

func (l *Lab) awaitReadiness(ctx context.Context, own scenario.Install) error {
	for _, ready := range own.Ready {
		what := string(ready.Object)
		if ready.Accepts != nil {
			what = "the API to take the objects under `accepts`"
		}
		err := await.Until(ctx, startTime, what, func(ctx context.Context) error { return l.checkReadiness(ctx, ready, own.TargetNamespace()) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) checkReadiness(ctx context.Context, ready scenario.Readiness, namespace string) error {
	if ready.Accepts != nil {
		return l.checkAccepted(ctx, strings.ReplaceAll(ready.Accepts.Text, scenario.ToolsPlaceholder, l.Images.Tools.Name), namespace)
	}
	kind, name := ready.Object.Split()
	object, err := l.Kube.Refer(kind, namespace, name)
	if err != nil {
		return err
	}
	if ready.Condition == "" {
		return l.Kube.Get(ctx, client.ObjectKeyFromObject(object), object)
	}
	return l.checkCondition(ctx, object, ready.Condition)
}
