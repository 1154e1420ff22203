package kind

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/util/await"
)

// Additions are a user's changes to the cluster itself. A warm lab serves only a run with the same ones.
type Additions struct {
	// Kind has patches and feature gates for kind.
	Kind v1alpha4.Cluster
	// Manifests are installed once, in this order.
	Manifests []string
}

// Digest is empty if there are none.
func (a Additions) Digest() string {
	if reflect.ValueOf(a).IsZero() {
		return ""
	}
	text, _ := json.Marshal(a) // plain data
	return fmt.Sprintf("%.6x", sha256.Sum256(text))
}

// patch lays the user's patches over the lab's.
func (a Additions) patch(config *v1alpha4.Cluster) {
	config.FeatureGates, config.RuntimeConfig = a.Kind.FeatureGates, a.Kind.RuntimeConfig
	config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, a.Kind.KubeadmConfigPatches...)
	config.ContainerdConfigPatches = append(config.ContainerdConfigPatches, a.Kind.ContainerdConfigPatches...)
	config.KubeadmConfigPatchesJSON6902, config.ContainerdConfigPatchesJSON6902 = a.Kind.KubeadmConfigPatchesJSON6902, a.Kind.ContainerdConfigPatchesJSON6902
}

// Objects returns what is to be installed. Like Kueue's, the Deployments run on the control plane, out of any fault's reach.
func (a Additions) Objects(toolsImage string) (objects []*unstructured.Unstructured, err error) {
	for _, text := range a.Manifests {
		parsed, err := kube.Parse([]byte(strings.ReplaceAll(text, "$(images.tools)", toolsImage)))
		if err != nil {
			return nil, err
		}
		objects = append(objects, parsed...)
	}
	for _, object := range objects {
		if object.GetKind() == "Deployment" {
			err = errors.Join(err, edit(object, func(d *appsv1.Deployment) error {
				return json.Unmarshal([]byte("{"+onControlPlane+"}"), &d.Spec.Template.Spec)
			}))
		}
	}
	return objects, err
}

// LoadImages copies images from the engine to every node.
func (l *Lab) LoadImages(ctx context.Context, names []string) error {
	for _, name := range names {
		image, err := l.store.Own(ctx, name)
		if err != nil {
			return err
		}
		archive, err := l.store.Archive(ctx, image)
		if err != nil {
			return err
		}
		var group errgroup.Group
		for _, node := range append(l.WorkerNames(), l.ControlPlane()) {
			group.Go(func() error { return load(ctx, node, []string{archive}) })
		}
		if err := l.log.Do("loading "+name, group.Wait); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) installAdditions(ctx context.Context) error {
	objects, err := l.additions.Objects(l.Images.Tools.Name)
	if err := errors.Join(err, l.LoadImages(ctx, []string{l.Images.Tools.Name})); err != nil {
		return err
	}
	if err := l.install(ctx, objects, metav1.NamespaceDefault); err != nil {
		return err
	}
	for _, object := range objects {
		err := await.Until(ctx, startTime, "the pods of "+object.GetName(), func(ctx context.Context) error {
			return l.checkRolledOut(ctx, object.GetKind(), client.ObjectKeyFromObject(object))
		})
		if err != nil {
			return fmt.Errorf("%w\nIs its image under lab.kind.images? Its log ends: %s", err, l.logTail(ctx, object.GetNamespace(), object.GetName()))
		}
	}
	return nil
}
