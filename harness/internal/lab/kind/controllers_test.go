package kind

import (
	"strings"
	"testing"
)

func TestACRDLosesItsDescriptionsAndNothingElse(t *testing.T) {
	const crd = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","schema":{"description":"%s",` +
		`"properties":{"description":{"description":"%s","maxLength":2048,"type":"string"}},"required":["description","name"]}}`
	objects, err := controller{manifests: []byte(strings.ReplaceAll(crd, "%s", `a \"quoted\" word\\`))}.objects()
	if err != nil {
		t.Fatal(err)
	}
	got, err := objects[0].MarshalJSON()
	if want := strings.ReplaceAll(crd, "%s", "") + "\n"; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
