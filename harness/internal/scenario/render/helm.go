package render

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// HookAnnotation marks the objects that are a chart's hooks.
const HookAnnotation = helmrelease.HookAnnotation

// Files has the content of a folder's files, by their paths in it.
type Files map[string][]byte

// ReadChart reads a chart's folder or archive, but for what its .helmignore names.
func ReadChart(path string) (Files, error) {
	chart, err := loader.Load(path)
	if err != nil {
		return nil, err
	}
	files := Files{}
	for _, file := range chart.Raw {
		files[file.Name] = file.Data
	}
	return files, nil
}

// A Release is all that goes into one installation of a chart.
type Release struct {
	Chart Files
	// Name is the chart's unless set.
	Name      string
	Namespace string
	// Values are YAML documents, each of which is laid over those before it.
	Values []string
	// Kubernetes is the cluster's release, and APIs what it serves, as in apps/v1 and apps/v1/Deployment.
	Kubernetes string
	APIs       []string
	// Untrusted leaves out the chart's schema, which can have any file or URL read.
	Untrusted bool `json:"-"`
}

// Helm returns the objects that `helm install` would create, in its order. It asks no cluster, so `lookup` finds nothing.
func Helm(release Release) ([]byte, error) {
	chart, err := release.load()
	if err != nil {
		return nil, err
	}
	values, err := release.valuesFor(chart)
	if err != nil {
		return nil, err
	}
	rendered, err := engine.Render(chart, values)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(rendered, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, manifests, err := releaseutil.SortManifests(rendered, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}

	var documents []string
	for _, crd := range chart.CRDObjects() {
		documents = append(documents, string(crd.File.Data))
	}
	documents = append(documents, hooksFor(helmrelease.HookPreInstall, hooks)...)
	for _, manifest := range manifests {
		documents = append(documents, manifest.Content)
	}
	documents = append(documents, hooksFor(helmrelease.HookPostInstall, hooks)...)
	var text bytes.Buffer
	for _, document := range documents {
		fmt.Fprintf(&text, "---\n%s\n", strings.TrimPrefix(document, "---\n"))
	}
	return text.Bytes(), nil
}

func (r Release) load() (*helmchart.Chart, error) {
	var files []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(r.Chart)) {
		files = append(files, &archive.BufferedFile{Name: name, Data: r.Chart[name]})
	}
	chart, err := loader.LoadFiles(files)
	if err != nil {
		return nil, err
	}
	for _, wanted := range chart.Metadata.Dependencies {
		if !slices.ContainsFunc(chart.Dependencies(), func(c *helmchart.Chart) bool { return c.Name() == wanted.Name }) {
			return nil, fmt.Errorf("its dependency %s is not in its folder charts; run `helm dependency build`", wanted.Name)
		}
	}
	needed := chart.Metadata.KubeVersion
	if needed != "" && !chartutil.IsCompatibleRange(needed, r.Kubernetes) {
		return nil, fmt.Errorf("it needs Kubernetes %s, and the lab has %s; set lab.kind.versions.kubernetes", needed, r.Kubernetes)
	}
	return chart, nil
}

// valuesFor returns all that the templates can read. It also drops the subcharts that the values switch off.
func (r Release) valuesFor(chart *helmchart.Chart) (common.Values, error) {
	given := common.Values{}
	for _, text := range r.Values {
		layer, err := loader.LoadValues(strings.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("reading the values: %w", err)
		}
		given = loader.MergeMaps(given, layer)
	}
	if err := chartutil.ProcessDependencies(chart, given); err != nil {
		return nil, err
	}
	kubernetes, err := common.ParseKubeVersion(r.Kubernetes)
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *kubernetes
	capabilities.APIVersions = r.APIs
	options := common.ReleaseOptions{Name: cmp.Or(r.Name, chart.Name()), Namespace: r.Namespace, Revision: 1, IsInstall: true}
	return commonutil.ToRenderValuesWithSchemaValidation(chart, given, options, capabilities, r.Untrusted)
}

// hooksFor returns the manifests of that event's hooks, by weight.
func hooksFor(event helmrelease.HookEvent, hooks []*helmrelease.Hook) (manifests []string) {
	byWeight := func(a, b *helmrelease.Hook) int { return cmp.Compare(a.Weight, b.Weight) }
	for _, hook := range slices.SortedStableFunc(slices.Values(hooks), byWeight) {
		if slices.Contains(hook.Events, event) {
			manifests = append(manifests, hook.Manifest)
		}
	}
	return manifests
}
