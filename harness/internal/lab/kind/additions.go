package kind

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/wedge/wedge/harness/internal/scenario"
)

// Additions are a user's changes to the cluster itself. A warm lab serves only a run with the same ones.
type Additions struct {
	// Kind has patches and feature gates for kind.
	Kind v1alpha4.Cluster
	// Install has the components of their own, in order.
	Install []scenario.Install
}

// Digest is empty if there are none.
func (a Additions) Digest() string {
	if reflect.ValueOf(a).IsZero() {
		return ""
	}
	text, _ := json.Marshal(a.Kind) // plain data
	for _, own := range a.Install {
		text = append(text, own.Digest...)
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(text))
}

// patch lays the user's patches over the lab's.
func (a Additions) patch(config *v1alpha4.Cluster) {
	config.FeatureGates, config.RuntimeConfig = a.Kind.FeatureGates, a.Kind.RuntimeConfig
	config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, a.Kind.KubeadmConfigPatches...)
	config.ContainerdConfigPatches = append(config.ContainerdConfigPatches, a.Kind.ContainerdConfigPatches...)
	config.KubeadmConfigPatchesJSON6902, config.ContainerdConfigPatchesJSON6902 = a.Kind.KubeadmConfigPatchesJSON6902, a.Kind.ContainerdConfigPatchesJSON6902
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
			group.Go(func() error { return l.load(ctx, node, []string{archive}) })
		}
		if err := l.log.Do("loading "+name, group.Wait); err != nil {
			return err
		}
	}
	return nil
}
