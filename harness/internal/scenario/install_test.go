package scenario

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/command"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func hook(name, event, weight string) string {
	return configMap(name) + "  annotations: {helm.sh/hook: " + event + ", helm.sh/hook-weight: '" + weight + "'}\n"
}

var componentFiles = map[string]string{
	"chart/Chart.yaml":                    "{apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]}",
	"chart/values.yaml":                   "{a: chart, b: chart, c: chart, sub: {enabled: false}}",
	"chart/values.schema.json":            `{"properties": {"a": {"type": "string"}}}`,
	"chart/crds/crd.yaml":                 "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: crd}",
	"chart/templates/NOTES.txt":           "Thank you: this: is no YAML",
	"chart/templates/hooks.yaml":          strings.Join([]string{hook("after", "post-install", "0"), hook("second", "pre-install", "2"), hook("first", "pre-install", "-1"), hook("test", "test", "0")}, "---\n"),
	"chart/templates/main.yaml":           configMap("{{ .Release.Name }}.{{ .Release.Namespace }}.{{ .Values.a }}.{{ .Values.b }}.{{ .Values.c }}"),
	"chart/charts/sub/Chart.yaml":         "{apiVersion: v2, name: sub, version: 1.0.0}",
	"chart/charts/sub/templates/sub.yaml": configMap(`{{ .Capabilities.KubeVersion }}.{{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}.{{ .Capabilities.APIVersions.Has "policy/v1beta1" }}`),
	"values.yaml":                         "{b: file, c: file}",
	"overlay/kustomization.yaml":          "{resources: [../base], namePrefix: my-, commonLabels: {team: a}}",
	"base/kustomization.yaml":             "resources: [map.yaml]",
	"base/map.yaml":                       configMap("settings"),
}

// loadInstall reads a scenario whose one entry of install is on line 10.
func loadInstall(t *testing.T, entry string, changed map[string]string) (*Document, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	files := maps.Clone(componentFiles)
	maps.Copy(files, changed)
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(text), 0o644))
	}
	must(t, command.New("tar", "--create", "--gzip", "--file", "demo.tgz", "chart").Do(t.Context()))
	return Parse([]byte(`apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: own}
spec:
  summary: A component of our own.
  lab:
    kind:
      workers: 1
      install:
        - `+entry+`
  params: {word: param}
  when: [{cause: true, wait: "true"}]
  healthy: "true"
`), "s.yaml")
}

func installedNames(t *testing.T, lab Lab) string {
	t.Helper()
	objects, err := kube.Parse([]byte(lab.Kind.Install[0].Text))
	must(t, err)
	var names []string
	for _, object := range objects {
		names = append(names, object.GetName()+object.GetLabels()["team"])
	}
	return strings.Join(names, " ")
}

func TestWhatAnEntryInstalls(t *testing.T) {
	for entry, want := range map[string]string{
		"base/map.yaml":      "settings",
		"kustomize: overlay": "my-settingsa",
		"chart: chart":       "crd first second demo.default.chart.chart.chart after",
		"{chart: demo.tgz, name: mine, namespace: ops, valuesFiles: [values.yaml], values: {c: $(params.word)}}": "crd first second mine.ops.chart.file.param after",
		"{chart: ./chart/, values: {a: $(images.tools), sub: {enabled: true}}}":                                  "crd first second v1.34.3.true.false demo.default.$(images.tools).chart.chart after",
	} {
		t.Run(entry, func(t *testing.T) {
			doc, err := loadInstall(t, entry, nil)
			must(t, err)
			if got := installedNames(t, doc.Arms[1].Lab); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
			checkCopies(t, doc)
		})
	}
}

func TestAChartThatMakesUpValuesStillSharesALab(t *testing.T) {
	random := map[string]string{"chart/templates/main.yaml": configMap("x{{ randAlpha 20 }}")}
	const entry = "{chart: chart, values: {c: $(params.word)}}"
	doc, err := loadInstall(t, entry, random)
	must(t, err)
	again, err := loadInstall(t, entry, random)
	must(t, err)
	bound, err := doc.Bind(1, Bindings{ID: "ns", Nodes: []string{"node"}, ToolsImage: "real", Version: "1.34.3"})
	must(t, err)
	first := doc.Spec.Lab.Kind.Install[0]
	if bound.Lab.Kind.Install[0].Text != first.Text || again.Spec.Lab.Kind.Install[0].Digest != first.Digest {
		t.Error("the same entry gives another installation")
	}
	must(t, again.Set(map[string]string{"word": "other"}))
	if again.Spec.Lab.Kind.Install[0].Digest == first.Digest {
		t.Error("other values give the same digest")
	}
}

func TestMistakesInAnEntryGetAPlaceAndAFix(t *testing.T) {
	for _, test := range []struct{ entry, file, text, want string }{
		{entry: "chart", want: "`kustomize:` or `chart:`"},
		{entry: "chart: chrat", want: `"chart"`},
		{entry: "chart: base", want: "Chart.yaml file is missing"},
		{entry: "kustomize: chart", want: "kustomization.yaml"},
		{entry: "{chart: chart, kustomize: base}", want: "only one of"},
		{entry: "{kustomize: base, values: {a: b}}", want: `only a chart takes "values"`},
		{entry: "{chart: chart, values: {a: 5}}", want: "want string"},
		{entry: "{chart: chart, values: {a: $(arm.id)}}", want: "unknown placeholder"},
		{entry: "{chart: chart, ready: [{condition: Ready}]}", want: "one of: object, accepts"},
		{entry: "chart: chart", file: "chart/templates/main.yaml", text: "\n{{ .Values.none.deeper }}", want: "main.yaml:2"},
		{entry: "chart: chart", file: "chart/templates/main.yaml", text: "name: no kind", want: "'Kind' is missing"},
		{entry: "chart: chart", file: "chart/charts/sub/Chart.yaml", text: "{apiVersion: v2, name: other, version: 1.0.0}", want: "helm dependency build"},
		{entry: "chart: chart", file: "chart/Chart.yaml", text: "{apiVersion: v2, name: a, version: 1.0.0, kubeVersion: <1.20}", want: "needs Kubernetes <1.20"},
	} {
		t.Run(test.want, func(t *testing.T) {
			changed := map[string]string{}
			if test.file != "" {
				changed[test.file] = test.text
			}
			_, err := loadInstall(t, test.entry, changed)
			if err == nil || !strings.HasPrefix(err.Error(), "s.yaml:10: ") || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%s: %v", test.entry, err)
			}
		})
	}
}

func TestABundlesComponentsStayInItsFolder(t *testing.T) {
	for entry, want := range map[string]string{"chart: ../chart": "outside the scenario's folder", "kustomize: overlay": kustomized} {
		doc, _ := loadInstall(t, entry, nil) // only its text is of use
		text, err := yamlfile.Encode(doc.root)
		must(t, err)
		must(t, os.WriteFile(MainFile, text, 0o644))
		if _, err := LoadConfined(MainFile); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", entry, err)
		}
	}
}
