package reproduce

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func newScenario(name string, spec scenario.Spec) *scenario.Editable {
	return &scenario.Editable{Scenario: scenario.Scenario{
		APIVersion: scenario.APIVersion,
		Kind:       "Scenario",
		Metadata:   scenario.Metadata{Name: scenario.Name(name)},
		Spec:       spec,
	}}
}

func seconds(n int64) scenario.Duration { return scenario.Duration(time.Duration(n) * time.Second) }

func test(source string) scenario.Test { return scenario.Test{Expr: scenario.CEL(source)} }

func waitUntil(source string) scenario.Step {
	return scenario.Step{Args: &scenario.Wait{Until: test(source)}}
}

func execOn(node scenario.Worker, command string) scenario.Step {
	return scenario.Step{Args: &fault.Exec{Node: node, Run: command}}
}

func asCause(step scenario.Step) scenario.Step {
	step.Cause = true
	return step
}

func applying(objects ...client.Object) (scenario.Step, error) {
	apply := &scenario.Apply{}
	for _, object := range objects {
		raw, err := scenario.RawOf(object)
		if err != nil {
			return scenario.Step{}, err
		}
		apply.Objects = append(apply.Objects, raw)
	}
	return scenario.Step{Args: apply}, nil
}
