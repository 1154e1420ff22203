package scenario

import (
	"cmp"
	"errors"
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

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
