package bundle

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func TestABundledChartGivesTheSameObjects(t *testing.T) {
	doc, err := scenario.Load("../../../../examples/helm-operator")
	must(t, err)
	o := packAndOpen(t, Options{Dir: recordRun(t, "seen", run.EntriesOf(doc)...)})
	if diff := cmp.Diff(doc.Spec.Lab.Kind.Install[0].Text, o.doc.Spec.Lab.Kind.Install[0].Text); diff != "" {
		t.Error(diff)
	}
}

func TestAChartsSecretsStayBehind(t *testing.T) {
	doc := load(t, map[string]string{
		"chart/Chart.yaml":  "{apiVersion: v2, name: demo, version: 1.0.0}",
		"chart/values.yaml": "password: hunter2-in-values\n",
		"chart/templates/secret.yaml": `apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  password: {{ .Values.password | quote }}
  other: hunter2-in-template
`,
		"scenario.yaml": `apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: own}
spec:
  summary: A chart with a Secret.
  lab: {kind: {workers: 1, install: [chart: chart]}}
  when: [{cause: true, wait: "true"}]
  healthy: "true"
`})
	o := packAndOpen(t, Options{Dir: recordRun(t, "seen", run.EntriesOf(doc)...)})
	for name, text := range o.files {
		if strings.Contains(text, "hunter2") {
			t.Errorf("%s has a secret:\n%s", name, text)
		}
	}
	if text := o.doc.Spec.Lab.Kind.Install[0].Text; !strings.Contains(text, "name: demo") {
		t.Errorf("the chart now gives\n%s", text)
	}
}
