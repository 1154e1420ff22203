package fault

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/watch"
)

func init() { register(&StopQueue{}, &StartQueue{}, &ConfigureKueue{}) }

// StopQueue stops admission from a LocalQueue.
type StopQueue struct {
	Name scenario.Name `json:"name"`
	// Evict what is admitted, too.
	Drain bool `json:"drain,omitempty"`
}

func (*StopQueue) Verb() scenario.Verb { return scenario.Verb{Name: "stopQueue"} }

func (q *StopQueue) run(ctx context.Context, step *stepRun) error {
	if q.Drain {
		return step.setStopPolicy(ctx, q.Name, kueue.HoldAndDrain)
	}
	return step.setStopPolicy(ctx, q.Name, kueue.Hold)
}

// StartQueue starts a LocalQueue again. A plain value is its name.
type StartQueue struct {
	Name scenario.Name `json:"name"`
}

func (*StartQueue) Verb() scenario.Verb { return scenario.Verb{Name: "startQueue"} }
func (StartQueue) ShortKey() string     { return "name" }

func (q *StartQueue) run(ctx context.Context, step *stepRun) error {
	return step.setStopPolicy(ctx, q.Name, kueue.None)
}

func (s *stepRun) setStopPolicy(ctx context.Context, name scenario.Name, policy kueue.StopPolicy) error {
	queue, err := s.fetch(ctx, "", scenario.Object("localqueue/"+name))
	if err != nil {
		return err
	}
	if err := s.merge(ctx, queue, fmt.Sprintf(`{"spec": {"stopPolicy": %q}}`, policy)); err != nil {
		return err
	}
	return s.await(ctx, fmt.Sprintf("Kueue to act on the stop policy of %s", name), func(o *watch.Observation) bool {
		return slices.ContainsFunc(o.Evidence.LocalQueues, func(q *kueue.LocalQueue) bool {
			return q.Name == string(name) && meta.IsStatusConditionTrue(q.Status.Conditions, kueue.LocalQueueActive) == (policy == kueue.None)
		})
	})
}

// ConfigureKueue restarts Kueue with other settings, until the arm ends. The arm has the whole lab to itself.
type ConfigureKueue struct {
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
	// A JSON merge patch for Kueue's Configuration.
	Config *scenario.Raw `json:"config,omitempty"`
}

func (*ConfigureKueue) Verb() scenario.Verb {
	return scenario.Verb{Name: "configureKueue", Exclusive: true}
}

func (c *ConfigureKueue) run(ctx context.Context, step *stepRun) error {
	settings := lab.KueueSettings{FeatureGates: c.FeatureGates}
	if c.Config != nil {
		settings.Config = c.Config.JSON
	}
	return step.noteIfMet(step.cluster().ConfigureKueue(ctx, settings))
}
