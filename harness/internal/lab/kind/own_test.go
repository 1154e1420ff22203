package kind

import (
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func TestAnEntrysObjectsAreFittedAndOrdered(t *testing.T) {
	objects, err := objectsOf(scenario.Install{Namespace: "ops", Text: `---
apiVersion: example.com/v1
kind: Widget
metadata: {name: early}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec: {template: {spec: {containers: [{name: main, image: $(images.tools), imagePullPolicy: Always}]}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {group: example.com, names: {kind: Widget}}
`}, "tools:1")
	if err != nil {
		t.Fatal(err)
	}
	objects = inInstallOrder(objects)
	var names []string
	for _, object := range objects {
		names = append(names, object.GetName())
	}
	if got := strings.Join(names, " "); got != "ops widgets.example.com early operator" {
		t.Fatalf("the order is %s", got)
	}
	if got := kindDefinedBy(objects[1]); got != objects[2].GroupVersionKind().GroupKind() {
		t.Errorf("the CRD defines %s", got)
	}
	deployment, _ := objects[3].MarshalJSON()
	for _, want := range []string{`"image":"tools:1"`, `"imagePullPolicy":"IfNotPresent"`, `"nodeSelector":{"node-role.kubernetes.io/control-plane":""}`} {
		if !strings.Contains(string(deployment), want) {
			t.Errorf("%s lacks %s", deployment, want)
		}
	}
}
