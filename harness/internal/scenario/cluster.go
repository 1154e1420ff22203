package scenario

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

var defaultGPUs = GPUs{Model: "H200", PerNode: 8}

// NewKindLab describes a lab with no scenario file.
func NewKindLab(workers int, releases map[string]string) (*KindLab, error) {
	if workers < 1 || workers > MaxWorkers {
		return nil, fmt.Errorf("%d workers: a lab has 1 to %d", workers, MaxWorkers)
	}
	lab := &KindLab{Workers: Count(workers), GPUs: defaultGPUs, Versions: versions.Default()}
	for name, release := range releases {
		if !slices.Contains(versions.Names(), name) {
			return nil, suggest.Unknown("component", name, versions.Names())
		}
		if err := checkRelease(name, release); err != nil {
			return nil, err
		}
		lab.Versions[name] = release
	}
	return lab, nil
}

// A KindConfig is written as the path of a kind cluster configuration.
type KindConfig struct {
	v1alpha4.Cluster
	// Path is set only in an Editable.
	Path string
}

func (v *KindConfig) read(d *decoder, node *yaml.Node) error {
	var file TextFile
	if err := file.read(d, node); err != nil {
		return err
	}
	decoder := yaml.NewDecoder(strings.NewReader(file.Text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&v.Cluster); err != nil {
		return fmt.Errorf("%s is not a kind cluster configuration: %w", file.Path, err)
	}
	if len(v.Nodes) > 0 || v.Name != "" || !reflect.ValueOf(v.Networking).IsZero() {
		return fmt.Errorf("%s: the lab chooses the cluster's name, nodes and networking; remove those keys", file.Path)
	}
	return nil
}

// A ManifestFile is written as the path of a file of Kubernetes objects, which may be in any namespace.
type ManifestFile struct {
	Text string
	// Path is set only in an Editable.
	Path string
}

func (v *ManifestFile) read(d *decoder, node *yaml.Node) error {
	info, err := os.Stat(d.files.resolve(node.Value))
	if err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file of objects, or install it with `kustomize:` or `chart:`", d.files.resolve(node.Value))
	}
	var file TextFile
	if err := file.read(d, node); err != nil {
		return err
	}
	v.Text = file.Text
	objects, err := kube.Parse([]byte(file.Text))
	if err == nil && len(objects) == 0 {
		err = errors.New("it holds none")
	}
	if err != nil {
		return fmt.Errorf("%s is not a file of Kubernetes objects: %w", file.Path, err)
	}
	return nil
}
