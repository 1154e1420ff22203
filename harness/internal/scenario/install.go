package scenario

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/scenario/render"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// ToolsPlaceholder stays in what is to be installed, until a lab knows that image's name.
const ToolsPlaceholder = "$(images.tools)"

// An Install is a component of your own. Give one of manifests, kustomize and chart; a plain path stands for manifests.
type Install struct {
	// A file of Kubernetes objects.
	Manifests *ManifestFile `json:"manifests,omitempty"`
	// A folder with a kustomization.yaml.
	Kustomize Folder `json:"kustomize,omitempty"`
	// A Helm chart's folder, or its .tgz.
	Chart Folder `json:"chart,omitempty"`
	// The name of the chart's release; the chart's own unless set.
	Name Name `json:"name,omitempty"`
	// Files of values for the chart, each laid over those before it.
	ValuesFiles []TextFile `json:"valuesFiles,omitempty"`
	// Values that are laid over those.
	Values Raw `json:"values,omitempty"`
	// The namespace of objects that name none, which is created; default unless set.
	Namespace Name `json:"namespace,omitempty"`
	// What must hold before the next entry is installed. Every Deployment, StatefulSet and DaemonSet is waited for in any case.
	Ready []Readiness `json:"ready,omitempty"`

	// Text has the objects, from whichever source.
	Text string `json:"-"`
	// Digest is of all that goes in. A chart that makes up a certificate gives another Text each time.
	Digest string `json:"-"`
}

func (Install) ShortKey() string { return "manifests" }

// A Folder is written as a path from the scenario's folder.
type Folder string

// A Readiness is one sign that a component works. Give one of object and accepts.
type Readiness struct {
	// An object that must exist, such as `certificate/serving`, in the entry's namespace if its kind has one.
	Object Object `json:"object,omitempty"`
	// The type of a condition of that object's status that must be True.
	Condition string `json:"condition,omitempty"`
	// A file of objects that the API must take in a dry run, which shows that their webhooks answer.
	Accepts *ManifestFile `json:"accepts,omitempty"`
}

func (r *Readiness) check(d *decoder, node *yaml.Node) {
	if d.exactlyOne(node, "a readiness check", "object", "accepts") == "accepts" && r.Condition != "" {
		d.failAt(node, "condition", errors.New("a condition is that of an `object`; name one in an item of its own"))
	}
}

// TargetNamespace is that of the objects that name none.
func (v *Install) TargetNamespace() string { return cmp.Or(string(v.Namespace), "default") }

func (v *Install) check(d *decoder, node *yaml.Node) {
	source := d.exactlyOne(node, "an entry of install", "manifests", "kustomize", "chart")
	if source == "" || source == "chart" {
		return
	}
	for _, key := range []string{"name", "values", "valuesFiles"} {
		if at, _ := yamlfile.Entry(node, key); at != nil {
			d.fail(at, fmt.Errorf("only a chart takes %q; remove it", key))
		}
	}
}

// fillInstalls fills lab.kind.install once more, with only the placeholders that are the same for all of a lab's arms.
func (d *decoder) fillInstalls(written, filled *yaml.Node) {
	_, source := yamlfile.Entry(written, "spec", "lab", "kind", "install")
	_, target := yamlfile.Entry(filled, "spec", "lab", "kind", "install")
	if source == nil || target == nil || len(d.problems) > 0 {
		return
	}
	values := d.placeholders(nil)
	maps.DeleteFunc(values, func(name string, _ Param) bool { return !strings.HasPrefix(name, "params.") })
	values["images.tools"] = text(ToolsPlaceholder)
	*target = *filler{d: d, values: values, used: map[string]bool{}}.fill(source)
}

// renderInstalls comes last, since a chart may read the lab's release of Kubernetes.
func (d *decoder) renderInstalls(lab *KindLab, root *yaml.Node) {
	_, list := yamlfile.Entry(root, "spec", "lab", "kind", "install")
	for i := range lab.Install {
		if err := lab.Install[i].render(d.files, lab.Versions[versions.Kubernetes]); err != nil {
			d.fail(list.Content[i], err)
		}
	}
}

func (v *Install) render(f *files, kubernetes string) (err error) {
	var sourceDigest string
	switch {
	case v.Chart != "":
		v.Text, sourceDigest, err = v.renderChart(f, kubernetes)
	case v.Kustomize != "":
		v.Text, err = f.kustomize(string(v.Kustomize))
	default:
		v.Text = v.Manifests.Text
	}
	if err != nil {
		return err
	}
	v.Digest = digestOf([]string{cmp.Or(sourceDigest, v.Text), v.TargetNamespace(), digestOf(v.Ready)})
	return nil
}

func (v *Install) renderChart(f *files, kubernetes string) (text, digest string, err error) {
	chart, err := f.chart(string(v.Chart))
	if err != nil {
		return "", "", err
	}
	release := render.Release{Chart: chart, Name: string(v.Name), Namespace: v.TargetNamespace(),
		Kubernetes: kubernetes, APIs: servedAPIs(), Untrusted: f.confined}
	for _, file := range v.ValuesFiles {
		release.Values = append(release.Values, file.Text)
	}
	release.Values = append(release.Values, string(v.Values.JSON))
	digest = digestOf(release)
	if f.rendered[digest] != "" {
		return f.rendered[digest], digest, nil
	}
	manifests, err := render.Helm(release)
	if err == nil {
		err = checkManifests(manifests)
	}
	if err != nil {
		return "", "", fmt.Errorf("the chart %s: %w", f.resolve(string(v.Chart)), err)
	}
	f.rendered[digest] = string(manifests)
	return string(manifests), digest, nil
}

func checkManifests(text []byte) error {
	objects, err := kube.Parse(text)
	if err == nil && len(objects) == 0 {
		return errors.New("it gives no object")
	}
	return err
}

// servedAPIs lists what a chart may count on: Kubernetes' stable APIs, and those of Kueue and JobSet.
func servedAPIs() []string {
	apis := []string{"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition", "apiregistration.k8s.io/v1"}
	for kind := range kube.Scheme.AllKnownTypes() {
		isStable := strings.Trim(kind.Version, "v0123456789") == ""
		if isStable || strings.HasSuffix(kind.Group, ".x-k8s.io") {
			version := kind.GroupVersion().String()
			apis = append(apis, version, version+"/"+kind.Kind)
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

func digestOf[T any](value T) string {
	text, _ := json.Marshal(value) // plain data
	return fmt.Sprintf("%x", sha256.Sum256(text))
}
