package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// Conditions is what a program needs to compile the scenario's conditions for one arm, without the scenario.
func (doc *Document) Conditions(arm Arm, labVersion string) condition.Definitions {
	definitions := condition.Definitions{LabVersion: labVersion, Params: map[string]json.RawMessage{}, Remembered: rememberedIn(doc.root, map[string]bool{})}
	for name, value := range doc.params {
		if own, ok := arm.Params[name]; ok {
			value, _ = value.like(own.Text) // checked when it was read
		}
		definitions.Params[name] = json.RawMessage(value.Text)
		if value.tag == textTag {
			definitions.Params[name], _ = json.Marshal(value.Text)
		}
	}
	if _, lets := yamlfile.Entry(doc.root, "spec", "let"); lets != nil {
		for name := range yamlfile.Pairs(lets) {
			definitions.Lets = append(definitions.Lets, condition.Named{Name: name.Value, Source: arm.Let[name.Value].Source})
		}
	}
	return definitions
}

// ParseSteps reads one step, or a list of them, for a share of a kind lab. Paths start at the working directory.
func ParseSteps(text string, bindings Bindings) (steps []Step, err error) {
	const name = "steps"
	documents, err := yamlfile.Parse([]byte(text), name)
	if err != nil || len(documents) != 1 {
		return nil, cmp.Or(err, errors.New("give one step, or one list of steps, as in a scenario's `when`"))
	}
	list := documents[0]
	if list.Kind != yaml.SequenceNode {
		list = &yaml.Node{Kind: yaml.SequenceNode, Content: documents}
	}
	d := &decoder{file: name, files: newFiles("."), bindings: bindings}
	list = filler{d: d, values: d.placeholders(nil), used: map[string]bool{}}.fill(list)
	if err := d.declare(list); err != nil {
		return nil, err
	}
	d.decode(list, reflect.ValueOf(&steps).Elem())
	return taken(steps, true), errors.Join(d.problems...)
}
