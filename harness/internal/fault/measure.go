package fault

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

func (s *stepRun) measure(ctx context.Context, figures scenario.Measure) error {
	now, err := s.Watch.Next(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		value, err := figures[name].Number(now.Input)
		if err != nil {
			return fmt.Errorf("the figure %q: %w", name, err)
		}
		s.Record(history.Entry{Figure: &reports.Figure{Name: name, Value: value}})
	}
	return nil
}
