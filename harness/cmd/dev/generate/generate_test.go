package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Chdir("../../../..")
	files, err := generated()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
			t.Errorf("%s is out of date: run `make generate`", path)
		}
	}
}

func TestSchemaTakesTheCatalogueAndRefusesSlips(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../../../scenarios/scenario.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		asJSON, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		return schema.Validate(value)
	}
	paths, _ := filepath.Glob("../../../../scenarios/*.yaml")
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		if err := validate(string(text)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	text, _ := os.ReadFile("../../../../scenarios/fuse-stuck-terminating.yaml")
	for old, slip := range map[string]string{"suspend:": "suspnd:", "for: 5s": "for: 5", "outcome: cleared": "outcome: fixed", "v1alpha1": "v2"} {
		if validate(strings.Replace(string(text), old, slip, 1)) == nil {
			t.Errorf("the schema takes %q", slip)
		}
	}
}

func TestEveryCauseHasAnArmOrASample(t *testing.T) {
	t.Chdir("../../../..")
	samples, err := readSamples()
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range detect.All() {
		for _, cause := range d.Causes {
			if len(catalogue.BuiltinProofs().Of(d.ID, cause.Name)) > 0 {
				continue
			}
			sample := samples[causeKey{d.ID, cause.Name}]
			if _, err := os.Stat(samplesFolder + sample); sample == "" || err != nil {
				t.Errorf("%s / %s: have an arm expect it, or add a sample and its row to %sexpected.tsv", d.ID, cause.Name, samplesFolder)
			}
		}
	}
}
